package fuzz.runtime;

import java.lang.reflect.Array;
import java.util.Arrays;

/**
 * Checks that a write is whole (JLS 17.7) and leaves its neighbours alone (JLS 17.6).
 *
 * <p>The other thread writes words of all zeros or all ones, and the program changes only their {@link #PATCH_BITS}.
 * So the remaining bits of a word always agree. Of the stripes, the program writes the even ones, and the other
 * thread must find in the odd ones what it last wrote there.
 */
public final class RacyWrites {
    public static final long PATCH_BITS = 0x0f0f0f0f0f0f0f0fL;
    public static final int TRIPS = 64;

    /** The other thread takes this many words or stripes in a turn, so that it soon comes back to each. */
    private static final int WATCHED = 4;

    /** Null unless the running program has such a loop. */
    static RacyWrites current;

    private final Cell cell = new Cell();
    private final int[] evens = new int[2 * TRIPS];
    private Place place;
    private int wordBits;
    private Object words;
    private Object holders;
    private Object stripes;
    private long lastStripe;

    private RacyWrites() {
        Arrays.setAll(evens, i -> ~i & 1);
    }

    private static RacyWrites instance() {
        if (current == null) {
            current = new RacyWrites();
        }
        return current;
    }

    /** The variables that the program patches. */
    public static Object words(int place, int kind) {
        RacyWrites writes = instance();
        if (writes.words == null) {
            writes.createWords(Place.values()[place], Templates.elementClass(kind));
        }
        return writes.holders;
    }

    private void createWords(Place wanted, Class<?> element) {
        place = wanted;
        wordBits = element == long.class ? Long.SIZE : element == int.class ? Integer.SIZE : Short.SIZE;
        words = Array.newInstance(element, TRIPS);
        holders = words;
        if (place != Place.ELEMENTS) {
            Object holder = place == Place.FIELDS ? cell : words;
            holders = Array.newInstance(holder.getClass(), TRIPS);
            Arrays.fill((Object[]) holders, holder);
        }
    }

    public static Object stripes(int kind) {
        RacyWrites writes = instance();
        if (writes.stripes == null) {
            writes.stripes = Array.newInstance(Templates.elementClass(kind), 2 * TRIPS);
        }
        return writes.stripes;
    }

    /** It is 1 at each stripe that the program may write, which the compiler cannot know. */
    public static int[] evens() {
        return instance().evens;
    }

    /** One turn of the other thread. */
    void disturb(int turn) {
        if (words != null) {
            disturbWords(-(turn & 1));
        }
        if (stripes != null) {
            disturbStripes(turn & Byte.MAX_VALUE);
        }
    }

    private void disturbWords(int whole) {
        if (place == Place.FIELDS) {
            checkWhole(wordBits == Long.SIZE ? cell.aj : wordBits == Integer.SIZE ? cell.ai : cell.as);
            cell.aj = cell.ai = cell.as = (short) whole;
            return;
        }
        for (int i = 0; i < (place == Place.ROWS ? 1 : WATCHED); i++) {
            checkWhole(get(words, i));
            set(words, i, whole);
        }
    }

    /** Java lets a plain long be written in two halves. */
    private void checkWhole(long word) {
        int partBits = Math.min(wordBits, Integer.SIZE);
        long kept = ~PATCH_BITS & (1L << partBits) - 1;
        for (int shift = 0; shift < wordBits; shift += partBits) {
            long part = word >>> shift & kept;
            if (part != 0 && part != kept) {
                throw new Violation(Violation.Rule.MEMORY_MODEL, "no thread wrote 0x" + Long.toHexString(word));
            }
        }
    }

    private void disturbStripes(int next) {
        for (int i = 1; i < 2 * WATCHED; i += 2) {
            if (get(stripes, i) != lastStripe) {
                throw new Violation(Violation.Rule.MEMORY_MODEL, "a write to one element undid a write to the next");
            }
            set(stripes, i, next);
        }
        lastStripe = next;
    }

    // Reflection would be slow, and a pattern switch is slow in the interpreter.
    private static long get(Object array, int index) {
        if (array instanceof int[] ints) {
            return ints[index];
        }
        if (array instanceof long[] longs) {
            return longs[index];
        }
        return array instanceof short[] shorts ? shorts[index] : ((byte[]) array)[index];
    }

    private static void set(Object array, int index, int value) {
        if (array instanceof int[] ints) {
            ints[index] = value;
        } else if (array instanceof long[] longs) {
            longs[index] = value;
        } else if (array instanceof short[] shorts) {
            shorts[index] = (short) value;
        } else {
            ((byte[]) array)[index] = (byte) value;
        }
    }
}
