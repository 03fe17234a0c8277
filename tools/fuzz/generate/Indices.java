package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.tree.Node;

/** Indices that are masked, truncated or wrapping. LLVM treats them as linear, behind a check that they do not wrap. */
record Indices(Scope scope) {
    private static final int BYTE_VALUES = 1 << Byte.SIZE;
    private static final int CHAR_VALUES = 1 << Character.SIZE;

    /** For an input array. It is never more than the counter plus 15, which a tame array has room for. */
    Node narrowed(Node counter) {
        Dice dice = scope.dice;
        return dice.menu()
                .add(4, () -> of("and", counter, dice.word("1 3 7 15 31 63 127 255 1023 65535 2147483647")))
                .add(1, () -> of("and", counter, dice.word("-2 -4 6 29")))
                .add(2, () -> of("to", dice.word("short char"), counter))
                .add(1, () -> of("and", of("to", "byte", counter), dice.word("127 255")))
                .add(1, () -> of("rem", counter, dice.word("3 8 100")))
                .add(3, () -> within(1 << 1 + dice.below(4), counter))
                .pick();
    }

    /** From 0 to below the length, for any counter that is not negative. */
    Node within(int length, Node counter) {
        Dice dice = scope.dice;
        int whole = Integer.highestOneBit(length);
        int mask = dice.percent(80) ? whole - 1 : whole - 1 >> dice.below(3);
        Node moved = moved(counter);
        Node masked = of("and", moved, mask);
        if (!scope.has(Feature.MASKS)) {
            return masked;
        }
        return dice.menu()
                .add(12, () -> masked)
                .add(1, () -> of("sub", length - 1, masked))
                .add(1, () -> of("and", of("to", dice.word("byte short char"), moved), mask))
                .add(1, () -> of("to", "int", of("and", of("to", "long", moved), mask + "L")))
                .add(1, () -> of("lib", "Math.min", counter, length - 1))
                .add(length == whole ? 1 : 8, () -> of("rem", counter, length))
                .add(length == whole ? 0 : 3, () -> of("lib", "Math.floorMod", moved, length))
                .add(1, () -> of("ushr", of("shl", moved, Integer.numberOfLeadingZeros(whole - 1)),
                        Integer.numberOfLeadingZeros(whole - 1)))
                .add(3, length >= BYTE_VALUES, () -> of("add", of("to", "byte", moved), BYTE_VALUES / 2))
                .add(16, length >= CHAR_VALUES, () -> of("to", "char", moved))
                .add(8, length >= CHAR_VALUES, () -> of("add", of("to", "short", moved), CHAR_VALUES / 2))
                .pick();
    }

    /** Some start just short of where a byte, a short, a char or an int wraps. */
    private Node moved(Node counter) {
        Dice dice = scope.dice;
        Node nearWrap = atom(dice.word("100 120 250 32750 65500 2147483600 -20"));
        return dice.menu()
                .add(12, () -> counter)
                .add(2, () -> of("add", counter, 1 + dice.below(4)))
                .add(1, () -> of("add", counter, scope.seesName("k") ? "k" : "a"))
                .add(2, () -> of("add", counter, nearWrap))
                .add(1, () -> of("sub", nearWrap, counter))
                .add(2, () -> of("add", of("mul", counter, dice.word("2 2 3 4 5")), dice.below(2)))
                .pick();
    }

    /** An element of a table, for code anywhere in a program. */
    Location inTable() {
        Table table = scope.dice.among(scope.tables);
        boolean followsLoop = !scope.counters.isEmpty() && scope.dice.percent(85);
        Node base = followsLoop ? scope.counters.getLast() : of("ushr", scope.numbers.leaf("int"), 1);
        return table.at(within(table.length(), base));
    }
}
