import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Writes the figures into docs/performance.md, if they are those of one whole run. */
final class Docs {
    private static final Path PAGE = Path.of("docs/performance.md"), CHART = Path.of("docs/performance.svg");
    private static final String BEGIN = "<!-- benchmarks/run --docs: begin -->", END = "<!-- benchmarks/run --docs: end -->";

    /** Called before measuring too, so that hours are not spent on a run that the page would refuse. */
    static void requireFit(Comparison comparison, List<String> programs) throws IOException, Failure {
        if (!Set.copyOf(comparison.results().sides()).equals(Set.copyOf(Side.BUILT_IN)) || !comparison.baseline().equals("c2")) {
            throw Failure.badInput("--docs needs the sides " + String.join(",", Side.BUILT_IN) + ", with c2 as the baseline");
        }
        List<String> missing = Program.all().stream().map(Program::name).filter(name -> !programs.contains(name)).toList();
        if (!missing.isEmpty()) throw Failure.badInput("--docs needs every program, and lacks " + String.join(", ", missing));
        String page = Files.readString(PAGE);
        if (!page.contains(BEGIN) || page.indexOf(END) < page.indexOf(BEGIN)) {
            throw new Failure(PAGE + " needs the lines " + BEGIN + " and " + END);
        }
    }

    static void write(Comparison comparison) throws IOException, Failure {
        requireFit(comparison, comparison.results().forks().stream().map(Results.Fork::program).toList());
        String page = Files.readString(PAGE);
        Files.writeString(CHART, Chart.of(comparison));
        Files.writeString(PAGE, page.substring(0, page.indexOf(BEGIN)) + BEGIN + "\n\n" + Report.of(comparison, false)
                + "\n![Each program's speed over C2's](" + CHART.getFileName() + ")\n\n" + page.substring(page.indexOf(END)));
    }
}
