import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Follows the resident memory of the compiler's processes, which are this JVM's only descendants. */
final class Memory {
    private static final int SAMPLE_EVERY = 100;
    private static final int WINDOW = 1000;
    private static final int SPAN = 10_000;
    private static final double MAX_GROWTH_MB = 10;

    /** The least reading in each window. A leak raises it, and one large method does not. */
    private final List<Double> floors = new ArrayList<>();
    private double floor = Double.MAX_VALUE;
    private double peak;
    private int compilations;

    synchronized void afterCompilation() {
        if (++compilations % SAMPLE_EVERY != 0) return;
        double now = ProcessHandle.current().descendants().mapToDouble(Memory::residentMb).sum();
        peak = Math.max(peak, now);
        floor = Math.min(floor, now);
        if (compilations % WINDOW != 0) return;
        System.out.printf("%7d methods, compiler memory %.1f MB%n", compilations, floor);
        floors.add(floor);
        floor = Double.MAX_VALUE;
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
        System.out.printf("highest reading of compiler memory: %.1f MB%n", peak);
        if (compilations < SPAN) {
            System.out.println("too few compilations to judge its growth, which takes " + SPAN);
            return true;
        }
        double growth = medianSlope(floors) * SPAN / WINDOW;
        System.out.printf("it grows by %.1f MB per %d compilations%n", growth, SPAN);
        if (growth > MAX_GROWTH_MB) System.out.println("FAILED: the compiler's memory is not flat");
        return growth <= MAX_GROWTH_MB;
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
