package lanner.agent.state;

/** Whether Lanner is at work in this JVM, and what it was started with. */
public final class AgentState {
    // An enum would be one more class for every application to load.
    private static final int STARTING = 0;
    private static final int WORKING = 1;
    private static final int GIVEN_UP = 2;

    private static volatile int phase = STARTING;
    private static volatile Options options;

    private AgentState() {}

    public static void initialize(Options options) {
        AgentState.options = options;
        export(Object.class.getModule(), "jdk.internal.misc");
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
        Starter.export(module, name, AgentState.class.getModule());
    }

    /** Much fails once the JVM has begun to exit, and none of that is Lanner's failure. */
    public static boolean isShuttingDown() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException inProgress) {
            return true;
        }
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
        else Starter.say(why + "; the application runs without Lanner");
    }

    public static String describe(Throwable error) {
        String message = error.getMessage();
        return message != null ? message.strip() : error.getClass().getName();
    }
}
