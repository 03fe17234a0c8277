package fuzz.generate;

import static fuzz.tree.Node.of;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;

/** Accesses of mixed width and alignment to the same bytes, through handles, buffers and segments. */
record Views(Scope scope) {
    private static final String HEAP_KINDS = "bytes bytes bytes bytes heap-buffer heap-buffer heap-segment";
    private static final String NATIVE_KINDS = "direct-buffer direct-buffer native-segment";

    /** Two views mostly show the same memory. */
    static List<Node> parameters(Dice dice) {
        String kinds = dice.percent(70) ? HEAP_KINDS : NATIVE_KINDS;
        var parameters = new ArrayList<>(List.of(of(dice.word(kinds), "u")));
        if (dice.percent(40)) {
            parameters.add(of(dice.word(dice.percent(80) ? kinds : HEAP_KINDS + " " + NATIVE_KINDS), "w"));
        }
        return parameters;
    }

    static int width(String layout) {
        return switch (layout.replace("-be", "")) {
            case "byte" -> Byte.BYTES;
            case "short", "char" -> Short.BYTES;
            case "int", "float" -> Integer.BYTES;
            default -> Long.BYTES;
        };
    }

    boolean areInSight() {
        return scope.seesName("u");
    }

    /** Floating-point values are only loaded, since a store would reveal the bits of a NaN. */
    String layout(boolean isStored) {
        if (!isStored && scope.has(Feature.FLOATS) && scope.dice.percent(20)) {
            return scope.dice.word("float double");
        }
        return scope.dice.word("byte byte byte short short char int int int long long short-be int-be long-be");
    }

    /** For code anywhere in {@code run}. */
    Location any(boolean isStored) {
        String layout = layout(isStored);
        int scale = scope.dice.percent(60) ? width(layout) : 1 << scope.dice.below(4);
        return at(layout, scope.heap.index(), scale, scope.dice.percent(50) ? 0 : scope.dice.below(Long.BYTES));
    }

    /** At the byte {@code index * scale + offset}. */
    Location at(String layout, Node index, int scale, int offset) {
        String name = scope.seesName("w") && scope.dice.percent(30) ? "w" : "u";
        Node position = of("add", of("mul", index, scale), offset);
        if (scope.find(name).type().endsWith("segment") && scope.has(Feature.LONGS)) {
            position = of("add", of("mul", of("to", "long", index), scale + "L"), offset + "L");
        }
        return new Location(Node.atom(name), layout, position, true);
    }
}
