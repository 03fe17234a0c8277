import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The results as Markdown: the method, a table for each group, the compilers' costs, and what went wrong. */
final class Report {
    /** Compilers that use this much of their side's CPU time during the turns have not finished. */
    private static final int BUSY_PERCENT = 10;
    private static final List<Mark> MARKS = List.of(
            new Mark("unused", "that ended with none of that compiler's code in use", run -> !run.hasCode()),
            new Mark("compiling", "in which compiling still took " + BUSY_PERCENT + "% or more of the side's CPU during the turns",
                    run -> run.compilingPercent() >= BUSY_PERCENT));

    /** A word beside a figure, with the number of forks of which it is true. */
    private record Mark(String word, String meaning, Predicate<Results.Run> test) {}

    private record Column(String side, String title, ToDoubleFunction<Results.Run> figure) {}

    private final Comparison comparison;
    private final Results results;
    private final String baseline;

    private Report(Comparison comparison) {
        this.comparison = comparison;
        results = comparison.results();
        baseline = Side.title(comparison.baseline());
    }

    static String of(Comparison comparison, boolean withParts) {
        Report report = new Report(comparison);
        List<String> blocks = new ArrayList<>(List.of(report.method()));
        for (Group group : comparison.results().groups()) blocks.add(report.speeds(group, withParts).toString());
        for (String side : comparison.results().sides()) blocks.add(Claims.of(comparison.results(), side));
        blocks.addAll(List.of(report.costs(), report.disturbance(), report.failures()));
        blocks.removeIf(String::isEmpty);
        return String.join("\n", blocks);
    }

    private String method() {
        Results.Setup setup = results.setup();
        StringJoiner lines = new StringJoiner("\n", "", "\n");
        lines.add("Measured on %s, with %s and `%s`.".formatted(setup.processor(), setup.jdk(), String.join(" ", setup.jvmOptions())));
        for (Results.Build build : setup.sides()) {
            if (build.version().isEmpty()) continue;
            String options = build.options().isEmpty() ? "" : ", with `" + build.options() + "`";
            lines.add(Side.title(build.name()) + " is build " + build.version() + options + ".");
        }
        if (setup.pollute()) lines.add("Each JVM first ran the start-up that pollutes the JDK's profiles.");
        List<Integer> forks = results.forks().stream().map(fork -> results.forks(fork.program()).size()).distinct().sorted().toList();
        String count = forks.size() == 1 ? forks.getFirst().toString() : forks.getFirst() + " to " + forks.getLast();
        lines.add("Each program ran in %s of fresh JVMs. Every side had the row's warm-up, and then %s of %d ms."
                .formatted(counted(count, "fork"), counted(Integer.toString(setup.rounds()), "turn"), Jvm.TURN_MILLIS));
        if (results.sides().contains(Side.WARMED)) lines.add("Warmed went on warming up until it had stopped compiling.");
        lines.add("A speed is " + baseline + "'s time over the side's, so above 1 is faster.");
        if (forks.getLast() > 1) lines.add("Its 95% interval is in brackets.");
        if (forks.getFirst() == 1) lines.add("One fork gives no interval.");
        for (Mark mark : MARKS) {
            if (allRuns().anyMatch(mark.test())) lines.add("\"" + mark.word() + "\" counts the forks " + mark.meaning() + ".");
        }
        return lines.toString();
    }

    private Stream<Results.Run> allRuns() {
        return results.forks().stream().flatMap(fork -> fork.runs().values().stream());
    }

    private static String counted(String count, String noun) {
        return count + " " + noun + (count.equals("1") ? "" : "s");
    }

    private Table speeds(Group group, boolean withParts) {
        String unit = switch (group) {
            case SERVICES -> "CPU us per request";
            case INTRINSICS -> "us";
            default -> "ms";
        };
        List<String> heads = new ArrayList<>(List.of("`" + group + "`", "Warm-up (s)", title(group, comparison.baseline()) + " (" + unit + ")"));
        List<String> means = new ArrayList<>(List.of("**Geometric mean**", "", ""));
        List<String> medians = new ArrayList<>(List.of("**Median**", "", ""));
        for (String side : comparison.rivals(group)) {
            heads.add(title(group, side));
            means.add(speed("**%.2fx**", comparison.meanSpeed(group, side)));
            medians.add(Table.format("**%.2fx**", comparison.medianSpeed(group, side)));
        }
        Table table = new Table(heads);
        for (String program : results.programs(group)) {
            List<Results.Fork> forks = results.forks(program);
            table.add(row(program, forks, Results.Run::unitNanos));
            if (!withParts) continue;
            List<Results.Run> runs = Results.runs(forks, comparison.baseline());
            for (String part : runs.stream().flatMap(run -> run.partNanos().keySet().stream()).distinct().toList()) {
                table.add(row(program + "." + part, forks, run -> run.partNanos().getOrDefault(part, List.of())));
            }
        }
        if (results.programs(group).size() > 1) {
            table.add(means);
            table.add(medians);
        }
        return table;
    }

    /** Lanner's sides are labelled with their tier. */
    private String title(Group group, String side) {
        return Side.title(side) + Results.runs(results.forks(group), side).stream().map(Results.Run::tier)
                .filter(tier -> !tier.isEmpty()).distinct().map(tier -> ", " + tier).collect(Collectors.joining());
    }

    private List<String> row(String title, List<Results.Fork> forks, Function<Results.Run, List<Double>> costs) {
        Group group = forks.getFirst().group();
        double nanosInUnit = group == Group.SERVICES || group == Group.INTRINSICS ? 1e3 : 1e6;
        double baselineNanos = median(forks, comparison.baseline(), run -> Statistics.median(costs.apply(run)));
        List<String> row = new ArrayList<>(List.of(title, Table.format("%.1f", forks.getFirst().warmUpSeconds()).replace(".0", ""),
                marked(Table.number(baselineNanos / nanosInUnit), forks, comparison.baseline())));
        for (String side : comparison.rivals(group)) row.add(marked(speed("%.2fx", comparison.speed(forks, side, costs)), forks, side));
        return row;
    }

    private static String speed(String format, Speed speed) {
        String mean = Table.format(format, speed.mean());
        if (!speed.hasInterval()) return mean;
        return mean + " (" + Table.format("%.2f", speed.low()) + " to " + Table.format("%.2f", speed.high()) + ")";
    }

    private static String marked(String figure, List<Results.Fork> forks, String side) {
        long failed = forks.stream().filter(fork -> fork.failures().containsKey(side)).count();
        StringJoiner cell = new StringJoiner(", ");
        if (!figure.isEmpty()) cell.add(figure);
        for (Mark mark : MARKS) {
            long count = Results.runs(forks, side).stream().filter(mark.test()).count();
            if (count > 0) cell.add(mark.word() + " " + count + "/" + forks.size());
        }
        if (failed > 0) cell.add("failed " + failed + "/" + forks.size());
        return cell.toString();
    }

    private static double median(List<Results.Fork> forks, String side, ToDoubleFunction<Results.Run> figure) {
        return Statistics.median(Results.runs(forks, side).stream().map(figure::applyAsDouble).toList());
    }

    private String costs() {
        List<String> programs = new ArrayList<>(results.programs(Group.APPLICATIONS));
        programs.addAll(results.programs(Group.SERVICES));
        if (programs.isEmpty()) return "";
        List<String> sides = results.sides().stream().filter(side -> !side.equals("control")).toList();
        List<Column> columns = new ArrayList<>();
        for (String side : sides) columns.add(new Column(side, "CPU (s)", run -> run.compileCpuMs() / 1000));
        for (String side : sides) columns.add(new Column(side, "code (kB)", run -> run.codeBytes() / 1000));
        for (String side : sides) {
            if (!side.equals("c2") && !side.equals("graal")) columns.add(new Column(side, "memory (MB)", Results.Run::compilerMemoryMb));
        }
        List<String> heads = new ArrayList<>(List.of("Compile cost"));
        for (Column column : columns) heads.add(Side.title(column.side()) + " " + column.title());
        Table table = new Table(heads);
        for (String program : programs) {
            List<String> row = new ArrayList<>(List.of(program));
            for (Column column : columns) row.add(Table.number(median(results.forks(program), column.side(), column.figure())));
            table.add(row);
        }
        return table + "\nThese are medians of the forks. Above C2, Lanner's CPU and code come on top of C2's.\n";
    }

    private String disturbance() {
        double idleCpuMs = allRuns().mapToDouble(Results.Run::idleCpuMs).max().orElse(0);
        Results.Fork worst = results.forks().stream().max(Comparator.comparingDouble(Results.Fork::otherCpuPercent)).orElseThrow();
        double usual = Statistics.median(results.forks().stream().map(Results.Fork::otherCpuPercent).toList());
        return "Outside its own turns, no JVM and its compiler used more than %s ms of CPU.\n".formatted(Table.format("%.1f", idleCpuMs))
                + "During the turns, the rest of the machine used a median of %s%% of one CPU, and at most %s%% (%s, fork %d).\n"
                .formatted(Table.format("%.0f", usual), Table.format("%.0f", worst.otherCpuPercent()), worst.program(), worst.number());
    }

    private String failures() {
        StringBuilder list = new StringBuilder();
        for (Results.Fork fork : results.forks()) {
            fork.failures().forEach((side, reason) -> list.append("- %s failed on %s in fork %d: %s\n"
                    .formatted(fork.program(), side, fork.number(), reason.split("\n", 2)[0])));
        }
        return list.toString();
    }
}
