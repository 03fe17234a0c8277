package fuzz.emit;

import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.util.ArrayList;
import java.util.List;

/** The method being emitted, and its variables. A slot is reused, for any type, once its scope ends. */
final class Frame {
    record Local(String name, ClassDesc type, int slot) {
        TypeKind kind() {
            return Frame.kind(type);
        }
    }

    final Unit unit;
    final CodeBuilder code;
    final ClassDesc returnType;
    final Values values = new Values(this);
    final Conditions conditions = new Conditions(this);
    final Assignments assignments = new Assignments(this);
    final Statements statements = new Statements(this);

    private final List<Local> locals = new ArrayList<>();

    Frame(Unit unit, CodeBuilder code, ClassDesc returnType) {
        this.unit = unit;
        this.code = code;
        this.returnType = returnType;
    }

    /** As on the operand stack, where a byte is an int. */
    static TypeKind kind(ClassDesc type) {
        return TypeKind.from(type).asLoadable();
    }

    Local declare(String name, ClassDesc type) {
        int slot = locals.isEmpty() ? 0 : locals.getLast().slot + locals.getLast().kind().slotSize();
        locals.add(new Local(name, type, slot));
        return locals.getLast();
    }

    /** Moves the top of the stack into a new variable. */
    Local define(String name, ClassDesc type) {
        Local local = declare(name, type);
        code.storeLocal(local.kind(), local.slot);
        return local;
    }

    Local find(String name) {
        return locals.reversed().stream().filter(it -> it.name.equals(name)).findFirst()
                .orElseThrow(() -> new IllegalArgumentException("unknown variable " + name));
    }

    void scoped(Runnable body) {
        int outer = locals.size();
        body.run();
        locals.subList(outer, locals.size()).clear();
    }

    void meter() {
        if (unit.isMetered()) {
            code.invokestatic(ClassDesc.of("fuzz.runtime.Meter"), "step", MTD_void);
        }
    }
}
