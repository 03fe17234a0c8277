package fuzz.runtime;

import java.lang.reflect.Array;

/** An array between two guard arrays. They are allocated in a row, so they are neighbours until a collection. */
final class Guarded {
    private static final int GUARD_LENGTH = 4;
    private static final long PATTERN = 0x5ac3_a53c_96e1_691eL;

    private final long[] before;
    final Object array;
    private final long[] after;

    Guarded(Class<?> element, int length) {
        before = new long[] {PATTERN, PATTERN, PATTERN, PATTERN};
        array = Array.newInstance(element, length);
        after = new long[] {PATTERN, PATTERN, PATTERN, PATTERN};
    }

    void check() {
        if (!isIntact(before)) {
            throw strayWrite("before");
        }
        if (!isIntact(after)) {
            throw strayWrite("after");
        }
    }

    /** A write just past the array lands in the next header, which holds the class and the length. */
    private static boolean isIntact(long[] guard) {
        return guard.length == GUARD_LENGTH && guard[0] == PATTERN && guard[1] == PATTERN && guard[2] == PATTERN
                && guard[3] == PATTERN && guard.getClass() == long[].class;
    }

    private static Violation strayWrite(String side) {
        return new Violation(Violation.Rule.ARRAY_BOUNDS, "the guard " + side + " an array was overwritten");
    }
}
