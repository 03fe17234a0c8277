package lanner.agent.state;

import jdk.internal.access.SharedSecrets;
import lanner.agent.connection.Supervisor;

/**
 * Implements {@code --strict}, under which a failure that comes before the JVM's end decides its exit status.
 *
 * <p>The thread that meets a failure halts the JVM, but the application may be ending it at the same moment. So the
 * thread that ends the JVM collects the failures too: the agent's, and through the farewell the compiler's.
 */
public final class StrictMode implements Runnable {
    private static final int EX_SOFTWARE = 70;
    /** The JDK runs these slots in order, and the application's shutdown hooks in an early one. */
    private static final int LAST_HOOK_SLOT = 9;

    private static String firstFailure;
    private static boolean isAnnounced;
    private static boolean isStatusSettled;
    /** Whether this thread is in a halt with the strict status. Two threads can be at once. */
    private static final ThreadLocal<Boolean> IS_HALTING = new ThreadLocal<>();

    private StrictMode() {}

    public static void watchShutdown() {
        AgentState.export(Object.class.getModule(), "jdk.internal.access");
        SharedSecrets.getJavaLangAccess().registerShutdownHook(LAST_HOOK_SLOT, false, new StrictMode());
    }

    /** Makes sure of the exit status, and leaves the JVM running. Without {@code --strict} it has no effect. */
    public static synchronized void noteFailure(String why) {
        if (firstFailure == null) firstFailure = why;
    }

    /** Ends the JVM, unless its exit status is already settled. The caller must hold no lock. */
    static void stop(String why, boolean mayHaveCompiler) {
        if (!announce(why)) return;
        try {
            if (mayHaveCompiler) Supervisor.farewell();
        } finally {
            halt();
        }
    }

    /** Runs when the last thread has ended, and after {@code System.exit} or a signal. */
    @Override
    public void run() {
        try {
            Supervisor.farewell();
        } finally {
            if (settleAsFailed()) halt();
        }
    }

    /** Runs inside the VM's own exit, which is all that follows an application's {@code Runtime.halt}. */
    public static void onVmExit() {
        // From here, a second halt would wait for the first for ever.
        if (settleAsFailed() && IS_HALTING.get() == null) Starter.exit(EX_SOFTWARE);
    }

    private static void halt() {
        try {
            IS_HALTING.set(true);
        } finally {
            Runtime.getRuntime().halt(EX_SOFTWARE);
        }
    }

    /** Returns false if it is too late, or another failure was first. */
    private static synchronized boolean announce(String why) {
        if (isAnnounced || isStatusSettled) return false;
        isAnnounced = true;
        Starter.say(why + "; stopping because of --strict");
        return true;
    }

    private static synchronized boolean settleAsFailed() {
        if (firstFailure != null) announce(firstFailure);
        isStatusSettled = true;
        return isAnnounced;
    }
}
