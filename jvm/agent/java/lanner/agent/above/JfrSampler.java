package lanner.agent.above;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import jdk.jfr.FlightRecorder;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingStream;
import jdk.jfr.internal.Repository;
import lanner.agent.state.AgentState;
import lanner.agent.wire.Wire;

/** One recording of Flight Recorder's execution samples, which tell real frames from inlined ones. */
final class JfrSampler extends Thread implements Consumer<RecordedEvent> {
    private static final String EVENT = "jdk.ExecutionSample";

    private final RecordingStream stream;
    private Map<RecordedStackTrace, int[]> counts = new IdentityHashMap<>();
    private volatile Throwable failure;
    private volatile boolean isClosed;

    JfrSampler(int periodMs) throws IOException {
        super(null, null, "Lanner sampler", 0, false);
        setDaemon(true);
        setContextClassLoader(null);
        // A container with a read-only root can still write to /dev/shm.
        if (!FlightRecorder.isInitialized() && !new File(System.getProperty("java.io.tmpdir")).canWrite()) {
            Repository.getRepository().setBasePath(new File("/dev/shm").toPath());
        }
        stream = new RecordingStream();
        stream.enable(EVENT).withPeriod(Duration.ofMillis(periodMs));
        stream.setOrdered(false);
        stream.onEvent(EVENT, this);
    }

    /** The stream runs on this daemon thread, since a thread of its own would keep the JVM from exiting. */
    @Override
    public void run() {
        try {
            stream.start();
        } catch (Throwable error) {
            failure = error;
            if (!isClosed) TierThread.noteFailure(error);
        }
    }

    @Override
    public void accept(RecordedEvent event) {
        RecordedStackTrace stack = event.getStackTrace();
        RecordedThread thread = event.getThread("sampledThread");
        String name = thread == null ? null : thread.getJavaName();
        if (stack == null || (name != null && (name.startsWith("Lanner ") || name.startsWith("JFR ")))) return;
        synchronized (this) {
            if (!counts.containsKey(stack)) counts.put(stack, new int[1]);
            counts.get(stack)[0]++;
        }
    }

    void close() {
        isClosed = true;
        stream.close();
    }

    Wire.Report collect() {
        if (failure != null) throw new IllegalStateException("Flight Recorder failed: " + AgentState.describe(failure));
        Map<RecordedStackTrace, int[]> taken;
        synchronized (this) {
            taken = counts;
            counts = new IdentityHashMap<>();
        }
        Map<RecordedMethod, Integer> indices = new IdentityHashMap<>();
        List<String> names = new ArrayList<>();
        List<Wire.SampledStack> stacks = new ArrayList<>();
        for (Map.Entry<RecordedStackTrace, int[]> entry : taken.entrySet()) {
            List<Wire.SampledFrame> frames = new ArrayList<>();
            for (RecordedFrame frame : entry.getKey().getFrames()) {
                RecordedMethod method = frame.getMethod();
                if (method == null) continue;
                if (!indices.containsKey(method)) {
                    indices.put(method, names.size());
                    names.add(holder(method) + "." + method.getName() + method.getDescriptor());
                }
                frames.add(new Wire.SampledFrame(indices.get(method), "Inlined".equals(frame.getType())));
            }
            stacks.add(new Wire.SampledStack(entry.getValue()[0], frames.toArray(new Wire.SampledFrame[0])));
        }
        return new Wire.Report.Samples(names.toArray(new String[0]), stacks.toArray(new Wire.SampledStack[0]));
    }

    /** Returns the name that {@code Class.getName} gives. Flight Recorder writes a hidden class's slash as a dot. */
    private static String holder(RecordedMethod method) {
        return method.getType() == null ? "" : method.getType().getName().replace(".0x", "/0x");
    }
}
