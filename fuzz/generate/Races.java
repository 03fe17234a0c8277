package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.generate.Scope.Variable;
import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Loops over variables that another thread writes. They need an array of numbers. */
record Races(Scope scope) {
    private static final String PLACES = "fields fields rows elements";

    List<Node> loops() {
        Dice dice = scope.dice;
        var loops = new ArrayList<Node>();
        if (dice.percent(65)) {
            loops.add(scope.nested(this::reads));
        }
        if (dice.percent(loops.isEmpty() ? 70 : 10)) {
            loops.add(patches());
        }
        if (loops.isEmpty() || dice.percent(5)) {
            loops.add(stripes());
        }
        return loops;
    }

    private Node reads() {
        Dice dice = scope.dice;
        String element = dice.word("int int int int long long short byte Object");
        String type = Numbers.widened(element);
        Node counter = atom(scope.declare(scope.fresh("i"), "int", false));
        scope.counters.add(counter);
        int lanes = dice.among(List.of(1, 2, 4, 4));
        List<Node> values = IntStream.range(0, lanes).mapToObj(_ -> atom(scope.fresh("v"))).toList();
        // Other code does not see the objects, since a change to one would outlive the call.
        if (!type.equals("Object")) {
            values.forEach(it -> scope.declare(it.head(), type, false));
        }
        var uses = new ArrayList<Node>();
        do {
            uses.add(type.equals("Object") ? useOfObject(dice.among(values)) : use(type, values, counter));
        } while (uses.size() < 4 && dice.percent(60));
        return of("racy-reads", dice.word(PLACES), element, counter, values, of("do", uses));
    }

    private Node use(String type, List<Node> values, Node counter) {
        Dice dice = scope.dice;
        Node value = dice.among(values);
        var lanes = new Lanes(scope, wanted -> Numbers.convert(dice.among(values), type, wanted));
        return dice.menu()
                .add(4, () -> of("set", "r", of(dice.word("add xor"), "r", lanes.value("int", dice.below(3)))))
                .add(2, () -> scope.heap.storeElement(lanes.value(type, 1), type, counter))
                .add(2, () -> of("if", lanes.test(), scope.heap.storeElement(value, type, counter)))
                .add(3, () -> storeEach(type, values, counter))
                .add(3, () -> checkedIndex(Numbers.convert(value, type, "int")))
                .add(2, () -> {
                    scope.budget = 2;
                    return scope.blocks.block();
                })
                .pick();
    }

    /** The same operation on each value, which LLVM makes one vector operation. */
    private Node storeEach(String type, List<Node> values, Node counter) {
        Variable array = scope.dice.among(scope.heap.numberArrays());
        String operation = scope.dice.word("add mul xor");
        Node constant = scope.numbers.constant(type);
        var stores = new ArrayList<Node>();
        for (Node value : values) {
            Node index = of("add", of("mul", counter, values.size()), stores.size());
            Location target = Location.element(array, index);
            stores.add(target.store(of(operation, value, constant), type));
        }
        return of("do", stores);
    }

    /** The program's own test lets the compiler drop the bounds check of a table. */
    private Node checkedIndex(Node index) {
        Dice dice = scope.dice;
        Variable array = dice.among(scope.heap.numberArrays());
        Location target = Location.element(array, index);
        Node limit = of("length", array.name());
        if (!scope.tables.isEmpty()) {
            Table table = dice.among(scope.tables);
            target = table.at(index);
            limit = atom(table.length());
        }
        Node access = dice.percent(50) ? target.store(of("add", target.load("int"), 1), "int")
                : of("set", "r", of("add", "r", target.load("int")));
        return of("if", of("both", of("ge", index, 0), of("lt", index, limit)), access);
    }

    /** The object is null, a number, or an array of any length. */
    private Node useOfObject(Node object) {
        Node array = of("cast", "int[]", object);
        Node last = of("load", array, of("sub", of("length", array), 1));
        return scope.dice.menu()
                .add(2, () -> of("if", of("is", "int[]", object), scope.blocks.mixAllBits("int", last)))
                .add(1, () -> of("if", of("is", "Integer", object), scope.blocks.mixAllBits("int", of("unbox", object))))
                .add(1, () -> of("if", of("ne", object, "null"), of("inc", "r", 1)))
                .pick();
    }

    /** The constant mostly touches one byte, which tempts the back end to write only that. */
    private Node patches() {
        Dice dice = scope.dice;
        String type = dice.word("int int int long short");
        long bits = 0;
        do {
            bits |= (1L + dice.below(15)) << Byte.SIZE * dice.below(Views.width(type));
        } while (dice.percent(20));
        return of("racy-patches", dice.word(PLACES), type, dice.word("xor xor or and"), bits);
    }

    private Node stripes() {
        Dice dice = scope.dice;
        String element = dice.word("byte byte short int long");
        Node counter = atom(scope.fresh("i"));
        var lanes = new Lanes(scope, wanted -> Numbers.convert(counter, "int", wanted));
        return of("racy-stripes", dice.word("strided conditional"), element, counter,
                lanes.value(Numbers.widened(element), 1));
    }
}
