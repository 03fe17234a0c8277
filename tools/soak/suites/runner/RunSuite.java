import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the tests in a jar, or the given classes of it: {@code RunSuite RESULTS LEFT_OUT JAR [CLASS...]}.
 *
 * <p>Each line of the results has a test's class, id and outcome, with tabs between them.
 */
public final class RunSuite implements TestExecutionListener {
    private final PrintStream results;
    private TestPlan plan;

    private RunSuite(PrintStream results) {
        this.results = results;
    }

    public static void main(String[] arguments) throws IOException {
        Set<String> leftOut = Files.readAllLines(Path.of(arguments[1])).stream()
                .map(line -> line.replaceFirst("#.*", "").strip())
                .collect(Collectors.toSet());
        List<String> classes = List.of(arguments).subList(3, arguments.length);
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request()
                .selectors(classes.isEmpty()
                        ? DiscoverySelectors.selectClasspathRoots(Set.of(Path.of(arguments[2])))
                        : classes.stream().map(DiscoverySelectors::selectClass).toList())
                .filters(ClassNameFilter.includeClassNamePatterns("[^$]*Test"))
                .filters((PostDiscoveryFilter) test -> FilterResult.includedIf(!isListed(test, leftOut)))
                // The JVM waits for each compilation, which a test's time limit does not allow for.
                .configurationParameter("junit.jupiter.execution.timeout.mode", "disabled")
                // A scan gives classes in no fixed order, and some tests leave state behind.
                .configurationParameter(
                        ClassOrderer.DEFAULT_ORDER_PROPERTY_NAME, ClassOrderer.ClassName.class.getName());
        try (PrintStream results = new PrintStream(arguments[0], StandardCharsets.UTF_8)) {
            LauncherFactory.create().execute(request.build(), new RunSuite(results));
        }
        // Some tests leave threads running.
        System.exit(0);
    }

    private static boolean isListed(TestDescriptor test, Set<String> names) {
        boolean isNamed = switch (test.getSource().orElse(null)) {
            case MethodSource it -> names.contains(it.getClassName() + "." + it.getMethodName());
            case ClassSource it -> names.contains(it.getClassName());
            case null, default -> false;
        };
        return isNamed || test.getParent().filter(parent -> isListed(parent, names)).isPresent();
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        write(test, "skipped");
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        String thrown = result.getThrowable().map(it -> " by " + it.getClass().getName()).orElse("");
        switch (result.getStatus()) {
            case SUCCESSFUL -> {
                if (test.isTest()) write(test, "passed");
            }
            case ABORTED -> write(test, "skipped");
            case FAILED -> {
                write(test, "failed" + thrown);
                System.err.println("failed: " + test.getUniqueId());
                result.getThrowable().ifPresent(Throwable::printStackTrace);
            }
        }
    }

    private void write(TestIdentifier test, String outcome) {
        String outermost = "";
        for (TestIdentifier it = test; it != null; it = plan.getParent(it).orElse(null)) {
            if (it.getSource().orElse(null) instanceof ClassSource source) outermost = source.getClassName();
        }
        results.println(outermost + "\t" + test.getUniqueId().replaceAll("\\s", " ") + "\t" + outcome);
    }
}
