import java.lang.reflect.Method;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** Has Lanner compile and install every method of a JDK module. {@code scripts/compile-the-world} starts it. */
public final class World {
    private static final int MAX_ATTEMPTS = 3;

    private final Method onDemand = Class.forName("lanner.agent.OnDemand").getMethod("compile", Object.class);
    private final Tally tally = new Tally();
    private final Memory memory = new Memory();
    private final Preparer preparer;

    private World(boolean initializes) throws ReflectiveOperationException {
        preparer = new Preparer(initializes);
    }

    public static void main(String[] arguments) throws Exception {
        Settings settings;
        try {
            settings = Settings.parse(List.of(arguments));
        } catch (IllegalArgumentException error) {
            System.err.println("compile-the-world: " + error.getMessage());
            System.exit(2);
            return;
        }
        List<Subject> subjects = Subject.allOf(settings.module());
        subjects.removeIf(it -> !it.toString().startsWith(settings.prefix()));
        // A fixed shuffle makes a prefix a fair sample, and every stretch of the run alike in its need for memory.
        Collections.shuffle(subjects, new Random(0));
        int count = Math.min(settings.sample(), subjects.size());
        System.out.printf("%s: compiling %d of %d methods%n", settings.module().getName(), count, subjects.size());
        boolean passes = new World(settings.initializes()).run(subjects.subList(0, count), settings.jobs());
        System.exit(passes ? 0 : 1);
    }

    private boolean run(List<Subject> subjects, int jobs) throws Exception {
        try (ExecutorService pool = Executors.newFixedThreadPool(jobs)) {
            List<Callable<Void>> tasks = subjects.stream().map(this::task).toList();
            for (Future<Void> done : pool.invokeAll(tasks)) done.get();
        }
        return tally.report() & memory.report();
    }

    private Callable<Void> task(Subject subject) {
        return () -> {
            tally.add(subject, compile(subject));
            memory.afterCompilation();
            return null;
        };
    }

    /** Returns why there is no code, or null. */
    private String compile(Subject subject) throws ReflectiveOperationException {
        ResolvedJavaMethod method;
        try {
            method = preparer.prepare(subject);
        } catch (ClassNotFoundException | LinkageError error) {
            return "its class cannot be linked: " + error.getClass().getName();
        }
        if (method == null) return "the JVM has replaced its class";
        for (int attempt = 1; ; attempt++) {
            String failure = (String) onDemand.invoke(null, method);
            // Another job may have loaded a class that breaks an assumption. HotSpot would ask again too.
            boolean isOutdated = failure != null && failure.startsWith("the VM could not take its code this time");
            if (!isOutdated || attempt == MAX_ATTEMPTS) return failure;
        }
    }
}
