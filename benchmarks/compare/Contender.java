import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One side's JVM in a fork, and what its turns took.
 *
 * <p>Between turns the program blocks on a pipe, so no iteration spans a pause. That alone would leave its compilers and
 * its collector running beside the next side, so all of its processes are then stopped too.
 */
final class Contender {
    /** From -XX:+CITime. Tier 4 is the optimizing compiler, whether C2 or Graal. */
    private static final Pattern TIER_4 = Pattern.compile("Tier4 \\{.*nmethods_code_size: (\\d+)");
    /** A signal takes a moment to stop every thread, and the kernel adds up a thread's CPU time as it stops. */
    private static final int SETTLING_MILLIS = 2;
    /** A side is fully warmed once its compilers have used less than this much of a CPU for this long. */
    private static final double QUIET_CPUS = 0.02, QUIET_SECONDS = 10;

    final Side side;
    final Jvm jvm;
    private final Program program;
    private final String tier;
    private final List<Double> unitNanos = new ArrayList<>();
    private final Map<String, List<Double>> partNanos = new LinkedHashMap<>();
    private long cpuNanosAtStop;
    private long idleCpuNanos;
    private long compilerNanosAfterWarmUp;
    private long cpuNanosAfterWarmUp;
    private LannerStats reported;

    /** Launches the JVM, which starts the clock of its warm-up. */
    Contender(Launcher launcher, Program program, Side side) throws IOException {
        this.program = program;
        this.side = side;
        tier = side.tier(launcher.options.tier(program));
        jvm = launcher.launch(program, side);
    }

    /** It warms up by turns too, so that the code for a turn's end and start is compiled before any counts. */
    void warmUp(double seconds) throws IOException, InterruptedException, Failure {
        do {
            jvm.takeWarmUpTurn();
        } while (jvm.ageSeconds() < seconds);
        if (side.warmsUpFully()) warmUpUntilQuiet(seconds);
        stop();
        // The turns stop and start the JVM, which may mislead the tier, so its own figures are those from before them.
        reported = LannerStats.readSoFar(jvm.statsFile);
        cpuNanosAfterWarmUp = cpuNanosAtStop;
        compilerNanosAfterWarmUp = compilerNanos();
    }

    private void warmUpUntilQuiet(double usualSeconds) throws IOException, InterruptedException, Failure {
        double windowSeconds = Math.min(usualSeconds, QUIET_SECONDS);
        while (jvm.ageSeconds() < side.longestWarmUp(usualSeconds)) {
            long nanosBefore = compilerNanos();
            double endSeconds = jvm.ageSeconds() + windowSeconds;
            while (jvm.ageSeconds() < endSeconds) jvm.takeWarmUpTurn();
            if ((compilerNanos() - nanosBefore) / 1e9 < QUIET_CPUS * windowSeconds) return;
        }
    }

    void takeTurn(boolean counts) throws IOException, InterruptedException, Failure {
        long cpuNanosAtStart = jvm.processes.cpuNanos();
        idleCpuNanos += Math.max(0, cpuNanosAtStart - cpuNanosAtStop);
        jvm.processes.resume();
        Jvm.Turn turn = jvm.takeTurn();
        stop();
        jvm.processes.sampleMemory();
        if (!counts) return;
        turn.partNanos().forEach((part, nanos) ->
                partNanos.computeIfAbsent(part, absent -> new ArrayList<>()).add((double) nanos / turn.units()));
        unitNanos.add(cost(turn, cpuNanosAtStop - cpuNanosAtStart) / turn.units());
    }

    private double cost(Jvm.Turn turn, long cpuNanos) throws Failure {
        if (program.group() == Group.SERVICES) {
            if (cpuNanos <= 0) throw new Failure("the CPU time of its processes cannot be read");
            return cpuNanos;
        }
        if (turn.partNanos().isEmpty()) return turn.elapsedNanos();
        // The geometric mean gives each part the same weight, however long it takes.
        return Statistics.geometricMean(turn.partNanos().values().stream().map(Long::doubleValue).toList());
    }

    private void stop() throws InterruptedException {
        jvm.processes.stop();
        Thread.sleep(SETTLING_MILLIS);
        cpuNanosAtStop = jvm.processes.cpuNanos();
    }

    private long compilerNanos() throws IOException {
        return jvm.processes.compilerThreadNanos() + jvm.processes.lannerCpuNanos();
    }

    /** All that its processes and its wrk have used. */
    long cpuNanos() {
        return jvm.processes.cpuNanos() + jvm.wrkCpuNanos();
    }

    private static double optimizedCodeBytes(String printed) throws Failure {
        Matcher tier4 = TIER_4.matcher(printed);
        if (!tier4.find()) throw new Failure("the JVM printed no compiler statistics");
        return Double.parseDouble(tier4.group(1));
    }

    Results.Run finish() throws IOException, InterruptedException, Failure {
        long turnsCpuNanos = Math.max(1, cpuNanosAtStop - cpuNanosAfterWarmUp);
        double compilingPercent = Math.rint(100.0 * (compilerNanos() - compilerNanosAfterWarmUp) / turnsCpuNanos);
        double compileCpuMs = Math.rint(jvm.processes.compilerThreadNanos() / 1e6);
        String printed = jvm.finish();
        double codeBytes = side.kind() == Side.Kind.PORT ? 0 : optimizedCodeBytes(printed);
        boolean hasCode = side.kind() != Side.Kind.GRAAL || codeBytes > 0;
        if (side.kind() == Side.Kind.LANNER) {
            LannerStats stats = LannerStats.read(jvm.statsFile);
            boolean replacesC2 = tier.equals(Side.REPLACE_C2);
            if (replacesC2 && stats.compiled() == 0) throw new Failure("Lanner compiled nothing in place of C2");
            compileCpuMs = stats.compileCpuMs();
            codeBytes = stats.codeBytes();
            hasCode = replacesC2 || stats.takeoversInUse() > 0;
        }
        return new Results.Run(tier, hasCode, unitNanos, partNanos, idleCpuNanos / 1e6, compilingPercent,
                compileCpuMs, codeBytes, jvm.processes.peakMegabytes(),
                reported.share(), reported.speed(), reported.speedError());
    }
}
