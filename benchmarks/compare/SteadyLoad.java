import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Measures services under a load that never pauses, one JVM after the other, each from its launch. */
final class SteadyLoad {
    private static final double USUAL_SECONDS = 600, EARLY_SECONDS = 10;
    /** Lanner counts as settled once this part of the run is over. */
    private static final double SETTLING_SHARE = 0.75;

    /** The last three are of the settled part. */
    private record Run(String checksum, double p99Millis, double requestsPerSecond, double earlyRequests,
            double lannerCpuPercent, double lannerMegabytes, double jvmMegabytes) {}

    private final Launcher launcher;
    private final double seconds;
    private final Table table = new Table(List.of("Service", "Side", "99th percentile (ms)", "Requests/s",
            "Requests in 10 s", "Lanner's CPU (%)", "Lanner's processes (MB)", "JVM (MB)"));

    private SteadyLoad(Launcher launcher) {
        this.launcher = launcher;
        seconds = launcher.options.seconds == null ? USUAL_SECONDS : launcher.options.seconds;
    }

    static void measure(Options options) throws IOException, InterruptedException, Failure {
        List<String> filters = options.filters.isEmpty() ? List.of(Group.SERVICES.toString()) : options.filters;
        List<Program> programs = Program.select(filters);
        if (!programs.stream().allMatch(program -> program.group() == Group.SERVICES)) {
            throw Failure.badInput("--steady takes only services");
        }
        Launcher launcher = new Launcher(options, new Children());
        Results.Setup setup = launcher.setup();
        launcher.compile(programs);
        SteadyLoad load = new SteadyLoad(launcher);
        for (Program program : programs) load.measure(program);
        System.out.printf("Measured on %s, with %s.%nEach JVM ran for %s s.%n", setup.processor(), setup.jdk(),
                Table.number(load.seconds));
        if (options.forks > 1) System.out.printf("A figure is the median of %d forks, with their range.%n", options.forks);
        System.out.printf("%n%s", load.table);
    }

    private void measure(Program program) throws IOException, InterruptedException, Failure {
        Map<Side, List<Run>> runs = new LinkedHashMap<>();
        for (Side side : launcher.options.sides) runs.put(side, new ArrayList<>());
        List<Side> order = new ArrayList<>(launcher.options.sides);
        String checksum = null;
        for (int fork = 1; fork <= launcher.options.forks; fork++) {
            for (Side side : order) {
                Run run = run(program, side);
                System.err.printf("%s, fork %d, %s: %s%n", program.name(), fork, side.name(), run);
                if (checksum != null && !checksum.equals(run.checksum())) {
                    throw new Failure("one run's checksum is " + checksum + ", and another's " + run.checksum());
                }
                checksum = run.checksum();
                runs.get(side).add(run);
            }
            Collections.rotate(order, -1);
        }
        runs.forEach((side, own) -> table.add(List.of(program.name(), Side.title(side.name()),
                cell(own, Run::p99Millis), cell(own, Run::requestsPerSecond), cell(own, Run::earlyRequests),
                cell(own, Run::lannerCpuPercent), cell(own, Run::lannerMegabytes), cell(own, Run::jvmMegabytes))));
    }

    private static String cell(List<Run> runs, ToDoubleFunction<Run> figure) {
        List<Double> values = runs.stream().map(figure::applyAsDouble).sorted().toList();
        String median = Table.number(Statistics.median(values));
        if (values.getFirst().equals(values.getLast())) return median;
        return median + " (" + Table.number(values.getFirst()) + " to " + Table.number(values.getLast()) + ")";
    }

    /** There are only three turns, because the requests in flight wait out the gap between two. */
    private Run run(Program program, Side side) throws IOException, InterruptedException, Failure {
        try (Jvm jvm = launcher.launch(program, side)) {
            ProcessTree processes = jvm.processes;
            jvm.startLoad();
            double earlySeconds = Math.min(EARLY_SECONDS, seconds * SETTLING_SHARE);
            startTurnUntil(jvm, earlySeconds);
            Jvm.Turn early = jvm.awaitTurn();
            double earlyRequests = early.unitsBefore(jvm.ageSeconds() - earlySeconds);

            startTurnUntil(jvm, seconds * SETTLING_SHARE);
            watchUntil(jvm, seconds * SETTLING_SHARE);
            Jvm.Turn middle = jvm.awaitTurn();

            startTurnUntil(jvm, seconds);
            processes.findNewMembers();
            long allNanos = -processes.cpuNanos();
            long lannerNanos = -processes.lannerCpuNanos() - processes.agentThreadNanos();
            double lannerMegabytes = watchUntil(jvm, seconds);
            Jvm.Turn settled = jvm.awaitTurn();
            allNanos += processes.cpuNanos();
            lannerNanos += processes.lannerCpuNanos() + processes.agentThreadNanos();
            double jvmMegabytes = processes.jvmMegabytes();
            double p99Millis = jvm.endLoad();
            jvm.finish();

            double requests = early.units() + middle.units() + settled.units();
            double loadSeconds = (early.elapsedNanos() + middle.elapsedNanos() + settled.elapsedNanos()) / 1e9;
            double lannerPercent = side.kind() == Side.Kind.LANNER ? 100.0 * Math.max(0, lannerNanos) / allNanos : 0;
            return new Run(jvm.checksum(), p99Millis, requests / loadSeconds, earlyRequests, lannerPercent,
                    lannerMegabytes, jvmMegabytes);
        }
    }

    private static void startTurnUntil(Jvm jvm, double ageSeconds) throws IOException, InterruptedException, Failure {
        jvm.startTurn(Math.max(1, Math.round((ageSeconds - jvm.ageSeconds()) * 1e9)));
    }

    /** Returns the most memory that Lanner's processes held. It stops a second early, so as not to delay a turn. */
    private static double watchUntil(Jvm jvm, double ageSeconds) throws InterruptedException {
        double megabytes = 0;
        while (true) {
            jvm.processes.findNewMembers();
            megabytes = Math.max(megabytes, jvm.processes.lannerMegabytes());
            if (jvm.ageSeconds() > ageSeconds - 2) return megabytes;
            Thread.sleep(1000);
        }
    }
}
