import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Compiles a program, and runs it in a JVM of its own. */
final class Runner {
    static final String JAVA = Path.of(System.getProperty("java.home"), "bin/java").toString();
    /** How long a run may last beyond its own time before it counts as hung. */
    private static final int GRACE_SECONDS = 120;
    private static final int SAMPLE_MS = 50;
    private static final Pattern FIGURE = Pattern.compile("(?m)^(steady_ms|iterations|part\\.\\S+) ([\\d.]+)$");
    /** From -XX:+CITime. Tier 4 is the optimizing compiler, whichever it is. */
    private static final String TIER_4 = "Tier4 \\{.*";

    private final Options options;
    private final Path scratch;
    private final String lanner = System.getProperty("lanner");
    private final Map<Side, String> builds = new LinkedHashMap<>(Map.of(Side.C2, System.getProperty("java.version")));
    private final List<String> graalOptions = new ArrayList<>();
    final String setup;

    Runner(Options options, Path scratch) throws IOException, InterruptedException, Failure {
        this.options = options;
        this.scratch = scratch;
        String cpu = find(Files.readString(Path.of("/proc/cpuinfo")), "model name\\s*: (.*)", "/proc/cpuinfo", "model name");
        setup = Run.plain("%d cores of %s, with %s JDK %s %s".formatted(Runtime.getRuntime().availableProcessors(), cpu,
                System.getProperty("java.vendor"), System.getProperty("java.version"), String.join(" ", options.jvm)).strip());
        if (options.sides.contains(Side.LANNER)) {
            builds.put(Side.LANNER, output(lanner, "--version").replace("lanner ", "") + " as " + options.tier);
        }
        if (options.sides.contains(Side.GRAAL)) prepareGraal();
    }

    private void prepareGraal() throws IOException, InterruptedException, Failure {
        String jars = output("scripts/fetch-jars", "benchmarks/graal");
        builds.put(Side.GRAAL, find(classPath(jars), "/compiler-([\\d.]+)\\.jar", jars, "compiler"));
        // The JDK has an empty module for Graal to take the place of.
        graalOptions.addAll(List.of("-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI", "-XX:+UseJVMCICompiler",
                "--upgrade-module-path", jars));
    }

    /** Returns its class path. */
    String compile(Program program) throws IOException, InterruptedException, Failure {
        Path folder = program.source().getParent();
        String classPath = scratch.resolve(program.name()).toString(), classes = classPath;
        if (Files.exists(folder.resolve("pom.xml"))) classPath += ":" + classPath(output("scripts/fetch-jars", folder.toString()));
        String[] javac = {"-d", classes, "-cp", classPath, "-sourcepath", "benchmarks/harness", program.source().toString()};
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, javac) != 0) {
            throw new Failure(1, program.source() + " does not compile");
        }
        return classPath;
    }

    Run run(Program program, String classPath, Side side) throws IOException, InterruptedException, Failure {
        Path stats = scratch.resolve("stats.json"), stdout = scratch.resolve("stdout");
        Files.deleteIfExists(stats);
        double seconds = options.seconds(program, side);
        List<String> command = new ArrayList<>();
        if (side == Side.LANNER) command.addAll(List.of(lanner, "run", "--tier", options.tier, "--no-cache", "--strict",
                "--stats", stats.toString()));
        command.addAll(List.of(JAVA, "-XX:+CITime"));
        if (side == Side.GRAAL) command.addAll(graalOptions);
        command.addAll(options.jvm);
        command.addAll(List.of("-cp", classPath, program.name(), Double.toString(seconds)));
        var builder = builder(command).redirectOutput(stdout.toFile()).redirectError(Redirect.INHERIT);

        String what = program.name() + " on " + side;
        Process process = builder.start();
        MemoryWatch memory = new MemoryWatch(process);
        long deadline = System.nanoTime() + (long) ((seconds + GRACE_SECONDS) * 1e9);
        while (!process.waitFor(SAMPLE_MS, TimeUnit.MILLISECONDS)) {
            if (System.nanoTime() - deadline > 0) throw new Failure(1, what + " hangs");
            // Every side is watched, so that each is disturbed alike.
            if (program.group().equals(Program.APPLICATIONS)) memory.sample();
        }
        String output = Files.readString(stdout);
        if (process.exitValue() != 0) {
            String own = output.split("Individual compiler times", 2)[0];
            throw new Failure(1, (what + " exited with status " + process.exitValue() + "\n" + own).strip());
        }

        Map<String, Double> figures = new LinkedHashMap<>(Map.of(Run.SECONDS, seconds));
        for (Matcher line = FIGURE.matcher(output); line.find();) figures.put(line.group(1), Double.valueOf(line.group(2)));
        if (!figures.containsKey(Run.STEADY)) throw new Failure(1, what + " gave no " + Run.STEADY);
        figures.put(Run.CODE, number(output, TIER_4 + "nmethods_code_size: ", what));
        if (side == Side.GRAAL && figures.get(Run.CODE) == 0) {
            throw new Failure(1, "Graal compiled nothing for " + program.name() + "; raise --graal-warm-up");
        }
        if (side == Side.LANNER) {
            String json = Files.readString(stats);
            if (!options.isAboveC2() && number(json, "\"compiled\"\\s*:\\s*", what) == 0) {
                throw new Failure(1, "Lanner compiled nothing for " + program.name());
            }
            figures.put(Run.COMPILE, number(json, "\"compile_cpu_ms\"\\s*:\\s*", what));
            if (memory.peakMegabytes() > 0) figures.put(Run.MEMORY, memory.peakMegabytes());
        } else {
            double compiling = number(output, TIER_4 + "standard: *", what) + number(output, TIER_4 + "osr: *", what);
            figures.put(Run.COMPILE, Math.rint(1000 * compiling));
        }
        String checksum = find(output, "(?m)^checksum (\\S+)$", what, "checksum");
        return new Run(program.group(), program.name(), side, setup, Run.plain(builds.get(side)), checksum, figures);
    }

    static ProcessBuilder builder(List<String> command) {
        var builder = new ProcessBuilder(command);
        // These could load Lanner on another side.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        return builder;
    }

    static double number(String text, String before, String what) throws Failure {
        return Double.parseDouble(find(text, before + "(\\d+(?:[.,]\\d+)?)", what, "compiler statistics").replace(',', '.'));
    }

    static String find(String text, String pattern, String what, String name) throws Failure {
        Matcher match = Pattern.compile(pattern).matcher(text);
        if (!match.find()) throw new Failure(1, what + " gave no " + name);
        return match.group(1);
    }

    private static String classPath(String folder) throws IOException {
        try (Stream<Path> jars = Files.list(Path.of(folder))) {
            return jars.map(Path::toString).sorted().collect(Collectors.joining(":"));
        }
    }

    private static String output(String... command) throws IOException, InterruptedException, Failure {
        Process process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
        String output = process.inputReader().readAllAsString().strip();
        if (process.waitFor() != 0) throw new Failure(1, String.join(" ", command) + " failed");
        return output;
    }
}
