import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Runs the programs on each compiler in turn, and reports. Started by {@code benchmarks/run}. */
final class Compare {
    private static final Path PAGE = Path.of("docs/performance.md"), CHART = Path.of("docs/performance.svg");
    private static final String BEGIN = "<!-- benchmarks/run --docs: begin -->", END = "<!-- benchmarks/run --docs: end -->";

    public static void main(String[] args) throws InterruptedException {
        try {
            Options options = new Options(args);
            if (options.help) System.out.println(Options.USAGE);
            else if (options.list) Program.select(options.filters).forEach(it -> System.out.println(it.group() + " " + it.name()));
            else if (options.warmUp || options.fleet) Reuse.measure(options, scratch());
            else compare(options);
        } catch (Failure | IOException e) {
            System.err.println("benchmarks/run: " + (e instanceof FileSystemException ? e : e.getMessage()));
            System.exit(e instanceof Failure failure ? failure.status : 1);
        }
    }

    private static void compare(Options options) throws IOException, InterruptedException, Failure {
        if (options.report && !options.filters.isEmpty()) throw new Failure(2, "--report takes no group or program");
        Results results = new Results();
        if (options.json != null && Files.exists(options.json)) results.take(Results.read(options.json), true);
        for (Path file : options.merge) results.take(Results.read(file), options.add);
        if (!options.report) measure(options, results);
        if (results.runs().isEmpty()) throw new Failure(2, "there are no results: name their file with --json or --merge");
        if (options.json != null) results.write(options.json);
        System.out.print(Tables.of(results, options.parts));
        if (options.svg != null) Files.writeString(options.svg, Chart.of(results));
        if (options.docs) writeDocs(results);
    }

    private static void measure(Options options, Results results) throws IOException, InterruptedException, Failure {
        List<Program> programs = Program.select(options.filters);
        Runner runner = new Runner(options, scratch());
        results.requireSetup(runner.setup);
        for (Program program : programs) {
            String classPath = runner.compile(program);
            List<Run> runs = new ArrayList<>();
            // Taking turns spreads the machine's slow moments over all sides.
            for (int round = 0; round < options.rounds; round++) {
                for (Side side : options.sides) {
                    runs.add(runner.run(program, classPath, side));
                    System.err.printf(Locale.ROOT, "%s on %s: %.3f ms%n", program.name(), side, runs.getLast().figures().get(Run.STEADY));
                }
            }
            results.take(runs, options.add);
            if (options.json != null) results.write(options.json);
        }
    }

    private static void writeDocs(Results results) throws IOException, Failure {
        String page = Files.readString(PAGE);
        int begin = page.indexOf(BEGIN), end = page.indexOf(END);
        if (begin < 0 || end < begin) throw new Failure(1, PAGE + " needs the lines " + BEGIN + " and " + END);
        Files.writeString(CHART, Chart.of(results));
        Files.writeString(PAGE, page.substring(0, begin) + BEGIN + "\n\n![Each program's speed over C2's](" + CHART.getFileName()
                + ")\n\n" + Tables.of(results, false) + "\n" + page.substring(end));
    }

    private static Path scratch() throws IOException {
        Path scratch = Files.createTempDirectory("lanner-benchmark");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(scratch)));
        return scratch;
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
