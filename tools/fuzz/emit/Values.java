package fuzz.emit;

import static java.lang.constant.ConstantDescs.CD_Integer;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_double;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import fuzz.tree.Node;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.Locale;

/** Emits expressions. Nothing is narrowed unless the program says so, which is how a boolean gets to be 2. */
record Values(Frame frame) {
    /** Returns the type of what it left on the stack. */
    ClassDesc emit(Node node) {
        ClassDesc type = node.isAtom() ? atom(node.head()) : form(node);
        return Frame.kind(type) == TypeKind.INT ? CD_int : type;
    }

    private ClassDesc atom(String text) {
        CodeBuilder code = frame.code;
        if (text.equals("null")) {
            code.aconst_null();
            return CD_Object;
        }
        if (Character.isLowerCase(text.charAt(0))) {
            Frame.Local local = frame.find(text);
            code.loadLocal(local.kind(), local.slot());
            return local.type();
        }
        String digits = text.substring(0, text.length() - 1);
        return switch (text.charAt(text.length() - 1)) {
            case 'L' -> typed(code.loadConstant(Long.parseLong(digits)), CD_long);
            case 'f' -> typed(code.loadConstant(Float.parseFloat(digits)), CD_float);
            case 'd' -> typed(code.loadConstant(Double.parseDouble(digits)), CD_double);
            default -> typed(code.loadConstant(Integer.parseInt(text)), CD_int);
        };
    }

    private ClassDesc form(Node node) {
        CodeBuilder code = frame.code;
        return switch (node.head()) {
            case "add", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr", "ushr", "neg" ->
                operate(node.head(), emitAll(node.kids()).getFirst());
            case "cmp", "cmpl", "cmpg" -> {
                operate(node.head(), emitAll(node.kids()).getFirst());
                yield CD_int;
            }
            case "to" -> typed(code.conversion(Frame.kind(emit(node.kid(1))), TypeKind.from(type(node))), type(node));
            case "pick" -> pick(node.kid(0), node.kid(1), node.kid(2));
            case "lib" -> Library.call(code, node.word(0), emitAll(node.from(1)));
            case "call" -> {
                emitAll(node.from(1));
                String name = node.word(0);
                MethodTypeDesc signature = frame.unit.signature(frame.unit.method(name));
                code.invokestatic(frame.unit.type(Unit.owner(name)), Unit.member(name), signature);
                yield signature.returnType();
            }
            case "virtual" -> typed(after(node.kids()).invokevirtual(type("Base"), "apply", Classes.VIRTUAL), CD_int);
            case "interface" ->
                typed(after(node.kids()).invokeinterface(type("Shape"), "apply", Classes.VIRTUAL), CD_int);
            case "twice", "swapped", "over", "after", "keep" -> stackForm(node);
            default -> Conditions.FORMS.contains(node.head()) ? pick(node, Node.atom(1), Node.atom(0)) : heapForm(node);
        };
    }

    private ClassDesc heapForm(Node node) {
        CodeBuilder code = frame.code;
        return switch (node.head()) {
            case "load" -> {
                ClassDesc element = emitAll(node.kids()).getFirst().componentType();
                yield typed(code.arrayLoad(TypeKind.from(element)), element);
            }
            case "length" -> typed(after(node.kids()).arraylength(), CD_int);
            case "array" -> {
                ClassDesc element = type(node);
                emit(node.kid(1));
                yield typed(element.isPrimitive() ? code.newarray(TypeKind.from(element)) : code.anewarray(element),
                        element.arrayType());
            }
            case "clone" -> {
                ClassDesc array = emit(node.kid(0));
                yield typed(code.invokevirtual(array, "clone", MethodTypeDesc.of(CD_Object)).checkcast(array), array);
            }
            case "get" -> {
                ClassDesc field = frame.unit.fieldType(node.word(0));
                ClassDesc owner = frame.unit.fieldOwner(emit(node.kid(1)));
                yield typed(code.getfield(owner, node.word(0), field), field);
            }
            case "peek", "poke" -> Views.emit(frame, node);
            case "static" -> {
                String name = Unit.member(node.word(0));
                ClassDesc field = frame.unit.fieldType(name);
                yield typed(code.getstatic(type(Unit.owner(node.word(0))), name, field), field);
            }
            case "new" -> typed(code.new_(type(node)).dup().invokespecial(type(node), INIT_NAME, MTD_void), type(node));
            case "make" -> typed(code.invokestatic(type(node), "make", MethodTypeDesc.of(type("Base"))), type("Base"));
            case "cast" -> typed(after(node.from(1)).checkcast(type(node)), type(node));
            case "unbox" -> typed(after(node.kids()).checkcast(CD_Integer)
                    .invokevirtual(CD_Integer, "intValue", MethodTypeDesc.of(CD_int)), CD_int);
            default -> throw new IllegalArgumentException("unknown form " + node);
        };
    }

    /** Uses of the operand stack, most of which javac never makes. */
    private ClassDesc stackForm(Node node) {
        CodeBuilder code = frame.code;
        switch (node.head()) {
            case "twice" -> {
                ClassDesc type = emit(node.kid(1));
                frame.assignments.duplicate(type, 0);
                return operate(node.word(0), type);
            }
            case "swapped" -> {
                int below = Frame.kind(emit(node.kid(2))).slotSize();
                ClassDesc type = emit(node.kid(1));
                if (below == 1 && Frame.kind(type).slotSize() == 1) {
                    code.swap();
                } else {
                    frame.assignments.duplicate(type, below);
                    discard(type);
                }
                return operate(node.word(0), type);
            }
            case "over" -> {
                ClassDesc type = emit(node.kid(0));
                frame.statements.block(node.kid(1));
                return type;
            }
            case "after" -> {
                frame.statements.emit(node.kid(0));
                return emit(node.kid(1));
            }
            default -> {
                return frame.assignments.emit(node.kid(0), true);
            }
        }
    }

    private ClassDesc pick(Node condition, Node then, Node otherwise) {
        CodeBuilder code = frame.code;
        Label second = code.newLabel();
        Label end = code.newLabel();
        frame.conditions.jump(condition, false, second);
        ClassDesc type = emit(then);
        code.goto_(end).labelBinding(second);
        emit(otherwise);
        return typed(code.labelBinding(end), type);
    }

    ClassDesc operate(String operation, ClassDesc type) {
        String name = Frame.kind(type).name().charAt(0) + operation.toUpperCase(Locale.ROOT);
        return typed(frame.code.with(OperatorInstruction.of(Opcode.valueOf(name))), type);
    }

    void discard(ClassDesc type) {
        switch (Frame.kind(type).slotSize()) {
            case 1 -> frame.code.pop();
            case 2 -> frame.code.pop2();
            default -> {}
        }
    }

    List<ClassDesc> emitAll(List<Node> nodes) {
        return nodes.stream().map(this::emit).toList();
    }

    private CodeBuilder after(List<Node> operands) {
        emitAll(operands);
        return frame.code;
    }

    private ClassDesc type(Node node) {
        return type(node.word(0));
    }

    private ClassDesc type(String name) {
        return frame.unit.type(name);
    }

    /** Lets one expression both emit and give the type. */
    private static ClassDesc typed(CodeBuilder emitted, ClassDesc type) {
        return type;
    }
}
