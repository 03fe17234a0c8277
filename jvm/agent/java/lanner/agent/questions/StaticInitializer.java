package lanner.agent.questions;

import java.util.Locale;
import jdk.vm.ci.meta.ConstantPool;
import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.PrimitiveConstant;
import jdk.vm.ci.meta.ResolvedJavaField;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.vm.Vm;

/** Reads a class's static initializer, to tell where the value of one of its fields came from. */
final class StaticInitializer {
    private static final int NONE = -1;
    /** Where only names suggest an offset, a number of four digits might be a PIN instead. */
    private static final long MAX_GUESSED_OFFSET = 999;

    private final ResolvedJavaField field;
    private final ResolvedJavaMethod method;
    private final ConstantPool pool;
    private final byte[] code;

    private StaticInitializer(ResolvedJavaField field) {
        this.field = field;
        method = field.getDeclaringClass().getClassInitializer();
        pool = method == null ? null : method.getConstantPool();
        code = method == null ? new byte[0] : method.getCode();
    }

    /**
     * Whether a static field holds its {@code ConstantValue}, or the last literal before a store to it. For an array,
     * its length must be the literal with which that statement made its first array. Each store gives one candidate,
     * because a secret could match one of many literals by chance.
     */
    static boolean setsLiteral(ResolvedJavaType holder, int offset) {
        ResolvedJavaField field = staticField(holder, offset);
        JavaConstant value = field == null ? null : Vm.CONSTANTS.readFieldValue(field, null);
        if (value == null) return false;
        return areEqual(field.getConstantValue(), value) || new StaticInitializer(field).storesLiteral(value);
    }

    /**
     * Whether a static field takes the result of a method such as {@code objectFieldOffset}. Libraries also pass that
     * through a local variable, so a small value counts if the field is named as an offset, and the initializer
     * gets one.
     */
    static boolean setsUnsafeOffset(ResolvedJavaType holder, int offset) {
        ResolvedJavaField field = staticField(holder, offset);
        JavaConstant value = field == null ? null : Vm.CONSTANTS.readFieldValue(field, null);
        if (value == null || !value.getJavaKind().isNumericInteger()) return false;
        StaticInitializer initializer = new StaticInitializer(field);
        if (initializer.storesOffset()) return true;
        boolean isSmall = value.asLong() >= 0 && value.asLong() <= MAX_GUESSED_OFFSET;
        return isSmall && plain(field.getName()).contains("offset") && initializer.getsAnyOffset();
    }

    private static ResolvedJavaField staticField(ResolvedJavaType holder, int offset) {
        for (ResolvedJavaField field : holder.getStaticFields()) {
            if (field.getOffset() == offset) return field;
        }
        return null;
    }

    private boolean storesLiteral(JavaConstant value) {
        Integer length = Vm.CONSTANTS.readArrayLength(value);
        JavaConstant wanted = length == null ? value : JavaConstant.forInt(length);
        int lastLiteral = NONE, firstLength = NONE;
        for (int bci = 0; bci < code.length; bci = Bytecode.next(code, bci)) {
            int opcode = Bytecode.u1(code, bci);
            if (opcode >= Bytecode.ICONST_M1 && opcode <= Bytecode.LDC2_W) {
                lastLiteral = bci;
            } else if ((opcode == Bytecode.NEWARRAY || opcode == Bytecode.ANEWARRAY) && firstLength == NONE) {
                firstLength = lastLiteral;
            } else if (opcode == Bytecode.PUTSTATIC) {
                int candidate = length == null ? lastLiteral : firstLength;
                if (candidate != NONE && storesField(bci) && areEqual(literal(candidate), wanted)) return true;
                lastLiteral = NONE;
                firstLength = NONE;
            }
        }
        return false;
    }

    /** Every store must take an offset, since any one of them may be the one that ran. */
    private boolean storesOffset() {
        boolean isStored = false;
        int producer = NONE;
        for (int bci = 0; bci < code.length; bci = Bytecode.next(code, bci)) {
            int opcode = Bytecode.u1(code, bci);
            if (opcode == Bytecode.PUTSTATIC && storesField(bci)) {
                if (producer == NONE || !getsOffset(producer)) return false;
                isStored = true;
            }
            if (opcode != Bytecode.I2L && opcode != Bytecode.L2I) producer = bci;
        }
        return isStored;
    }

    private boolean getsAnyOffset() {
        for (int bci = 0; bci < code.length; bci = Bytecode.next(code, bci)) {
            if (getsOffset(bci)) return true;
        }
        return false;
    }

    /** Libraries wrap {@code Unsafe} in methods of their own, but keep its words in their names. */
    private boolean getsOffset(int bci) {
        int opcode = Bytecode.u1(code, bci);
        if (opcode == Bytecode.GETSTATIC) {
            String name = pool.lookupField(Bytecode.u2(code, bci + 1), method, opcode).getName();
            return name.startsWith("ARRAY_") && name.endsWith("_BASE_OFFSET");
        }
        if (!Bytecode.isInvoke(opcode) || opcode == Bytecode.INVOKEDYNAMIC) return false;
        String name = plain(pool.lookupMethod(Bytecode.u2(code, bci + 1), opcode, method).getName());
        return name.contains("fieldoffset") || name.contains("arraybaseoffset");
    }

    private boolean storesField(int bci) {
        return field.equals(pool.lookupField(Bytecode.u2(code, bci + 1), method, Bytecode.PUTSTATIC));
    }

    /** Returns null for a class, and for a constant that a bootstrap method computes. */
    private JavaConstant literal(int bci) {
        int opcode = Bytecode.u1(code, bci);
        if (opcode < Bytecode.LCONST_0) return JavaConstant.forInt(opcode - Bytecode.ICONST_0);
        if (opcode < Bytecode.FCONST_0) return JavaConstant.forLong(opcode - Bytecode.LCONST_0);
        if (opcode < Bytecode.DCONST_0) return JavaConstant.forFloat(opcode - Bytecode.FCONST_0);
        if (opcode < Bytecode.BIPUSH) return JavaConstant.forDouble(opcode - Bytecode.DCONST_0);
        if (opcode == Bytecode.BIPUSH) return JavaConstant.forInt(code[bci + 1]);
        if (opcode == Bytecode.SIPUSH) return JavaConstant.forInt((short) Bytecode.u2(code, bci + 1));
        int index = Bytecode.constantIndex(code, bci);
        if (new PoolClasses(method).isDynamic(index)) return null;
        return pool.lookupConstant(index, false) instanceof JavaConstant constant ? constant : null;
    }

    /** Integers of all widths compare by value, floats by their bits, and strings by their text. */
    private static boolean areEqual(JavaConstant literal, JavaConstant value) {
        if (literal == null) return false;
        if (literal instanceof PrimitiveConstant first && value instanceof PrimitiveConstant second) {
            boolean areIntegers = first.getJavaKind().isNumericInteger() && second.getJavaKind().isNumericInteger();
            return areIntegers ? first.asLong() == second.asLong() : first.equals(second);
        }
        if (literal instanceof PrimitiveConstant || value instanceof PrimitiveConstant) return false;
        return Vm.unwrap(literal) instanceof String text && text.equals(Vm.unwrap(value));
    }

    private static String plain(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
