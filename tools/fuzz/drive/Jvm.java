package fuzz.drive;

import fuzz.runtime.Race;
import fuzz.runtime.Runner;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Starts the JVMs on both sides. */
record Jvm(Options options, Setting setting, long stressSeed, boolean awaitsRaces) {
    record Run(List<String> lines, int status, boolean hangs) {
        List<String> digests() {
            return lines.stream().filter(it -> it.startsWith("digest ")).toList();
        }

        /** The first words of a crash report or of an exception. */
        String complaint() {
            var said = lines.stream().filter(it -> !it.startsWith("digest ") && it.length() > 2).limit(8).toList();
            return "exit status " + status + "\n" + String.join("\n", said);
        }
    }

    private static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /**
     * Generated methods reach Lanner after 60 calls or 20,000 iterations. Other methods keep high thresholds, and the
     * caller of run stays interpreted, so that C1 cannot inline it.
     */
    private static final List<String> THRESHOLDS = List.of("-Xbatch", "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=CompileThresholdScaling,gen.*::*,0.01", "-XX:Tier4InvocationThreshold=6000",
            "-XX:Tier4MinInvocationThreshold=6000", "-XX:Tier4CompileThreshold=6000",
            "-XX:Tier4BackEdgeThreshold=2000000",
            // Otherwise a long queue raises the thresholds, and what is compiled depends on the machine's load.
            "-XX:Tier3DelayOn=100000", "-XX:Tier3LoadFeedback=100000", "-XX:Tier4LoadFeedback=100000",
            // In JDK 25.0.3, C1 drops the check of table[i % table.length] for a negative i, and Lanner would be blamed.
            "-XX:-RangeCheckElimination",
            "-XX:CompileCommand=exclude,gen.*::call", "-XX:CompileCommand=exclude,gen.*::digestStatics",
            "-XX:CompileCommand=dontinline,gen.*::apart*");
    /** A method is given up at its third deoptimization, since compiling is the main cost. A setting may lift this. */
    private static final String FEW_RECOMPILATIONS = "-XX:PerMethodRecompilationCutoff=2";
    /** A race may last this many times as long as its threads should overlap. */
    private static final long RACE_LIMIT_FACTOR = 3;
    /** For a program that is known to fail, a miss costs more than a longer race does. */
    private static final long AWAITED_OVERLAP_FACTOR = 10;
    private static final long AWAITED_LIMIT_FACTOR = 100;

    Jvm awaitingRaces() {
        return new Jvm(options, setting, stressSeed, true);
    }

    List<String> interpreter(Path jar, int first, int end) {
        return withRunner(new ArrayList<>(List.of(JAVA, "-Xint", "-XX:+UseSerialGC", "-Xmn2m")), jar, first, end);
    }

    List<String> lanner(Path jar, int first, int end, List<String> moreOptions) {
        var command = new ArrayList<>(List.of(options.lanner.toAbsolutePath().toString(), "run", "--tier=replace-c2"));
        command.addAll(List.of("--no-cache", "--only", "gen.*.run,gen.*.apart*", "--exclude", "gen.*.far*"));
        if (!setting.stress.isEmpty()) {
            command.addAll(List.of("--stress", setting.stress));
        }
        boolean hasSeed = options.lannerOptions.stream().anyMatch(it -> it.startsWith("--stress-seed"));
        if (!setting.stress.isEmpty() && !hasSeed) {
            command.addAll(List.of("--stress-seed", String.valueOf(stressSeed & Integer.MAX_VALUE)));
        }
        command.addAll(options.lannerOptions);
        command.addAll(moreOptions);
        command.add(JAVA);
        command.addAll(THRESHOLDS);
        command.add(FEW_RECOMPILATIONS);
        command.addAll(setting.jvmOptions);
        long overlap = options.raceMillis * (awaitsRaces ? AWAITED_OVERLAP_FACTOR : 1);
        long limit = options.raceMillis * (awaitsRaces ? AWAITED_LIMIT_FACTOR : RACE_LIMIT_FACTOR);
        command.addAll(List.of("-D" + Race.OVERLAP_MS + "=" + overlap, "-D" + Race.LIMIT_MS + "=" + limit));
        command.addAll(options.jvmOptions);
        return withRunner(command, jar, first, end);
    }

    private static List<String> withRunner(List<String> command, Path jar, int first, int end) {
        String runtime = Path.of(System.getProperty("java.class.path")).toAbsolutePath().toString();
        command.addAll(List.of("-Xmx256m", "-XX:-CreateCoredumpOnCrash", "-cp"));
        command.add(jar.toAbsolutePath() + File.pathSeparator + runtime);
        command.addAll(List.of(Runner.class.getName(), String.valueOf(first), String.valueOf(end)));
        return command;
    }

    /** A JVM hangs when it has printed nothing for too long. It leaves any crash report in the folder. */
    Run run(List<String> command, Path folder) throws IOException, InterruptedException {
        Path log = folder.resolve("output.txt");
        Process process = new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true)
                .redirectOutput(log.toFile()).start();
        try {
            long printed = 0;
            int idleSeconds = 0;
            while (idleSeconds < options.patienceSeconds && !process.waitFor(1, TimeUnit.SECONDS)) {
                idleSeconds = Files.size(log) == printed ? idleSeconds + 1 : 0;
                printed = Files.size(log);
            }
            boolean hangs = process.isAlive();
            int status = process.destroyForcibly().waitFor();
            return new Run(Files.readAllLines(log, StandardCharsets.ISO_8859_1), status, hangs);
        } finally {
            process.destroyForcibly();
        }
    }
}
