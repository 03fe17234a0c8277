import java.util.List;

/** Averages, each of which is not a number for an empty list. */
final class Statistics {
    /** The 97.5th percentile of Student's t, from 1 degree of freedom up. */
    private static final double[] STUDENT_T = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};

    static double median(List<Double> values) {
        if (values.isEmpty()) return Double.NaN;
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    /** Of an even number it takes the geometric mean of the middle two, so that inverting the ratios inverts the result. */
    static double medianRatio(List<Double> ratios) {
        return Math.exp(median(ratios.stream().map(Math::log).toList()));
    }

    static double geometricMean(List<Double> values) {
        return Math.exp(values.stream().mapToDouble(Math::log).average().orElse(Double.NaN));
    }

    /**
     * The 95% interval of the geometric mean of independent samples' geometric means reaches this factor to either side.
     * A sample of one value has no variance to go by, so it gives no interval.
     */
    static double intervalFactor(List<List<Double>> samples) {
        if (samples.isEmpty()) return Double.NaN;
        double variance = 0;
        double squaresOverFreedom = 0;
        for (List<Double> sample : samples) {
            if (sample.size() < 2) return Double.NaN;
            double varianceOfMean = logVariance(sample) / sample.size();
            variance += varianceOfMean;
            squaresOverFreedom += varianceOfMean * varianceOfMean / (sample.size() - 1);
        }
        if (variance == 0) return 1;
        // These are Welch and Satterthwaite's degrees of freedom, rounded down. A whole number must survive rounding errors.
        int freedom = (int) (variance * variance / squaresOverFreedom + 1e-6);
        return Math.exp(studentT(freedom) * Math.sqrt(variance) / samples.size());
    }

    private static double logVariance(List<Double> values) {
        double mean = geometricMean(values);
        return values.stream().mapToDouble(value -> Math.pow(Math.log(value / mean), 2)).sum() / (values.size() - 1);
    }

    private static double studentT(int freedom) {
        if (freedom <= STUDENT_T.length) return STUDENT_T[freedom - 1];
        // Fisher's expansion around the normal distribution is within 0.1% from here on.
        return 1.96 + 2.372 / freedom + 2.823 / freedom / freedom;
    }
}
