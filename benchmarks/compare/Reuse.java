import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToDoubleFunction;

/** Measures what the cache and the server save for one application or service. Its cache is private, and starts empty. */
final class Reuse {
    private static final double PEAK_SHARE = 0.9, EARLY_SECONDS = 10;
    /** The most that a run lasts if only its start counts. */
    private static final double SHORT_SECONDS = 15;
    /** The gains are there once this much of the cold run's final gain, or of its final share, is. */
    private static final double MOST = 0.8;
    /** A smaller speed over plain java's is no gain whose time could be told. */
    private static final double MIN_SPEED = 1.03;
    private static final int FLEET = 8;
    private static final List<Group> GROUPS = List.of(Group.APPLICATIONS, Group.SERVICES);

    private final Launcher launcher;
    private final Program program;
    private final double seconds;
    private final Path cache;
    /** By the heading of their column. */
    private final Map<String, Double> figures = new LinkedHashMap<>();

    private Reuse(Launcher launcher, Program program) {
        this.launcher = launcher;
        this.program = program;
        seconds = launcher.options.warmUpSeconds(program);
        cache = launcher.children.scratch.resolve(program.name() + "-cache");
    }

    static void measure(Options options) throws IOException, InterruptedException, Failure {
        List<Program> programs = Program.select(options.filters.isEmpty() ? List.of(Group.APPLICATIONS.toString()) : options.filters);
        if (!programs.stream().allMatch(program -> GROUPS.contains(program.group()))) {
            throw Failure.badInput("--warm-up and --fleet take only applications and services");
        }
        Launcher launcher = new Launcher(options, new Children());
        Results.Setup setup = launcher.setup();
        launcher.compile(programs);
        String tier = options.tier(programs.getFirst());
        List<Reuse> rows = new ArrayList<>();
        for (Program program : programs) {
            System.err.printf("[%d/%d] %s%n", rows.size() + 1, programs.size(), program.name());
            Reuse row = new Reuse(launcher, program);
            if (options.fleet) row.measureFleet();
            else if (tier.equals(Side.ABOVE_C2)) row.measureAboveC2();
            else row.measureInPlaceOfC2();
            rows.add(row);
        }
        System.out.printf("Measured on %s, with %s.%nLanner is build %s, as %s.%n%n%s", setup.processor(), setup.jdk(),
                setup.sides().getFirst().version(), tier, table(rows));
    }

    private static Table table(List<Reuse> rows) {
        List<String> heads = new ArrayList<>(List.of("Program"));
        List<String> medians = new ArrayList<>(List.of("**Median**"));
        for (String head : rows.getFirst().figures.keySet()) {
            heads.add(head);
            List<Double> known = rows.stream().map(row -> row.figures.get(head)).filter(it -> !it.isNaN()).toList();
            medians.add(cell(Statistics.median(known)));
        }
        Table table = new Table(heads);
        for (Reuse row : rows) {
            List<String> cells = new ArrayList<>(List.of(row.program.name()));
            for (double figure : row.figures.values()) cells.add(cell(figure));
            table.add(cells);
        }
        if (rows.size() > 1) table.add(medians);
        return table;
    }

    private static String cell(double figure) {
        return Double.isInfinite(figure) ? "never" : Table.number(figure);
    }

    /** Unknown, and not infinite, if there is nothing to divide by. */
    private static double ratio(double part, double whole) {
        return whole == 0 ? Double.NaN : part / whole;
    }

    private Timeline runPlain(double length, String... jvmOptions) throws IOException, InterruptedException, Failure {
        return Timeline.record(launcher, program, Side.C2, length, jvmOptions);
    }

    private Timeline runLanner(double length, String... options) throws IOException, InterruptedException, Failure {
        return Timeline.record(launcher, program, new Side("lanner", Side.Kind.LANNER, launcher.options.lanner, List.of(options)), length);
    }

    private Timeline runCached(String warmth, Timeline plain) throws IOException, InterruptedException, Failure {
        Timeline run = runLanner(seconds, "--cache=" + cache).agreeingWith(plain);
        if (!run.stats().cache().equals(warmth)) {
            throw new Failure("the cache of " + program.name() + " was not " + warmth + "; give it more --seconds");
        }
        return run;
    }

    private void putSavings(Timeline cold, Timeline warm) {
        figures.put("From the cache, %", 100 * ratio(warm.stats().cacheHits(), warm.stats().compiled()));
        figures.put("Compile CPU, % of cold", 100 * ratio(warm.stats().compileCpuMs(), cold.stats().compileCpuMs()));
    }

    private void measureInPlaceOfC2() throws IOException, InterruptedException, Failure {
        double shortSeconds = Math.min(seconds, SHORT_SECONDS);
        Timeline plain = runPlain(seconds);
        Path archive = launcher.children.scratch.resolve(program.name() + ".aot");
        runPlain(shortSeconds, "-Xlog:disable", "-XX:AOTCacheOutput=" + archive);
        Timeline aot = runPlain(shortSeconds, "-XX:AOTMode=on", "-XX:AOTCache=" + archive).agreeingWith(plain);
        Timeline cold = runCached("cold", plain);
        Timeline warm = runCached("warm", plain);
        Timeline served;
        try (Server server = new Server(launcher, cache)) {
            served = runLanner(shortSeconds, "--no-cache", "--cpu=native", server.option()).agreeingWith(plain);
        }
        double goalNanos = plain.finalUnitNanos() / PEAK_SHARE;
        figures.put("Plain, s", plain.secondsToReach(goalNanos));
        figures.put("AOT cache, s", aot.secondsToReach(goalNanos));
        figures.put("Cold, s", cold.secondsToReach(goalNanos));
        figures.put("Warm, s", warm.secondsToReach(goalNanos));
        figures.put("Warm server, s", served.secondsToReach(goalNanos));
        putSavings(cold, warm);
    }

    private void measureAboveC2() throws IOException, InterruptedException, Failure {
        Timeline plain = runPlain(seconds);
        Timeline cold = runCached("cold", plain);
        Timeline warm = runCached("warm", plain);
        int half = Math.max(1, cold.stats().takeoversInUse() / 2);
        figures.put("First 10 s cold", ratio(cold.unitsWithin(EARLY_SECONDS), plain.unitsWithin(EARLY_SECONDS)));
        figures.put("First 10 s warm", ratio(warm.unitsWithin(EARLY_SECONDS), plain.unitsWithin(EARLY_SECONDS)));
        figures.put("Code in use cold, s", cold.secondsToHold(half));
        figures.put("Code in use warm, s", warm.secondsToHold(half));
        putTimesOfGains(plain, cold, warm);
        figures.put("Peak MB", cold.compilerMemoryMb());
        putSavings(cold, warm);
    }

    private void putTimesOfGains(Timeline plain, Timeline cold, Timeline warm) {
        double share = MOST * cold.moments().getLast().share();
        figures.put("Share cold, s", share > 0 ? cold.secondsToCover(share) : Double.NaN);
        figures.put("Share warm, s", share > 0 ? warm.secondsToCover(share) : Double.NaN);
        double speed = plain.finalUnitNanos() / cold.finalUnitNanos();
        double goalNanos = plain.finalUnitNanos() / (1 + MOST * (speed - 1));
        figures.put("Final speed", speed);
        figures.put("Gain cold, s", speed >= MIN_SPEED ? cold.secondsToSustain(goalNanos) : Double.NaN);
        figures.put("Gain warm, s", speed >= MIN_SPEED ? warm.secondsToSustain(goalNanos) : Double.NaN);
    }

    private List<Timeline> runTogether(String... options) throws InterruptedException, Failure {
        Callable<Timeline> run = () -> runLanner(seconds, options);
        List<Timeline> all = new ArrayList<>();
        try (ExecutorService threads = Executors.newFixedThreadPool(FLEET)) {
            for (Future<Timeline> result : threads.invokeAll(Collections.nCopies(FLEET, run))) all.add(result.get());
        } catch (ExecutionException error) {
            throw new Failure(error.getCause().getMessage());
        }
        for (Timeline timeline : all) timeline.agreeingWith(all.getFirst());
        return all;
    }

    private static double sum(List<Timeline> runs, ToDoubleFunction<LannerStats> figure) {
        return runs.stream().map(Timeline::stats).mapToDouble(figure).sum();
    }

    private void measureFleet() throws IOException, InterruptedException, Failure {
        List<Timeline> alone = runTogether("--no-cache");
        List<Timeline> served;
        double servedMs;
        try (Server server = new Server(launcher, cache)) {
            served = runTogether("--no-cache", server.option());
            servedMs = server.compileCpuMs() + sum(served, LannerStats::compileCpuMs);
        }
        List<Double> roundTrips = served.stream().flatMap(run -> run.stats().methods().stream())
                .map(method -> (double) method.roundTrips()).filter(count -> count > 0).toList();
        if (roundTrips.isEmpty()) throw new Failure("the server was not used for " + program.name() + "; give it more --seconds");
        double aloneMs = sum(alone, LannerStats::compileCpuMs);
        double aloneMethods = sum(alone, LannerStats::compiled);
        double servedMethods = sum(served, LannerStats::compiled);
        figures.put("Installed alone", aloneMethods);
        figures.put("Installed with a server", servedMethods);
        figures.put("Compile CPU alone, s", aloneMs / 1000);
        figures.put("Compile CPU with a server, s", servedMs / 1000);
        figures.put("In all, %", 100 * ratio(servedMs, aloneMs));
        figures.put("Per method, %", 100 * ratio(ratio(servedMs, servedMethods), ratio(aloneMs, aloneMethods)));
        figures.put("Median round trips", Statistics.median(roundTrips));
        figures.put("Client, MB", served.getFirst().compilerMemoryMb());
    }
}
