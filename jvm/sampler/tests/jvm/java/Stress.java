import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;

/** Does at once all that moves, removes or overflows frames. */
final class Stress {
    private static final AtomicReference<Throwable> FAILURE = new AtomicReference<>();
    private static final byte[] PLUGIN = read("Stress$Plugin.class");
    private static final int CALLS = 60_000;
    static volatile Object sink;

    private Stress() {}

    private interface Work {
        void run() throws Exception;
    }

    /** This is loaded again and again, as a hidden class. */
    static final class Plugin implements IntUnaryOperator {
        @Override
        public int applyAsInt(int input) {
            int x = input;
            for (int i = 0; i < 20; i++) x = x * 31 + i;
            // The compiler has never seen this branch taken, so it deoptimizes.
            if (input == CALLS - 100) sink = this;
            return x;
        }
    }

    static String run() throws Throwable {
        List<Thread> threads = new ArrayList<>();
        threads.add(repeat(20, Stress::churnThreads));
        threads.add(repeat(25, Stress::churnClasses));
        threads.add(repeat(60, Stress::overflow));
        threads.add(repeat(8, Stress::yieldVirtualThreads));
        threads.add(repeat(30, Stress::throwAndAllocate));
        for (Thread thread : threads) thread.join();
        if (FAILURE.get() != null) throw FAILURE.get();
        return "";
    }

    private static Thread repeat(int times, Work work) {
        return Thread.ofPlatform().stackSize(256 << 10).uncaughtExceptionHandler((_, e) -> FAILURE.set(e)).start(() -> {
            try {
                for (int i = 0; i < times; i++) work.run();
            } catch (Exception e) {
                FAILURE.set(e);
            }
        });
    }

    private static void churnThreads() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            long nanos = i == 0 ? 15_000_000 : 100_000;
            threads.add(Thread.ofPlatform().start(() -> Natives.burn(nanos)));
        }
        for (Thread thread : threads) thread.join();
    }

    /** Each new class deoptimizes the callers that have inlined the last one, which is then unloaded. */
    private static void churnClasses() throws ReflectiveOperationException {
        for (int i = 0; i < 4; i++) {
            Class<?> plugin = MethodHandles.lookup().defineHiddenClass(PLUGIN, true).lookupClass();
            sink = drive((IntUnaryOperator) plugin.getDeclaredConstructor().newInstance());
        }
        System.gc();
    }

    private static int drive(IntUnaryOperator plugin) {
        int x = 0;
        for (int i = 0; i < CALLS; i++) x += plugin.applyAsInt(i);
        return x;
    }

    private static void overflow() {
        for (int i = 0; i < 10; i++) {
            try {
                sink = recurse(0);
            } catch (StackOverflowError expected) {
                sink = expected;
            }
        }
    }

    /** Works at the very end of the stack, where a signal has the least room. */
    private static int recurse(int depth) {
        try {
            return recurse(depth + 1) + 1;
        } catch (StackOverflowError e) {
            int x = depth;
            for (int i = 0; i < 100_000; i++) x = x * 31 + (x >>> 3);
            if ((x & 3) != 0) throw e;
            return x;
        }
    }

    private static void yieldVirtualThreads() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 50; i++) threads.add(Thread.ofVirtual().start(() -> sink = descend(100)));
        for (Thread thread : threads) thread.join();
    }

    private static long descend(int depth) {
        long x = depth == 0 ? 1 : descend(depth - 1);
        for (int i = 0; i < 3000; i++) x = x * 31 + (x >>> 7);
        if (depth % 4 == 0) Thread.yield();
        return x;
    }

    private static void throwAndAllocate() {
        Object[] ring = new Object[10_000];
        for (int i = 0; i < 40_000; i++) {
            try {
                synchronized (FAILURE) {
                    int number = Integer.parseInt(i % 50 == 0 ? "x" : Integer.toString(i));
                    ring[i % ring.length] = number + "s".repeat(i & 255);
                }
            } catch (NumberFormatException expected) {
                ring[0] = expected;
            }
        }
        sink = ring;
    }

    private static byte[] read(String name) {
        try (InputStream stream = Stress.class.getResourceAsStream(name)) {
            return stream.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
