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
        return List.of(
                of("method", "Main.call", "long", of("params"), of("return", of("call", "Main.run", arguments))),
                of("method", "Main.digestStatics", "void", of("params"), of("do", statics)));
    }

    private static Node digest(String field) {
        Node value = of("static", "Main." + field);
        return of("lib", "Digest.add", field.equals("ref") || field.equals("d") ? value : of("to", "long", value));
    }

    private static Node argument(Node parameter) {
        String type = parameter.head();
        int name = parameter.word(0).hashCode();
        return switch (type) {
            case "size", "offset", "old" -> of("lib", "Inputs." + type, name);
            case "int" -> of("lib", "Inputs.anInt", name);
            case "long" -> of("lib", "Inputs.aLong", name);
            case "float", "double" -> of("to", type, of("lib", "Inputs.aDouble", name));
            case "Box" -> of("lib", "Inputs.box", name);
            case "Object" -> of("lib", "Inputs.object", name);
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
