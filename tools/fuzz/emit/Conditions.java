package fuzz.emit;

import fuzz.tree.Node;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Emits branches. Any int is a condition too. */
record Conditions(Frame frame) {
    static final Set<String> FORMS = Set.of("eq", "ne", "lt", "ge", "gt", "le", "not", "both", "either", "is");

    /** Each stands beside its opposite. */
    private static final List<String> RELATIONS = List.of("eq", "ne", "lt", "ge", "gt", "le");

    void jump(Node condition, boolean when, Label target) {
        CodeBuilder code = frame.code;
        switch (condition.isAtom() ? "" : condition.head()) {
            case "not" -> jump(condition.kid(0), !when, target);
            case "both", "either" -> {
                boolean decisive = condition.is("either");
                Label end = code.newLabel();
                jump(condition.kid(0), decisive, decisive == when ? target : end);
                jump(condition.kid(1), when, target);
                code.labelBinding(end);
            }
            case "is" -> {
                frame.values.emit(condition.kid(1));
                code.instanceOf(frame.unit.type(condition.word(0))).branch(when ? Opcode.IFNE : Opcode.IFEQ, target);
            }
            case "eq", "ne", "lt", "ge", "gt", "le" -> compare(condition, when, target);
            default -> {
                frame.values.emit(condition);
                code.branch(when ? Opcode.IFNE : Opcode.IFEQ, target);
            }
        }
    }

    private void compare(Node condition, boolean when, Label target) {
        String relation = RELATIONS.get(RELATIONS.indexOf(condition.head()) ^ (when ? 0 : 1)).toUpperCase(Locale.ROOT);
        ClassDesc type = frame.values.emit(condition.kid(0));
        String opcode = "IF" + relation;
        if (condition.word(1).equals("null")) {
            opcode = relation.equals("EQ") ? "IFNULL" : "IFNONNULL";
        } else if (!condition.word(1).equals("0") || Frame.kind(type) != TypeKind.INT) {
            frame.values.emit(condition.kid(1));
            switch (Frame.kind(type)) {
                case INT -> opcode = "IF_ICMP" + relation;
                case REFERENCE -> opcode = "IF_ACMP" + relation;
                case LONG -> frame.code.lcmp();
                default -> frame.values.operate(condition.head().startsWith("l") ? "cmpg" : "cmpl", type);
            }
        }
        frame.code.branch(Opcode.valueOf(opcode), target);
    }
}
