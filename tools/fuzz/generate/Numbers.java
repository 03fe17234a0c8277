package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.runtime.Edges;
import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;

/** Expressions of type int, long, float and double. Few of them throw on tame inputs. */
record Numbers(Scope scope) {
    /** Result, method, parameters. None reveals the sign or payload of a NaN. */
    private static final List<List<String>> LIBRARY = """
            I Math.abs,Integer.bitCount,Integer.numberOfLeadingZeros,Integer.numberOfTrailingZeros I
            I Integer.reverse,Integer.reverseBytes,Integer.signum,Integer.highestOneBit,Math.negateExact I
            I Math.min,Math.max,Integer.compare,Integer.compareUnsigned,Integer.rotateLeft,Integer.rotateRight I I
            I Math.addExact,Math.subtractExact,Math.multiplyExact I I
            I Math.floorDiv,Math.floorMod,Integer.divideUnsigned,Integer.remainderUnsigned I I
            I Long.bitCount,Long.numberOfLeadingZeros,Long.numberOfTrailingZeros,Long.signum,Math.toIntExact J
            I Long.compare,Long.compareUnsigned J J
            I Float.floatToIntBits,Math.round,Float.isNaN,Float.isInfinite F
            I Double.compare D D
            J Math.abs,Long.reverse,Long.reverseBytes,Long.lowestOneBit J
            J Math.min,Math.max,Math.multiplyHigh,Math.unsignedMultiplyHigh,Math.addExact,Math.multiplyExact J J
            J Math.floorDiv,Math.floorMod,Long.divideUnsigned,Long.remainderUnsigned J J
            J Long.rotateLeft,Long.rotateRight J I
            J Double.doubleToLongBits,Math.round D
            F Math.abs,Math.signum F
            F Math.min,Math.max,StrictMath.copySign F F
            F Math.fma F F F
            F Float.intBitsToFloat I
            D Math.abs,Math.sqrt,Math.floor,Math.ceil,Math.rint,Math.signum D
            D Math.sin,Math.cos,Math.tan,Math.exp,Math.log,Math.log10,Math.tanh,Math.cbrt D
            D Math.min,Math.max,Math.pow,StrictMath.copySign D D
            D Math.fma D D D
            D Double.longBitsToDouble J
            """.lines().map(it -> List.of(it.split(" "))).toList();

    static boolean isWhole(String type) {
        return type.equals("int") || type.equals("long");
    }

    /** The type on the operand stack. */
    static String widened(String type) {
        return List.of("boolean", "byte", "char", "short").contains(type) ? "int" : type;
    }

    static Node convert(Node value, String from, String to) {
        return widened(from).equals(to) ? value : of("to", to, value);
    }

    String type() {
        var types = new ArrayList<>(List.of("int", "int"));
        if (scope.has(Feature.LONGS)) {
            types.addAll(List.of("long", "long"));
        }
        if (scope.has(Feature.FLOATS)) {
            types.addAll(List.of("float", "double", "double"));
        }
        return scope.dice.among(types);
    }

    Node value(String type, int depth) {
        Dice dice = scope.dice;
        if (depth <= 0) {
            return leaf(type);
        }
        int below = depth - 1;
        boolean isInt = type.equals("int");
        return dice.menu()
                .add(3, () -> leaf(type))
                .add(8, () -> binary(type, value(type, below), below))
                .add(1, () -> of("neg", value(type, below)))
                .add(2, () -> converted(type, below))
                .add(1, () -> of("pick", scope.tests.any(below), value(type, below), value(type, below)))
                .add(1, isInt, () -> comparison(below))
                .add(6, scope.has(Feature.LIBRARY), () -> library(type, below))
                .add(scope.counters.isEmpty() ? 4 : 10, scope.heap.seesNumberArray(), () -> scope.heap.element(type))
                .add(8, !scope.tables.isEmpty(), () -> scope.indices.inTable().load(type))
                .add(8, scope.views.areInSight(), () -> scope.views.any(false).load(type))
                .add(4, scope.sees("Box"), () -> scope.heap.field(type))
                .add(2, scope.has(Feature.STATICS), () -> scope.heap.staticField(type))
                .add(5, !scope.helpers.isEmpty(), () -> call(type, below))
                .add(5, scope.sees("Base"), () -> convert(scope.heap.virtualCall(value("int", below)), "int", type))
                .add(1, isInt && scope.has(Feature.ALLOCATION), () -> of("unbox", scope.heap.boxed()))
                .add(4, scope.has(Feature.ODD_BYTECODE), () -> odd(type, below))
                .pick();
    }

    Node leaf(String type) {
        if (scope.dice.percent(25)) {
            return constant(type);
        }
        return scope.sees(type) ? scope.variable(type) : convert(scope.variable("int"), "int", type);
    }

    Node constant(String type) {
        Dice dice = scope.dice;
        boolean isEdge = dice.percent(45);
        int small = dice.below(24) - 6;
        double real = isEdge ? Edges.DOUBLES[dice.below(Edges.DOUBLES.length)] : small / 4.0;
        return atom(switch (type) {
            case "int" -> isEdge ? Edges.INTS[dice.below(Edges.INTS.length)] : small;
            case "long" -> (isEdge ? Edges.LONGS[dice.below(Edges.LONGS.length)] : small) + "L";
            case "float" -> (float) real + "f";
            default -> real + "d";
        });
    }

    Node binary(String type, Node left, int depth) {
        String operation = scope.dice.word(
                isWhole(type) ? "add add sub sub mul mul and or xor shl shr ushr div rem"
                        : "add add sub sub mul mul div div rem");
        return of(operation, left, switch (operation) {
            case "shl", "shr", "ushr" -> value("int", depth - 1);
            case "div", "rem" -> isWhole(type) ? divisor(type, depth) : value(type, depth);
            default -> value(type, depth);
        });
    }

    /** An operation that forgets neither operand. */
    String mixer(String type) {
        return scope.dice.word(isWhole(type) ? "add add sub xor" : "add sub");
    }

    private Node divisor(String type, int depth) {
        String suffix = type.equals("long") ? "L" : "";
        return scope.dice.menu()
                .add(3, () -> atom(scope.dice.word("-1 1 2 3 7 -8 10 16 641 -2147483648 2147483647") + suffix))
                .add(2, () -> of("or", value(type, depth), 1 + suffix))
                .add(3, () -> convert(atom("a"), "int", type))
                .add(1, scope.has(Feature.EXCEPTIONS), () -> value(type, depth))
                .pick();
    }

    private Node converted(String type, int depth) {
        String from = type();
        if (from.equals(type)) {
            return convert(of("to", scope.dice.word("byte char short"), value("int", depth)), "int", type);
        }
        return convert(value(from, depth), from, type);
    }

    private Node comparison(int depth) {
        String type = type();
        if (type.equals("int")) {
            return scope.tests.any(depth);
        }
        return of(type.equals("long") ? "cmp" : scope.dice.word("cmpl cmpg"), value(type, depth), value(type, depth));
    }

    private Node library(String type, int depth) {
        List<String> row = scope.dice.among(LIBRARY.stream().filter(it -> named(it.getFirst()).equals(type)).toList());
        String method = scope.dice.among(List.of(row.get(1).split(",")));
        return of("lib", method, row.stream().skip(2).map(it -> value(named(it), depth)).toList());
    }

    private static String named(String descriptor) {
        return List.of("int", "long", "float", "double").get("IJFD".indexOf(descriptor));
    }

    Node call(String type, int depth) {
        Node helper = scope.dice.among(scope.helpers);
        List<Node> arguments = helper.kid(2).kids().stream().map(it -> switch (it.head()) {
            case "Box" -> scope.heap.box();
            // The helper divides by it.
            case "int" -> scope.dice.percent(50) ? atom("a") : of("or", value("int", depth), 1);
            default -> it.head().endsWith("[]") ? scope.variable(it.head()) : value(it.head(), depth);
        }).toList();
        return convert(of("call", helper.word(0), arguments), helper.word(1), type);
    }

    private Node odd(String type, int depth) {
        return scope.dice.menu()
                .add(1, () -> of("twice", scope.dice.word("add mul sub"), value(type, depth)))
                .add(2, () -> of("swapped", "sub", value(type, depth), value(type, depth)))
                .add(1, isWhole(type), () -> of("swapped", "shl", value(type, depth), value("int", depth)))
                .add(3, () -> of("keep", scope.heap.assignment(type, value(type, depth))))
                .add(3, scope.budget > 0, () -> of("over", value(type, depth), scope.confined(() -> {
                    scope.isStackEmpty = false;
                    return scope.blocks.block();
                })))
                .pick();
    }
}
