package fuzz.generate;

import static fuzz.tree.Node.of;

import fuzz.tree.Node;

/** Conditions. */
record Tests(Scope scope) {
    Node any(int depth) {
        Dice dice = scope.dice;
        String type = scope.numbers.type();
        return dice.menu()
                .add(6, () -> of(dice.word("lt le gt ge lt gt eq ne"), scope.numbers.value(type, depth),
                        scope.numbers.leaf(type)))
                .add(3, () -> of("eq", of("and", scope.numbers.value("int", depth), dice.word("1 1 3 7")), 0))
                .add(3, this::rare)
                .add(2, depth > 0, () -> of(dice.word("both either"), any(depth - 1), any(depth - 1)))
                .add(1, depth > 0, () -> of("not", any(depth - 1)))
                .add(8, scope.has(Feature.TYPES), () -> of("is", scope.heap.className(), scope.heap.object()))
                .add(2, scope.sees("Box"), () -> of(dice.word("eq ne"), scope.heap.object(), "null"))
                .add(1, scope.sees("Box"), () -> of(dice.word("eq ne"), scope.heap.box(), scope.heap.box()))
                .pick();
    }

    /** False on all tame inputs, or on most. */
    Node rare() {
        Dice dice = scope.dice;
        Node test = dice.menu()
                .add(2, () -> of("le", "a", 0))
                .add(2, () -> of("gt", "a", 100))
                .add(1, () -> of("eq", of("and", "a", 15), 3))
                .add(2, scope.seesName("k"), () -> of("lt", "k", 0))
                .add(2, scope.seesName("n"), () -> of("gt", "n", 20))
                .add(3, !scope.counters.isEmpty(),
                        () -> of("eq", dice.among(scope.counters), dice.word("17 24 30 8192")))
                .pick();
        // So that it strikes in the middle of a loop.
        boolean waits = !scope.counters.isEmpty() && dice.percent(40);
        return waits ? of("both", of("gt", scope.counters.getLast(), 2), test) : test;
    }
}
