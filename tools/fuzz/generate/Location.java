package fuzz.generate;

import static fuzz.tree.Node.of;

import fuzz.generate.Scope.Variable;
import fuzz.tree.Node;

/**
 * An element of an array, or some bytes of a view.
 *
 * @param layout the element's type, or a type with its byte order
 */
record Location(Node holder, String layout, Node index, boolean isInView) {
    static Location element(Variable array, Node index) {
        return new Location(Node.atom(array.name()), array.type().replace("[]", ""), index, false);
    }

    /** The type on the operand stack. */
    String type() {
        return Numbers.widened(layout.replace("-be", ""));
    }

    Node load(String wanted) {
        Node value = isInView ? of("peek", layout, holder, index) : of("load", holder, index);
        return Numbers.convert(value, type(), wanted);
    }

    Node store(Node value, String from) {
        Node converted = Numbers.convert(value, from, type());
        return isInView ? of("poke", layout, holder, index, converted) : of("store", holder, index, converted);
    }
}
