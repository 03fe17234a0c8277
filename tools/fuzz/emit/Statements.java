package fuzz.emit;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_Throwable;

import fuzz.tree.Node;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.SwitchCase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Emits statements. Only an exception may leave a {@code lock} or the body of a {@code finally}. */
final class Statements {
    private record Loop(Label next, Label end) {}

    private final Frame frame;
    private final List<Loop> loops = new ArrayList<>();

    Statements(Frame frame) {
        this.frame = frame;
    }

    void block(Node node) {
        frame.scoped(() -> emit(node));
    }

    void emit(Node node) {
        CodeBuilder code = frame.code;
        switch (node.isAtom() ? "" : node.head()) {
            case "do" -> frame.scoped(() -> node.kids().forEach(this::emit));
            case "let" -> frame.define(node.word(0), frame.values.emit(node.kid(1)));
            case "inc" -> code.iinc(frame.find(node.word(0)).slot(), Integer.parseInt(node.word(1)));
            case "set", "set-static", "put", "store" -> frame.assignments.emit(node, false);
            case "update" -> frame.assignments.update(node);
            case "if" -> branch(node);
            case "for", "for-rotated", "repeat" -> frame.scoped(() -> loop(node));
            case "tangle" -> frame.scoped(() -> tangle(node));
            case "break" -> code.goto_(enclosing(node).end);
            case "continue" -> code.goto_(enclosing(node).next);
            case "switch" -> select(node);
            case "try" -> tryCatch(node);
            case "finally" -> tryFinally(node);
            case "lock" -> frame.scoped(() -> lock(node));
            case "return" -> {
                frame.values.emit(node.kid(0));
                code.return_(Frame.kind(frame.returnType));
            }
            case "throw" -> {
                frame.values.emit(node.kid(0));
                code.athrow();
            }
            default -> frame.values.discard(frame.values.emit(node));
        }
    }

    private Loop enclosing(Node jump) {
        return loops.get(loops.size() - 1 - Integer.parseInt(jump.word(0)));
    }

    private void branch(Node node) {
        CodeBuilder code = frame.code;
        Label otherwise = code.newLabel();
        Label end = code.newLabel();
        frame.conditions.jump(node.kid(0), false, otherwise);
        block(node.kid(1));
        if (node.kids().size() > 2) {
            code.goto_(end);
        }
        code.labelBinding(otherwise);
        node.from(2).forEach(this::block);
        code.labelBinding(end);
    }

    private void loop(Node node) {
        CodeBuilder code = frame.code;
        String counter = node.word(0);
        frame.define(counter, frame.values.emit(node.kid(1)));
        Node goesOn = Node.of(node.word(2), counter, node.kid(3));
        var loop = new Loop(code.newLabel(), code.newLabel());
        Label test = code.newLabel();
        if (node.is("for-rotated")) {
            code.goto_(test);
        }
        Label top = code.newBoundLabel();
        if (node.is("for")) {
            frame.conditions.jump(goesOn, false, loop.end);
        }
        frame.meter();
        loops.add(loop);
        block(node.kid(5));
        loops.removeLast();
        code.labelBinding(loop.next);
        boolean isShort = node.word(4).matches("-?\\d{1,4}");
        emit(isShort ? Node.of("inc", counter, node.kid(4))
                : Node.of("set", counter, Node.of("add", counter, node.kid(4))));
        code.labelBinding(test);
        if (node.is("for")) {
            code.goto_(top);
        } else {
            frame.conditions.jump(goesOn, true, top);
        }
        code.labelBinding(loop.end);
    }

    /** A loop with two entries. */
    private void tangle(Node node) {
        CodeBuilder code = frame.code;
        int left = frame.define("", frame.values.emit(node.kid(1))).slot();
        Label second = code.newLabel();
        frame.conditions.jump(node.kid(0), true, second);
        Label first = code.newBoundLabel();
        frame.meter();
        block(node.kid(2));
        code.labelBinding(second);
        block(node.kid(3));
        code.iinc(left, -1).iload(left).ifgt(first);
    }

    private void select(Node node) {
        CodeBuilder code = frame.code;
        List<Node> arms = node.from(2);
        List<SwitchCase> cases =
                arms.stream().map(it -> SwitchCase.of(Integer.parseInt(it.word(0)), code.newLabel())).toList();
        List<SwitchCase> sorted = cases.stream().sorted(Comparator.comparingInt(SwitchCase::caseValue)).toList();
        Label otherwise = code.newLabel();
        Label end = code.newLabel();
        frame.values.emit(node.kid(0));
        if (!sorted.isEmpty() && (long) sorted.getLast().caseValue() - sorted.getFirst().caseValue() < 8) {
            code.tableswitch(otherwise, sorted);
        } else {
            code.lookupswitch(otherwise, sorted);
        }
        for (int i = 0; i < arms.size(); i++) {
            code.labelBinding(cases.get(i).target());
            block(arms.get(i).kid(1));
            if (!arms.get(i).is("fall")) {
                code.goto_(end);
            }
        }
        code.labelBinding(otherwise);
        block(node.kid(1));
        code.labelBinding(end);
    }

    private void tryCatch(Node node) {
        CodeBuilder code = frame.code;
        Label start = code.newBoundLabel();
        Label done = code.newLabel();
        // A range must not be empty.
        code.nop();
        block(node.kid(0));
        Label end = code.newBoundLabel();
        for (Node clause : node.from(1)) {
            code.goto_(done);
            code.exceptionCatch(start, end, code.newBoundLabel(), frame.unit.type(clause.word(0)));
            frame.scoped(() -> {
                frame.define(clause.word(1), CD_Throwable);
                emit(clause.kid(2));
            });
        }
        code.labelBinding(done);
    }

    private void tryFinally(Node node) {
        CodeBuilder code = frame.code;
        Label start = code.newBoundLabel();
        Label done = code.newLabel();
        code.nop();
        confined(node.kid(0));
        Label end = code.newBoundLabel();
        block(node.kid(1));
        code.goto_(done);
        code.exceptionCatchAll(start, end, code.newBoundLabel());
        frame.scoped(() -> {
            int thrown = frame.define("", CD_Throwable).slot();
            block(node.kid(1));
            code.aload(thrown).athrow();
        });
        code.labelBinding(done);
    }

    /** In javac's shape, since HotSpot compiles no method whose monitors it cannot pair. */
    private void lock(Node node) {
        CodeBuilder code = frame.code;
        frame.values.emit(node.kid(0));
        code.dup();
        int object = frame.define("", CD_Object).slot();
        code.monitorenter();
        Label start = code.newBoundLabel();
        Label done = code.newLabel();
        confined(node.kid(1));
        code.aload(object).monitorexit();
        Label end = code.newBoundLabel();
        code.goto_(done);
        Label handler = code.newBoundLabel();
        int thrown = frame.define("", CD_Throwable).slot();
        code.aload(object).monitorexit();
        code.exceptionCatchAll(start, end, handler).exceptionCatchAll(handler, code.newBoundLabel(), handler);
        code.aload(thrown).athrow().labelBinding(done);
    }

    private void confined(Node body) {
        var outer = List.copyOf(loops);
        loops.clear();
        block(body);
        loops.addAll(outer);
    }
}
