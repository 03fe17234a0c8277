import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Measures one fork of one program: a fresh JVM for each side, warmed alone, and then rounds of turns. */
final class Match {
    private interface Step {
        void run() throws IOException, InterruptedException, Failure;
    }

    /** What a side takes to end its last turn of warm-up and to exit. */
    private static final double OVERHEAD_SECONDS = 0.8;

    private final Launcher launcher;
    private final Options options;
    private final Program program;
    private final int fork;
    /** A side that fails leaves this list, and the others go on. */
    private final List<Contender> contenders = new ArrayList<>();
    private final Map<String, String> failures = new LinkedHashMap<>();

    /** Forks count from 1. */
    Match(Launcher launcher, Program program, int fork) {
        this.launcher = launcher;
        this.options = launcher.options;
        this.program = program;
        this.fork = fork;
    }

    double expectedSeconds() {
        double turnsSeconds = (options.rounds + 1) * Jvm.TURN_MILLIS / 1000.0;
        return options.sides(program).size() * (options.warmUpSeconds(program) + turnsSeconds + OVERHEAD_SECONDS);
    }

    Results.Fork play() throws IOException, InterruptedException {
        // The side that warms first changes with the program too, so that no side keeps that place across a group.
        for (Side side : rotated(options.sides(program), fork - 1 + Program.all().indexOf(program))) {
            Contender contender = new Contender(launcher, program, side);
            contenders.add(contender);
            attempt(contender, () -> contender.warmUp(options.warmUpSeconds(program)));
        }
        compareChecksums();
        // The first round does not count: the sides have waited for unequal times, and their timers are overdue.
        playRound(0);
        long startNanos = System.nanoTime();
        long otherCpuNanos = -otherCpuNanos();
        for (int round = 1; round <= options.rounds; round++) playRound(round);
        otherCpuNanos += otherCpuNanos();
        double otherCpuPercent = Math.max(0, Math.round(100.0 * otherCpuNanos / (System.nanoTime() - startNanos)));

        Map<String, Results.Run> runs = new LinkedHashMap<>();
        for (Contender contender : List.copyOf(contenders)) {
            attempt(contender, () -> runs.put(contender.side.name(), contender.finish()));
            contender.jvm.close();
        }
        return new Results.Fork(program.group(), program.name(), fork, options.warmUpSeconds(program), otherCpuPercent, runs, failures);
    }

    private void playRound(int round) throws InterruptedException {
        for (Contender contender : rotated(contenders, round)) attempt(contender, () -> contender.takeTurn(round > 0));
    }

    /** The reference is a side without Lanner, if there is one. */
    private void compareChecksums() {
        List<Contender> ordered = new ArrayList<>(contenders);
        ordered.sort(Comparator.comparing((Contender contender) -> contender.side.kind())
                .thenComparing(contender -> options.sides.indexOf(contender.side)));
        for (Contender contender : ordered) {
            Contender reference = ordered.getFirst();
            if (contender.jvm.checksum().equals(reference.jvm.checksum())) continue;
            drop(contender, "its checksum is %s, and that of %s is %s"
                    .formatted(contender.jvm.checksum(), reference.side.name(), reference.jvm.checksum()));
        }
    }

    private void attempt(Contender contender, Step step) throws InterruptedException {
        try {
            step.run();
        } catch (Failure failure) {
            drop(contender, failure.getMessage());
        } catch (IOException error) {
            drop(contender, error.toString());
        }
    }

    private void drop(Contender contender, String reason) {
        contender.jvm.close();
        contenders.remove(contender);
        failures.put(contender.side.name(), reason);
        System.err.printf("benchmarks/run: %s failed on %s in fork %d: %s%n", program.name(), contender.side.name(), fork, reason);
    }

    /** The machine's busy and stolen time, less the sides'. Only differences mean anything. */
    private long otherCpuNanos() throws IOException {
        String[] fields = Files.readAllLines(Path.of("/proc/stat")).getFirst().split(" +");
        // These are the user, nice, system, interrupt, soft interrupt and stolen times.
        long busyTicks = IntStream.of(1, 2, 3, 6, 7, 8).mapToLong(field -> Long.parseLong(fields[field])).sum();
        return busyTicks * Posix.TICK_NANOS - contenders.stream().mapToLong(Contender::cpuNanos).sum();
    }

    private static <T> List<T> rotated(List<T> list, int places) {
        List<T> copy = new ArrayList<>(list);
        Collections.rotate(copy, -places);
        return copy;
    }
}
