package fuzz.runtime;

import java.lang.reflect.Array;
import java.util.List;
import java.util.Random;

/** The contents of input arrays. Copying them is cheap even in the interpreter. */
public final class Templates {
    public static final List<String> KINDS =
            List.of("boolean", "byte", "char", "short", "int", "long", "float", "double", "Object");

    static final int LENGTH = 512;

    private static final Object[][] TEMPLATES = new Object[KINDS.size()][2];

    private Templates() {}

    static Object of(int kind, boolean isEdge) {
        int which = isEdge ? 1 : 0;
        if (TEMPLATES[kind][which] == null) {
            TEMPLATES[kind][which] = create(KINDS.get(kind), isEdge);
        }
        return TEMPLATES[kind][which];
    }

    private static Object create(String kind, boolean isEdge) {
        var random = new Random(1);
        Object array = Array.newInstance(kind.equals("Object") ? Object.class : Class.forPrimitiveName(kind), LENGTH);
        for (int at = 0; at < LENGTH; at++) {
            int tame = 1 + random.nextInt(100);
            int whole = isEdge ? Edges.INTS[random.nextInt(Edges.INTS.length)] : tame;
            double real = isEdge ? Edges.DOUBLES[random.nextInt(Edges.DOUBLES.length)] : tame / 7.0;
            Array.set(array, at, switch (kind) {
                case "boolean" -> tame % 2 == 0;
                case "byte" -> (byte) whole;
                case "char" -> (char) whole;
                case "short" -> (short) whole;
                case "int" -> whole;
                case "long" -> isEdge ? Edges.LONGS[random.nextInt(Edges.LONGS.length)] : tame;
                case "float" -> (float) real;
                case "double" -> real;
                default -> isEdge && tame < 10 ? null : Inputs.FILLER;
            });
        }
        return array;
    }
}
