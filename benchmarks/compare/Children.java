import java.io.IOException;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Starts processes, and sees that they and the scratch folder end with this command. A stopped process cannot notice
 * that we are gone, and SIGKILL runs no hook of ours, so a shell that outlives us does the cleaning up.
 */
final class Children {
    /** Each line of its input lists the live processes. At the end of the input it kills those of the last line. */
    private static final String GUARDIAN = """
            while read -r line; do live=$line; done
            kill -KILL $live 2>/dev/null
            rm -rf "$1" 2>/dev/null || { sleep 1; rm -rf "$1"; }""";
    private static final List<String> JVM_VARIABLES = List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    final Path scratch = Files.createTempDirectory("lanner-benchmark");
    private final Process guardian;
    private final PrintStream toGuardian;
    private final Set<ProcessHandle> live = new LinkedHashSet<>();
    private boolean isEnding;

    Children() throws IOException {
        guardian = new ProcessBuilder("setsid", "sh", "-c", GUARDIAN, "guardian", scratch.toString())
                .redirectOutput(Redirect.DISCARD).redirectError(Redirect.INHERIT).start();
        toGuardian = new PrintStream(guardian.getOutputStream(), true);
        Runtime.getRuntime().addShutdownHook(new Thread(this::endAll));
    }

    /** Starts a process that neither the caller's JVM options nor its settings for Lanner reach. */
    synchronized Process start(List<String> command, Map<String, String> variables, Redirect errors) throws IOException {
        holdIfEnding();
        // In a session of its own it misses a Ctrl-C, which would otherwise look like a side's failure.
        List<String> detached = new ArrayList<>(List.of("setsid"));
        detached.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(detached).redirectError(errors);
        builder.environment().keySet().removeIf(name -> name.startsWith("LANNER_") || JVM_VARIABLES.contains(name));
        builder.environment().put("TMPDIR", scratch.toString());
        builder.environment().putAll(variables);
        Process process = builder.start();
        watch(List.of(process.toHandle()));
        return process;
    }

    /** Runs a tool in the caller's environment, and returns what it prints. */
    String output(String... command) throws IOException, InterruptedException, Failure {
        Process process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
        watch(List.of(process.toHandle()));
        String output = process.inputReader().readAllAsString().strip();
        int status = process.waitFor();
        forgetEnded();
        if (status != 0) throw new Failure(String.join(" ", command) + " failed");
        return output;
    }

    synchronized void watch(Collection<ProcessHandle> processes) {
        live.addAll(processes);
        forgetEnded();
    }

    /** The guardian must not hold an id that the kernel may give to another process. */
    synchronized void forgetEnded() {
        holdIfEnding();
        live.removeIf(process -> !process.isAlive());
        toGuardian.println(live.stream().map(process -> Long.toString(process.pid())).collect(Collectors.joining(" ")));
    }

    /** Once the command is being interrupted, no thread may go on to start a process or to report one's death. */
    private void holdIfEnding() {
        while (isEnding) {
            try {
                wait();
            } catch (InterruptedException ignored) {
                // The JVM is about to halt.
            }
        }
    }

    private synchronized void endAll() {
        watch(ProcessHandle.current().descendants().filter(process -> process.pid() != guardian.pid()).toList());
        isEnding = true;
        toGuardian.close();
        try {
            guardian.waitFor();
        } catch (InterruptedException ignored) {
            // The guardian needs nothing more from us.
        }
    }
}
