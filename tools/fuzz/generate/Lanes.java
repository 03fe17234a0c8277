package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.tree.Node;
import java.util.function.Function;

/**
 * Expressions that have vector instructions, and neither throw nor call.
 *
 * @param operand gives a value of the wanted type that varies from one iteration to the next
 */
record Lanes(Scope scope, Function<String, Node> operand) {
    Node value(String type, int depth) {
        Dice dice = scope.dice;
        if (depth <= 0) {
            return operand.apply(type);
        }
        int below = depth - 1;
        boolean isWhole = Numbers.isWhole(type);
        boolean isInt = type.equals("int");
        return dice.menu()
                .add(5, () -> operand.apply(type))
                .add(10, () -> combined(type, value(type, below), below))
                .add(2, () -> of("lib", dice.word("Math.min Math.max"), value(type, below), second(type, below)))
                .add(2, () -> of("pick", test(), value(type, below), second(type, below)))
                .add(1, () -> dice.percent(50) ? of("neg", value(type, below))
                        : of("lib", "Math.abs", value(type, below)))
                .add(1, () -> converted(type, below))
                .add(2, isWhole, () -> of(dice.word("shl shr ushr"), value(type, below),
                        dice.percent(75) ? atom(dice.word("1 2 4 7 8 15 16 31 33")) : operand.apply("int")))
                .add(1, isWhole, () -> of(dice.word("div rem"), value(type, below),
                        dice.word("2 3 7 -8 255") + (isInt ? "" : "L")))
                .add(2, isInt, () -> of("to", dice.word("byte short char"), value(type, below)))
                .add(2, isInt, () -> idiom(below))
                .add(2, isWhole && scope.has(Feature.LIBRARY), () -> bits(type, below))
                .pick();
    }

    /** An operation with the given left operand. */
    Node combined(String type, Node left, int depth) {
        String operations = Numbers.isWhole(type) ? "add add sub mul mul and or xor" : "add add sub mul mul div";
        return of(scope.dice.word(operations), left, second(type, depth));
    }

    /** It goes both ways on most inputs, so the profile keeps both arms. */
    Node test() {
        Dice dice = scope.dice;
        String type = scope.numbers.type();
        return dice.menu()
                .add(3, () -> of(dice.word("lt le gt ge"), operand.apply(type), operand.apply(type)))
                .add(3, () -> of(dice.word("lt gt"), operand.apply("int"), dice.word("0 50 a")))
                .add(3, () -> of(dice.word("eq ne"), of("and", operand.apply("int"), dice.word("1 2 3 8")), 0))
                .pick();
    }

    private Node second(String type, int depth) {
        return scope.dice.menu()
                .add(5, () -> value(type, depth))
                .add(3, () -> scope.numbers.constant(type))
                .add(1, () -> Numbers.convert(atom(scope.dice.word("a b")), "int", type))
                .pick();
    }

    private Node converted(String type, int depth) {
        String from = scope.numbers.type();
        return Numbers.convert(value(from, depth), from, type);
    }

    /** The back end matches each of these to one instruction: saturation, average, high product and distance. */
    private Node idiom(int depth) {
        Dice dice = scope.dice;
        int bits = dice.percent(50) ? Byte.SIZE : Short.SIZE;
        boolean isSigned = dice.percent(50);
        int least = isSigned ? -(1 << bits - 1) : 0;
        int most = least + (1 << bits) - 1;
        Node left = narrow(value("int", depth), bits, isSigned);
        Node right = narrow(operand.apply("int"), bits, isSigned);
        Node unclamped = of(dice.word("add sub"), left, right);
        return dice.menu()
                .add(2, () -> of("lib", "Math.min", of("lib", "Math.max", unclamped, least), most))
                .add(1, () -> of("shr", of("add", of("add", left, right), dice.below(2)), 1))
                .add(1, () -> of(dice.word("shr ushr"), of("mul", left, right), bits))
                .add(1, () -> of("lib", "Math.abs", of("sub", left, right)))
                .pick();
    }

    private static Node narrow(Node value, int bits, boolean isSigned) {
        return isSigned ? of("to", bits == Byte.SIZE ? "byte" : "short", value) : of("and", value, (1 << bits) - 1);
    }

    private Node bits(String type, int depth) {
        Dice dice = scope.dice;
        String owner = type.equals("int") ? "Integer." : "Long.";
        Node value = value(type, depth);
        return dice.menu()
                .add(1, () -> of("lib", owner + dice.word("reverse reverseBytes"), value))
                .add(1, () -> of("lib", owner + "rotateLeft", value, second("int", 0)))
                .add(2, () -> Numbers.convert(
                        of("lib", owner + dice.word("bitCount numberOfLeadingZeros numberOfTrailingZeros"), value),
                        "int", type))
                .pick();
    }
}
