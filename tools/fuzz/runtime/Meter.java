package fuzz.runtime;

/** Stops a program that the reducer has made endless. Only a metered copy, run by the reducer, calls it. */
public final class Meter {
    private static final int LIMIT = 10_000_000;

    private static int steps;

    private Meter() {}

    public static void reset() {
        steps = 0;
    }

    public static void step() {
        if (++steps > LIMIT) {
            throw new AssertionError("the program runs too long");
        }
    }
}
