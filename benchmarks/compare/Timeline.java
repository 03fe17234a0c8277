import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** One run of an application, with the time at which each iteration ended. Times are seconds since the launch. */
final class Timeline {
    private static final int WINDOW = 5, POLL_MS = 250;
    private static final Pattern IN_USE = Pattern.compile("\"state\": \"(on_trial|kept|unverified)\"");

    private final long launched = System.currentTimeMillis();
    private final Path stdout, stats;
    private final Process process;
    private final MemoryWatch memory;
    /** At each poll: the time, and how many takeovers had code. */
    private final List<double[]> takeovers = new ArrayList<>();
    private String output;
    private double[] ends;

    /** With null options it runs without Lanner. */
    Timeline(Path scratch, List<String> lanner, List<String> java) throws IOException {
        stdout = Files.createTempFile(scratch, "stdout", "");
        stats = Files.createTempFile(scratch, "stats", ".json");
        List<String> command = new ArrayList<>();
        if (lanner != null) {
            command.addAll(List.of(System.getProperty("lanner"), "run", "--strict", "--stats=" + stats));
            command.addAll(lanner);
        }
        command.addAll(List.of(Runner.JAVA, "-Dtimeline=true"));
        command.addAll(java);
        process = Runner.builder(command).redirectOutput(stdout.toFile()).redirectError(Redirect.INHERIT).start();
        memory = new MemoryWatch(process);
    }

    Timeline finish() throws IOException, InterruptedException, Failure {
        while (!process.waitFor(POLL_MS, TimeUnit.MILLISECONDS)) {
            memory.sample();
            takeovers.add(new double[] {since(System.currentTimeMillis()), IN_USE.matcher(stats()).results().count()});
        }
        output = Files.readString(stdout);
        if (process.exitValue() != 0) throw new Failure(1, "a run exited with status " + process.exitValue());
        ends = output.lines().filter(it -> it.startsWith("ended ")).mapToDouble(it -> since(Long.parseLong(it.substring(6)) / 1000.0)).toArray();
        return this;
    }

    private double since(double millis) {
        return (millis - launched) / 1000.0;
    }

    String stats() throws IOException {
        return Files.readString(stats);
    }

    double stat(String name) throws IOException, Failure {
        return Runner.number(stats(), "\"" + name + "\": ", "a run");
    }

    double steadyMs() throws Failure {
        return Runner.number(output, Run.STEADY + " ", "a run");
    }

    Timeline agreeingWith(Timeline plain) throws Failure {
        String line = "(?m)^checksum (\\S+)$";
        if (Runner.find(output, line, "a run", "checksum").equals(Runner.find(plain.output, line, "a run", "checksum"))) return this;
        throw new Failure(1, "a checksum differs from the plain JVM's");
    }

    double megabytes() {
        return memory.peakMegabytes();
    }

    /** When the median of the last few iterations first took no longer than this. Infinite if it never did. */
    double reaches(double ms) {
        for (int last = WINDOW; last < ends.length; last++) {
            double[] spans = new double[WINDOW];
            for (int i = 0; i < WINDOW; i++) spans[i] = ends[last - i] - ends[last - i - 1];
            Arrays.sort(spans);
            if (1000 * spans[WINDOW / 2] <= ms) return ends[last];
        }
        return Double.POSITIVE_INFINITY;
    }

    double iterationsWithin(double seconds) {
        return Arrays.stream(ends).filter(it -> it <= seconds).count();
    }

    double lastTakeovers() {
        return takeovers.getLast()[1];
    }

    /** When this many takeovers first had code. Infinite if they never did. */
    double holds(double count) {
        return takeovers.stream().filter(it -> it[1] >= count).mapToDouble(it -> it[0]).findFirst().orElse(Double.POSITIVE_INFINITY);
    }
}
