package lanner.agent.state;

import java.util.ArrayList;
import java.util.List;
import lanner.agent.wire.Wire;

/** Counts the throwables that the agent catches and survives. The compiler puts them in the stats and the log. */
public final class CaughtExceptions {
    /** Further kinds are only counted, which bounds the log and the memory. */
    private static final int MAX_KINDS = 32;
    private static final int MAX_FRAMES = 8;
    private static final int MAX_MESSAGE = 200;

    /** It holds only text, since a throwable would keep classes from unloading. */
    private static final class Kind {
        final String key;
        final String activity;
        final String description;
        final boolean isExpected;
        long count = 1;

        Kind(String key, String activity, String description, boolean isExpected) {
            this.key = key;
            this.activity = activity;
            this.description = description;
            this.isExpected = isExpected;
        }
    }

    private static final List<Kind> KINDS = new ArrayList<>();
    private static long faults;
    private static long expected;

    private CaughtExceptions() {}

    /** Counts the throwable as a fault, unless the application's state explains it. */
    public static void note(String activity, Throwable error) {
        boolean isExpected;
        try {
            isExpected = error instanceof OutOfMemoryError || isApplicationsLinkageError(error);
        } catch (OutOfMemoryError heapIsFull) {
            isExpected = true;
        }
        count(activity, error, isExpected);
    }

    public static void noteExpected(String activity, Throwable error) {
        count(activity, error, true);
    }

    /** A linkage error that the agent's own code raises means that the agent does not fit this JDK. */
    private static boolean isApplicationsLinkageError(Throwable error) {
        if (!(error instanceof LinkageError)) return false;
        StackTraceElement[] frames = frames(error);
        return frames.length == 0 || !frames[0].getClassName().startsWith("lanner.agent.");
    }

    private static synchronized void count(String activity, Throwable error, boolean isExpected) {
        if (isExpected) expected++;
        else faults++;
        try {
            countKind(activity, error, isExpected);
        } catch (VirtualMachineError noRoom) {
            // The totals have counted it, since they need no memory.
        }
    }

    private static void countKind(String activity, Throwable error, boolean isExpected) {
        StackTraceElement[] frames = frames(error);
        String key = activity + " " + error.getClass().getName() + " " + innermostOfAgent(frames);
        for (Kind kind : KINDS) {
            if (kind.isExpected == isExpected && kind.key.equals(key)) {
                kind.count++;
                return;
            }
        }
        if (KINDS.size() < MAX_KINDS) KINDS.add(new Kind(key, activity, describe(error, frames), isExpected));
    }

    private static StackTraceElement innermostOfAgent(StackTraceElement[] frames) {
        for (StackTraceElement frame : frames) {
            if (frame.getClassName().startsWith("lanner.agent.")) return frame;
        }
        return null;
    }

    private static String describe(Throwable error, StackTraceElement[] frames) {
        StringBuilder text = new StringBuilder(error.getClass().getName());
        String message = isJdks(error) ? error.getMessage() : null;
        if (message != null) text.append(": ").append(message, 0, Math.min(message.length(), MAX_MESSAGE));
        for (int i = 0; i < Math.min(frames.length, MAX_FRAMES); i++) text.append(", at ").append(frames[i]);
        return text.toString();
    }

    private static StackTraceElement[] frames(Throwable error) {
        return isJdks(error) ? error.getStackTrace() : new StackTraceElement[0];
    }

    /** A throwable from outside the JDK could run the application's code, which must not happen on this thread. */
    private static boolean isJdks(Throwable error) {
        return error.getClass().getClassLoader() == null;
    }

    public static synchronized long total() {
        return faults + expected;
    }

    public static synchronized Wire.Caught toWire() {
        Wire.CaughtKind[] kinds = new Wire.CaughtKind[KINDS.size()];
        for (int i = 0; i < kinds.length; i++) {
            Kind kind = KINDS.get(i);
            kinds[i] = new Wire.CaughtKind(kind.activity, kind.description, kind.isExpected, kind.count);
        }
        return new Wire.Caught(faults, expected, kinds);
    }
}
