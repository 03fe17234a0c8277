package lanner.agent.questions;

import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.ConstantPool;
import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.ResolvedJavaField;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Wire;

/**
 * Finds what a method's operands have resolved to. Null always means "not resolved".
 *
 * <p>In JVMCI's copy of the bytecode, field and call operands are big-endian indices into the VM's own tables, four
 * bytes wide for {@code invokedynamic}. The pool's lookups take them as they are.
 */
final class Linker {
    private static final long INVOKE_GENERIC = VmNames.get("vmIntrinsics::_invokeGeneric");
    private static final int FIRST_ARRAY_TYPE = 4;
    private static final Class<?>[] PRIMITIVE_ARRAYS = {
        boolean[].class, char[].class, float[].class, double[].class,
        byte[].class, short[].class, int[].class, long[].class,
    };

    private final HotSpotResolvedJavaMethod method;
    private final ConstantPool pool;
    private final PoolClasses classes;
    private final SymbolTable symbols;

    Linker(HotSpotResolvedJavaMethod method, PoolClasses classes, SymbolTable symbols) {
        this.method = method;
        this.classes = classes;
        this.symbols = symbols;
        pool = method.getConstantPool();
    }

    Wire.Linked link(byte[] code, int bci) {
        try {
            return lookUp(Bytecode.u1(code, bci), code, bci + 1);
        } catch (Throwable error) {
            // The interpreter will meet a linkage error too, and throw it to the application.
            CaughtExceptions.note("linking a bytecode", error);
            return null;
        }
    }

    private Wire.Linked lookUp(int opcode, byte[] code, int operand) {
        return switch (opcode) {
            case Bytecode.LDC -> constant(Bytecode.u1(code, operand));
            case Bytecode.LDC_W, Bytecode.LDC2_W -> constant(Bytecode.u2(code, operand));
            case Bytecode.GETSTATIC, Bytecode.PUTSTATIC -> field(Bytecode.u2(code, operand), opcode, true);
            case Bytecode.GETFIELD, Bytecode.PUTFIELD -> field(Bytecode.u2(code, operand), opcode, false);
            case Bytecode.INVOKEVIRTUAL, Bytecode.INVOKESPECIAL, Bytecode.INVOKESTATIC, Bytecode.INVOKEINTERFACE ->
                    call(Bytecode.u2(code, operand), opcode);
            case Bytecode.INVOKEDYNAMIC -> dynamicCall(Bytecode.s4(code, operand));
            case Bytecode.NEW, Bytecode.MULTIANEWARRAY, Bytecode.CHECKCAST, Bytecode.INSTANCEOF ->
                    type(classes.at(Bytecode.u2(code, operand)));
            case Bytecode.NEWARRAY -> type(Vm.type(PRIMITIVE_ARRAYS[Bytecode.u1(code, operand) - FIRST_ARRAY_TYPE]));
            case Bytecode.ANEWARRAY -> {
                ResolvedJavaType element = classes.at(Bytecode.u2(code, operand));
                yield element == null ? null : type(element.getArrayClass());
            }
            default -> null;
        };
    }

    private Wire.Linked type(ResolvedJavaType type) {
        return type == null ? null : new Wire.Linked.Class(symbols.classId(type));
    }

    private Wire.Linked constant(int index) {
        if (classes.isClass(index)) {
            ResolvedJavaType type = classes.at(index);
            return type == null ? null : new Wire.Linked.Constant(Constants.reference(Vm.mirror(type), symbols));
        }
        if (!(pool.lookupConstant(index, false) instanceof JavaConstant constant)) return null;
        return new Wire.Linked.Constant(Constants.of(constant, symbols));
    }

    /** The VM makes every access check for a field, that of the referenced class included. */
    private Wire.Linked field(int index, int opcode, boolean isStatic) {
        if (!(pool.lookupField(index, method, opcode) instanceof ResolvedJavaField field)) return null;
        // A field of a class that is not linked has never been accessed.
        if (!RewrittenFinals.isKnown(field)) return null;
        return field.isStatic() == isStatic ? new Wire.Linked.Field(Definitions.field(field, symbols)) : null;
    }

    private Wire.Linked call(int index, int opcode) {
        ResolvedJavaType referenced = classes.referencedBy(index, opcode);
        if (referenced == null) return null;
        if (!(pool.lookupMethod(index, opcode, method) instanceof HotSpotResolvedJavaMethod callee)) return null;
        // This is a signature-polymorphic call that has not run yet.
        if (callee.intrinsicId() == INVOKE_GENERIC) return null;
        if (opcode == Bytecode.INVOKEVIRTUAL && callee.isStatic() && isHandle(referenced)) {
            return adapter(callee, index, opcode);
        }
        if (callee.isStatic() != (opcode == Bytecode.INVOKESTATIC)) return null;

        ResolvedJavaType check = opcode == Bytecode.INVOKEINTERFACE ? referenced : null;
        if (opcode == Bytecode.INVOKESPECIAL) {
            if (callee.isAbstract()) return null;
            if (method.getDeclaringClass().isInterface() && !callee.isConstructor()) check = method.getDeclaringClass();
        }
        return new Wire.Linked.Method(symbols.methodId(callee), symbols.classIdIfLoaded(check), null);
    }

    private static boolean isHandle(ResolvedJavaType type) {
        String name = type.getName();
        return name.equals("Ljava/lang/invoke/MethodHandle;") || name.equals("Ljava/lang/invoke/VarHandle;");
    }

    private Wire.Linked dynamicCall(int index) {
        int opcode = Bytecode.INVOKEDYNAMIC;
        if (!(pool.lookupMethod(index, opcode, method) instanceof HotSpotResolvedJavaMethod callee)) return null;
        return adapter(callee, index, opcode);
    }

    /** The VM publishes the appendix before the adapter, so reading them in the other order is safe. */
    private Wire.Linked adapter(HotSpotResolvedJavaMethod callee, int index, int opcode) {
        JavaConstant appendix = pool.lookupAppendix(index, opcode);
        Object object = appendix == null ? null : Vm.unwrap(appendix);
        Integer id = object == null ? null : Integer.valueOf(symbols.objectId(object));
        return new Wire.Linked.Method(symbols.methodId(callee), null, id);
    }
}
