import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One of the two ways to run a suite. */
enum Side {
    PLAIN,
    LANNER;

    record Test(String className, String id) {}

    /** {@code compiled} names the methods that got Lanner's code. */
    record Run(Map<Test, String> outcomes, Set<String> compiled) {
        String outcome(Test test) {
            return outcomes.getOrDefault(test, "did not run");
        }
    }

    private static final long HANG_MINUTES = 60;
    private static final Pattern COMPILED = Pattern.compile("\"name\": \"([^\"]*)\",\\s*\"outcome\": \"compiled\"");
    /** A short test would end before its code arrived, if the JVM did not wait. */
    private static final List<String> EAGER = List.of("-Xbatch", "-XX:CompileThresholdScaling=0.02");
    /** As in Commons Lang's own build. */
    private static final List<String> OPENED = List.of("lang", "lang.reflect", "util", "time", "time.chrono");

    /** Runs these classes, or with none the whole jar. The names of the files that it leaves start with the label. */
    Run run(Path work, Path jar, Collection<String> classes, String label) throws IOException, InterruptedException {
        String name = label + "-" + name().toLowerCase(Locale.ROOT);
        Path results = work.resolve(name + ".tsv");
        Path stats = work.resolve(name + ".json");
        Path log = work.resolve(name + ".log");

        List<String> command = new ArrayList<>();
        if (this == LANNER) command.addAll(List.of(work + "/lanner", "run", "--tier=replace-c2", "--no-cache", "--strict",
                "--stats=" + stats));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        if (this == LANNER) command.addAll(EAGER);
        for (String opened : OPENED) command.add("--add-opens=java.base/java." + opened + "=ALL-UNNAMED");
        command.addAll(List.of("-ea", "-Xmx1g", "-cp", classPath(work), "RunSuite"));
        Stream.of(results, work.resolve("left-out.txt"), jar).forEach(it -> command.add(it.toString()));
        command.addAll(classes);

        ProcessBuilder builder = new ProcessBuilder(command).directory(work.toFile()).redirectErrorStream(true);
        Process process = builder.redirectInput(new File("/dev/null")).redirectOutput(log.toFile()).start();
        if (!process.waitFor(HANG_MINUTES, TimeUnit.MINUTES)) {
            process.destroyForcibly();
            throw new IOException("the JVM hung; see " + log);
        }
        int status = process.exitValue();
        if (status != 0) throw new IOException("the JVM ended with status " + status + "; see " + log);
        return new Run(outcomes(results), this == LANNER ? compiled(stats) : Set.of());
    }

    /** Sorted, since some classes are in two of the jars. */
    private static String classPath(Path work) throws IOException {
        try (Stream<Path> jars = Files.list(work.resolve("jars"))) {
            return work.resolve("classes") + ":" + jars.map(Path::toString).sorted().collect(Collectors.joining(":"));
        }
    }

    private static Map<Test, String> outcomes(Path results) throws IOException {
        Map<Test, String> outcomes = new TreeMap<>(Comparator.comparing(Test::id));
        for (String line : Files.readAllLines(results)) {
            String[] fields = line.split("\t");
            outcomes.put(new Test(fields[0], fields[1]), fields[2]);
        }
        return outcomes;
    }

    private static Set<String> compiled(Path stats) throws IOException {
        return COMPILED.matcher(Files.readString(stats)).results().map(it -> it.group(1)).collect(Collectors.toSet());
    }
}
