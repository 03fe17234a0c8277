package fuzz.emit;

import fuzz.tree.Node;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.StackInstruction;
import java.lang.constant.ClassDesc;

/** Emits stores to variables, fields and elements. */
record Assignments(Frame frame) {
    private static final Opcode[][] DUPLICATES = {
        {Opcode.DUP, Opcode.DUP_X1, Opcode.DUP_X2}, {Opcode.DUP2, Opcode.DUP2_X1, Opcode.DUP2_X2},
    };

    /** With {@code keeps}, the value stays on the stack. */
    ClassDesc emit(Node node, boolean keeps) {
        Unit unit = frame.unit;
        ClassDesc type;
        switch (node.head()) {
            case "set" -> {
                type = value(node, keeps, 0);
                Frame.Local local = frame.find(node.word(0));
                frame.code.storeLocal(local.kind(), local.slot());
            }
            case "set-static" -> {
                type = value(node, keeps, 0);
                String name = Unit.member(node.word(0));
                frame.code.putstatic(unit.type(Unit.owner(node.word(0))), name, unit.fieldType(name));
            }
            case "put" -> {
                ClassDesc owner = unit.fieldOwner(frame.values.emit(node.kid(1)));
                type = value(node, keeps, 1);
                frame.code.putfield(owner, node.word(0), unit.fieldType(node.word(0)));
            }
            case "store" -> {
                ClassDesc array = frame.values.emitAll(node.kids().subList(0, 2)).getFirst();
                type = value(node, keeps, 2);
                frame.code.arrayStore(TypeKind.from(array.componentType()));
            }
            default -> throw new IllegalArgumentException("not an assignment: " + node);
        }
        return type;
    }

    /** {@code array[index] op= value} */
    void update(Node node) {
        ClassDesc element = frame.values.emitAll(node.kids().subList(1, 3)).getFirst().componentType();
        frame.code.dup2().arrayLoad(TypeKind.from(element));
        frame.values.emit(node.kid(3));
        frame.values.operate(node.word(0), element);
        frame.code.arrayStore(TypeKind.from(element));
    }

    private ClassDesc value(Node assignment, boolean keeps, int slotsBelow) {
        ClassDesc type = frame.values.emit(assignment.kids().getLast());
        if (keeps) {
            duplicate(type, slotsBelow);
        }
        return type;
    }

    void duplicate(ClassDesc type, int slotsBelow) {
        frame.code.with(StackInstruction.of(DUPLICATES[Frame.kind(type).slotSize() - 1][slotsBelow]));
    }
}
