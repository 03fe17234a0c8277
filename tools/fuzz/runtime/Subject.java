package fuzz.runtime;

import fuzz.runtime.Templates.Contents;

/** A generated program, and the schedule of its calls. */
public abstract class Subject {
    /** Enough to be compiled, under the thresholds that the driver sets. */
    private static final int WARM_CALLS = 80;
    private static final int EDGE_CALLS = 16;
    /** Long enough for on-stack replacement. */
    private static final int OSR_SIZE = 21_000;
    /** Lanner polls once in this many iterations. */
    private static final int STRIP = 8192;
    /** The calls before this one make the profile, and those from it on run compiled code. */
    private static final int FIRST_COMPILED_CALL = 62;
    /** The profile's trip count decides how far LLVM interleaves. Below 16, it seldom vectorizes at all. */
    private static final int[] PROFILED_SIZES = {18, 24, 24, 40, 40, 130};
    /** These reach the main vector loop, the vector epilogue and the scalar one, for lanes down to bytes. */
    private static final int[] VECTOR_SIZES =
            {3, 8, 15, 16, 17, 31, 32, 33, 47, 63, 64, 65, 100, 127, 128, 147, 257, 300};
    private static final int RACE_SIZE = 48;

    private final long seed;
    private final int rounds;
    private final String style;
    private final Contents contents;
    private boolean isTraced;
    private int calls;

    protected Subject(long seed, int rounds, String style) {
        this.seed = seed;
        this.rounds = rounds;
        this.style = style;
        contents = style.equals("wide") ? Contents.FULL_RANGE : Contents.TAME;
    }

    /** Calls {@code run} with arguments from {@link Inputs}. */
    protected abstract long call();

    protected abstract void digestStatics();

    /** Throws a {@link Violation} if the program breaks a rule. */
    public final long digest(boolean trace) {
        isTraced = trace;
        Digest.reset(0);
        Tables.settle();
        try {
            runRounds();
        } finally {
            Tables.forget();
            Race.forget();
        }
        OldObjects.digestAndClear();
        return Digest.value();
    }

    /** Each round warms up on what the program has met so far, and then feeds it new edge inputs. */
    private void runRounds() {
        int known = style.equals("mixed") ? EDGE_CALLS : 0;
        boolean isLong = style.equals("long");
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < WARM_CALLS; i++) {
                if (known > 0 && i % 2 == 0) {
                    feed(i / 2 % known, true, -1);
                } else {
                    feed(-1 - calls, false, warmSize(i));
                }
            }
            if (isLong) {
                feed(-1 - calls, false, STRIP * (1 + round % 2) - 2 + Math.floorMod(seed, 7));
                feed(-1 - calls, true, STRIP + 100);
            }
            // Edge inputs may deoptimize the code, so the race comes before them.
            if (style.equals("race") && round == 0) {
                Race.hold(this::outcome);
            }
            known += EDGE_CALLS;
            for (int i = 0; i < known; i++) {
                feed(i, true, -1);
            }
        }
    }

    /** It is -1 where {@link Inputs} chooses. */
    private int warmSize(int callInRound) {
        return switch (style) {
            case "long" -> calls == 9 ? OSR_SIZE : -1;
            case "race" -> RACE_SIZE;
            case "wide" -> callInRound < FIRST_COMPILED_CALL
                    ? PROFILED_SIZES[Math.floorMod(seed, PROFILED_SIZES.length)] + callInRound % 4
                    : VECTOR_SIZES[(callInRound - FIRST_COMPILED_CALL) % VECTOR_SIZES.length];
            default -> -1;
        };
    }

    /** The digest of one call by itself. The program's digest stays as it was. */
    private long outcome(int input) {
        long earlier = Digest.value();
        Digest.reset(0);
        Inputs.begin(seed, input, false, RACE_SIZE, contents, false);
        callAndDigest();
        long outcome = Digest.value();
        Digest.reset(earlier);
        return outcome;
    }

    private void feed(int input, boolean isEdge, int size) {
        Inputs.begin(seed, input, isEdge, size, contents, isTraced);
        Object outcome = callAndDigest();
        if (isTraced) {
            System.out.printf("call %d: run(%s) gives %s, digest %x%n", calls, Inputs.trace(), outcome, Digest.value());
        }
        calls++;
    }

    /** Returns the result, or the name of the exception. */
    private Object callAndDigest() {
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
        return thrown == null ? result : thrown.getClass().getName();
    }
}
