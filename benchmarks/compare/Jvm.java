import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One running program, which works only when it is given a turn. A service gets its work from a wrk of its own. */
final class Jvm implements AutoCloseable {
    /** A unit is an iteration or a request. Only micro-benchmarks have parts. */
    record Turn(long units, long elapsedNanos, Map<String, Long> partNanos) {
        /** The units that were done by this many seconds before the turn's end, if they came evenly. */
        double unitsBefore(double seconds) {
            return units * (1 - Math.clamp(seconds * 1e9 / elapsedNanos, 0, 1));
        }
    }

    static final int TURN_MILLIS = 250;
    private static final String PART = "part.";
    private static final Pattern LATENCY = Pattern.compile("@latency p99_micros=(\\d+)");

    final ProcessTree processes;
    final Path statsFile;
    private final long launchNanos = System.nanoTime();
    private final Children children;
    private final Conversation program;
    /** Null unless the program is a service. */
    private final Path requestsFile;
    private Conversation wrk;
    private String checksum;

    Jvm(Children children, Process process, Path statsFile, Path requestsFile) {
        this.children = children;
        this.statsFile = statsFile;
        this.requestsFile = requestsFile;
        program = new Conversation("the JVM", process);
        processes = new ProcessTree(children, process.toHandle());
    }

    double ageSeconds() {
        return (System.nanoTime() - launchNanos) / 1e9;
    }

    /** Known after the first turn. The program itself checks that it never changes. */
    String checksum() {
        return checksum;
    }

    Turn takeTurn() throws IOException, InterruptedException, Failure {
        startTurn(TURN_MILLIS * 1_000_000L);
        return awaitTurn();
    }

    /** Waits until a service listens, and starts its wrk. Any other program needs none. */
    void startLoad() throws IOException, InterruptedException, Failure {
        if (requestsFile != null && wrk == null) wrk = startWrk();
    }

    void startTurn(long nanos) throws IOException, InterruptedException, Failure {
        startLoad();
        worker().say(nanos);
    }

    private Conversation worker() {
        return wrk == null ? program : wrk;
    }

    Turn awaitTurn() throws InterruptedException, Failure {
        Map<String, String> answer = worker().await("turn", program);
        checksum = answer.get("checksum");
        Map<String, Long> partNanos = new LinkedHashMap<>();
        answer.forEach((key, value) -> {
            if (key.startsWith(PART)) partNanos.put(key.substring(PART.length()), Long.valueOf(value));
        });
        return new Turn(Long.parseLong(answer.get("units")), Long.parseLong(answer.get("nanos")), partNanos);
    }

    /** A turn of the warm-up, after which it looks at what Lanner's processes hold. */
    Turn takeWarmUpTurn() throws IOException, InterruptedException, Failure {
        Turn turn = takeTurn();
        processes.findNewMembers();
        processes.sampleMemory();
        return turn;
    }

    private Conversation startWrk() throws IOException, InterruptedException, Failure {
        Map<String, String> service = program.await("listening", program);
        // The script ends wrk, long before its own time is up.
        List<String> command = List.of("wrk", "--threads", "1", "--connections", service.get("connections"), "--duration", "100h",
                "--script", "benchmarks/harness/turns.lua", "http://127.0.0.1:" + service.get("port"), "--", requestsFile.toString());
        return new Conversation("wrk", children.start(command, Map.of(), Redirect.INHERIT));
    }

    long wrkCpuNanos() {
        return wrk == null ? 0 : Posix.cpuNanos(wrk.process.toHandle());
    }

    /** Ends a service's wrk, and returns the 99th percentile of all its requests, in milliseconds. */
    double endLoad() throws InterruptedException, Failure {
        Matcher latency = LATENCY.matcher(wrk.finish());
        if (!latency.find()) throw new Failure("wrk printed no latency");
        return Long.parseLong(latency.group(1)) / 1e3;
    }

    /** Lets the program exit, and returns what the JVM printed. */
    String finish() throws InterruptedException, Failure {
        processes.resume();
        if (wrk != null) wrk.finish();
        return program.finish();
    }

    @Override
    public void close() {
        if (wrk != null) wrk.process.destroyForcibly().onExit().join();
        processes.kill();
    }
}
