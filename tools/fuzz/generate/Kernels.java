package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.tree.Node;

/** Loops of the narrow shapes that some passes look for. Needs the size {@code n} and an array of numbers. */
record Kernels(Scope scope) {
    Node any() {
        return scope.nested(() -> scope.dice.menu().add(4, this::reductions).add(4, this::updates)
                .add(2, this::meeting).add(2, this::pastStores).pick());
    }

    private String counter() {
        String name = scope.declare(scope.fresh("i"), "int", false);
        scope.counters.add(atom(name));
        return name;
    }

    private Node loop(String counter, Node... body) {
        Node limit = scope.dice.percent(80) ? atom("n") : of("add", "n", 5);
        return of("for", counter, scope.dice.word("0 0 0 1"), scope.dice.word("lt lt lt le"), limit,
                scope.dice.word("1 1 1 1 2"), of("do", (Object[]) body));
    }

    /** Each outer iteration sums in floating point, and then uses its sum. */
    private Node reductions() {
        String outer = counter();
        String type = scope.dice.word("float double");
        String sum = scope.fresh("v");
        Node start = of("let", sum, scope.heap.element(type));
        Node inner = scope.nested(() -> loop(counter(),
                of("set", sum, of("add", sum, of("mul", scope.heap.element(type), scope.heap.element(type))))));
        Node whole = of("to", "int", sum);
        Node use = scope.dice.menu()
                .add(2, () -> scope.heap.storeElement(atom(sum), type, scope.heap.index()))
                .add(1, () -> of("set", "r", of("add", of("mul", "r", 31), whole)))
                .add(1, () -> of("if", of("gt", whole, "r"), of("set", "r", of("xor", whole, outer))))
                .pick();
        return loop(outer, start, inner, use);
    }

    /** Each outer iteration adds to the same elements. */
    private Node updates() {
        String outer = counter();
        String factor = scope.fresh("v");
        Node first = of("let", factor, scope.dice.percent(50) ? scope.heap.element("int") : atom(outer));
        String inner = counter();
        Node place = scope.dice.percent(75) ? of("add", inner, scope.dice.word("0 k")) : scope.heap.index();
        return loop(outer, first, loop(inner, scope.heap.updateElement(of("mul", factor, scope.heap.element("int")), place)));
    }

    /** Two counters move towards each other. */
    private Node meeting() {
        String falling = scope.declare(scope.fresh("v"), "int", false);
        scope.counters.add(atom(falling));
        Node body = of("do", scope.heap.storeElement(), scope.blocks.accumulate(), of("inc", falling, -1));
        String rising = counter();
        return of("do", of("let", falling, of("add", "n", 3)),
                of("for", rising, of("rem", "k", 16), "lt", falling, 1, of("do", scope.heap.storeElement(), body)));
    }

    /** Reads one element again and again, while it writes others or the same. */
    private Node pastStores() {
        Node fixed = scope.heap.element("int");
        String counter = counter();
        return loop(counter, scope.heap.storeElement(of("add", fixed, counter), "int", scope.heap.index()));
    }
}
