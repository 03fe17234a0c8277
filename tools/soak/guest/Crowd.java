import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import jdk.jfr.Configuration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/**
 * Thousands of threads serve requests with a plug-in that is replaced and unloaded again and again. Each request is an
 * event of Flight Recorder's, and none may be missing. The arguments are the seconds to run and the recording's file.
 */
public final class Crowd {
    private static final int THREADS = 2000;
    private static final int VIRTUAL_THREADS = 200;
    private static final int PAUSE_MS = 1500;
    /** A thread ends after this many requests, and another takes its place. */
    private static final int REQUESTS_PER_THREAD = 100;
    private static final int DEPLOYMENT_MS = 12_000;
    private static final int MAX_DEPTH = 300;

    private static final AtomicInteger REQUESTS = new AtomicInteger();
    private static volatile IntSupplier plugin;
    private static volatile boolean isDone;

    @Name("Request")
    private static final class Request extends Event {
        int number;
    }

    private Crowd() {}

    private static int callAtDepth(int depth) {
        return depth == 0 ? plugin.getAsInt() : callAtDepth(depth - 1);
    }

    private static void serve(int requests) {
        for (int i = 0; i < requests && !isDone; i++) {
            Request request = new Request();
            request.number = REQUESTS.getAndIncrement();
            for (int call = 0; call < 20; call++) {
                if (callAtDepth(request.number % MAX_DEPTH) != Plugin.SUM) throw new AssertionError("a wrong sum");
            }
            request.commit();
            try {
                Thread.sleep(request.number % (2 * PAUSE_MS));
            } catch (InterruptedException error) {
                throw new AssertionError(error);
            }
        }
    }

    /** A hidden class has a new name each time, so Lanner never runs out of methods to take over. */
    private static void deploy() throws Exception {
        try (InputStream file = Crowd.class.getResourceAsStream("Plugin.class")) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(file.readAllBytes(), true).lookupClass();
            plugin = (IntSupplier) copy.getConstructor().newInstance();
        }
    }

    private static void work(long seconds) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (long end = System.nanoTime() + seconds * 1_000_000_000; System.nanoTime() < end; ) {
            deploy();
            for (int i = 0; i < THREADS + VIRTUAL_THREADS; i++) {
                if (i < threads.size() && threads.get(i).isAlive()) continue;
                int requests = REQUESTS_PER_THREAD + i % REQUESTS_PER_THREAD;
                Thread thread = (i < THREADS ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> serve(requests));
                if (i < threads.size()) threads.set(i, thread);
                else threads.add(thread);
            }
            System.gc();
            Thread.sleep(DEPLOYMENT_MS);
        }
        isDone = true;
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Path file = Path.of(arguments[1]);
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable(Request.class).withoutStackTrace();
            // There is one of these for each request, with a deep stack.
            recording.disable("jdk.ThreadSleep");
            recording.start();
            work(Long.parseLong(arguments[0]));
            recording.dump(file);
        }

        BitSet recorded = new BitSet();
        int samples = 0;
        try (RecordingFile events = new RecordingFile(file)) {
            while (events.hasMoreEvents()) {
                RecordedEvent event = events.readEvent();
                String name = event.getEventType().getName();
                if (name.equals("Request")) recorded.set(event.getInt("number"));
                else if (name.equals("jdk.ExecutionSample")) samples++;
            }
        }
        long unloaded = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        System.out.printf("%d of %d events recorded, %d samples by Flight Recorder, %d classes unloaded%n",
                recorded.cardinality(), REQUESTS.get(), samples, unloaded);
        if (recorded.cardinality() != REQUESTS.get() || samples == 0 || unloaded == 0) System.exit(1);
    }
}
