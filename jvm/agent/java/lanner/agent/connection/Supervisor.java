package lanner.agent.connection;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import lanner.agent.install.Installations;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.state.StrictMode;

/** Keeps one compiler process running, from the first request until the JVM exits. */
public final class Supervisor {
    static final int MAX_ATTEMPTS = 5;

    /** What the compiler has reported of each compilation. A restarted process gets these back. */
    private static final List<byte[]> OUTCOMES = new ArrayList<>();

    private static volatile CompilerProcess latest;
    /** Why no process can be started, once that is known. */
    private static String obstacle;
    private static volatile boolean isExiting;
    private static boolean hasSaidFarewell;

    private Supervisor() {}

    /** Returns a live process, or null if there will be no more. */
    static CompilerProcess running() {
        // Under -Xbatch, the thread that holds the lock for the farewell may be waiting for this request.
        if (isExiting) return null;
        String why;
        synchronized (Supervisor.class) {
            if (isExiting) return null;
            if (latest != null && latest.isAlive()) return latest;
            if (obstacle == null) obstacle = start(MAX_ATTEMPTS);
            if (obstacle == null) return latest;
            why = obstacle;
            // A farewell that waits for this lock must find the failure already noted.
            StrictMode.noteFailure(why);
        }
        giveUp(why);
        return null;
    }

    public static boolean isExiting() {
        return isExiting;
    }

    /** Does nothing while the JVM exits, since failures are expected then. */
    public static void giveUp(String why) {
        if (!isExiting) AgentState.giveUp(why);
    }

    /** Returns why no process could be started, or null. */
    private static String start(int attempts) {
        if (latest != null) cleanUpAfter(latest);
        while (true) {
            try {
                latest = CompilerProcess.start(outcomes());
                return null;
            } catch (CompilerProcess.Unfit unfit) {
                return unfit.getMessage();
            } catch (IOException error) {
                if (--attempts == 0 || isExiting) {
                    return "the compiler cannot be started: " + AgentState.describe(error);
                }
                CaughtExceptions.note("starting the compiler", error);
            }
        }
    }

    /** Cleans up after a process that has ended, and notes for {@code --strict} if that was a failure. */
    private static void cleanUpAfter(CompilerProcess compiler) {
        CompilerProcess.End end = compiler.kill(CompilerProcess.End.DIED);
        compiler.close();
        if (!AgentState.options().isStrict) return;
        if (compiler.hasCrashed()) StrictMode.noteFailure("the compiler crashed: its process died");
        // In place of C2, a hang is only a method that missed its deadline.
        if (end == CompilerProcess.End.HUNG && AgentState.options().isAboveC2) {
            StrictMode.noteFailure("the compiler is lost: it does not answer");
        }
    }

    static void reportCaught() {
        CompilerProcess compiler = latest;
        if (compiler != null && !isExiting) compiler.reportCaught();
    }

    static void keepOutcome(byte[] outcome) {
        synchronized (OUTCOMES) {
            if (outcome.length != 0) OUTCOMES.add(outcome);
        }
    }

    private static byte[][] outcomes() {
        synchronized (OUTCOMES) {
            return OUTCOMES.toArray(new byte[0][]);
        }
    }

    /** Ends the compiler. Every caller waits until it has written its stats and exited. */
    public static void farewell() {
        isExiting = true;
        synchronized (Supervisor.class) {
            if (hasSaidFarewell || latest == null) return;
            hasSaidFarewell = true;
            int[] invalidated = Installations.invalidated();
            if (latest.isAlive() && latest.farewell(invalidated)) return;
            cleanUpAfter(latest);
            if (AgentState.options().wantsStats && start(1) == null) latest.farewell(invalidated);
        }
    }
}
