import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The results as Markdown, padded so that it also reads in a terminal. */
final class Tables {
    private final Results results;
    private final StringBuilder out = new StringBuilder();

    private Tables(Results results) {
        this.results = results;
    }

    static String of(Results results, boolean withParts) {
        Tables tables = new Tables(results);
        tables.method();
        for (String group : results.groups()) tables.speeds(group, withParts);
        if (results.groups().contains(Program.APPLICATIONS)) tables.costs();
        return tables.out.toString();
    }

    /** Empty for a figure that was not measured. */
    static String format(String format, double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, format, value) : "";
    }

    private void method() {
        out.append("Measured on ").append(results.runs().getFirst().setup()).append(".\n");
        String builds = distinct(results.runs().stream().filter(it -> it.side() != Side.C2), it -> it.side() + " " + it.build());
        if (!builds.isEmpty()) out.append("Builds: ").append(builds).append(".\n");
        out.append("Times are milliseconds per iteration, from each side's best round. Speed is C2's time over the other's.\n");
        out.append("Its range is from the least to the most favourable pair of rounds.\n");
    }

    private static String distinct(Stream<Run> runs, Function<Run, String> text) {
        return runs.map(text).distinct().collect(Collectors.joining(", "));
    }

    private void speeds(String group, boolean withParts) {
        List<Side> rivals = results.rivals(group);
        List<String> head = new ArrayList<>(List.of("`" + group + "`", "C2 (ms)"));
        List<String> mean = new ArrayList<>(List.of("**Geometric mean**", ""));
        for (Side side : rivals) {
            head.addAll(List.of(side + " (ms)", "Speed", "Range"));
            Speed speed = results.meanSpeed(group, side);
            mean.addAll(List.of("", format("**%.2fx**", speed.best()), range(speed)));
        }
        head.add("Rounds");
        mean.add("");
        List<List<String>> rows = new ArrayList<>(List.of(head));
        for (String program : results.programs(group)) {
            List<Run> runs = results.runs().stream().filter(it -> it.program().equals(program)).toList();
            String rounds = distinct(runs.stream(), it -> runs.stream().filter(other -> isAlike(it, other)).count() + " x "
                    + format("%.1f", it.figures().get(Run.SECONDS)).replace(".0", "") + " s");
            rows.add(row(program, program, Run.STEADY, rivals, rounds));
            for (String figure : runs.getFirst().figures().keySet()) {
                if (withParts && figure.startsWith(Run.PART)) {
                    rows.add(row(figure.replace(Run.PART, program + "."), program, figure, rivals, ""));
                }
            }
        }
        if (results.programs(group).size() > 1 && !rivals.isEmpty()) rows.add(mean);
        table(rows);
    }

    private static boolean isAlike(Run one, Run other) {
        return one.side() == other.side() && one.figures().get(Run.SECONDS).equals(other.figures().get(Run.SECONDS));
    }

    private List<String> row(String title, String program, String figure, List<Side> rivals, String rounds) {
        List<String> row = new ArrayList<>(List.of(title, best(program, Side.C2, figure)));
        for (Side side : rivals) {
            Speed speed = results.speed(program, side, figure);
            row.addAll(List.of(best(program, side, figure), format("%.2fx", speed.best()), range(speed)));
        }
        row.add(rounds);
        return row;
    }

    private String best(String program, Side side, String figure) {
        double[] times = results.figures(program, side, figure);
        return times.length == 0 ? "" : format(times[0] < 10 ? "%.3f" : "%.1f", times[0]);
    }

    private static String range(Speed speed) {
        return speed.low() < speed.high() ? format("%.2f", speed.low()) + " to " + format("%.2f", speed.high()) : "";
    }

    private void costs() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("Compile cost", "C2 (s)", "Lanner (s)", "Ratio", "C2 code (kB)", "Lanner code (kB)", "Ratio", "Lanner's peak (MB)"));
        List<Speed> times = new ArrayList<>(), sizes = new ArrayList<>();
        for (String program : results.programs(Program.APPLICATIONS)) {
            List<String> row = new ArrayList<>(List.of(program));
            times.add(cost(row, program, Run.COMPILE, "%.1f"));
            sizes.add(cost(row, program, Run.CODE, "%.0f"));
            double[] memory = results.figures(program, Side.LANNER, Run.MEMORY);
            row.add(memory.length == 0 ? "" : format("%.0f", memory[memory.length - 1]));
            rows.add(row);
        }
        rows.add(List.of("**Geometric mean**", "", "", format("**%.2fx**", Speed.mean(times).best()), "", "",
                format("**%.2fx**", Speed.mean(sizes).best()), ""));
        table(rows);
    }

    /** Adds both sides' medians, in thousands, and their ratio. */
    private Speed cost(List<String> row, String program, String figure, String format) {
        double c2 = median(results.figures(program, Side.C2, figure));
        double lanner = median(results.figures(program, Side.LANNER, figure)), ratio = lanner / c2;
        row.addAll(List.of(format(format, c2 / 1000), format(format, lanner / 1000), format("%.2fx", ratio)));
        return new Speed(ratio, ratio, ratio);
    }

    private static double median(double[] sorted) {
        return sorted.length == 0 ? Double.NaN : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    private void table(List<List<String>> rows) {
        List<String> rule = new ArrayList<>(Collections.nCopies(rows.getFirst().size(), "---:"));
        rule.set(0, "---");
        rows.add(1, rule);
        out.append('\n');
        for (List<String> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                int column = i, width = rows.stream().mapToInt(it -> it.get(column).length()).max().orElseThrow();
                out.append(("| %" + (i == 0 ? "-" : "") + width + "s ").formatted(row.get(i)));
            }
            out.append("|\n");
        }
    }
}
