import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Has {@code Small.mix} compiled many times, and prints the kilobytes that Lanner's processes hold early and late. */
public final class Again {
    private Again() {}

    public static void main(String[] arguments) throws Exception {
        Method compile = Class.forName("lanner.agent.OnDemand").getMethod("compile", Object.class);
        Method mix = Small.class.getDeclaredMethod("mix", int.class, int.class);
        for (int count = 1; count <= 600; count++) {
            Object failure = compile.invoke(null, mix);
            if (failure != null) throw new AssertionError(failure);
            if (count == 100 || count == 600) System.out.println(kilobytes());
        }
    }

    /** The compiler is not the JVM's child, and names it in its last argument. */
    private static boolean isCompiler(ProcessHandle process) {
        String[] arguments = process.info().arguments().orElse(new String[0]);
        return arguments.length > 0 && arguments[arguments.length - 1].equals("--pid=" + ProcessHandle.current().pid());
    }

    /** Of the largest process, since a second worker may start at any time. */
    private static long kilobytes() throws IOException {
        List<ProcessHandle> processes = new ArrayList<>(ProcessHandle.allProcesses().filter(Again::isCompiler).toList());
        processes.addAll(processes.getFirst().descendants().toList());
        long most = 0;
        for (ProcessHandle process : processes) {
            for (String line : Files.readAllLines(Path.of("/proc/" + process.pid() + "/status"))) {
                if (line.startsWith("RssAnon:")) most = Math.max(most, Long.parseLong(line.replaceAll("[^0-9]", "")));
            }
        }
        return most;
    }
}
