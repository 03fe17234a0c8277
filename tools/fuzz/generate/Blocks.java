package fuzz.generate;

import static fuzz.tree.Node.of;

import fuzz.generate.Scope.Variable;
import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;

/** Statements. */
record Blocks(Scope scope) {
    private static final String CAUGHT = "RuntimeException RuntimeException RuntimeException ArithmeticException "
            + "IndexOutOfBoundsException NullPointerException ClassCastException IllegalStateException";

    Node block() {
        return scope.nested(() -> {
            var statements = new ArrayList<Node>();
            do {
                statements.add(statement());
            } while (scope.budget > 0 && scope.dice.percent(45));
            // What a block computes must reach the result.
            if (statements.getLast().is("let")) {
                statements.add(accumulate());
            }
            return of("do", statements);
        });
    }

    Node statement() {
        Dice dice = scope.dice;
        Heap heap = scope.heap;
        boolean nests = --scope.budget > 0;
        boolean seesPair = scope.seesName("p") && scope.seesName("q");
        boolean throwsAny = scope.has(Feature.EXCEPTIONS);
        String type = scope.numbers.type();
        return dice.menu()
                .add(6, this::accumulate)
                .add(2, () -> heap.let(type, scope.numbers.value(type, 2)))
                .add(3, nests, this::branch)
                .add(scope.counters.isEmpty() ? 24 : 4, nests && scope.loops.isPossible(), scope.loops::any)
                .add(2, scope.openLoops > 0, () -> sometimes(of(dice.word("break continue"),
                        dice.below(scope.openLoops))))
                .add(1, scope.mayReturn, () -> of("if", scope.tests.rare(), of("return", result())))
                .add(8, heap.seesNumberArray(), heap::storeElement)
                .add(6, !scope.tables.isEmpty(), () -> store(scope.indices.inTable()))
                .add(12, scope.views.areInSight(), () -> store(scope.views.any(true)))
                .add(4, scope.has(Feature.VECTOR_LOOPS) && scope.seesName("n") && scope.counters.isEmpty(),
                        () -> VectorLoop.any(scope))
                .add(8, scope.has(Feature.COPIES) && scope.seesName("x"), heap::copy)
                .add(6, scope.sees("Box") || scope.has(Feature.STATICS),
                        () -> heap.assignment(type, scope.numbers.value(type, 2)))
                .add(scope.sees("Object[]") ? 8 : 2, scope.sees("Box"), () -> heap.storeReference(heap.object()))
                .add(6, scope.has(Feature.ALLOCATION), heap::allocation)
                .add(4, scope.has(Feature.ALLOCATION) && scope.sees("Box"), heap::escape)
                .add(5, scope.has(Feature.TYPES), heap::cast)
                .add(2, scope.sees("Base"), heap::shape)
                .add(4, scope.sees("Base"), () -> mix("int", heap.virtualCall(scope.numbers.leaf("int"))))
                .add(4, !scope.helpers.isEmpty(), () -> mix("int", scope.numbers.call("int", 1)))
                .add(7, nests && throwsAny && scope.isStackEmpty && scope.counters.size() < 2, this::tryCatch)
                .add(2, nests && throwsAny, () -> of("finally", scope.confined(this::block), accumulate()))
                .add(3, throwsAny, () -> of("if", scope.tests.rare(), of("throw", of("new", "IllegalStateException"))))
                .add(10, nests && scope.has(Feature.LOCKS), this::lock)
                .add(5, nests && scope.has(Feature.LOCKS) && seesPair && scope.locked.isEmpty(), this::lockPair)
                .add(8, nests && scope.has(Feature.SWITCHES), this::select)
                .add(8, scope.has(Feature.LATE_CLASSES), this::useLateClass)
                .pick();
    }

    private Node store(Location target) {
        return target.store(scope.numbers.value(target.type(), 2), target.type());
    }

    private Node sometimes(Node statement) {
        return of("if", scope.dice.percent(50) ? scope.tests.rare() : scope.tests.any(1), statement);
    }

    private List<Variable> accumulators() {
        return scope.variables().stream().filter(it -> it.isMutable() && Character.isLowerCase(it.type().charAt(0)))
                .toList();
    }

    Node accumulate() {
        Variable target = scope.dice.among(accumulators());
        String type = target.type();
        return scope.dice.menu()
                .add(8, () -> of("set", target.name(),
                        of(scope.numbers.mixer(type), target.name(), scope.numbers.value(type, 2))))
                .add(2, () -> of("set", target.name(), scope.numbers.binary(type, Node.atom(target.name()), 1)))
                .add(1, type.equals("int"), () -> of("inc", target.name(), scope.dice.word("1 -1 127 -129 32767")))
                .pick();
    }

    /** Every method has the accumulator r. */
    Node mix(String type, Node value) {
        return of("set", "r", of("add", of("mul", "r", 31), Numbers.convert(value, type, "int")));
    }

    /** A conversion to int would lose the top of a long, and the fraction of a double. */
    Node mixAllBits(String type, Node value) {
        if (type.equals("int")) {
            return mix(type, value);
        }
        Node bits = type.equals("long") ? value
                : of("lib", "Double.doubleToLongBits", Numbers.convert(value, type, "double"));
        return mix("long", of("xor", bits, of("ushr", bits, 32)));
    }

    /** Depends on every accumulator in sight. */
    Node result() {
        String type = Numbers.widened(scope.returnType);
        Node sum = null;
        for (Variable variable : accumulators()) {
            Node term = Node.atom(variable.name());
            if (Numbers.isWhole(type) && !Numbers.isWhole(variable.type())) {
                term = of("lib", "Double.doubleToLongBits", Numbers.convert(term, variable.type(), "double"));
                term = Numbers.convert(term, "long", type);
            } else {
                term = Numbers.convert(term, variable.type(), type);
            }
            sum = sum == null ? term : of("add", sum, term);
        }
        return sum;
    }

    private Node branch() {
        Node test = scope.tests.any(1);
        return scope.dice.percent(40) ? of("if", test, block(), block()) : of("if", test, block());
    }

    private Node tryCatch() {
        Node body = block();
        var clauses = new ArrayList<Node>();
        do {
            String name = scope.fresh("e");
            Node handler = scope.dice.menu()
                    .add(4, this::accumulate)
                    .add(2, this::block)
                    .add(1, () -> of("do", accumulate(), sometimes(of("throw", name))))
                    .add(1, () -> of("set-static", "Main.ref", name))
                    .pick();
            clauses.add(of("catch", scope.dice.word(CAUGHT), name, handler));
        } while (scope.dice.percent(20));
        return of("try", body, clauses);
    }

    private Node lock() {
        Node object = scope.heap.box();
        // HotSpot compiles no method that plainly locks one value twice. The inputs alias instead.
        List<String> names = object.all().map(Node::head).filter(scope::seesName).toList();
        Node target = names.stream().anyMatch(scope.locked::contains) ? of("new", "Box") : object;
        return of("lock", target, scope.confined(() -> {
            scope.locked.addAll(names);
            return block();
        }));
    }

    /** Locks two objects in some order, which usually holds both, and then one of them again. */
    private Node lockPair() {
        Node order = scope.tests.any(0);
        Node secondOrder = scope.dice.percent(70) ? order : scope.tests.any(0);
        return of("lock", of("pick", order, "p", "q"), scope.confined(() -> {
            scope.locked.addAll(List.of("p", "q"));
            Node again = of("lock", scope.dice.word("p q"), block());
            return of("lock", of("pick", secondOrder, "q", "p"), of("do", accumulate(), again, accumulate()));
        }));
    }

    private Node select() {
        Dice dice = scope.dice;
        boolean isDense = dice.percent(60);
        int base = isDense && dice.percent(20) ? dice.among(List.of(Integer.MAX_VALUE - 5, Integer.MIN_VALUE, -3)) : 0;
        Node key = scope.numbers.value("int", 1);
        var keys = new LinkedHashSet<Object>();
        // Only a switch with many cases becomes a jump table.
        boolean isWide = isDense && base == 0 && dice.percent(30);
        int span = isWide ? 12 : 6;
        for (int i = isWide ? 30 : 2 + dice.below(3); i > 0; i--) {
            keys.add(isDense ? String.valueOf(base + dice.below(span)) : scope.numbers.constant("int").head());
        }
        List<Node> arms = keys.stream()
                .map(it -> of(dice.word("case case fall"), it, dice.percent(isWide ? 5 : 30) ? block()
                        : mix("int", scope.numbers.leaf("int"))))
                .toList();
        return of("switch", isDense && dice.percent(70) ? of("add", of("rem", key, span + 1), base) : key, accumulate(), arms);
    }

    private Node useLateClass() {
        Node use = scope.dice.menu()
                .add(1, () -> mix("int", of("static", "Late.i")))
                .add(1, () -> of("set-static", "Late.i", "r"))
                .add(1, () -> mix("int", of("call", "Late.get", "r")))
                .pick();
        // The initializer changes Main.i.
        Node read = mix("int", of("static", "Main.i"));
        return of("do", read, of("if", scope.tests.rare(), use), read);
    }
}
