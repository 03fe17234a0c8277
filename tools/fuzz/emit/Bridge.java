package fuzz.emit;

import static fuzz.tree.Node.of;

import fuzz.runtime.Templates;
import fuzz.tree.Node;
import java.util.List;

/** The methods through which {@link fuzz.runtime.Subject} calls a program. Reflection would cost more than the call. */
final class Bridge {
    private Bridge() {}

    static List<Node> methods(Unit unit) {
        List<Node> arguments = unit.method("Main.run").kid(2).kids().stream().map(Bridge::argument).toList();
        List<Node> statics = Unit.STATICS.stream().map(Bridge::digest).toList();
        // A racing call is repeated, and must start from the same state both times.
        boolean races = unit.program().kid(0).word(2).equals("race");
        List<Node> resets = races ? Unit.STATICS.stream().map(Bridge::reset).toList() : List.of();
        Node call = of("return", of("call", "Main.run", arguments));
        List<Node> tables = unit.tables().stream().map(Bridge::create).toList();
        return List.of(
                of("method", "Main.<clinit>", "void", of("params"), of("do", tables)),
                of("method", "Main.call", "long", of("params"), of("do", resets, call)),
                of("method", "Main.digestStatics", "void", of("params"), of("do", statics)));
    }

    private static Node create(Node table) {
        Node array = of("lib", "Tables.create", Templates.KINDS.indexOf(table.word(1)), table.kid(2));
        return of("set-static", "Main." + table.word(0), of("cast", table.word(1) + "[]", array));
    }

    private static Node reset(String field) {
        return of("set-static", "Main." + field, switch (field) {
            case "ref" -> "null";
            case "j" -> "0L";
            case "d" -> "0.0d";
            default -> "0";
        });
    }

    private static Node digest(String field) {
        Node value = of("static", "Main." + field);
        return of("lib", "Digest.add", field.equals("ref") || field.equals("d") ? value : of("to", "long", value));
    }

    private static Node argument(Node parameter) {
        // The parameters that Races adds bring their arguments along.
        if (parameter.kids().size() > 1) {
            return parameter.kid(1);
        }
        String type = parameter.head();
        int name = parameter.word(0).hashCode();
        return switch (type) {
            case "size", "offset", "old" -> of("lib", "Inputs." + type, name);
            case "int" -> of("lib", "Inputs.anInt", name);
            case "long" -> of("lib", "Inputs.aLong", name);
            case "float", "double" -> of("to", type, of("lib", "Inputs.aDouble", name));
            case "Box" -> of("lib", "Inputs.box", name);
            case "Object" -> of("lib", "Inputs.object", name);
            case "bytes" -> of("lib", "Memory.bytes");
            case "heap-buffer" -> of("lib", "Memory.heapBuffer", name);
            case "direct-buffer" -> of("lib", "Memory.directBuffer", name);
            case "heap-segment" -> of("lib", "Memory.heapSegment", name);
            case "native-segment" -> of("lib", "Memory.nativeSegment", name);
            case "Base" -> of("after", of("let", "shape", of("lib", "Inputs.shape", name)),
                    shape(0, "Base", shape(1, "Left", shape(2, "Right", Node.atom("null")))));
            default -> of("cast", type, of("lib", "Inputs.array", name,
                    Templates.KINDS.indexOf(type.replace("[]", ""))));
        };
    }

    private static Node shape(int number, String name, Node otherwise) {
        return of("pick", of("eq", "shape", number), of("make", name), otherwise);
    }
}
