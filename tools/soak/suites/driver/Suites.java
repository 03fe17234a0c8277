import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Compares libraries' tests on the plain JVM and on Lanner: {@code Suites WORK TEST_JAR...}. */
public final class Suites {
    private static final int MIN_COMPILED = 2000;
    private static final int RERUNS = 3;

    private final Path work;
    private final Set<String> compiled = new HashSet<>();

    private Suites(Path work) {
        this.work = work;
    }

    public static void main(String[] arguments) throws InterruptedException {
        Suites suites = new Suites(Path.of(arguments[0]));
        boolean passes = true;
        for (String jar : List.of(arguments).subList(1, arguments.length)) {
            String library = Path.of(jar).getFileName().toString().replace("-tests.jar", "");
            try {
                passes &= suites.compare(library, Path.of(jar));
            } catch (IOException error) {
                System.out.println("FAILED: " + library + ": " + error.getMessage());
                passes = false;
            }
        }
        System.out.println(suites.compiled.size() + " different methods compiled in all");
        if (suites.compiled.size() < MIN_COMPILED) {
            System.out.println("FAILED: fewer than " + MIN_COMPILED + " methods were compiled");
            passes = false;
        }
        System.exit(passes ? 0 : 1);
    }

    private boolean compare(String library, Path jar) throws IOException, InterruptedException {
        Side.Run plain = Side.PLAIN.run(work, jar, List.of(), library);
        if (count(plain, "passed") == 0) throw new IOException("no test passes on the plain JVM");
        Side.Run lanner = Side.LANNER.run(work, jar, List.of(), library);
        compiled.addAll(lanner.compiled());

        Set<Side.Test> differing = new LinkedHashSet<>(plain.outcomes().keySet());
        differing.addAll(lanner.outcomes().keySet());
        differing.removeIf(test -> plain.outcome(test).equals(lanner.outcome(test)));
        System.out.printf(
                "%s: %d tests (on the plain JVM %d pass, %d fail, %d are skipped), %d differ, %d methods compiled%n",
                library, plain.outcomes().size(), count(plain, "passed"), count(plain, "failed"),
                count(plain, "skipped"), differing.size(), lanner.compiled().size());
        if (differing.isEmpty()) return true;

        List<Side.Run> plainAgain = rerun(Side.PLAIN, library, jar, differing);
        List<Side.Run> lannerAgain = rerun(Side.LANNER, library, jar, differing);
        boolean passes = true;
        for (Side.Test test : differing) {
            String seen = lanner.outcome(test);
            // Passing a rerun excuses nothing: alone, the test may never reach the code that was wrong.
            boolean isFlaky = plainAgain.stream().anyMatch(it -> it.outcome(test).equals(seen));
            boolean repeats = lannerAgain.stream().anyMatch(it -> it.outcome(test).equals(seen));
            String verdict = repeats ? "FAILED, and it repeats" : "FAILED, but only once";
            System.out.println("  " + (isFlaky ? "flaky on the plain JVM too" : verdict) + ": " + test.id());
            System.out.println("    plain JVM: " + plain.outcome(test) + "; Lanner: " + seen);
            passes &= isFlaky;
        }
        return passes;
    }

    private List<Side.Run> rerun(Side side, String library, Path jar, Set<Side.Test> tests)
            throws IOException, InterruptedException {
        List<String> classes = tests.stream().map(Side.Test::className).distinct().toList();
        List<Side.Run> runs = new ArrayList<>();
        for (int i = 1; i <= RERUNS; i++) runs.add(side.run(work, jar, classes, library + "-rerun-" + i));
        return runs;
    }

    private static long count(Side.Run run, String outcome) {
        return run.outcomes().values().stream().filter(it -> it.startsWith(outcome)).count();
    }
}
