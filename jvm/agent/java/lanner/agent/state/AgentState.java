package lanner.agent.state;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;

/**
 * Whether Lanner is at work in this JVM, and what it was started with. The rest of the agent reaches
 * {@link Instrumentation} only through this class.
 */
public final class AgentState {
    // An enum would be one more class for every application to load.
    private static final int STARTING = 0;
    private static final int WORKING = 1;
    private static final int GIVEN_UP = 2;

    private static volatile int phase = STARTING;
    private static volatile Options options;
    private static volatile Instrumentation instrumentation;

    private AgentState() {}

    public static void initialize(Options options, Instrumentation instrumentation) {
        AgentState.instrumentation = instrumentation;
        AgentState.options = options;
    }

    public static void finishStarting() {
        if (phase == STARTING) phase = WORKING;
    }

    public static boolean isStarting() {
        return phase == STARTING;
    }

    public static boolean hasGivenUp() {
        return phase == GIVEN_UP;
    }

    public static Options options() {
        return options;
    }

    /** Lets the agent use one of the module's internal packages. */
    public static void export(Module module, String name) {
        Map<String, Set<Module>> exports = Map.of(name, Set.of(AgentState.class.getModule()));
        instrumentation.redefineModule(module, Set.of(), exports, Map.of(), Set.of(), Map.of());
    }

    public static Class<?>[] loadedClasses() {
        return instrumentation.getAllLoadedClasses();
    }

    /** Declines every request from now on. The caller must hold no lock, since this may halt the JVM. */
    public static void giveUp(String why) {
        boolean isStrict = options != null && options.isStrict;
        int before;
        synchronized (AgentState.class) {
            before = phase;
            if (before == GIVEN_UP) return;
            phase = GIVEN_UP;
        }
        if (isStrict) StrictMode.stop(why, before == WORKING);
        else say(why + "; the application runs without Lanner");
    }

    public static String describe(Throwable error) {
        String message = error.getMessage();
        return message != null ? message.strip() : error.getClass().getName();
    }

    /** Writes to the file descriptor, because the application may have replaced or locked {@code System.err}. */
    static void say(String message) {
        byte[] line = ("lanner: " + message.replace('\n', ' ') + "\n").getBytes(StandardCharsets.UTF_8);
        try {
            new FileOutputStream(FileDescriptor.err).write(line);
        } catch (IOException closed) {
            // There is nowhere else to say it.
        }
    }
}
