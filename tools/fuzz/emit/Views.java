package fuzz.emit;

import static java.lang.constant.ConstantDescs.CD_VarHandle;
import static java.lang.constant.ConstantDescs.CD_byte;
import static java.lang.constant.ConstantDescs.CD_double;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;

import fuzz.tree.Node;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Locale;

/** Emits {@code peek} and {@code poke} as javac would, for a byte array, a ByteBuffer or a MemorySegment. */
final class Views {
    static final ClassDesc BUFFER = ClassDesc.of("java.nio.ByteBuffer");
    static final ClassDesc SEGMENT = ClassDesc.of("java.lang.foreign.MemorySegment");

    private static final ClassDesc LAYOUTS = ClassDesc.of("fuzz.runtime.Layouts");

    private final Frame frame;
    private final Node node;
    private final boolean isStore;
    private final ClassDesc type;
    private final String layout;

    private Views(Frame frame, Node node) {
        this.frame = frame;
        this.node = node;
        isStore = node.is("poke");
        type = frame.unit.type(node.word(0).replace("-be", ""));
        layout = node.word(0).toUpperCase(Locale.ROOT).replace('-', '_');
    }

    /** Returns the type of what it left on the stack. */
    static ClassDesc emit(Frame frame, Node node) {
        var access = new Views(frame, node);
        if (access.isStore && (access.type.equals(CD_float) || access.type.equals(CD_double))) {
            throw new IllegalArgumentException("this would reveal the bits of a NaN: " + node);
        }
        ClassDesc view = frame.find(node.word(1)).type();
        if (view.equals(BUFFER)) {
            access.throughBuffer();
        } else if (view.equals(SEGMENT)) {
            access.throughSegment();
        } else if (access.type.equals(CD_byte)) {
            access.asElement();
        } else {
            access.throughHandle();
        }
        return access.isStore ? CD_void : access.type;
    }

    private void asElement() {
        frame.values.emitAll(node.from(1));
        if (isStore) {
            frame.code.bastore();
        } else {
            frame.code.baload();
        }
    }

    private void throughHandle() {
        frame.code.getstatic(LAYOUTS, layout + "_HANDLE", CD_VarHandle);
        frame.values.emit(node.kid(1));
        frame.values.emit(node.kid(2));
        emitStoredValue();
        frame.code.invokevirtual(CD_VarHandle, isStore ? "set" : "get", signature(CD_byte.arrayType(), CD_int));
    }

    /** A buffer has a byte order of its own. */
    private void throughBuffer() {
        frame.values.emit(node.kid(1));
        frame.values.emit(node.kid(2));
        emitStoredValue();
        String suffix = type.equals(CD_byte) ? "" : capitalizedType();
        if (isStore) {
            frame.code.invokevirtual(BUFFER, "put" + suffix, MethodTypeDesc.of(BUFFER, CD_int, type)).pop();
        } else {
            frame.code.invokevirtual(BUFFER, "get" + suffix, signature(CD_int));
        }
    }

    private void throughSegment() {
        CodeBuilder code = frame.code;
        ClassDesc layoutType = ClassDesc.of("java.lang.foreign.ValueLayout$Of" + capitalizedType());
        frame.values.emit(node.kid(1));
        code.getstatic(LAYOUTS, layout, layoutType);
        code.conversion(Frame.kind(frame.values.emit(node.kid(2))), TypeKind.LONG);
        emitStoredValue();
        code.invokeinterface(SEGMENT, isStore ? "set" : "get", signature(layoutType, CD_long));
    }

    /** The JDK's methods may assume that a narrow argument is in range. */
    private void emitStoredValue() {
        if (isStore) {
            frame.code.conversion(Frame.kind(frame.values.emit(node.kid(3))), TypeKind.from(type));
        }
    }

    private MethodTypeDesc signature(ClassDesc... coordinates) {
        if (isStore) {
            return MethodTypeDesc.of(CD_void, coordinates).insertParameterTypes(coordinates.length, type);
        }
        return MethodTypeDesc.of(type, coordinates);
    }

    private String capitalizedType() {
        String name = type.displayName();
        return Character.toUpperCase(name.charAt(0)) + name.substring(1);
    }
}
