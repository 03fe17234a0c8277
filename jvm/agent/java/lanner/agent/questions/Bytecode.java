package lanner.agent.questions;

/** Knows just enough of the instruction set to walk a method and read its operands. */
final class Bytecode {
    static final int ICONST_M1 = 2, ICONST_0 = 3, LCONST_0 = 9, FCONST_0 = 11, DCONST_0 = 14;
    static final int BIPUSH = 16, SIPUSH = 17, LDC = 18, LDC_W = 19, LDC2_W = 20;
    static final int ILOAD = 21, ALOAD = 25, ISTORE = 54, ASTORE = 58, IINC = 132, I2L = 133, L2I = 136;
    static final int IFEQ = 153, IF_ACMPNE = 166, GOTO = 167, JSR = 168, RET = 169;
    static final int TABLESWITCH = 170, LOOKUPSWITCH = 171;
    static final int GETSTATIC = 178, PUTSTATIC = 179, GETFIELD = 180, PUTFIELD = 181;
    static final int INVOKEVIRTUAL = 182, INVOKESPECIAL = 183, INVOKESTATIC = 184;
    static final int INVOKEINTERFACE = 185, INVOKEDYNAMIC = 186;
    static final int NEW = 187, NEWARRAY = 188, ANEWARRAY = 189, ATHROW = 191, CHECKCAST = 192, INSTANCEOF = 193;
    static final int WIDE = 196, MULTIANEWARRAY = 197, IFNULL = 198, IFNONNULL = 199, GOTO_W = 200, JSR_W = 201;

    private Bytecode() {}

    static boolean isBranch(int opcode) {
        return (opcode >= IFEQ && opcode <= IF_ACMPNE) || opcode == IFNULL || opcode == IFNONNULL;
    }

    static boolean isInvoke(int opcode) {
        return opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC;
    }

    /** Returns where the instruction after the one at {@code bci} begins. */
    static int next(byte[] code, int bci) {
        int opcode = u1(code, bci);
        if (isBranch(opcode)) return bci + 3;
        if ((opcode >= ILOAD && opcode <= ALOAD) || (opcode >= ISTORE && opcode <= ASTORE)) return bci + 2;
        int aligned = (bci + 4) & ~3;
        return switch (opcode) {
            case BIPUSH, LDC, RET, NEWARRAY -> bci + 2;
            case SIPUSH, LDC_W, LDC2_W, IINC, GOTO, JSR, GETSTATIC, PUTSTATIC, GETFIELD, PUTFIELD -> bci + 3;
            case INVOKEVIRTUAL, INVOKESPECIAL, INVOKESTATIC, NEW, ANEWARRAY, CHECKCAST, INSTANCEOF -> bci + 3;
            case MULTIANEWARRAY -> bci + 4;
            case INVOKEINTERFACE, INVOKEDYNAMIC, GOTO_W, JSR_W -> bci + 5;
            case WIDE -> bci + (u1(code, bci + 1) == IINC ? 6 : 4);
            case TABLESWITCH -> aligned + 12 + 4 * (s4(code, aligned + 8) - s4(code, aligned + 4) + 1);
            case LOOKUPSWITCH -> aligned + 8 + 8 * s4(code, aligned + 4);
            default -> bci + 1;
        };
    }

    /** Pool indices shift when another method of the class changes, which must not count as a change of this one. */
    static byte[] withoutPoolIndices(byte[] code) {
        byte[] plain = code.clone();
        for (int bci = 0; bci < code.length; bci = next(code, bci)) {
            int opcode = u1(code, bci);
            int width = switch (opcode) {
                case LDC -> 1;
                case LDC_W, LDC2_W, NEW, ANEWARRAY, CHECKCAST, INSTANCEOF, MULTIANEWARRAY -> 2;
                case INVOKEDYNAMIC -> 4;
                default -> opcode >= GETSTATIC && opcode <= INVOKEINTERFACE ? 2 : 0;
            };
            for (int i = 1; i <= width; i++) plain[bci + i] = 0;
        }
        return plain;
    }

    /** Returns the pool index of the {@code ldc}, {@code ldc_w} or {@code ldc2_w} at {@code bci}. */
    static int constantIndex(byte[] code, int bci) {
        return u1(code, bci) == LDC ? u1(code, bci + 1) : u2(code, bci + 1);
    }

    static int u1(byte[] code, int at) {
        return code[at] & 0xff;
    }

    static int u2(byte[] code, int at) {
        return u1(code, at) << 8 | u1(code, at + 1);
    }

    static int s4(byte[] code, int at) {
        return u2(code, at) << 16 | u2(code, at + 2);
    }
}
