package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;

/** Loops. Each ends within about its span, whatever the inputs. */
record Loops(Scope scope) {
    private static final int MAX_DEPTH = 3;
    private static final List<String> EFFECTS =
            List.of("set", "set-static", "put", "store", "update", "poke", "System.arraycopy");

    boolean isPossible() {
        return scope.has(Feature.LOOPS) && scope.counters.size() < MAX_DEPTH;
    }

    Node any() {
        Dice dice = scope.dice;
        boolean isSized = scope.counters.size() < scope.sizedLoops && dice.percent(85);
        Node span = atom(isSized ? "n" : 1 + dice.below(scope.counters.isEmpty() ? 6 : 3));
        String type = scope.has(Feature.LONGS) && dice.percent(25) ? "long" : "int";
        return scope.nested(() -> dice.menu()
                .add(8, () -> ascending(type, span))
                .add(4, () -> descending(type, span))
                .add(3, () -> shifted(type, span))
                .add(2, () -> wrapping(type, span))
                .add(2, () -> summing(type, span))
                .add(2, isSized && scope.seesName("x"), this::wholeArray)
                .add(3, isSized && scope.heap.seesNumberArray(), () -> search(span))
                .add(4, scope.has(Feature.ODD_BYTECODE), () -> tangle(span))
                .pick());
    }

    private Node ascending(String type, Node span) {
        Dice dice = scope.dice;
        Node start = dice.menu()
                .add(6, () -> atom(0))
                .add(1, () -> atom(1))
                .add(2, scope.seesName("k"), () -> of("rem", "k", 16))
                .add(2, !scope.counters.isEmpty(), () -> of("and", scope.counters.getLast(), 7))
                .pick();
        Node limit = dice.percent(20) ? of("sub", span, dice.word("1 3")) : span;
        Node stride = dice.percent(8) ? of("add", of("and", "a", 3), 1) : atom(dice.word("1 1 1 1 1 2 3 4"));
        return loop(form(), type, typed(start, type), dice.word("lt lt le"), typed(limit, type), typed(stride, type));
    }

    private Node descending(String type, Node span) {
        Dice dice = scope.dice;
        Node start = dice.percent(50) ? span : of("add", span, 1);
        Node limit = scope.seesName("k") && dice.percent(20) ? of("rem", "k", 16) : atom(0);
        Node stride = atom(dice.word("-1 -1 -1 -2 -3"));
        return loop(form(), type, typed(start, type), dice.word("gt ge"), typed(limit, type), typed(stride, type));
    }

    /** Does nothing but look for an element, so it can be vectorized. */
    private Node search(Node span) {
        Dice dice = scope.dice;
        String found = scope.fresh("v");
        Node wanted = scope.numbers.leaf("int");
        String name = scope.declare(scope.fresh("i"), "int", false);
        scope.counters.add(atom(name));
        Node element = scope.heap.element("int");
        Node test = dice.menu()
                .add(3, () -> of("eq", dice.percent(30) ? of("and", element, 255) : element, wanted))
                .add(2, () -> of(dice.word("gt ge"), element, dice.word("100 127 40000 2147483000")))
                .add(1, () -> of(dice.word("eq ne lt"), element, scope.heap.element("int")))
                .pick();
        Node body = of("do", of("if", test, of("do", of("set", found, name), of("break", 0))));
        Node loop = of(form(), name, dice.word("0 0 1"), dice.word("lt lt le"), span, 1, body);
        return of("do", of("let", found, -1), loop, of("set-static", "Main.i", of("add", of("static", "Main.i"), found)));
    }

    /** Does nothing but add an invariant, so it has a closed form. Its limit may overflow. */
    private Node summing(String type, Node span) {
        boolean isUp = scope.dice.percent(60);
        String base = scope.fresh("v");
        String sum = scope.fresh("v");
        Node first = of("let", base, nearOverflow("int", span, isUp));
        Node amount = Numbers.convert(scope.numbers.leaf("int"), "int", type);
        Node body = of("do", of("set", sum, of("add", sum, amount)));
        Node limit = of(isUp ? "add" : "sub", base, span);
        String name = scope.declare(scope.fresh("i"), "int", false);
        Node loop = of("for", name, base, isUp ? "lt" : "gt", limit, isUp ? 1 : -1, body);
        Node result = of("add", of("static", "Main.i"), Numbers.convert(atom(sum), type, "int"));
        return of("do", first, of("let", sum, typed(atom(1), type)), loop, of("set-static", "Main.i", result));
    }

    private Node wholeArray() {
        String name = scope.fresh("i");
        // With the plain counter, an offset or scaled index runs off the end.
        scope.counters.add(scope.dice.percent(50) ? atom(name) : of("shr", name, 2));
        return of("for", scope.declare(name, "int", false), 0, "lt", of("length", "x"), 1, body(List.of()));
    }

    /** Runs from any base, so the limit may overflow. A stride of one cannot step over it. */
    private Node shifted(String type, Node span) {
        boolean isUp = scope.dice.percent(60);
        String base = scope.fresh("v");
        String name = scope.fresh("i");
        Node first = of("let", base, nearOverflow(type, span, isUp));
        Node limit = of(isUp ? "add" : "sub", base, typed(span, type));
        scope.declare(name, type, false);
        scope.counters.add(Numbers.convert(isUp ? of("sub", name, base) : of("sub", base, name), type, "int"));
        String relation = scope.dice.percent(25) ? "ne" : isUp ? "lt" : "gt";
        Node stride = typed(atom(isUp ? 1 : -1), type);
        return of("do", first, of(scope.dice.word("for for-rotated"), name, base, relation, limit, stride,
                body(List.of())));
    }

    /** The counter may wrap and never meet its limit. A second one ends the loop. */
    private Node wrapping(String type, Node span) {
        Dice dice = scope.dice;
        boolean isUp = dice.percent(60);
        Node start = nearOverflow(type, span, isUp);
        Node limit = dice.percent(60) ? extreme(type, isUp) : Numbers.convert(atom("a"), "int", type);
        Node stride = typed(atom((isUp ? "" : "-") + dice.word("1 1 2 3 7 1000 65536 1073741824")), type);
        String trips = scope.declare(scope.fresh("t"), "int", false);
        String name = scope.declare(scope.fresh("i"), type, false);
        scope.counters.add(atom(trips));
        Node body = body(List.of(of("if", of("ge", trips, span), of("break", 0)), of("inc", trips, 1)));
        String relation = dice.word(isUp ? "lt le" : "gt ge");
        return of("do", of("let", trips, 0), of(form(), name, start, relation, limit, stride, body));
    }

    private Node nearOverflow(String type, Node span, boolean isUp) {
        if (scope.dice.percent(50)) {
            return scope.sees(type) ? scope.variable(type) : of("to", type, "a");
        }
        return of(isUp ? "sub" : "add", extreme(type, isUp), typed(span, type));
    }

    private static Node extreme(String type, boolean isUp) {
        if (type.equals("int")) {
            return atom(isUp ? Integer.MAX_VALUE : Integer.MIN_VALUE);
        }
        return atom((isUp ? Long.MAX_VALUE : Long.MIN_VALUE) + "L");
    }

    private Node tangle(Node span) {
        Node entersLate = scope.tests.any(0);
        scope.counters.add(atom(1));
        return of("tangle", entersLate, span, scope.blocks.block(), scope.blocks.block());
    }

    private String form() {
        return scope.dice.word("for for for for-rotated repeat");
    }

    private Node loop(String form, String type, Node start, String relation, Node limit, Node stride) {
        String name = scope.declare(scope.fresh("i"), type, false);
        scope.counters.add(Numbers.convert(atom(name), type, "int"));
        return of(form, name, start, relation, limit, stride, body(List.of()));
    }

    private Node body(List<Node> first) {
        scope.openLoops++;
        var statements = new ArrayList<>(first);
        Node block = scope.blocks.block();
        statements.addAll(block.kids());
        if (block.all().noneMatch(it -> EFFECTS.contains(it.head()))) {
            statements.add(scope.blocks.accumulate());
        }
        return of("do", statements);
    }

    private static Node typed(Node value, String type) {
        boolean isLiteral = value.isAtom() && !Character.isLetter(value.head().charAt(0));
        return isLiteral && type.equals("long") ? atom(value + "L") : Numbers.convert(value, "int", type);
    }
}
