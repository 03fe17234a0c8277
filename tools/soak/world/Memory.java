import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * Follows the resident memory of this JVM's compiler, and of its workers.
 *
 * <p>The compiler lives as long as the JVM, and must not grow. A worker keeps what its largest method took until it is
 * replaced, so it has a ceiling instead.
 */
final class Memory {
    private static final int SAMPLE_EVERY = 100;
    private static final int WINDOW = 1000;
    private static final int SPAN = 10_000;
    private static final double MAX_GROWTH_MB = 5;
    /** A little over the size at which a worker is replaced, under the default {@code --compile-memory}. */
    private static final double MAX_WORKER_MB = 140;

    /** The least readings in each window. A leak raises them, and a compilation in progress does not. */
    private final List<Double> compilerFloors = new ArrayList<>();
    private final List<Double> workerFloors = new ArrayList<>();
    private double compiler = Double.MAX_VALUE;
    private double worker = Double.MAX_VALUE;
    private int compilations;

    synchronized void afterCompilation() {
        if (++compilations % SAMPLE_EVERY != 0) return;
        List<ProcessHandle> compilers = ProcessHandle.allProcesses().filter(Memory::isCompiler).toList();
        compiler = Math.min(compiler, largestMb(compilers.stream()));
        worker = Math.min(worker, largestMb(compilers.stream().flatMap(ProcessHandle::children)));
        if (compilations % WINDOW != 0) return;
        System.out.printf("%7d methods: compiler %.1f MB, largest worker %.1f MB%n", compilations, compiler, worker);
        compilerFloors.add(compiler);
        workerFloors.add(worker);
        compiler = Double.MAX_VALUE;
        worker = Double.MAX_VALUE;
    }

    /** The compiler is not the JVM's child, and names it in its last argument. */
    private static boolean isCompiler(ProcessHandle process) {
        String[] arguments = process.info().arguments().orElse(new String[0]);
        return arguments.length > 0 && arguments[arguments.length - 1].equals("--pid=" + ProcessHandle.current().pid());
    }

    private static double largestMb(Stream<ProcessHandle> processes) {
        return processes.mapToDouble(Memory::residentMb).max().orElse(0);
    }

    /** Without the libraries, which the processes share. */
    private static double residentMb(ProcessHandle process) {
        try {
            for (String line : Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status"))) {
                if (line.startsWith("RssAnon:")) return Long.parseLong(line.replaceAll("[^0-9]", "")) / 1024.0;
            }
        } catch (IOException ended) {
            // It holds no memory now.
        }
        return 0;
    }

    /** Returns whether the run passes. */
    synchronized boolean report() {
        if (compilations < SPAN) {
            System.out.println("too few compilations to judge memory, which takes " + SPAN);
            return true;
        }
        double growth = medianSlope(compilerFloors) * SPAN / WINDOW;
        double largest = Collections.max(workerFloors);
        System.out.printf("the compiler grows by %.1f MB per %d compilations%n", growth, SPAN);
        System.out.printf("the most that a worker keeps is %.1f MB%n", largest);
        boolean isFlat = growth <= MAX_GROWTH_MB && largest <= MAX_WORKER_MB;
        if (!isFlat) System.out.println("FAILED: memory is not flat");
        return isFlat;
    }

    /** The Theil-Sen estimate, which a rise at the start hardly moves. */
    private static double medianSlope(List<Double> values) {
        List<Double> slopes = new ArrayList<>();
        for (int to = 1; to < values.size(); to++) {
            for (int from = 0; from < to; from++) slopes.add((values.get(to) - values.get(from)) / (to - from));
        }
        Collections.sort(slopes);
        return slopes.get(slopes.size() / 2);
    }
}
