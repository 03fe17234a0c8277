import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The speeds that follow from the results, over those of one side. */
record Comparison(Results results, String baseline) {
    /** The name may be null, for the default. */
    static Comparison of(Results results, String baseline) throws Failure {
        List<String> sides = results.sides();
        if (baseline == null) return new Comparison(results, sides.contains("c2") ? "c2" : sides.getFirst());
        if (!sides.contains(baseline)) {
            throw Failure.badInput("--baseline takes one of " + String.join(", ", sides) + ", not '" + baseline + "'");
        }
        return new Comparison(results, baseline);
    }

    List<String> rivals() {
        return results.sides().stream().filter(side -> !side.equals(baseline)).toList();
    }

    /** Those that were started for any program of the group. */
    List<String> rivals(Group group) {
        return rivals().stream().filter(side -> results.forks(group).stream()
                .anyMatch(fork -> fork.runs().containsKey(side) || fork.failures().containsKey(side))).toList();
    }

    Speed speed(String program, String side) {
        return speed(results.forks(program), side, Results.Run::unitNanos);
    }

    Speed speed(List<Results.Fork> forks, String side, Function<Results.Run, List<Double>> costs) {
        return Speed.ofForks(ratios(forks, side, costs));
    }

    /** Unknown unless every program's speed is known. */
    Speed meanSpeed(Group group, String side) {
        return Speed.ofPrograms(results.programs(group).stream()
                .map(program -> ratios(results.forks(program), side, Results.Run::unitNanos)).toList());
    }

    /** Unknown unless every program's speed is known. */
    double medianSpeed(Group group, String side) {
        List<Double> speeds = results.programs(group).stream().map(program -> speed(program, side).mean()).toList();
        return speeds.contains(Double.NaN) ? Double.NaN : Statistics.medianRatio(speeds);
    }

    private List<Double> ratios(List<Results.Fork> forks, String side, Function<Results.Run, List<Double>> costs) {
        return forks.stream().map(fork -> ratio(fork, side, costs)).filter(Double::isFinite).toList();
    }

    /** The median of the rounds' ratios. It is not a number if either side failed. */
    private double ratio(Results.Fork fork, String side, Function<Results.Run, List<Double>> costs) {
        if (!fork.runs().containsKey(baseline) || !fork.runs().containsKey(side)) return Double.NaN;
        List<Double> base = costs.apply(fork.runs().get(baseline));
        List<Double> own = costs.apply(fork.runs().get(side));
        if (base.size() != own.size()) return Double.NaN;
        return Statistics.medianRatio(IntStream.range(0, own.size()).mapToObj(round -> base.get(round) / own.get(round)).toList());
    }
}
