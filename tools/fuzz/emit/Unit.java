package fuzz.emit;

import static java.lang.constant.ConstantDescs.CD_Object;

import fuzz.tree.Node;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.Locale;

/** What the names in one program stand for. */
record Unit(Node program, String packageName, boolean isMetered) {
    /** The static fields of Main. Those that start with v are volatile. */
    static final List<String> STATICS = List.of("z", "b", "i", "j", "d", "ref", "vi");

    ClassDesc type(String name) {
        if (name.endsWith("[]")) {
            return type(name.substring(0, name.length() - 2)).arrayType();
        }
        return switch (name) {
            case "size", "offset" -> type("int");
            case "old" -> type("Box");
            case "bytes" -> type("byte[]");
            case "heap-buffer", "direct-buffer" -> Views.BUFFER;
            case "heap-segment", "native-segment" -> Views.SEGMENT;
            case "Box", "Cell", "Subject" -> ClassDesc.of("fuzz.runtime", name);
            case "Main", "Shape", "Base", "Left", "Right", "Late" -> ClassDesc.of(packageName, name);
            default -> Character.isLowerCase(name.charAt(0))
                    ? Class.forPrimitiveName(name).describeConstable().orElseThrow()
                    : ClassDesc.of("java.lang", name);
        };
    }

    /** Fields other than tables are named after their descriptors. */
    ClassDesc fieldType(String name) {
        for (Node table : tables()) {
            if (table.word(0).equals(name)) {
                return type(table.word(1)).arrayType();
            }
        }
        return switch (name) {
            case "ref", "vref", "aref", "bref", "cref", "dref" -> CD_Object;
            case "next" -> type("Box");
            default -> ClassDesc.ofDescriptor(name.substring(name.length() - 1).toUpperCase(Locale.ROOT));
        };
    }

    /** Fields belong to Box, unless the object is a Cell. */
    ClassDesc fieldOwner(ClassDesc object) {
        return object.equals(type("Cell")) ? object : type("Box");
    }

    List<Node> tables() {
        return program.from(1).stream().filter(it -> it.is("table")).toList();
    }

    List<Node> methods() {
        return program.from(1).stream().filter(it -> !it.is("table")).toList();
    }

    Node method(String name) {
        return methods().stream().filter(it -> it.word(0).equals(name)).findFirst().orElseThrow();
    }

    MethodTypeDesc signature(Node method) {
        return MethodTypeDesc.of(type(method.word(1)),
                method.kid(2).kids().stream().map(it -> type(it.head())).toList());
    }

    /** Of {@code Class.member}. */
    static String owner(String name) {
        return name.substring(0, name.indexOf('.'));
    }

    static String member(String name) {
        return name.substring(name.indexOf('.') + 1);
    }
}
