package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.generate.Scope.Variable;
import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Loops over variables that another thread writes. They need the array of numbers {@code x}. */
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
        // Values of the output's own type need no conversion, so their stores vectorize.
        String output = scope.find("x").type().replace("[]", "");
        boolean fitsOutput = List.of("int", "long").contains(output) && dice.percent(70);
        String element = fitsOutput ? output : dice.word("int int int long short byte Object Object");
        String type = Numbers.widened(element);
        Node counter = atom(scope.declare(scope.fresh("i"), "int", false));
        scope.counters.add(counter);
        int lanes = dice.among(List.of(1, 2, 4, 4, 4, 4));
        List<Node> values = IntStream.range(0, lanes).mapToObj(_ -> atom(scope.fresh("v"))).toList();
        // Other code does not see the objects, since a change to one would outlive the call.
        if (!type.equals("Object")) {
            values.forEach(it -> scope.declare(it.head(), type, false));
        }
        var uses = new ArrayList<Node>();
        do {
            uses.add(type.equals("Object") ? useOfObject(dice.among(values)) : use(type, values, counter));
        } while (uses.size() < 2 || uses.size() < 4 && dice.percent(40));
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
                .add(5, () -> storeEach(type, values, dice.word("add mul xor"), scope.numbers.constant(type)))
                .add(4, () -> checkedIndex(type, values))
                .add(2, () -> {
                    scope.budget = 2;
                    return scope.blocks.block();
                })
                .pick();
    }

    /** The same operation on each value, which LLVM makes one vector operation. */
    private Node storeEach(String type, List<Node> values, String operation, Node constant) {
        Variable array = scope.dice.among(scope.heap.numberArrays());
        var stores = new ArrayList<Node>();
        for (Node value : values) {
            Node index = of("add", of("mul", scope.counters.getLast(), values.size()), stores.size());
            stores.add(Location.element(array, index).store(of(operation, value, constant), type));
        }
        return of("do", stores);
    }

    /**
     * The program's own test lets the compiler drop the bounds check of a table. The index may also be a lane of a
     * vector, while the test is on a scalar.
     */
    private Node checkedIndex(String type, List<Node> values) {
        Dice dice = scope.dice;
        Node tested = Numbers.convert(dice.among(values), type, "int");
        int scale = dice.among(List.of(1, 3, 7));
        Node index = of("mul", tested, scale);
        Variable array = dice.among(scope.heap.numberArrays());
        Location target = Location.element(array, index);
        Node limit = of("div", of("length", array.name()), scale);
        if (!scope.tables.isEmpty()) {
            Table table = dice.among(scope.tables);
            target = table.at(index);
            limit = atom((table.length() - 1) / scale + 1);
        }
        var statements = new ArrayList<Node>();
        if (dice.percent(60)) {
            statements.add(storeEach(type, values, "mul", Numbers.convert(atom(scale), "int", type)));
        }
        statements.add(dice.percent(50) ? target.store(of("add", target.load("int"), 1), "int")
                : of("set", "r", of("add", "r", target.load("int"))));
        return of("if", of("both", of("ge", tested, 0), of("lt", tested, limit)), of("do", statements));
    }

    /** The object is null, a number, or an array of any length. */
    private Node useOfObject(Node object) {
        Node array = of("cast", "int[]", object);
        Node last = of("load", array, of("sub", of("length", array), 1));
        return scope.dice.menu()
                .add(2, () -> of("if", of("is", "int[]", object), scope.blocks.mix("int", last)))
                .add(1, () -> of("if", of("is", "Integer", object), scope.blocks.mix("int", of("unbox", object))))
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
