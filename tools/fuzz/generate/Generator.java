package fuzz.generate;

import static fuzz.tree.Node.of;

import fuzz.runtime.Templates;
import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The program of a seed. It verifies, it ends, and the JVM specification fixes its digest. */
public final class Generator {
    private final Dice dice;
    private final Set<Feature> features;
    private final List<Node> helpers = new ArrayList<>();
    private final List<Table> tables;
    private final String arrayType;

    private Generator(long seed) {
        dice = new Dice(seed);
        features = Feature.roll(dice, new Dice(~seed));
        arrayType = anyArrayType();
        tables = hasAny(Feature.TABLES) ? Table.several(dice) : List.of();
    }

    public static Set<Feature> features(long seed) {
        return new Generator(seed).features;
    }

    public static Node program(long seed) {
        return new Generator(seed).build(seed);
    }

    private Node build(long seed) {
        var methods = new ArrayList<Node>();
        if (features.contains(Feature.CALLS)) {
            do {
                helpers.add(helper());
            } while (helpers.size() < 3 && dice.percent(40));
        }
        if (features.contains(Feature.VIRTUALS)) {
            methods.addAll(List.of(virtual("Base"), virtual("Left")));
            if (dice.percent(70)) {
                methods.add(virtual("Right"));
            }
        }
        if (features.contains(Feature.LATE_CLASSES)) {
            methods.addAll(lateClass());
        }
        String style = style();
        int rounds = (style.equals("tame") ? 2 : 1) + (dice.percent(10) ? 1 : 0);
        List<Node> declarations = tables.stream().map(Table::declaration).toList();
        return of("program", of("plan", seed, rounds, style), declarations, run(style), helpers, methods);
    }

    private String style() {
        if (hasAny(Feature.RACES)) {
            return "race";
        }
        // Exceptions or views in every iteration of a long loop would take seconds.
        if (hasAny(Feature.LOOPS) && !hasAny(Feature.EXCEPTIONS, Feature.VIEWS, Feature.NESTS) && dice.percent(10)) {
            return "long";
        }
        if (hasAny(Feature.VECTOR_LOOPS, Feature.NESTS)) {
            return "wide";
        }
        return dice.percent(40) ? "mixed" : "tame";
    }

    private String anyArrayType() {
        if (hasAny(Feature.VECTOR_LOOPS, Feature.RACES, Feature.NESTS)) {
            return dice.word("int int int int long long byte byte short char float double") + "[]";
        }
        boolean wantsObjects = features.contains(Feature.TYPES) && dice.percent(50);
        return (wantsObjects ? "Object" : dice.percent(25) ? "int" : dice.among(Templates.KINDS)) + "[]";
    }

    private boolean hasAny(Feature... wanted) {
        return List.of(wanted).stream().anyMatch(features::contains);
    }

    private boolean hasArrays() {
        return hasAny(Feature.ARRAYS, Feature.COPIES);
    }

    private Node run(String style) {
        boolean isSmall = style.equals("tame") || style.equals("mixed");
        var scope = new Scope(dice, features, helpers, tables, "long");
        scope.sizedLoops = !isSmall || dice.percent(60) ? 1 : 2;
        var parameters = new ArrayList<>(List.of(of("size", "n"), of("offset", "k"), of("int", "a"), of("int", "b")));
        if (hasAny(Feature.LONGS)) {
            parameters.add(of("long", "c"));
        }
        if (hasAny(Feature.FLOATS)) {
            parameters.addAll(List.of(of("float", "f"), of("double", "d")));
        }
        if (hasArrays()) {
            parameters.addAll(List.of(of(arrayType, "x"), of(dice.percent(75) ? arrayType : anyArrayType(), "y")));
        }
        if (hasAny(Feature.FIELDS, Feature.LOCKS, Feature.TYPES) || hasArrays() && arrayType.equals("Object[]")) {
            parameters.addAll(List.of(of("Box", "p"), of("Box", "q")));
        }
        if (hasAny(Feature.TYPES)) {
            parameters.add(of("Object", "o"));
        }
        if (hasAny(Feature.VIRTUALS)) {
            parameters.add(of("Base", "s"));
        }
        if (hasAny(Feature.VIEWS)) {
            parameters.addAll(Views.parameters(dice));
        }
        // Much other code would take the profile's attention from the special loops.
        boolean hasSpecialLoops = hasAny(Feature.VECTOR_LOOPS, Feature.RACES, Feature.NESTS);
        List<Node> statements = body(scope, parameters, hasSpecialLoops ? dice.below(3) : 3 + dice.below(4));
        if (hasAny(Feature.VECTOR_LOOPS)) {
            statements.add(statements.size() - 1, VectorLoop.any(scope));
        }
        if (hasAny(Feature.NESTS)) {
            statements.add(statements.size() - 1, Nests.any(scope));
        }
        if (hasAny(Feature.RACES)) {
            statements.addAll(statements.size() - 1, new Races(scope).loops());
        }
        // Not in scope, since only its references are reset between programs.
        if (hasAny(Feature.OLD_OBJECTS)) {
            parameters.add(of("old", "old"));
            statements.add(statements.size() - 1, scope.heap.storeIntoOld());
        }
        if (hasAny(Feature.LOOPS) && isSmall && scope.heap.seesNumberArray() && dice.percent(50)) {
            statements.add(statements.size() - 1, new Kernels(scope).any());
        }
        return of("method", "Main.run", "long", of("params", parameters), of("do", statements));
    }

    /** The name decides whether a helper is inlined, called in C1's code, or compiled by Lanner on its own. */
    private Node helper() {
        String returnType = dice.word(dice.percent(25) ? "boolean byte char short"
                : hasAny(Feature.FLOATS) ? "float double" : "int long");
        var scope = new Scope(dice, features, List.copyOf(helpers), tables, returnType);
        var parameters = new ArrayList<>(List.of(of("int", "a"), of(scope.numbers.type(), "b")));
        if (hasArrays()) {
            parameters.add(of(arrayType, "x"));
        }
        if (hasAny(Feature.FIELDS, Feature.ALLOCATION) && dice.percent(60)) {
            parameters.add(of("Box", "q"));
        }
        return method("Main." + dice.word("near near near near far far apart") + helpers.size(), scope, parameters);
    }

    private Node virtual(String owner) {
        var simple = EnumSet.copyOf(features);
        simple.removeAll(Set.of(Feature.LOOPS, Feature.ODD_BYTECODE, Feature.SWITCHES));
        var scope = new Scope(dice, simple, List.of(), tables, "int");
        scope.declare("this", "Box", false);
        return method(owner + ".apply", scope, List.of(of("int", "a")));
    }

    private Node method(String name, Scope scope, List<Node> parameters) {
        String form = hasAny(Feature.LOCKS) && dice.percent(50) ? "locked-method" : "method";
        Node body = of("do", body(scope, parameters, 1 + dice.below(2)));
        return of(form, name, scope.returnType, of("params", parameters), body);
    }

    private List<Node> body(Scope scope, List<Node> parameters, int budget) {
        for (Node parameter : parameters) {
            scope.declare(parameter.word(0), parameter.is("size") || parameter.is("offset") ? "int" : parameter.head(),
                    false);
        }
        var statements = new ArrayList<>(List.of(of("let", scope.declare("r", "int", true), "a")));
        String type = scope.numbers.type();
        if (!type.equals("int")) {
            statements.add(scope.heap.let(type, scope.numbers.leaf(type)));
        }
        for (scope.budget = budget; scope.budget > 0; ) {
            statements.add(scope.blocks.statement());
        }
        statements.add(of("return", scope.blocks.result()));
        return statements;
    }

    private List<Node> lateClass() {
        Node value = dice.percent(20) ? of("div", 1, of("and", of("static", "Main.i"), 0)) : Node.atom(dice.below(100));
        Node initializer = of("do", of("set-static", "Main.i", of("add", of("static", "Main.i"), 1000)),
                of("set-static", "Late.i", value));
        return List.of(of("method", "Late.<clinit>", "void", of("params"), initializer),
                of("method", "Late.get", "int", of("params", of("int", "a")), of("return", of("xor", "a", 5))));
    }
}
