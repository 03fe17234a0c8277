package fuzz.runtime;

import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;

/** The second thread, and the calls that race with it. They add nothing to the digest unless they break a rule. */
public final class Race extends Thread {
    enum Phase { ALONE, RACING, REPEATING }

    /** The system property that says how long a race lasts. */
    public static final String MILLISECONDS = "fuzz.race.ms";

    static Phase phase = Phase.ALONE;

    private final RacyReads reads = RacyReads.current;
    private final RacyWrites writes = RacyWrites.current;
    private volatile boolean hasStarted;
    private volatile boolean isOver;
    private volatile Violation violation;

    private Race() {}

    /** The function makes a call with the given input, and returns a hash of all that it did. */
    static void hold(IntToLongFunction outcome) {
        var race = new Race();
        race.start();
        try {
            race.callRepeatedly(outcome);
        } finally {
            phase = Phase.ALONE;
            race.finish();
        }
        if (race.violation != null) {
            throw race.violation;
        }
    }

    static void forget() {
        RacyReads.current = null;
        RacyWrites.current = null;
    }

    private void callRepeatedly(IntToLongFunction outcome) {
        while (!hasStarted) {
            Thread.yield();
        }
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Long.getLong(MILLISECONDS, 1));
        int input = 0;
        do {
            phase = Phase.RACING;
            long raced = outcome.applyAsLong(input);
            phase = Phase.REPEATING;
            if (outcome.applyAsLong(input) != raced) {
                throw new Violation(Violation.Rule.MEMORY_MODEL, "a call did not act on the values that it read");
            }
            input++;
        } while (violation == null && System.nanoTime() - end < 0);
    }

    private void finish() {
        isOver = true;
        try {
            join();
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts a program", e);
        }
    }

    @Override
    public void run() {
        hasStarted = true;
        try {
            for (int turn = 0; !isOver; turn++) {
                if (reads != null) {
                    reads.disturb(turn);
                }
                if (writes != null) {
                    writes.disturb(turn);
                }
            }
        } catch (Violation e) {
            violation = e;
        }
    }
}
