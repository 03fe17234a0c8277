package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;

/** A small counted loop of the kind that LLVM vectorizes. It needs the size {@code n} and an array of numbers. */
final class VectorLoop {
    private final Scope scope;
    private final Dice dice;
    private final String name;
    private final String counterType;
    private final Node counter;
    private final boolean isDescending;
    private final Streams streams;
    private final Lanes lanes;
    private final List<Node> before = new ArrayList<>();
    /** These end each iteration, and move its recurrences on. */
    private final List<Node> steps = new ArrayList<>();
    private final List<Node> after = new ArrayList<>();

    private VectorLoop(Scope scope) {
        this.scope = scope;
        dice = scope.dice;
        name = scope.fresh("i");
        counterType = scope.has(Feature.LONGS) && dice.percent(10) ? "long" : "int";
        counter = Numbers.convert(atom(name), counterType, "int");
        isDescending = dice.percent(15);
        streams = new Streams(scope, counter);
        lanes = new Lanes(scope, this::operand);
    }

    static Node any(Scope scope) {
        return new VectorLoop(scope).build();
    }

    private Node build() {
        var body = new ArrayList<Node>();
        do {
            body.add(statement());
        } while (body.size() < 3 && dice.percent(streams.isOverViews() ? 20 : 35));
        body.addAll(steps);
        Node loop = loop(of("do", body));
        if (dice.percent(8)) {
            loop = of("for", scope.fresh("i"), 0, "lt", of("add", of("and", "a", 1), 1), 1, loop);
        }
        return of("do", before, loop, after);
    }

    private Node loop(Node body) {
        Node span = streams.group > 2 ? of("shr", "n", 1) : atom("n");
        if (streams.isOnlyOverTables() && dice.percent(25)) {
            span = atom(dice.word("16 17 31 64 100 130"));
        }
        Node first = typed(dice.percent(85) ? atom(dice.word("0 0 0 0 1")) : of("and", "k", 3));
        Node last = typed(span);
        String form = dice.word("for for for for-rotated");
        int stride = streams.isRegular || dice.percent(70) ? 1 : 2 + dice.below(2);
        if (isDescending) {
            return of(form, name, last, dice.word("gt ge"), first, typed(atom(-stride)), body);
        }
        return of(form, name, first, dice.word("lt lt lt le"), last, typed(atom(stride)), body);
    }

    private Node typed(Node value) {
        return Numbers.convert(value, "int", counterType);
    }

    private Node statement() {
        return dice.menu()
                .add(6, this::store)
                .add(2, this::update)
                .add(3, () -> of("if", lanes.test(), store()))
                .add(1, () -> of("if", lanes.test(), store(), store()))
                .add(7, this::reduction)
                .add(2, this::selection)
                .add(streams.isOverViews() ? 20 : streams.isRegular ? 1 : 3, this::carriedThroughMemory)
                .add(10, streams.group > 1, this::interleavedStores)
                .pick();
    }

    private Node operand(String type) {
        return dice.menu()
                .add(20, () -> streams.any(false).load(type))
                .add(2, () -> Numbers.convert(counter, "int", type))
                .add(1, () -> previous(type))
                .add(1, () -> Numbers.convert(induction(), "int", type))
                .pick();
    }

    /** A variable that lives across the loop, and then goes into the result. */
    private Node variable(String type, Node initial) {
        Node variable = atom(scope.fresh("v"));
        before.add(of("let", variable, initial));
        after.add(scope.blocks.mixAllBits(type, variable));
        return variable;
    }

    /** What the iteration before loaded. */
    private Node previous(String type) {
        Node variable = variable(type, scope.numbers.leaf(type));
        steps.add(of("set", variable, streams.any(false).load(type)));
        return variable;
    }

    /** A second counter, which may be narrow and wrap. */
    private Node induction() {
        Node variable = variable("int", scope.numbers.leaf("int"));
        Node next = of("add", variable, dice.word("1 1 -1 3 77 b"));
        steps.add(of("set", variable, dice.percent(50) ? next : of("to", dice.word("byte short char"), next)));
        return variable;
    }

    private Node store() {
        Location target = streams.any(true);
        return target.store(lanes.value(target.type(), 1 + dice.below(2)), target.type());
    }

    private Node update() {
        Location target = streams.any(true);
        return target.store(lanes.combined(target.type(), target.load(target.type()), 1), target.type());
    }

    private Node interleavedStores() {
        List<Location> targets = streams.neighbours();
        return of("do", targets.stream().map(it -> it.store(lanes.value(it.type(), 1), it.type())).toList());
    }

    private Node reduction() {
        String type = dice.percent(70) ? "int" : scope.numbers.type();
        Node total = variable(type, scope.numbers.leaf(type));
        Node term = lanes.value(type, 1 + dice.below(2));
        Node next = dice.menu()
                .add(6, () -> of("add", total, term))
                .add(3, () -> of(dice.word(Numbers.isWhole(type) ? "sub xor xor or and mul" : "sub mul"), total, term))
                .add(2, () -> of("lib", dice.word("Math.min Math.max"), total, term))
                .add(1, () -> of("pick", of(dice.word("lt gt"), term, total), term, total))
                .pick();
        if (type.equals("int") && dice.percent(15)) {
            next = of("to", dice.word("byte short char"), next);
        }
        Node step = of("set", total, next);
        return dice.percent(20) ? of("if", lanes.test(), step) : step;
    }

    /** Keeps whether, where or with what value a condition last held. */
    private Node selection() {
        Node kept = variable("int", atom(dice.word("-1 0 a")));
        Node value = dice.menu().add(2, () -> counter).add(1, () -> atom("b")).add(1, () -> operand("int")).pick();
        return of("if", lanes.test(), of("set", kept, value));
    }

    /** One iteration writes what another reads. In a view, a store of another width may come between. */
    private Node carriedThroughMemory() {
        List<Location> pair = streams.nowAndLater();
        boolean isForward = dice.percent(85) != isDescending;
        Location source = pair.get(isForward ? 0 : 1);
        Location target = pair.get(isForward ? 1 : 0);
        String type = source.type();
        var statements = new ArrayList<>(List.of(target.store(lanes.combined(type, source.load(type), 0), type)));
        if (streams.isOverViews() && dice.percent(80)) {
            Node value = dice.percent(60) ? scope.numbers.leaf("int") : counter;
            statements.add(dice.percent(75) ? 0 : 1, streams.overlapping().store(value, "int"));
        }
        return of("do", statements);
    }
}
