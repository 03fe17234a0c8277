import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** Measures what the cache and the server save. Each application has a private cache, which starts empty. */
record Reuse(Options options, Path scratch, Program program, String classPath) {
    private static final double PEAK_SHARE = 0.9, EARLY_SECONDS = 10;
    /** For the runs of which only the start counts. */
    private static final double SHORT_SECONDS = 10;
    private static final int FLEET = 8;
    private static final String HITS = "From the cache, % | Compile CPU, % of cold";

    static void measure(Options options, Path scratch) throws IOException, InterruptedException, Failure {
        List<Program> programs = Program.select(options.filters.isEmpty() ? List.of(Program.APPLICATIONS) : options.filters);
        if (!programs.stream().allMatch(it -> it.group().equals(Program.APPLICATIONS))) {
            throw new Failure(2, "--warm-up and --fleet take only applications");
        }
        Runner runner = new Runner(options, scratch);
        String columns = options.fleet
                ? "Installed locally | With a server | Compile CPU locally, s | With a server, s | Per method, % | Median round trips | Client, MB"
                : options.isAboveC2()
                ? "Speed cold | Speed warm | First 10 s cold | First 10 s warm | Code in use cold, s | Warm, s | Peak MB | " + HITS
                : "Plain, s | AOT cache, s | Cold, s | Warm, s | Warm server, s | Speed warm | " + HITS;
        System.out.printf("%s.%n%n| Program | %s |%n|%s%n", runner.setup, columns, " --- |".repeat(columns.split("\\|").length + 1));
        List<double[]> rows = new ArrayList<>();
        for (Program program : programs) {
            Reuse it = new Reuse(options, scratch, program, asJar(runner.compile(program)));
            rows.add(options.fleet ? it.fleet() : options.isAboveC2() ? it.aboveC2() : it.inPlaceOfC2());
            print(program.name(), rows.getLast());
        }
        double[] means = new double[rows.getFirst().length];
        for (double[] row : rows) {
            for (int i = 0; i < means.length; i++) means[i] += Math.log(row[i]) / rows.size();
        }
        print("Geometric mean", Arrays.stream(means).map(Math::exp).toArray());
    }

    private static void print(String name, double[] row) {
        StringBuilder line = new StringBuilder("| " + name + " |");
        for (double it : row) line.append(Double.isInfinite(it) ? " never |" : String.format(Locale.ROOT, it < 2 ? " %.2f |" : it < 100 ? " %.1f |" : " %.0f |", it));
        System.out.println(line);
    }

    /** The AOT cache takes no class from a folder. */
    private static String asJar(String classPath) throws Failure {
        String folder = classPath.split(":")[0], jar = folder + ".jar";
        if (ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, "-cf", jar, "-C", folder, ".") != 0) {
            throw new Failure(1, "cannot write " + jar);
        }
        return jar + classPath.substring(folder.length());
    }

    private double seconds() {
        return options.seconds(program, Side.LANNER);
    }

    private Path cache() {
        return scratch.resolve(program.name() + "-cache");
    }

    private Timeline start(List<String> lanner, double seconds, String... jvm) throws IOException {
        List<String> java = new ArrayList<>(options.jvm);
        java.addAll(List.of(jvm));
        java.addAll(List.of("-cp", classPath, program.name(), Double.toString(seconds)));
        return new Timeline(scratch, lanner == null ? null : Stream.concat(Stream.of("--tier=" + options.tier), lanner.stream()).toList(), java);
    }

    private Timeline cached(String warmth, Timeline plain) throws IOException, InterruptedException, Failure {
        Timeline run = start(List.of("--cache=" + cache()), seconds()).finish().agreeingWith(plain);
        if (run.stats().contains("\"cache\": \"" + warmth + "\"")) return run;
        throw new Failure(1, "the cache of " + program.name() + " was not " + warmth);
    }

    private static double hits(Timeline warm) throws IOException, Failure {
        return 100 * warm.stat("cache_hits") / warm.stat("compiled");
    }

    private static double cost(Timeline warm, Timeline cold) throws IOException, Failure {
        return 100 * warm.stat("compile_cpu_ms") / cold.stat("compile_cpu_ms");
    }

    private double[] inPlaceOfC2() throws IOException, InterruptedException, Failure {
        Timeline plain = start(null, seconds() / 2).finish();
        Path archive = scratch.resolve(program.name() + ".aot");
        start(null, SHORT_SECONDS / 2, "-Xlog:disable", "-XX:AOTCacheOutput=" + archive).finish();
        Timeline aot = start(null, SHORT_SECONDS, "-XX:AOTMode=on", "-XX:AOTCache=" + archive).finish().agreeingWith(plain);
        Timeline cold = cached("cold", plain), warm = cached("warm", plain), remote;
        try (Server server = new Server(cache())) {
            remote = start(List.of("--no-cache", "--cpu=native", server.option()), SHORT_SECONDS).finish().agreeingWith(plain);
        }
        double goal = plain.steadyMs() / PEAK_SHARE;
        return new double[] {plain.reaches(goal), aot.reaches(goal), cold.reaches(goal), warm.reaches(goal), remote.reaches(goal),
            plain.steadyMs() / warm.steadyMs(), hits(warm), cost(warm, cold)};
    }

    private double[] aboveC2() throws IOException, InterruptedException, Failure {
        Timeline plain = start(null, seconds() / 2).finish(), cold = cached("cold", plain), warm = cached("warm", plain);
        double early = plain.iterationsWithin(EARLY_SECONDS), half = Math.max(1, cold.lastTakeovers() / 2);
        return new double[] {plain.steadyMs() / cold.steadyMs(), plain.steadyMs() / warm.steadyMs(),
            cold.iterationsWithin(EARLY_SECONDS) / early, warm.iterationsWithin(EARLY_SECONDS) / early,
            cold.holds(half), warm.holds(half), cold.megabytes(), hits(warm), cost(warm, cold)};
    }

    private List<Timeline> together(List<String> lanner) throws IOException, InterruptedException, Failure {
        List<Timeline> all = new ArrayList<>();
        for (int i = 0; i < FLEET; i++) all.add(start(lanner, seconds()));
        for (Timeline it : all) it.finish().agreeingWith(all.getFirst());
        return all;
    }

    private static double sum(List<Timeline> runs, String stat) throws IOException, Failure {
        double sum = 0;
        for (Timeline it : runs) sum += it.stat(stat);
        return sum;
    }

    private double[] fleet() throws IOException, InterruptedException, Failure {
        List<Timeline> alone = together(List.of("--no-cache")), served;
        double servedMs;
        try (Server server = new Server(cache())) {
            served = together(List.of("--no-cache", server.option()));
            servedMs = server.compileCpuMs() + sum(served, "compile_cpu_ms");
        }
        double aloneMs = sum(alone, "compile_cpu_ms"), before = sum(alone, "compiled"), after = sum(served, "compiled");
        int[] trips = Pattern.compile("\"round_trips\": ([1-9]\\d*)").matcher(served.getFirst().stats()).results()
                .mapToInt(it -> Integer.parseInt(it.group(1))).sorted().toArray();
        if (trips.length == 0) throw new Failure(1, "the server was not used");
        return new double[] {before, after, aloneMs / 1000, servedMs / 1000, 100 * (servedMs / after) / (aloneMs / before),
            trips[trips.length / 2], served.getFirst().megabytes()};
    }
}
