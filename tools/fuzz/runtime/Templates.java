package fuzz.runtime;

import java.lang.reflect.Array;
import java.util.List;
import java.util.Random;

/** The contents of input arrays. Copying them is cheap even in the interpreter. */
public final class Templates {
    public static final List<String> KINDS =
            List.of("boolean", "byte", "char", "short", "int", "long", "float", "double", "Object");

    enum Contents {
        TAME,
        EDGE,
        /** Any bits, mixed with tame and edge values. Narrow lanes then overflow and change their sign. */
        FULL_RANGE,
        /** Small indices, mixed with values far out of bounds. The objects differ in class and in length. */
        RACY,
    }

    static final int LENGTH = 512;
    static final int BYTE = KINDS.indexOf("byte");

    private static final Object[][] TEMPLATES = new Object[KINDS.size()][Contents.values().length];

    private Templates() {}

    static Class<?> elementClass(int kind) {
        return KINDS.get(kind).equals("Object") ? Object.class : Class.forPrimitiveName(KINDS.get(kind));
    }

    static Object of(int kind, Contents contents) {
        int which = contents.ordinal();
        if (TEMPLATES[kind][which] == null) {
            TEMPLATES[kind][which] = create(kind, contents);
        }
        return TEMPLATES[kind][which];
    }

    private static Object create(int kind, Contents contents) {
        var random = new Random(1);
        Object array = Array.newInstance(elementClass(kind), LENGTH);
        for (int at = 0; at < LENGTH; at++) {
            boolean isEdge = switch (contents) {
                case TAME -> false;
                case EDGE -> true;
                case FULL_RANGE -> random.nextInt(5) == 0;
                case RACY -> random.nextInt(3) == 0;
            };
            int tame = contents == Contents.RACY ? random.nextInt(8) : 1 + random.nextInt(100);
            long plain = contents == Contents.FULL_RANGE && tame % 4 != 0 ? random.nextLong() : tame;
            int whole = isEdge ? Edges.INTS[random.nextInt(Edges.INTS.length)] : (int) plain;
            double real = isEdge ? Edges.DOUBLES[random.nextInt(Edges.DOUBLES.length)] : tame / 7.0;
            // One NaN or infinity would hide all else that a floating-point sum takes in.
            if (contents == Contents.FULL_RANGE) {
                real = (short) whole / 64.0;
            }
            Array.set(array, at, switch (KINDS.get(kind)) {
                case "boolean" -> tame % 2 == 0;
                case "byte" -> (byte) whole;
                case "char" -> (char) whole;
                case "short" -> (short) whole;
                case "int" -> whole;
                case "long" -> isEdge ? Edges.LONGS[random.nextInt(Edges.LONGS.length)] : plain;
                case "float" -> (float) real;
                case "double" -> real;
                default -> contents == Contents.RACY ? racyObject(tame) : isEdge && tame < 10 ? null : Inputs.FILLER;
            });
        }
        return array;
    }

    private static Object racyObject(int number) {
        return switch (number % 4) {
            case 0 -> null;
            case 1 -> number;
            default -> new Random(number).ints(1 + number % 2 * 100).toArray();
        };
    }
}
