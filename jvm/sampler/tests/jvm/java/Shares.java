import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** Programs that measure their own split of CPU time. Each returns its parts in nanoseconds. */
final class Shares {
    private static final long MILLISECOND = 1_000_000;
    private static final List<Object> LIVE = new ArrayList<>();
    private static final String INTERNED = "x".repeat(4_000_000).intern();
    private static final String TEXT = new String(INTERNED.toCharArray());
    private static Path vmThread;
    static volatile Object sink;
    static volatile long seed = 1;

    private Shares() {}

    static String warmUp() throws IOException {
        for (int i = 0; i < 500_000; i++) LIVE.add(new int[2]);
        try (var threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path thread : threads) {
                if (Files.readString(thread.resolve("comm")).startsWith("VM Thread")) vmThread = thread;
            }
        }
        for (int i = 0; i < 50; i++) {
            first(MILLISECOND);
            second(MILLISECOND);
            third(MILLISECOND);
            inVm(MILLISECOND);
        }
        System.gc();
        return "";
    }

    static String methods() {
        long[] nanos = new long[3];
        for (int round = 0; round < 3; round++) {
            nanos[0] += time(Shares::first, 800);
            nanos[1] += time(Shares::second, 400);
            nanos[2] += time(Shares::third, 130);
        }
        return nanos[0] + " " + nanos[1] + " " + nanos[2];
    }

    /** The parts are Java, native, the VM and the collector, which must be Serial. */
    static String places() {
        long java = time(Shares::first, 1600);
        long nativeCode = time(Natives::burn, 1100);
        long vm = time(Shares::inVm, 800);
        long start = vmThreadNanos();
        while (vmThreadNanos() - start < 500 * MILLISECOND) System.gc();
        long collector = vmThreadNanos() - start;
        return java + " " + nativeCode + " " + vm + " " + collector;
    }

    static String collect() {
        for (int i = 0; i < 15; i++) System.gc();
        return "";
    }

    private static long vmThreadNanos() {
        return Natives.cpuNanosOf(Integer.parseInt(vmThread.getFileName().toString()));
    }

    private static long time(LongConsumer work, long millis) {
        long start = Natives.cpuNanos();
        work.accept(millis * MILLISECOND);
        return Natives.cpuNanos() - start;
    }

    private static void first(long nanos) {
        spin(nanos);
    }

    private static void second(long nanos) {
        spin(nanos);
    }

    private static void third(long nanos) {
        spin(nanos);
    }

    private static void spin(long nanos) {
        long end = Natives.cpuNanos() + nanos;
        while (Natives.cpuNanos() < end) {
            for (long i = stepsPerClockRead(nanos); i > 0; i--) seed = mix(seed);
        }
    }

    private static long mix(long x) {
        for (int i = 0; i < 500_000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    /** The VM compares the whole string with its interned twin each time, and allocates nothing on the heap. */
    private static void inVm(long nanos) {
        long end = Natives.cpuNanos() + nanos;
        while (Natives.cpuNanos() < end) {
            for (long i = stepsPerClockRead(nanos); i > 0; i--) sink = TEXT.intern();
        }
    }

    /** Reading its CPU clock can end a thread's time slice just before a tick, which would hide it from the sampler. */
    private static long stepsPerClockRead(long nanos) {
        return 1 + nanos / (10 * MILLISECOND);
    }
}
