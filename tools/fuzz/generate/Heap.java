package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.generate.Scope.Variable;
import fuzz.tree.Node;
import java.util.List;

/** Objects, arrays and static fields. */
record Heap(Scope scope) {
    List<Variable> numberArrays() {
        return scope.variables().stream().filter(it -> it.type().endsWith("[]") && !it.type().equals("Object[]"))
                .toList();
    }

    private static String elementType(Variable array) {
        return array.type().replace("[]", "");
    }

    boolean seesNumberArray() {
        return !numberArrays().isEmpty();
    }

    /** In bounds on tame inputs, where an array has 2n + 20 elements. */
    Node index() {
        Dice dice = scope.dice;
        Node offset = atom(scope.seesName("k") && dice.percent(60) ? "k" : dice.below(4));
        if (scope.counters.isEmpty() || dice.percent(8)) {
            return dice.percent(60) ? offset : of("and", scope.numbers.value("int", 1), 15);
        }
        Node i = dice.percent(75) ? scope.counters.getLast() : dice.among(scope.counters);
        return dice.menu()
                .add(8, () -> i)
                .add(6, () -> of("add", i, offset))
                .add(1, () -> of("sub", of("add", i, 3), offset))
                .add(2, () -> of("add", dice.percent(50) ? of("mul", i, 2) : of("shl", i, 1), offset))
                .add(1, () -> of("add", i, dice.among(scope.counters)))
                .add(1, () -> of("shr", i, 1))
                .add(1, () -> of("pick", scope.tests.any(0), i, offset))
                .add(2, scope.seesName("n"), () -> of("sub", of("add", "n", 9), i))
                .add(1, scope.seesName("k"), () -> of("mul", i, of("shr", "k", 1)))
                .add(16, scope.has(Feature.MASKS), () -> scope.indices.narrowed(i))
                .pick();
    }

    Node element(String type) {
        Variable array = scope.dice.among(numberArrays());
        return Numbers.convert(of("load", array.name(), index()), elementType(array), type);
    }

    Node storeElement() {
        Variable array = scope.dice.among(numberArrays());
        String type = Numbers.widened(elementType(array));
        Node value = scope.numbers.value(type, 2);
        return scope.dice.percent(30) ? of("update", scope.numbers.mixer(type), array.name(), index(), value)
                : of("store", array.name(), index(), value);
    }

    Node storeElement(Node value, String type, Node index) {
        Variable array = scope.dice.among(numberArrays());
        return of("store", array.name(), index, Numbers.convert(value, type, Numbers.widened(elementType(array))));
    }

    Node updateElement(Node whole, Node index) {
        Variable array = scope.dice.among(numberArrays());
        return of("update", "add", array.name(), index, Numbers.convert(whole, "int", Numbers.widened(elementType(array))));
    }

    Node copy() {
        Dice dice = scope.dice;
        String type = dice.among(scope.variables().stream().filter(it -> it.type().endsWith("[]")).toList()).type();
        // Whole arrays in a loop would take too long.
        boolean mayBeLong = scope.counters.isEmpty() && scope.seesName("n");
        Node count = atom(mayBeLong && dice.percent(60) ? "n" : dice.word(scope.seesName("k") ? "0 1 3 4 k" : "0 1 4"));
        Node source = scope.variable(type);
        Node target = scope.has(Feature.TYPES) && dice.percent(10) ? object() : scope.variable(type);
        return dice.menu()
                .add(6, () -> of("lib", "System.arraycopy", source, index(), target, index(), count))
                .add(1, mayBeLong, () -> let(type, of("clone", source)))
                .add(1, mayBeLong, () -> let(type,
                        of("lib", "Arrays.copyOf", source, of("add", of("mul", "n", 2), 20))))
                .pick();
    }

    private String fieldName(String type) {
        return scope.dice.word(switch (type) {
            case "int" -> "i i i i z b c s vi";
            case "long" -> "j j j vj";
            case "float" -> "f";
            default -> "d";
        });
    }

    private String staticName(String type) {
        return "Main." + (type.equals("int") ? scope.dice.word("i i i z b vi") : type.equals("long") ? "j" : "d");
    }

    Node field(String type) {
        return of("get", fieldName(type), box());
    }

    Node staticField(String type) {
        Node value = of("static", staticName(type));
        return type.equals("float") ? of("to", type, value) : value;
    }

    /** Stores the value in any place of its type. */
    Node assignment(String type, Node value) {
        List<Variable> arrays =
                numberArrays().stream().filter(it -> Numbers.widened(elementType(it)).equals(type)).toList();
        List<Variable> locals =
                scope.variables().stream().filter(it -> it.isMutable() && it.type().equals(type)).toList();
        boolean hasPlace = scope.sees("Box") || !arrays.isEmpty() || !locals.isEmpty();
        return scope.dice.menu()
                .add(1, !locals.isEmpty(), () -> of("set", scope.dice.among(locals).name(), value))
                .add(4, scope.sees("Box"), () -> of("put", fieldName(type), box(), value))
                .add(2, !arrays.isEmpty(), () -> of("store", scope.dice.among(arrays).name(), index(), value))
                .add(3, !type.equals("float") && (scope.has(Feature.STATICS) || !hasPlace),
                        () -> of("set-static", staticName(type), value))
                .add(1, type.equals("float") && !hasPlace, () -> of("put", "f", of("new", "Box"), value))
                .pick();
    }

    /** Rarely null on tame inputs. */
    Node box() {
        if (!scope.sees("Box")) {
            return of("new", "Box");
        }
        return scope.dice.menu()
                .add(12, () -> scope.variable("Box"))
                .add(1, scope.seesName("p"), () -> of("get", "next", "p"))
                .add(1, () -> of("pick", scope.tests.any(0), scope.variable("Box"), scope.variable("Box")))
                .add(2, scope.sees("Base"), () -> scope.variable("Base"))
                .add(5, scope.seesName("o"), () -> of("cast", "Box", "o"))
                .add(1, scope.sees("Object[]"),
                        () -> of("cast", "Box", of("load", scope.variable("Object[]"), index())))
                .pick();
    }

    Node object() {
        return scope.dice.menu()
                .add(2, this::box)
                .add(5, scope.sees("Object"), () -> scope.variable("Object"))
                .add(3, scope.sees("Base"), () -> scope.variable("Base"))
                .add(2, scope.sees("Box"), () -> of("get", scope.dice.word("ref ref next vref"), box()))
                .add(3, scope.sees("Object[]"), () -> of("load", scope.variable("Object[]"), index()))
                .add(1, scope.has(Feature.STATICS), () -> of("static", "Main.ref"))
                .add(2, scope.has(Feature.ALLOCATION), () -> scope.dice.percent(70) ? of("new", "Box") : boxed())
                .pick();
    }

    Node boxed() {
        return of("lib", "Integer.valueOf", scope.numbers.leaf("int"));
    }

    String className() {
        String own = scope.has(Feature.VIRTUALS) ? " Base Left Right Shape Left Shape" : "";
        return scope.dice.word("Box Box Box Integer Number Comparable Object[] Box[] int[] Cloneable" + own);
    }

    Node virtualCall(Node argument) {
        return of(scope.dice.word("virtual interface"), scope.variable("Base"), argument);
    }

    Node storeReference(Node value) {
        return scope.dice.menu()
                .add(3, scope.sees("Box"), () -> of("put", scope.dice.word("ref ref vref"), box(), value))
                .add(4, scope.sees("Object[]"), () -> of("store", scope.variable("Object[]"), index(), value))
                .add(1, () -> of("set-static", "Main.ref", value))
                .pick();
    }

    Node storeIntoOld() {
        String name = scope.fresh("v");
        Node store = scope.dice.percent(60) ? of("put", scope.dice.word("next vref"), "old", name)
                : of("store", of("cast", "Object[]", of("get", "ref", "old")), of("and", "a", 1), name);
        return of("do", of("let", name, of("new", "Box")), of("put", "i", name, scope.numbers.leaf("int")), store);
    }

    Node allocation() {
        Dice dice = scope.dice;
        String element = dice.word("int int byte long double char Object");
        Node length = of("add", of("rem", scope.numbers.leaf("int"), 32), 80);
        return dice.menu()
                .add(5, () -> let("Box", of("new", "Box")))
                .add(2, this::smallArray)
                .add(2, this::successor)
                .add(2, scope.sees("Box"), () -> let("Box", of("pick", scope.tests.any(0), of("new", "Box"), box())))
                .add(2, scope.counters.size() < 2, () -> let(element + "[]", of("array", element,
                        dice.percent(30) ? of("pick", scope.tests.rare(), of("rem", "a", 4), 64) : length)))
                .pick();
    }

    /** Short enough to live in values, and let out rarely. */
    private Node smallArray() {
        String name = scope.fresh("v");
        Node made = of("let", name, of("array", scope.dice.word("int byte char"), 3));
        Node fill = of("store", name, scope.dice.below(3), scope.numbers.value("int", 1));
        Node leak = of("if", scope.tests.rare(), of("store", name, of("and", "a", 3), 7));
        return of("do", made, fill, leak, scope.blocks.accumulate(), assignment("int", of("load", name, 1)));
    }

    /** One object takes another's place, on some paths or in every turn of a loop. */
    private Node successor() {
        List<Variable> boxes = scope.variables().stream().filter(it -> it.isMutable() && it.type().equals("Box")).toList();
        if (boxes.isEmpty()) {
            return let("Box", of("new", "Box"));
        }
        String old = scope.dice.among(boxes).name();
        String name = scope.fresh("v");
        Node carry = of("put", "i", name, of("add", of("get", "i", old), scope.numbers.leaf("int")));
        return of("do", of("let", name, of("new", "Box")), carry, of("set", old, name));
    }

    /** Lets an object out, on a path that warm-up sees seldom or never. */
    Node escape() {
        return of("if", scope.tests.rare(), storeReference(scope.variable("Box")));
    }

    Node shape() {
        Node made = of(scope.dice.word("make make new"), scope.dice.word("Left Right"));
        return let("Base", of("pick", scope.tests.rare(), of("cast", "Base", made), scope.variable("Base")));
    }

    /** A cast that a test guards, or that may fail. */
    Node cast() {
        String name = className();
        Node object = scope.sees("Object") ? scope.variable("Object") : box();
        Node use = name.equals("Box") ? of("put", "i", of("cast", name, object), scope.numbers.leaf("int"))
                : storeReference(of("cast", name, object));
        return of("if", scope.dice.percent(50) ? of("is", name, object) : scope.tests.rare(), use);
    }

    Node let(String type, Node value) {
        return of("let", scope.declare(scope.fresh("v"), type, !type.endsWith("[]")), value);
    }
}
