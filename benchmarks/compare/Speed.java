import java.util.List;
import java.util.function.ToDoubleFunction;

/** A side's speed over C2's: from their best rounds, and from the least and the most favourable pair of rounds. */
record Speed(double best, double low, double high) {
    /** Not a number if a side has no times. */
    static Speed of(double[] sortedC2, double[] sortedOther) {
        if (sortedC2.length == 0 || sortedOther.length == 0) return new Speed(Double.NaN, Double.NaN, Double.NaN);
        return new Speed(sortedC2[0] / sortedOther[0], sortedC2[0] / sortedOther[sortedOther.length - 1],
                sortedC2[sortedC2.length - 1] / sortedOther[0]);
    }

    /** Not a number unless all are known: a mean of fewer programs would not compare with its neighbours. */
    static Speed mean(List<Speed> all) {
        return new Speed(mean(all, Speed::best), mean(all, Speed::low), mean(all, Speed::high));
    }

    private static double mean(List<Speed> all, ToDoubleFunction<Speed> figure) {
        return Math.exp(all.stream().mapToDouble(figure).map(Math::log).average().orElse(Double.NaN));
    }

    boolean isKnown() {
        return !Double.isNaN(best);
    }
}
