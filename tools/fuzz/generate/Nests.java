package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;

/** Loops that the optimizer unrolls or vectorizes by itself. They need the size {@code n} and two arrays of numbers. */
final class Nests {
    private final Scope scope;
    private final Dice dice;
    private final String counter;
    private final List<Node> before = new ArrayList<>();
    private final List<Node> after = new ArrayList<>();

    private Nests(Scope scope) {
        this.scope = scope;
        dice = scope.dice;
        counter = scope.fresh("i");
    }

    static Node any(Scope scope) {
        Nests nests = new Nests(scope);
        Node loop = scope.dice.menu()
                .add(4, nests::mostlyIdle)
                .add(3, nests::extreme)
                .add(5, nests::filter)
                .add(4, nests::window)
                .add(2, nests::pairs)
                .add(2, nests::inPlace)
                .add(3, nests::recurrence)
                .add(3, nests::table)
                .add(2, nests::quotients)
                .add(1, nests::bits)
                .add(1, nests::neighbours)
                .pick();
        return of("do", nests.before, loop, nests.after);
    }

    private Node loop(Object limit, Node... body) {
        // An edge input makes `k` very negative, and a body need not reach an access that would end the loop.
        Node first = dice.percent(80) ? atom(dice.word("0 0 1")) : of("rem", "k", 16);
        return of(dice.word("for for for-rotated"), counter, first, dice.word("lt lt le"), limit, 1, of("do", (Object[]) body));
    }

    private Location element(Object index) {
        return Location.element(scope.find(dice.word("x y")), of("add", index, dice.word("0 0 0 1 3 k")));
    }

    private Lanes lanesAt(Object index) {
        return new Lanes(scope, type -> element(index).load(type));
    }

    /** A variable that lives across the loop, and then goes into the result. */
    private Node variable(String type, Node initial) {
        Node variable = atom(scope.fresh("v"));
        before.add(of("let", variable, initial));
        after.add(scope.blocks.mixAllBits(type, variable));
        return variable;
    }

    /** Few iterations pass its test, and those leave, store, or change what the next ones test. */
    private Node mostlyIdle() {
        Node carried = variable("int", atom("b"));
        Lanes lanes = new Lanes(scope, type -> dice.percent(85) ? element(counter).load(type)
                : dice.percent(50) ? element(0).load(type) : Numbers.convert(carried, "int", type));
        Node test = dice.percent(50) ? of("eq", of("and", lanes.value("int", 2), 15), dice.below(16)) : comparison(lanes);
        for (int more = test.is("eq") ? 1 : 4; more > 0; more--) {
            test = of("both", test, dice.percent(75) ? comparison(lanes) : of("either", lanes.test(), comparison(lanes)));
        }
        Node action = dice.menu()
                .add(3, () -> of("do", of("set", carried, counter), of("break", 0)))
                .add(2, () -> of("set", carried, of("add", of("mul", carried, 31), counter)))
                .add(2, () -> of("do", element(dice.percent(50) ? counter : 0).store(atom(counter), "int"), of("inc", carried, 1)))
                .pick();
        Node steps = variable("int", atom("a"));
        return loop("n", of("if", test, action), of("inc", steps, dice.word("0 1 -3")));
    }

    private Node comparison(Lanes lanes) {
        String type = dice.percent(60) ? Numbers.widened(element(0).type()) : scope.numbers.type();
        return of(dice.word("lt le gt ge"), lanes.value(type, 2), lanes.value(type, 1));
    }

    /** A running minimum or maximum, and its index. */
    private Node extreme() {
        String type = Numbers.widened(element(0).type());
        Node place = variable("int", atom(0));
        Node best = variable(type, element(0).load(type));
        Node candidate = lanesAt(counter).value(type, dice.below(2));
        Node test = of(dice.word("lt le gt ge"), candidate, dice.percent(75) ? best : element(place).load(type));
        if (dice.percent(30)) {
            test = of("both", lanesAt(counter).test(), test);
        }
        return loop("n", of("if", test, of("do", of("set", best, candidate), of("set", place, counter))));
    }

    /** About half of the iterations pass its test, and those add an element to a sum or append one to an array. */
    private Node filter() {
        Node test = comparison(lanesAt(counter));
        if (dice.percent(30)) {
            test = of(dice.word("both either"), test, comparison(lanesAt(counter)));
        }
        return loop(of("add", "n", 14), dice.percent(60) ? of("if", test, filtered()) : of("if", test, filtered(), filtered()));
    }

    private Node filtered() {
        if (dice.percent(50)) {
            String type = scope.numbers.type();
            Node sum = variable(type, scope.numbers.constant(type));
            return of("set", sum, of(dice.word("add add sub"), sum, element(counter).load(type)));
        }
        Node count = variable("int", atom(dice.word("0 0 k")));
        Location next = element(count);
        Node value = dice.percent(60) ? element(counter).load(next.type()) : Numbers.convert(atom(counter), "int", next.type());
        return of("do", next.store(value, next.type()), of("inc", count, dice.word("1 1 1 2")));
    }

    /** Short loops inside a long one. A limit of {@code k} is fixed only in the profile, if at all. */
    private Node window() {
        String type = scope.numbers.type();
        String sum = scope.fresh("v");
        String row = scope.fresh("i");
        String column = scope.fresh("i");
        Node term = lanesAt(of("add", counter, of("add", row, column))).value(type, 1);
        Node step = of("set", sum, of(dice.word("add add sub"), sum, term));
        if (dice.percent(25)) {
            step = of("if", dice.percent(50) ? of("ne", row, column) : lanesAt(counter).test(), step, of(dice.word("break continue"), dice.below(2)));
        }
        Node limit = dice.percent(70) ? atom(dice.word("2 3 5 8")) : of("add", 3, of("and", of("shr", "k", 2), 3));
        Node inner = of(dice.word("for for for-rotated repeat"), column, dice.word("0 0 1"), dice.word("lt le"), limit, 1, step);
        Node nest = of("for", row, dice.word("0 1"), "lt", dice.word("1 2 3"), 1, inner);
        Node use = dice.percent(70) ? element(counter).store(atom(sum), type) : scope.blocks.mixAllBits(type, atom(sum));
        return loop("n", of("let", sum, scope.numbers.constant(type)), nest, use);
    }

    /** Each outer iteration sums over the same elements, as each body does in a simulation. */
    private Node pairs() {
        String type = dice.word("float double");
        String own = scope.fresh("v");
        String sum = scope.fresh("v");
        String other = scope.fresh("i");
        Lanes lanes = new Lanes(scope, wanted -> dice.percent(50) ? element(other).load(wanted) : Numbers.convert(atom(own), type, wanted));
        Node term = lanes.combined(type, atom(own), 2);
        Node inner = of("for", other, 0, "lt", of("shr", "n", 3), 1, of("set", sum, of(dice.word("add add sub mul"), sum, term)));
        Node use = dice.percent(50) ? element(counter).store(atom(sum), type) : scope.blocks.mixAllBits(type, atom(sum));
        return loop(of("shr", "n", 1), of("let", own, element(counter).load(type)), of("let", sum, atom(own)), inner, use);
    }

    /** Updates each element from another, at a distance that may be short, long, zero or negative. */
    private Node inPlace() {
        // Only a long loop is run in strips, so it needs an array of its own.
        Scope.Variable original = scope.find("x");
        var array = new Scope.Variable(scope.fresh("v"), original.type(), false);
        before.add(of("let", array.name(), of("lib", "Arrays.copyOf", original.name(), 170)));
        Location each = Location.element(array, atom(counter));
        after.add(of("for", counter, 0, "lt", 120, 1, scope.blocks.mixAllBits(each.type(), each.load(each.type()))));
        Node last = of("add", 80, of("and", "n", 15));
        Node index = of("add", counter, 9);
        Node distance = variable("int", of("sub", of("and", "a", dice.word("15 63")), 9));
        Location target = Location.element(array, index);
        Location other = Location.element(dice.percent(90) ? array : original, of("add", index, distance));
        Lanes lanes = new Lanes(scope, other::load);
        Node update = target.store(of(dice.word("add sub mul"), target.load(target.type()), lanes.value(target.type(), 1)), target.type());
        return dice.percent(50) ? of("for", counter, 0, dice.word("lt le"), last, 1, update)
                : of("for", counter, last, dice.word("gt ge"), 0, -1, update);
    }

    /** Variables that become a combination of each other and of an element, as in a hash or a checksum. */
    private Node recurrence() {
        String type = dice.word("int long");
        var variables = new ArrayList<Node>();
        for (int count = 1 + dice.below(3); count > 0; count--) {
            variables.add(variable(type, scope.numbers.constant(type)));
        }
        var steps = new ArrayList<Node>();
        for (Node target : variables) {
            Node combination = scaled(target, type);
            if (dice.percent(50)) {
                combination = of(dice.word("add sub"), combination, scaled(variables.get(dice.below(variables.size())), type));
            }
            Node term = lanesAt(counter).value(type, dice.below(2));
            steps.add(of("set", target, dice.percent(75) ? of(dice.word("add add add sub xor"), combination, term) : of("sub", term, combination)));
        }
        return loop(of("add", "n", 14), steps.toArray(Node[]::new));
    }

    private Node scaled(Node value, String type) {
        return dice.menu()
                .add(2, () -> value)
                .add(3, () -> of("mul", value, scope.numbers.constant(type)))
                .add(1, () -> of("shl", value, dice.below(70)))
                .pick();
    }

    /** Each value is the least or greatest of the one before and some others, as in a row of an edit distance. */
    private Node table() {
        String type = dice.word("int int long");
        String extremum = dice.word("Math.min Math.max");
        Scope.Variable array = scope.find(dice.word("x y"));
        Node carried = variable(type, scope.numbers.constant(type));
        Node value = dice.percent(50) ? carried : Location.element(array, atom(counter)).load(type);
        for (int links = 2 + dice.below(2); links > 0; links--) {
            Node other = dice.percent(75) ? lanesAt(counter).value(type, dice.below(2)) : scope.numbers.constant(type);
            value = dice.percent(50) ? of("lib", extremum, value, other) : of("lib", extremum, other, value);
            if (dice.percent(50)) {
                Node step = Numbers.convert(atom(dice.word("1 -1 a")), "int", type);
                value = of("add", value, dice.percent(80) ? step : scope.numbers.constant(type));
            }
        }
        Location next = Location.element(array, of("add", counter, 1));
        return loop(of("add", "n", 14), of("set", carried, value), next.store(carried, type));
    }

    /** Divides by an invariant, which an edge input makes extreme or zero. */
    private Node quotients() {
        Node divisor = variable("int", dice.percent(60) ? of("or", "a", dice.word("1 2 64")) : atom(dice.word("a b k")));
        Node sum = variable("int", atom(0));
        Node step = of("set", sum, of(dice.word("add xor"), sum, of(dice.word("div rem"), lanesAt(counter).value("int", 1), divisor)));
        return loop(of("add", "n", 14), dice.percent(70) ? step : of("if", of("ne", divisor, 0), step));
    }

    /** Goes on until a number has no bits or digits left. */
    private Node bits() {
        Node rest = variable("int", atom(dice.word("a b")));
        Node less = dice.menu()
                .add(2, () -> of("and", rest, of("sub", rest, 1)))
                .add(1, () -> of(dice.word("ushr ushr shr"), rest, dice.word("1 7 32")))
                .add(1, () -> of("div", rest, dice.word("10 -2")))
                .pick();
        Node test = of("if", of(dice.word("eq eq le lt"), rest, 0), of("break", 0));
        return loop(of("add", "n", 40), test, scope.blocks.mix("int", rest), of("set", rest, less));
    }

    /** Accesses at a few distances from one index, which an edge input puts out of bounds. */
    private Node neighbours() {
        var statements = new ArrayList<Node>();
        Scope.Variable array = scope.find(dice.word("x y"));
        String base = dice.word("k n 0");
        for (int count = 3 + dice.below(3); count > 0; count--) {
            Location place = Location.element(array, of("add", base, dice.below(8)));
            statements.add(dice.percent(60) ? scope.blocks.mix("int", place.load("int")) : place.store(atom("r"), "int"));
        }
        return of("do", statements);
    }
}
