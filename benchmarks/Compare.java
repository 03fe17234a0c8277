import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Runs the workloads on C2 and on Lanner in turn, and compares each side's best time. Started by {@code run}. */
final class Compare {
    private static final String USAGE = """
            usage: benchmarks/run [--seconds N] [--rounds N] [--jvm OPTION]... [FOLDER|WORKLOAD]...

              --seconds N    how long each run lasts (default 10)
              --rounds N     runs per side, of which the best counts (default 3)
              --jvm OPTION   a JVM option for both sides, such as -XX:+UseParallelGC

            Examples:
              benchmarks/run loops
              benchmarks/run --seconds 5 --rounds 1 Fft RayTracer""";

    private static final Path WORKLOADS = Path.of("benchmarks/workloads");
    private static final String JAVA = Path.of(System.getProperty("java.home"), "bin/java").toString();
    /** How long a run may last beyond its own time before it counts as hung. */
    private static final int GRACE_SECONDS = 120;

    private record Workload(String folder, String name, Path source) {
        static Workload of(Path source) {
            String file = source.getFileName().toString();
            return new Workload(source.getParent().getFileName().toString(), file.replace(".java", ""), source);
        }

        boolean matches(String filter) {
            Path path = Path.of(filter).getFileName();
            String last = path == null ? "" : path.toString();
            return Stream.of(folder, name, name + ".java").anyMatch(last::equalsIgnoreCase);
        }
    }

    private record Run(String checksum, double steadyMs) {}

    private static final class Failure extends Exception {
        private static final long serialVersionUID = 1;
        final int status;

        Failure(int status, String message) {
            super(message);
            this.status = status;
        }
    }

    private double seconds = 10;
    private int rounds = 3;
    private final List<String> jvmOptions = new ArrayList<>();
    private final List<String> filters = new ArrayList<>();
    private final Path scratch;

    private Compare(Path scratch) {
        this.scratch = scratch;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        if (List.of(args).contains("--help") || List.of(args).contains("-h")) {
            System.out.println(USAGE);
            return;
        }
        Path scratch = Files.createTempDirectory("lanner-benchmark");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(scratch)));
        try {
            Compare compare = new Compare(scratch);
            compare.parse(args);
            compare.report(compare.select());
        } catch (Failure | IOException e) {
            System.err.println("benchmarks/run: " + e.getMessage());
            System.exit(e instanceof Failure failure ? failure.status : 1);
        }
    }

    private void parse(String[] args) throws Failure {
        for (int i = 0; i < args.length; i++) {
            if (!args[i].startsWith("-")) {
                filters.add(args[i]);
                continue;
            }
            String[] parts = args[i].split("=", 2);
            String value = parts.length == 2 ? parts[1] : ++i < args.length ? args[i] : "";
            switch (parts[0]) {
                case "--seconds" -> seconds = Double.parseDouble(
                        require(parts[0], value, "(?=.*[1-9])\\d{1,6}(\\.\\d+)?", "a positive number"));
                case "--rounds" -> rounds = Integer.parseInt(
                        require(parts[0], value, "[1-9]\\d{0,5}", "a positive whole number"));
                case "--jvm" -> jvmOptions.add(require(parts[0], value, "-.+", "a JVM option"));
                default -> throw new Failure(2, "there is no option " + parts[0] + "\n" + USAGE);
            }
        }
    }

    private static String require(String option, String value, String pattern, String expected) throws Failure {
        if (!value.matches(pattern)) throw new Failure(2, option + " takes " + expected + ", not '" + value + "'");
        return value;
    }

    private List<Workload> select() throws IOException, Failure {
        List<Workload> all;
        try (Stream<Path> files = Files.walk(WORKLOADS)) {
            all = files.filter(file -> file.toString().endsWith(".java")).sorted().map(Workload::of).toList();
        }
        for (String filter : filters) {
            if (all.stream().noneMatch(workload -> workload.matches(filter))) {
                throw new Failure(2, "no folder or workload in " + WORKLOADS + " is called " + filter);
            }
        }
        return all.stream().filter(it -> filters.isEmpty() || filters.stream().anyMatch(it::matches)).toList();
    }

    private void report(List<Workload> workloads) throws IOException, InterruptedException, Failure {
        print("Milliseconds per iteration after warm-up; best of %d x %.1f s per side; JDK %s",
                rounds, seconds, System.getProperty("java.version"));
        for (String folder : workloads.stream().map(Workload::folder).distinct().toList()) {
            print("%n%-22s %10s %10s %8s", folder, "C2", "Lanner", "speed");
            List<Workload> members = workloads.stream().filter(it -> it.folder().equals(folder)).toList();
            double logSum = 0;
            for (Workload workload : members) logSum += Math.log(compare(workload));
            if (members.size() > 1) print("  %-42s %7.2fx", "geometric mean", Math.exp(logSum / members.size()));
        }
    }

    /** Prints one row, and returns Lanner's speed over C2's. */
    private double compare(Workload workload) throws IOException, InterruptedException, Failure {
        String[] javac = {"-d", scratch.toString(), workload.source().toString()};
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, javac) != 0) {
            throw new Failure(1, workload.source() + " does not compile");
        }
        double c2 = Double.POSITIVE_INFINITY, lanner = Double.POSITIVE_INFINITY;
        // Taking turns spreads the machine's slow moments over both sides.
        for (int round = 0; round < rounds; round++) {
            Run theirs = run(workload, "C2", List.of()), ours = runOnLanner(workload);
            if (!ours.checksum().equals(theirs.checksum())) {
                throw new Failure(1, "the checksum of %s is %s on Lanner and %s on C2"
                        .formatted(workload.name(), ours.checksum(), theirs.checksum()));
            }
            c2 = Math.min(c2, theirs.steadyMs());
            lanner = Math.min(lanner, ours.steadyMs());
        }
        print("  %-20s %10.3f %10.3f %7.2fx", workload.name(), c2, lanner, c2 / lanner);
        return c2 / lanner;
    }

    private Run runOnLanner(Workload workload) throws IOException, InterruptedException, Failure {
        Path stats = scratch.resolve("stats.json");
        Files.deleteIfExists(stats);
        var launcher = List.of(System.getProperty("lanner"), "run", "--strict", "--stats", stats.toString());
        Run run = run(workload, "Lanner", launcher);
        if (!Pattern.compile("\"compiled\"\\s*:\\s*[1-9]").matcher(Files.readString(stats)).find()) {
            throw new Failure(1, "Lanner compiled nothing for " + workload.name());
        }
        return run;
    }

    private Run run(Workload workload, String side, List<String> launcher)
            throws IOException, InterruptedException, Failure {
        List<String> command = new ArrayList<>(launcher);
        command.add(JAVA);
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", scratch.toString(), workload.name(), Double.toString(seconds)));
        Path stdout = scratch.resolve("stdout");
        var builder = new ProcessBuilder(command).redirectOutput(stdout.toFile()).redirectError(Redirect.INHERIT);
        // These could load Lanner on C2's side.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));

        Process process = builder.start();
        String what = workload.name() + " on " + side;
        if (!process.waitFor((long) seconds + GRACE_SECONDS, TimeUnit.SECONDS)) throw new Failure(1, what + " hangs");
        String output = Files.readString(stdout);
        if (process.exitValue() != 0) {
            throw new Failure(1, (what + " exited with status " + process.exitValue() + "\n" + output).strip());
        }
        return new Run(field(output, "checksum", what), Double.parseDouble(field(output, "steady_ms", what)));
    }

    private static String field(String output, String name, String what) throws Failure {
        var line = Pattern.compile("(?m)^" + name + " (\\S+)$").matcher(output);
        if (!line.find()) throw new Failure(1, what + " printed no " + name);
        return line.group(1);
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    private static void cleanUp(Path scratch) {
        ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
        try (Stream<Path> files = Files.walk(scratch)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) Files.delete(file);
        } catch (IOException e) {
            System.err.println("benchmarks/run: cannot remove " + scratch + ": " + e.getMessage());
        }
    }
}
