package fuzz.runtime;

import fuzz.runtime.Templates.Contents;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * The arguments of one call. Each depends on its parameter's name and not on its position, so that the reducer can
 * drop the others. In an edge call, about half of them are edge values.
 */
public final class Inputs {
    static final Box FILLER = new Box();

    private static final int[] SIZES = {0, 0, 1, 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 70};
    private static final int[] OFFSETS = {
        -1, -1, -2, -9, 4, 5, 8, 15, 16, 17, 40, 1 << 30, Integer.MAX_VALUE, Integer.MAX_VALUE - 9, Integer.MIN_VALUE,
    };
    private static final List<Object> ARGUMENTS = new ArrayList<>();
    private static final List<Guarded> GUARDED = new ArrayList<>();

    private static long program;
    private static long call;
    private static long state;
    private static boolean isEdgeCall;
    private static Contents tameContents;
    private static int size;
    private static StringJoiner trace;

    private Inputs() {}

    static void begin(long seed, int input, boolean isEdge, int fixedSize, Contents contents, boolean isTraced) {
        program = seed;
        call = seed * 1_000_003 + input;
        isEdgeCall = isEdge;
        tameContents = contents;
        trace = isTraced ? new StringJoiner(", ") : null;
        ARGUMENTS.clear();
        GUARDED.clear();
        size = isEdge(0) ? SIZES[below(SIZES.length)] : 4 + below(17);
        size = fixedSize < 0 ? size : fixedSize;
        // Programs can reach it, and must not affect each other.
        FILLER.z = false;
        FILLER.vj = FILLER.j = FILLER.vi = FILLER.i = FILLER.s = FILLER.b = 7;
        FILLER.d = FILLER.f = FILLER.c = 7;
        FILLER.vref = FILLER.ref = FILLER.next = null;
        Tables.refill();
        Memory.begin();
    }

    /** The guards come first, since a stray write may have damaged any object. */
    static void digestArguments() {
        for (int i = 0; i < GUARDED.size(); i++) {
            GUARDED.get(i).check();
        }
        Tables.digest();
        Memory.digestNative();
        for (int i = 0; i < ARGUMENTS.size(); i++) {
            Digest.add(ARGUMENTS.get(i));
        }
    }

    static String trace() {
        return trace.toString();
    }

    static int size() {
        return size;
    }

    static int tameLength() {
        return 2 * size + 20;
    }

    /** Never negative, and small unless the program's style says otherwise: it bounds the loops. */
    public static int size(int name) {
        return shown(size);
    }

    public static int offset(int name) {
        return shown(isEdge(name) ? OFFSETS[below(OFFSETS.length)] : below(4));
    }

    public static int anInt(int name) {
        return shown(isEdge(name) ? Edges.INTS[below(Edges.INTS.length)] : 1 + below(100));
    }

    public static long aLong(int name) {
        return shown(isEdge(name) ? Edges.LONGS[below(Edges.LONGS.length)] : 1L + below(100_000));
    }

    public static double aDouble(int name) {
        return shown(isEdge(name) ? Edges.DOUBLES[below(Edges.DOUBLES.length)] : (1 + below(1000)) / 7.0);
    }

    /** Which subclass of the program's Base to pass: 0 to 2, or 3 for null. A program warms up on one to three. */
    public static int shape(int name) {
        return shown(isEdge(name) ? below(7) / 2 : below(Math.max(1, Math.floorMod(program, 4))));
    }

    public static Box box(int name) {
        int edge = isEdge(name) ? below(6) : -1;
        Object alias = edge >= 3 ? earlier(Box.class) : null;
        if (alias != null || edge == 0) {
            return (Box) passed(alias);
        }
        Box box = newBox();
        box.next = edge == 1 ? null : edge == 2 ? box : newBox();
        box.ref = box.next;
        return (Box) passed(box);
    }

    public static Object object(int name) {
        return passed(switch (isEdge(name) ? below(6) : -1) {
            case 0 -> null;
            case 1 -> "text";
            case 2 -> new int[] {1, 2};
            case 3 -> new Box[2];
            case 4 -> below(300);
            default -> newBox();
        });
    }

    public static Box old(int name) {
        return (Box) passed(OldObjects.next());
    }

    /** A tame array has room for every index that the generator means to be in bounds. */
    public static Object array(int name, int kind) {
        int edge = isEdge(name) ? below(16) : -1;
        Object template = Templates.of(kind, edge >= 0 ? Contents.EDGE : tameContents);
        boolean overlaps = edge >= 11 || program % 3 == 0 && below(2) == 0;
        Object alias = overlaps ? earlier(template.getClass()) : null;
        if (alias == null && edge >= 14) {
            alias = Tables.find(template.getClass());
        }
        if (alias != null || edge == 0) {
            return passed(alias);
        }
        int length = edge == 1 ? below(3) : edge == 2 || edge == 3 ? Math.max(0, size - 1 + below(4)) : tameLength();
        Class<?> element = template.getClass().componentType();
        return guardedArray(element == Object.class && edge > 7 ? Box.class : element, length, template);
    }

    static byte[] bytes(int length) {
        return (byte[]) guardedArray(byte.class, length, Templates.of(Templates.BYTE, Contents.FULL_RANGE));
    }

    private static Object guardedArray(Class<?> element, int length, Object template) {
        var guarded = new Guarded(element, length);
        GUARDED.add(guarded);
        fill(guarded.array, template);
        return passed(guarded.array);
    }

    static void fill(Object array, Object template) {
        int length = Array.getLength(array);
        for (int at = 0; at < length; at += Templates.LENGTH / 2) {
            int count = Math.min(length - at, Templates.LENGTH / 2);
            System.arraycopy(template, below(Templates.LENGTH / 2), array, at, count);
        }
    }

    private static Box newBox() {
        var box = new Box();
        box.j = box.i = box.s = box.b = (byte) (1 + below(100));
        box.d = box.f = box.i / 8f;
        return box;
    }

    private static Object earlier(Class<?> type) {
        for (Object argument : ARGUMENTS) {
            if (type.isInstance(argument)) {
                return argument;
            }
        }
        return null;
    }

    private static Object passed(Object argument) {
        if (trace != null) {
            trace.add(describe(argument));
        }
        ARGUMENTS.add(argument);
        return argument;
    }

    private static String describe(Object argument) {
        if (argument == null) {
            return "null";
        }
        if (ARGUMENTS.contains(argument)) {
            return "an alias";
        }
        String type = argument.getClass().getSimpleName();
        return argument.getClass().isArray() ? type.replace("[]", "[" + Array.getLength(argument) + "]") : type;
    }

    private static <T> T shown(T number) {
        if (trace != null) {
            trace.add(number.toString());
        }
        return number;
    }

    /** A number below the bound that is the same in all calls of a program. */
    static int choice(int name, int bound) {
        return (int) (((program + name) * 0x9e3779b97f4a7c15L >>> 33) % bound);
    }

    /** Also restarts the random numbers for this parameter. */
    static boolean isEdge(int name) {
        state = (call * 0x9e3779b97f4a7c15L + name) * 0xbf58476d1ce4e5b9L;
        state ^= state >>> 31;
        return below(2) == 0 && isEdgeCall;
    }

    static int below(int bound) {
        state = state * 6364136223846793005L + 1442695040888963407L;
        return (int) ((state >>> 33) % bound);
    }
}
