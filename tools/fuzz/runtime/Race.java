package fuzz.runtime;

import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;

/** The second thread, and the calls that race with it. They add nothing to the digest unless they break a rule. */
public final class Race extends Thread {
    enum Phase { ALONE, RACING, REPEATING }

    /** The system property that says for how many milliseconds both threads should run at once. */
    public static final String OVERLAP_MS = "fuzz.race.overlap";
    /** The system property that ends a race all the same, as it must on a busy machine. */
    public static final String LIMIT_MS = "fuzz.race.limit";

    /** A call that takes longer was probably preempted, so the threads may only have taken turns. */
    private static final long MAX_OVERLAPPING_NANOS = 500_000;
    /** A volatile write in every turn would slow the other writes down. */
    private static final int TURNS_PER_BEAT = 16;

    static Phase phase = Phase.ALONE;

    private final RacyReads reads = RacyReads.current;
    private final RacyWrites writes = RacyWrites.current;
    private volatile int beats;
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
        while (beats == 0) {
            Thread.yield();
        }
        long overlapLeft = nanos(OVERLAP_MS);
        long end = System.nanoTime() + nanos(LIMIT_MS);
        int input = 0;
        do {
            long start = System.nanoTime();
            int beatsBefore = beats;
            phase = Phase.RACING;
            long raced = outcome.applyAsLong(input);
            phase = Phase.REPEATING;
            if (outcome.applyAsLong(input) != raced) {
                throw new Violation(Violation.Rule.MEMORY_MODEL, "a call did not act on the values that it read");
            }
            input++;
            long elapsed = System.nanoTime() - start;
            if (beats != beatsBefore && elapsed < MAX_OVERLAPPING_NANOS) {
                overlapLeft -= elapsed;
            }
        } while (violation == null && overlapLeft > 0 && System.nanoTime() - end < 0);
    }

    /** The interpreter has neither property, and races only briefly to show up false alarms. */
    private static long nanos(String property) {
        return TimeUnit.MILLISECONDS.toNanos(Long.getLong(property, 1));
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
        try {
            for (int turn = 0; !isOver; turn++) {
                if (turn % TURNS_PER_BEAT == 0) {
                    beats++;
                }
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
