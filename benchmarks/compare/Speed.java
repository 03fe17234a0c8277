import java.util.List;

/** A side's speed over the baseline's, with its 95% interval. What is unknown is not a number. */
record Speed(double mean, double low, double high) {
    static Speed ofForks(List<Double> ratios) {
        return ofPrograms(List.of(ratios));
    }

    /** Each program has a ratio for each of its forks. All programs weigh the same, and one without a fork leaves it unknown. */
    static Speed ofPrograms(List<List<Double>> ratios) {
        double mean = Statistics.geometricMean(ratios.stream().map(Statistics::geometricMean).toList());
        double factor = Statistics.intervalFactor(ratios);
        return new Speed(mean, mean / factor, mean * factor);
    }

    boolean isKnown() {
        return !Double.isNaN(mean);
    }

    boolean hasInterval() {
        return !Double.isNaN(low);
    }
}
