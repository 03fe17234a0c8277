import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** What the tier above C2 said of itself at the end of its warm-up, beside what the turns then showed. */
final class Claims {
    /** The tier should come this close to the side that is fully warmed, but need not exceed the second speed. */
    private static final double GOAL_SHARE = 0.98, MAX_GOAL = 1.1;

    /** The tier reports its speed over C2's, whatever the baseline is. */
    private final Comparison overC2;
    private final Results results;
    private final String side;
    private final boolean hasGoal;

    private Claims(Results results, String side) {
        this.results = results;
        this.side = side;
        overC2 = new Comparison(results, Side.C2.name());
        hasGoal = results.sides().contains(Side.WARMED);
    }

    /** It is empty for a side that reported nothing. */
    static String of(Results results, String side) {
        List<Results.Run> runs = Results.runs(results.forks(), side);
        if (runs.stream().allMatch(run -> run.share() == null && run.speed() == null)) return "";
        Claims claims = new Claims(results, side);
        return claims.table() + "\n" + claims.summary();
    }

    private Table table() {
        List<String> heads = new ArrayList<>(
                List.of("Reported by " + Side.title(side), "Share", "Speed", "Error", "By turns", "Within two errors"));
        if (hasGoal) heads.add("Goal");
        Table table = new Table(heads);
        for (Group group : results.groups()) {
            for (String program : results.programs(group)) {
                if (!aboveC2(results.forks(program)).isEmpty()) table.add(row(program));
            }
        }
        return table;
    }

    private List<String> row(String program) {
        List<Results.Fork> forks = aboveC2(results.forks(program));
        double speed = overC2.speed(program, side).mean();
        List<String> row = new ArrayList<>(List.of(program,
                Table.format("%.0f%%", 100 * Statistics.median(known(forks, Results.Run::share))),
                Table.format("%.2fx", Statistics.geometricMean(known(forks, Results.Run::speed))),
                Table.format("%.1f%%", 100 * Statistics.median(known(forks, Claims::relativeError))),
                Table.format("%.2fx", speed),
                countWithinTwoErrors(forks) + "/" + forks.size()));
        if (hasGoal) {
            double goal = Math.min(GOAL_SHARE * overC2.speed(program, Side.WARMED).mean(), MAX_GOAL);
            row.add(Table.format("%.2fx", goal) + (speed < goal ? ", missed" : ""));
        }
        return row;
    }

    private String summary() {
        List<Results.Fork> forks = aboveC2(results.forks());
        List<Double> errors = known(forks, Claims::relativeError);
        String text = "%d of %d forks reported a speed, and %d lie within two errors of their speed by turns.\n"
                .formatted(errors.size(), forks.size(), countWithinTwoErrors(forks));
        if (errors.isEmpty()) return text;
        return text + Table.format("The largest error is %.1f%%.\n", 100 * errors.stream().reduce(0.0, Math::max));
    }

    private List<Results.Fork> aboveC2(List<Results.Fork> forks) {
        return forks.stream().filter(fork -> fork.runs().containsKey(side))
                .filter(fork -> fork.runs().get(side).tier().equals(Side.ABOVE_C2)).toList();
    }

    private List<Double> known(List<Results.Fork> forks, Function<Results.Run, Double> figure) {
        return Results.runs(forks, side).stream().map(figure).filter(value -> value != null).toList();
    }

    private static Double relativeError(Results.Run run) {
        if (run.speed() == null || run.speedError() == null) return null;
        return run.speedError() / run.speed();
    }

    /** Each JVM is held to its own turns. One that reported nothing is not within. */
    private int countWithinTwoErrors(List<Results.Fork> forks) {
        int count = 0;
        for (Results.Fork fork : forks) {
            Results.Run run = fork.runs().get(side);
            if (relativeError(run) == null) continue;
            double byTurns = overC2.speed(List.of(fork), side, Results.Run::unitNanos).mean();
            if (Math.abs(run.speed() - byTurns) <= 2 * run.speedError()) count++;
        }
        return count;
    }
}
