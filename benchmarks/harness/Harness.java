import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The workloads' measuring protocol, for programs that share code. An iteration runs each part in turn. */
final class Harness {
    interface Work {
        /** Returns the same digest of its results each time. */
        long run() throws Exception;
    }

    private record Part(String name, Work work, List<Long> nanos) {}

    /** For benchmarks/run --warm-up. */
    private static final boolean TIMELINE = Boolean.getBoolean("timeline");

    private final List<Part> parts = new ArrayList<>();
    private final int repeats;

    /** Small parts are repeated, so that they are called often enough to be compiled, and last long enough to time. */
    Harness(int repeats) {
        this.repeats = repeats;
    }

    static void run(String[] args, Work iteration) throws Exception {
        new Harness(1).part("all", iteration).run(args);
    }

    Harness part(String name, Work work) {
        parts.add(new Part(name, work, new ArrayList<>()));
        return this;
    }

    void run(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 10;
        long deadline = System.nanoTime() + (long) (seconds * 1e9);
        long[] expected = new long[parts.size()];
        int count = 0;
        do {
            for (int p = 0; p < expected.length; p++) {
                long result = time(parts.get(p));
                if (count == 0) expected[p] = result;
                if (result != expected[p]) {
                    System.err.printf("iteration %d of %s gave %d, expected %d%n",
                            count, parts.get(p).name(), result, expected[p]);
                    System.exit(1);
                }
            }
            count++;
            if (TIMELINE) System.out.println("ended " + ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()));
        } while (System.nanoTime() - deadline < 0);
        report(Arrays.stream(expected).reduce(0, (sum, it) -> sum * 31 + it), count);
    }

    private long time(Part part) throws Exception {
        long result = 0, start = System.nanoTime();
        for (int i = 0; i < repeats; i++) result = result * 31 + part.work().run();
        part.nanos().add(System.nanoTime() - start);
        return result;
    }

    /** The geometric mean gives each part the same weight, however long it takes. */
    private void report(long checksum, int count) {
        double best = 0, steady = 0;
        for (Part part : parts) {
            long[] tail = part.nanos().stream().skip(count - Math.max(1, count / 4)).mapToLong(it -> it).sorted().toArray();
            double median = (tail[(tail.length - 1) / 2] + tail[tail.length / 2]) / 2e6;
            if (parts.size() > 1) System.out.printf(Locale.ROOT, "part.%s %.5f%n", part.name(), median);
            best += Math.log(part.nanos().stream().mapToLong(it -> it).min().orElseThrow() / 1e6);
            steady += Math.log(median);
        }
        System.out.printf(Locale.ROOT, "checksum %d%niterations %d%nbest_ms %.5f%nsteady_ms %.5f%n",
                checksum, count, Math.exp(best / parts.size()), Math.exp(steady / parts.size()));
    }
}
