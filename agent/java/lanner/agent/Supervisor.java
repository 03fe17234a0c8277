package lanner.agent;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Keeps one compiler process running, from the first request until the JVM exits. */
final class Supervisor {
    static final int MAX_ATTEMPTS = 5;

    private static final List<byte[]> OUTCOMES = new ArrayList<>();

    private static CompilerProcess latest;
    /** Why no process can be started, once that is known. */
    private static String obstacle;
    private static volatile boolean isExiting;
    private static boolean hasSaidFarewell;

    private Supervisor() {}

    /** Returns a live process, or null if there will be no more. */
    static CompilerProcess running() {
        String why;
        synchronized (Supervisor.class) {
            if (isExiting) return null;
            if (latest != null && latest.isAlive()) return latest;
            if (obstacle == null) obstacle = start(MAX_ATTEMPTS);
            if (obstacle == null) return latest;
            why = obstacle;
        }
        giveUp(why);
        return null;
    }

    static boolean isExiting() {
        return isExiting;
    }

    /** Failures while the JVM exits are expected, and not worth a word. */
    static void giveUp(String why) {
        if (!isExiting) Agent.giveUp(why);
    }

    /** Returns why it failed, or null. */
    private static String start(int attempts) {
        if (latest != null) latest.kill(CompilerProcess.End.DIED);
        while (true) {
            try {
                latest = CompilerProcess.start(outcomes());
                return null;
            } catch (CompilerProcess.Unfit unfit) {
                return unfit.getMessage();
            } catch (IOException error) {
                if (--attempts == 0 || isExiting) return "the compiler cannot be started: " + Agent.describe(error);
            }
        }
    }

    static void keep(byte[] outcome) {
        synchronized (OUTCOMES) {
            if (outcome.length != 0) OUTCOMES.add(outcome);
        }
    }

    private static byte[][] outcomes() {
        synchronized (OUTCOMES) {
            return OUTCOMES.toArray(new byte[0][]);
        }
    }

    /** Returns when the compiler has written its stats and ended, whichever thread came first. */
    static void farewell() {
        isExiting = true;
        synchronized (Supervisor.class) {
            if (hasSaidFarewell || latest == null) return;
            hasSaidFarewell = true;
            int[] invalidated = Installations.invalidated();
            if (latest.isAlive() && latest.farewell(invalidated)) return;
            if (Agent.options().wantsStats && start(1) == null) latest.farewell(invalidated);
        }
    }
}
