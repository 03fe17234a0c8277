package fuzz.runtime;

/** A generated program, and the schedule of its calls. */
public abstract class Subject {
    /** Enough to be compiled, under the thresholds that the driver sets. */
    private static final int WARM_CALLS = 80;
    private static final int EDGE_CALLS = 16;
    /** Long enough for on-stack replacement. */
    private static final int OSR_SIZE = 21_000;
    /** Lanner polls once in this many iterations. */
    private static final int STRIP = 8192;

    private final long seed;
    private final int rounds;
    private final String style;
    private boolean isTraced;
    private int calls;

    protected Subject(long seed, int rounds, String style) {
        this.seed = seed;
        this.rounds = rounds;
        this.style = style;
    }

    /** Calls {@code run} with arguments from {@link Inputs}. */
    protected abstract long call();

    protected abstract void digestStatics();

    /** Each round warms up on what the program has met so far, and then feeds it new edge inputs. */
    public final long digest(boolean trace) {
        isTraced = trace;
        Digest.reset();
        int known = style.equals("mixed") ? EDGE_CALLS : 0;
        boolean isLong = style.equals("long");
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < WARM_CALLS; i++) {
                if (known > 0 && i % 2 == 0) {
                    feed(i / 2 % known, true, -1);
                } else {
                    feed(-1 - calls, false, isLong && calls == 9 ? OSR_SIZE : -1);
                }
            }
            if (isLong) {
                feed(-1 - calls, false, STRIP * (1 + round % 2) - 2 + Math.floorMod(seed, 7));
                feed(-1 - calls, true, STRIP + 100);
            }
            known += EDGE_CALLS;
            for (int i = 0; i < known; i++) {
                feed(i, true, -1);
            }
        }
        OldObjects.digestAndClear();
        return Digest.value();
    }

    private void feed(int input, boolean isEdge, int size) {
        Inputs.begin(seed, input, isEdge, size, isTraced);
        long result = 0;
        Throwable thrown = null;
        try {
            result = call();
        } catch (RuntimeException | ExceptionInInitializerError | NoClassDefFoundError e) {
            thrown = e;
        }
        Digest.add(result);
        Digest.add(thrown);
        Inputs.digestArguments();
        digestStatics();
        if (isTraced) {
            Object outcome = thrown == null ? result : thrown.getClass().getName();
            System.out.printf("call %d: run(%s) gives %s, digest %x%n", calls, Inputs.trace(), outcome, Digest.value());
        }
        calls++;
    }
}
