import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import javax.management.JMException;
import javax.management.ObjectName;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingStream;

/** Under -Xbatch: writes the perf map to the given file, and prints the top two frames of a sample in hot code. */
public class Profiled {
    static volatile String sample;
    static int sink;

    static int mix(int x, int rounds) {
        for (int i = 0; i < rounds; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static int spin(int x, int rounds) {
        return mix(x, rounds) + 1;
    }

    static String describe(RecordedFrame frame) {
        return frame.getMethod().getName() + ":" + frame.getLineNumber() + " " + frame.getType();
    }

    public static void main(String[] args) throws JMException {
        for (int i = 0; i < 30_000; i++) sink = spin(sink, i % 3000 == 0 ? 20_000 : 3);
        ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerPerfmap",
                new Object[] {args}, new String[] {String[].class.getName()});
        try (var stream = new RecordingStream()) {
            stream.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
            stream.onEvent("jdk.ExecutionSample", event -> {
                List<RecordedFrame> frames = event.getStackTrace().getFrames();
                if (frames.size() > 1 && frames.get(0).getMethod().getName().equals("mix")) {
                    sample = describe(frames.get(0)) + ", " + describe(frames.get(1));
                }
            });
            stream.startAsync();
            while (sample == null) sink = spin(sink, 20_000);
        }
        System.out.println(sample);
    }
}
