//! The instruction set of JVMS chapter 6, and how each instruction's operands are encoded.

/// Each is spelled as the specification's mnemonic, and prints as that.
#[allow(non_camel_case_types)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Opcode {
    NOP = 0,
    ACONST_NULL = 1,
    ICONST_M1 = 2,
    ICONST_0 = 3,
    ICONST_1 = 4,
    ICONST_2 = 5,
    ICONST_3 = 6,
    ICONST_4 = 7,
    ICONST_5 = 8,
    LCONST_0 = 9,
    LCONST_1 = 10,
    FCONST_0 = 11,
    FCONST_1 = 12,
    FCONST_2 = 13,
    DCONST_0 = 14,
    DCONST_1 = 15,
    BIPUSH = 16,
    SIPUSH = 17,
    LDC = 18,
    LDC_W = 19,
    LDC2_W = 20,
    ILOAD = 21,
    LLOAD = 22,
    FLOAD = 23,
    DLOAD = 24,
    ALOAD = 25,
    ILOAD_0 = 26,
    ILOAD_1 = 27,
    ILOAD_2 = 28,
    ILOAD_3 = 29,
    LLOAD_0 = 30,
    LLOAD_1 = 31,
    LLOAD_2 = 32,
    LLOAD_3 = 33,
    FLOAD_0 = 34,
    FLOAD_1 = 35,
    FLOAD_2 = 36,
    FLOAD_3 = 37,
    DLOAD_0 = 38,
    DLOAD_1 = 39,
    DLOAD_2 = 40,
    DLOAD_3 = 41,
    ALOAD_0 = 42,
    ALOAD_1 = 43,
    ALOAD_2 = 44,
    ALOAD_3 = 45,
    IALOAD = 46,
    LALOAD = 47,
    FALOAD = 48,
    DALOAD = 49,
    AALOAD = 50,
    BALOAD = 51,
    CALOAD = 52,
    SALOAD = 53,
    ISTORE = 54,
    LSTORE = 55,
    FSTORE = 56,
    DSTORE = 57,
    ASTORE = 58,
    ISTORE_0 = 59,
    ISTORE_1 = 60,
    ISTORE_2 = 61,
    ISTORE_3 = 62,
    LSTORE_0 = 63,
    LSTORE_1 = 64,
    LSTORE_2 = 65,
    LSTORE_3 = 66,
    FSTORE_0 = 67,
    FSTORE_1 = 68,
    FSTORE_2 = 69,
    FSTORE_3 = 70,
    DSTORE_0 = 71,
    DSTORE_1 = 72,
    DSTORE_2 = 73,
    DSTORE_3 = 74,
    ASTORE_0 = 75,
    ASTORE_1 = 76,
    ASTORE_2 = 77,
    ASTORE_3 = 78,
    IASTORE = 79,
    LASTORE = 80,
    FASTORE = 81,
    DASTORE = 82,
    AASTORE = 83,
    BASTORE = 84,
    CASTORE = 85,
    SASTORE = 86,
    POP = 87,
    POP2 = 88,
    DUP = 89,
    DUP_X1 = 90,
    DUP_X2 = 91,
    DUP2 = 92,
    DUP2_X1 = 93,
    DUP2_X2 = 94,
    SWAP = 95,
    IADD = 96,
    LADD = 97,
    FADD = 98,
    DADD = 99,
    ISUB = 100,
    LSUB = 101,
    FSUB = 102,
    DSUB = 103,
    IMUL = 104,
    LMUL = 105,
    FMUL = 106,
    DMUL = 107,
    IDIV = 108,
    LDIV = 109,
    FDIV = 110,
    DDIV = 111,
    IREM = 112,
    LREM = 113,
    FREM = 114,
    DREM = 115,
    INEG = 116,
    LNEG = 117,
    FNEG = 118,
    DNEG = 119,
    ISHL = 120,
    LSHL = 121,
    ISHR = 122,
    LSHR = 123,
    IUSHR = 124,
    LUSHR = 125,
    IAND = 126,
    LAND = 127,
    IOR = 128,
    LOR = 129,
    IXOR = 130,
    LXOR = 131,
    IINC = 132,
    I2L = 133,
    I2F = 134,
    I2D = 135,
    L2I = 136,
    L2F = 137,
    L2D = 138,
    F2I = 139,
    F2L = 140,
    F2D = 141,
    D2I = 142,
    D2L = 143,
    D2F = 144,
    I2B = 145,
    I2C = 146,
    I2S = 147,
    LCMP = 148,
    FCMPL = 149,
    FCMPG = 150,
    DCMPL = 151,
    DCMPG = 152,
    IFEQ = 153,
    IFNE = 154,
    IFLT = 155,
    IFGE = 156,
    IFGT = 157,
    IFLE = 158,
    IF_ICMPEQ = 159,
    IF_ICMPNE = 160,
    IF_ICMPLT = 161,
    IF_ICMPGE = 162,
    IF_ICMPGT = 163,
    IF_ICMPLE = 164,
    IF_ACMPEQ = 165,
    IF_ACMPNE = 166,
    GOTO = 167,
    JSR = 168,
    RET = 169,
    TABLESWITCH = 170,
    LOOKUPSWITCH = 171,
    IRETURN = 172,
    LRETURN = 173,
    FRETURN = 174,
    DRETURN = 175,
    ARETURN = 176,
    RETURN = 177,
    GETSTATIC = 178,
    PUTSTATIC = 179,
    GETFIELD = 180,
    PUTFIELD = 181,
    INVOKEVIRTUAL = 182,
    INVOKESPECIAL = 183,
    INVOKESTATIC = 184,
    INVOKEINTERFACE = 185,
    INVOKEDYNAMIC = 186,
    NEW = 187,
    NEWARRAY = 188,
    ANEWARRAY = 189,
    ARRAYLENGTH = 190,
    ATHROW = 191,
    CHECKCAST = 192,
    INSTANCEOF = 193,
    MONITORENTER = 194,
    MONITOREXIT = 195,
    WIDE = 196,
    MULTIANEWARRAY = 197,
    IFNULL = 198,
    IFNONNULL = 199,
    GOTO_W = 200,
    JSR_W = 201,
}

/// What follows an opcode in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    NoOperands,
    Byte,
    Short,
    /// A local's index, in two bytes after `wide`.
    Local,
    /// Nothing, since the opcode itself names this local.
    ImpliedLocal(u16),
    /// A local's index and a signed amount, in two bytes each after `wide`.
    Increment,
    /// A constant pool index in one byte.
    NarrowPoolIndex,
    PoolIndex,
    /// A constant pool index, and two bytes that say nothing new.
    PaddedPoolIndex,
    PoolIndexAndDimensions,
    /// The code of a primitive type.
    ElementType,
    Branch,
    WideBranch,
    TableSwitch,
    LookupSwitch,
}

impl Opcode {
    pub fn format(self) -> Format {
        use Opcode::*;
        match self {
            BIPUSH => Format::Byte,
            SIPUSH => Format::Short,
            ILOAD | LLOAD | FLOAD | DLOAD | ALOAD | ISTORE | LSTORE | FSTORE | DSTORE | ASTORE | RET => Format::Local,
            ILOAD_0 | LLOAD_0 | FLOAD_0 | DLOAD_0 | ALOAD_0 | ISTORE_0 | LSTORE_0 | FSTORE_0 | DSTORE_0 | ASTORE_0 => {
                Format::ImpliedLocal(0)
            }
            ILOAD_1 | LLOAD_1 | FLOAD_1 | DLOAD_1 | ALOAD_1 | ISTORE_1 | LSTORE_1 | FSTORE_1 | DSTORE_1 | ASTORE_1 => {
                Format::ImpliedLocal(1)
            }
            ILOAD_2 | LLOAD_2 | FLOAD_2 | DLOAD_2 | ALOAD_2 | ISTORE_2 | LSTORE_2 | FSTORE_2 | DSTORE_2 | ASTORE_2 => {
                Format::ImpliedLocal(2)
            }
            ILOAD_3 | LLOAD_3 | FLOAD_3 | DLOAD_3 | ALOAD_3 | ISTORE_3 | LSTORE_3 | FSTORE_3 | DSTORE_3 | ASTORE_3 => {
                Format::ImpliedLocal(3)
            }
            IINC => Format::Increment,
            LDC => Format::NarrowPoolIndex,
            LDC_W | LDC2_W | GETSTATIC | PUTSTATIC | GETFIELD | PUTFIELD | INVOKEVIRTUAL | INVOKESPECIAL
            | INVOKESTATIC | NEW | ANEWARRAY | CHECKCAST | INSTANCEOF => Format::PoolIndex,
            INVOKEINTERFACE | INVOKEDYNAMIC => Format::PaddedPoolIndex,
            MULTIANEWARRAY => Format::PoolIndexAndDimensions,
            NEWARRAY => Format::ElementType,
            IFEQ | IFNE | IFLT | IFGE | IFGT | IFLE | IF_ICMPEQ | IF_ICMPNE | IF_ICMPLT | IF_ICMPGE | IF_ICMPGT
            | IF_ICMPLE | IF_ACMPEQ | IF_ACMPNE | GOTO | JSR | IFNULL | IFNONNULL => Format::Branch,
            GOTO_W | JSR_W => Format::WideBranch,
            TABLESWITCH => Format::TableSwitch,
            LOOKUPSWITCH => Format::LookupSwitch,
            _ => Format::NoOperands,
        }
    }

    /// How many slots of the locals it uses, from the one that it names.
    pub fn local_slots(self) -> usize {
        use Opcode::*;
        match self {
            LLOAD | LLOAD_0 | LLOAD_1 | LLOAD_2 | LLOAD_3 | LSTORE | LSTORE_0 | LSTORE_1 | LSTORE_2 | LSTORE_3 => 2,
            DLOAD | DLOAD_0 | DLOAD_1 | DLOAD_2 | DLOAD_3 | DSTORE | DSTORE_0 | DSTORE_1 | DSTORE_2 | DSTORE_3 => 2,
            _ if matches!(self.format(), Format::Local | Format::ImpliedLocal(_) | Format::Increment) => 1,
            _ => 0,
        }
    }

    /// Whether control can go on to the next instruction, as it does when a subroutine returns.
    pub fn falls_through(self) -> bool {
        use Opcode::*;
        !(matches!(self, GOTO | GOTO_W | RET | ATHROW) || self.is_switch() || self.is_return())
    }

    pub fn is_switch(self) -> bool {
        matches!(self, Opcode::TABLESWITCH | Opcode::LOOKUPSWITCH)
    }

    pub fn is_return(self) -> bool {
        use Opcode::*;
        matches!(self, IRETURN | LRETURN | FRETURN | DRETURN | ARETURN | RETURN)
    }

    pub fn is_field_access(self) -> bool {
        use Opcode::*;
        matches!(self, GETSTATIC | PUTSTATIC | GETFIELD | PUTFIELD)
    }

    pub fn is_invoke(self) -> bool {
        use Opcode::*;
        matches!(self, INVOKEVIRTUAL | INVOKESPECIAL | INVOKESTATIC | INVOKEINTERFACE | INVOKEDYNAMIC)
    }
}
