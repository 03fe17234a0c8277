import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds what a run needs, and starts a program's JVM for a side. */
final class Launcher {
    static final String JAVA = Path.of(System.getProperty("java.home"), "bin/java").toString();
    /** Lanner's own default, in seconds, and the most that it accepts. */
    private static final int COMPILE_TIMEOUT = 10, MAX_COMPILE_TIMEOUT = 3600;

    private static final String C_COMPILER = "clang-22";
    /** Java's arithmetic, with all the vectors that this processor has. */
    private static final List<String> C_OPTIONS = List.of("-O3", "-march=native", "-fwrapv", "-ffp-contract=off",
            "-fno-math-errno", "-mllvm", "-force-ordered-reductions", "-Wall", "-Werror", "-lm");

    /** A workload's own main has a loop of this shape, so its methods are compiled just as when it runs alone. */
    private static final String WORKLOAD_LOOP = """
            var workload = new %s();
            Turns turns = new Turns(args);
            while (turns.wantsIteration()) turns.record(workload.iteration());""";
    private static final String MAIN_CLASS = """
            final class %s {
                public static void main(String[] args) throws Exception {
                    %s
                    %s
                }
            }""";

    final Options options;
    final Children children;
    private final Map<Group, String> classPaths = new EnumMap<>(Group.class);
    private final Map<Path, FileTime> buildTimes = new HashMap<>();
    private Path graalJars;

    Launcher(Options options, Children children) throws IOException, InterruptedException, Failure {
        this.options = options;
        this.children = children;
        if (options.needsReleaseBuild()) children.output("cargo", "build", "--release", "--locked");
        for (Side side : options.sides) {
            if (side.kind() == Side.Kind.GRAAL) graalJars = fetchJars(Path.of("benchmarks/graal"));
            if (side.kind() != Side.Kind.LANNER) continue;
            if (!Files.isRegularFile(side.executable()) || !Files.isExecutable(side.executable())) {
                throw Failure.badInput("the side " + side.name() + " has no executable at " + side.executable());
            }
            buildTimes.put(side.executable(), Files.getLastModifiedTime(side.executable()));
        }
    }

    /** What must stay the same for results to belong together. */
    Results.Setup setup() throws IOException, InterruptedException, Failure {
        List<Results.Build> builds = new ArrayList<>();
        for (Side side : options.sides) builds.add(new Results.Build(side.name(), version(side), String.join(" ", side.options())));
        return new Results.Setup(processor(), System.getProperty("java.vendor") + " JDK " + Runtime.version(), builds, jvmOptions(),
                options.tier == null ? "by group" : options.tier, options.seconds == null ? "by program" : options.seconds + " s",
                options.rounds, options.pollute);
    }

    /** A virtual machine may give processors of several generations one name, so the numbers are needed too. */
    private static String processor() throws IOException {
        List<String> lines = Files.readAllLines(Path.of("/proc/cpuinfo"));
        return "%d cores of %s (family %s, model %s)".formatted(Runtime.getRuntime().availableProcessors(),
                cpuField(lines, "model name"), cpuField(lines, "cpu family"), cpuField(lines, "model"));
    }

    private static String cpuField(List<String> lines, String name) {
        return lines.stream().map(line -> line.split(":", 2)).filter(field -> field[0].strip().equals(name))
                .map(field -> field[1].strip()).findFirst().orElse("unknown");
    }

    private String version(Side side) throws IOException, InterruptedException, Failure {
        return switch (side.kind()) {
            case C2 -> "";
            case PORT -> "clang " + children.output(C_COMPILER, "-dumpversion");
            case GRAAL -> jars(graalJars).replaceFirst(".*/compiler-([\\d.]+)\\.jar.*", "$1");
            case LANNER -> {
                // Two builds from one commit can differ, so the digest is what identifies a build.
                String digest = children.output("sha256sum", "--zero", side.executable().toString()).substring(0, 16);
                yield children.output(side.executable().toString(), "--version").replace("lanner ", "") + ", SHA-256 " + digest;
            }
        };
    }

    void requireSameBuilds() throws IOException, Failure {
        for (Map.Entry<Path, FileTime> build : buildTimes.entrySet()) {
            if (!Files.getLastModifiedTime(build.getKey()).equals(build.getValue())) {
                throw new Failure(build.getKey() + " changed during the run");
            }
        }
    }

    /** Compiles everything first, so that a mistake shows at once and not hours later. */
    void compile(List<Program> programs) throws IOException, InterruptedException, Failure {
        for (Group group : programs.stream().map(Program::group).distinct().toList()) {
            if (group == Group.SERVICES && children.output("sh", "-c", "command -v wrk || true").isEmpty()) {
                throw new Failure("the services need wrk, which scripts/setup installs");
            }
            Path folder = Files.createDirectory(children.scratch.resolve(group.toString()));
            String classes = folder.resolve("classes").toString();
            // The AOT cache takes no class from a folder.
            String classPath = folder.resolve("programs.jar").toString();
            String libraries = Files.exists(group.folder.resolve("pom.xml")) ? ":" + jars(fetchJars(group.folder)) : "";
            List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", classes, "-cp", classes + libraries,
                    "-sourcepath", "benchmarks/harness", "-Xlint:-incubating"));
            arguments.addAll(group.moduleOptions());
            for (Program program : programs) {
                if (program.group() != group) continue;
                arguments.add(program.source().toString());
                arguments.add(Files.writeString(folder.resolve(mainClass(program) + ".java"), mainSource(program)).toString());
            }
            runTool("javac", arguments.toArray(String[]::new));
            runTool("jar", "-cf", classPath, "-C", classes, ".");
            classPaths.put(group, classPath + libraries);
        }
        if (options.sides.stream().anyMatch(side -> side.kind() == Side.Kind.PORT)) {
            for (Program program : programs) compilePort(program);
        }
    }

    private void compilePort(Program program) throws IOException, InterruptedException, Failure {
        if (!Files.exists(program.port())) throw Failure.badInput(program.name() + " has no port at " + program.port());
        List<String> command = new ArrayList<>(List.of(C_COMPILER, program.port().toString(), "-o", portExecutable(program)));
        command.addAll(C_OPTIONS);
        children.output(command.toArray(String[]::new));
    }

    private String portExecutable(Program program) {
        return children.scratch.resolve(program.name()).toString();
    }

    private static String mainClass(Program program) {
        return program.name() + "ByTurns";
    }

    private String mainSource(Program program) {
        String work = program.group().hasWorkloads() ? WORKLOAD_LOOP.formatted(program.name()) : program.name() + ".main(args);";
        return MAIN_CLASS.formatted(mainClass(program), options.pollute ? "Startup.run();" : "", work);
    }

    /** A server's: a fixed heap whose pages are touched at the start, and G1. The caller's own choice replaces either. */
    private List<String> jvmOptions() {
        List<String> all = new ArrayList<>();
        if (options.jvm.stream().noneMatch(option -> option.matches("-Xm[sx].*"))) all.addAll(List.of("-Xms512m", "-Xmx512m"));
        if (options.jvm.stream().noneMatch(option -> option.matches("-XX:\\+Use\\w+GC"))) all.add("-XX:+UseG1GC");
        all.add("-XX:+AlwaysPreTouch");
        all.addAll(options.jvm);
        return all;
    }

    Jvm launch(Program program, Side side, String... moreJvmOptions) throws IOException {
        Path folder = Files.createTempDirectory(children.scratch, "jvm");
        Path stats = folder.resolve("stats.json");
        if (side.kind() == Side.Kind.PORT) {
            return new Jvm(children, children.start(List.of(portExecutable(program)), Map.of(), Redirect.INHERIT), stats, null);
        }
        Path requests = folder.resolve("requests");
        List<String> command = new ArrayList<>();
        Map<String, String> variables = Map.of();
        if (side.kind() == Side.Kind.LANNER) {
            command.addAll(List.of(side.executable().toString(), "run", "--stats", stats.toString()));
            command.addAll(side.options());
            // These are variables so that the side's own options override them.
            variables = Map.of("LANNER_STRICT", "1", "LANNER_TIER", options.tier(program),
                    "LANNER_CACHE", folder.resolve("cache").toString(), "LANNER_COMPILE_TIMEOUT", compileTimeout(program, side));
        }
        // A compiler thread that ended would take its CPU time with it.
        command.addAll(List.of(JAVA, "-XX:+CITime", "-XX:-UseDynamicNumberOfCompilerThreads", "-Djava.io.tmpdir=" + folder));
        // Netty would otherwise draw four lines of warnings in every JVM.
        command.add("--sun-misc-unsafe-memory-access=allow");
        if (side.kind() == Side.Kind.GRAAL) {
            // The JDK has an empty module for Graal to take the place of. C1 compiles Graal, which can then attend to the program.
            command.addAll(List.of("-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI", "-XX:+UseJVMCICompiler",
                    "-XX:+EagerJVMCI", "-Djdk.graal.CompileGraalWithC1Only=true", "--upgrade-module-path", graalJars.toString()));
        }
        command.addAll(program.group().moduleOptions());
        command.addAll(jvmOptions());
        command.addAll(List.of(moreJvmOptions));
        boolean isService = program.group() == Group.SERVICES;
        command.addAll(List.of("-cp", classPaths.get(program.group()), mainClass(program), isService ? requests.toString() : "turns"));
        return new Jvm(children, children.start(command, variables, Redirect.INHERIT), stats, isService ? requests : null);
    }

    /** A compilation's deadline is by the wall clock, which runs on while the other sides warm up. */
    private String compileTimeout(Program program, Side side) {
        long waitSeconds = 0;
        for (Side other : options.steady ? List.<Side>of() : options.sides) {
            if (other.name().equals(side.name())) continue;
            waitSeconds += Math.round(other.longestWarmUp(options.warmUpSeconds(program)) + 2);
        }
        return Long.toString(Math.min(COMPILE_TIMEOUT + waitSeconds, MAX_COMPILE_TIMEOUT));
    }

    private Path fetchJars(Path folder) throws IOException, InterruptedException, Failure {
        return Path.of(children.output("scripts/fetch-jars", folder.toString()));
    }

    private static String jars(Path folder) throws IOException {
        try (Stream<Path> jars = Files.list(folder)) {
            return jars.map(Path::toString).sorted().collect(Collectors.joining(":"));
        }
    }

    private static void runTool(String name, String... arguments) throws Failure {
        if (ToolProvider.findFirst(name).orElseThrow().run(System.err, System.err, arguments) != 0) {
            throw new Failure(name + " failed on the programs");
        }
    }
}
