//! Reduces the JVM's instructions to the few that the parser tells apart.

use lanner_ir::{Binary, Cond, Type, Unary};
use lanner_metadata::bytecode::{self, Opcode};
use lanner_metadata::{Constant, Kind};

use crate::Unparsable;

#[derive(Clone, Debug, PartialEq)]
pub enum Bytecode {
    Nop,
    Push(Constant),
    Ldc,
    Load(Type, usize),
    Store(Type, usize),
    Increment(usize, i32),
    ArrayLoad(Kind),
    ArrayStore(Kind),
    Pop(usize),
    /// Copies the top `count` slots to below the top `depth`.
    Dup {
        count: usize,
        depth: usize,
    },
    Swap,
    Binary(Binary),
    Unary(Unary),
    Convert(Type),
    /// -1, 0 or 1.
    Compare {
        nan_is_greater: bool,
    },
    If {
        cond: Cond,
        with_zero: bool,
        target: u32,
    },
    Goto(u32),
    /// The last target is the default.
    Switch {
        keys: Vec<i32>,
        targets: Vec<u32>,
    },
    Return {
        has_value: bool,
    },
    GetField,
    PutField,
    Invoke(Invocation),
    New,
    NewArray {
        dimensions: usize,
    },
    ArrayLength,
    Throw,
    CheckCast,
    InstanceOf,
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invocation {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub bci: u32,
    pub next: u32,
    pub code: Bytecode,
}

impl Instruction {
    /// Where it goes without an exception, if it ends a block.
    pub fn jumps(&self) -> Option<Vec<u32>> {
        match &self.code {
            Bytecode::If { target, .. } => Some(vec![*target, self.next]),
            Bytecode::Goto(target) => Some(vec![*target]),
            Bytecode::Switch { targets, .. } => Some(targets.clone()),
            Bytecode::Return { .. } | Bytecode::Throw => Some(Vec::new()),
            _ => None,
        }
    }

    /// Releasing a monitor that is held, and returning without one, do not count.
    pub fn can_throw(&self) -> bool {
        use Bytecode::*;
        matches!(
            self.code,
            Ldc | ArrayLoad(_)
                | ArrayStore(_)
                | GetField
                | PutField
                | Invoke(_)
                | New
                | NewArray { .. }
                | ArrayLength
                | Throw
                | CheckCast
                | InstanceOf
                | MonitorEnter
                | Binary(lanner_ir::Binary::Div | lanner_ir::Binary::Rem)
        )
    }
}

pub const LOCAL_TYPES: [Type; 5] = [Type::Int, Type::Long, Type::Float, Type::Double, Type::Ref];

pub fn decode(code: &[u8]) -> Result<Vec<Instruction>, Unparsable> {
    bytecode::instructions(code)
        .map(|decoded| reduce(decoded.map_err(|error| Unparsable::Malformed(error.bci))?))
        .collect()
}

/// Drops the pool index, since the VM has resolved it.
fn reduce(instruction: bytecode::Instruction) -> Result<Instruction, Unparsable> {
    use Opcode::*;
    let bytecode::Instruction { bci, next_bci, opcode, local, immediate, keys, targets, pool_index: _ } = instruction;
    let local = usize::from(local);
    let code = match opcode {
        NOP => Bytecode::Nop,
        ACONST_NULL => Bytecode::Push(Constant::Null),
        ICONST_M1 => Bytecode::Push(Constant::Int(-1)),
        ICONST_0 => Bytecode::Push(Constant::Int(0)),
        ICONST_1 => Bytecode::Push(Constant::Int(1)),
        ICONST_2 => Bytecode::Push(Constant::Int(2)),
        ICONST_3 => Bytecode::Push(Constant::Int(3)),
        ICONST_4 => Bytecode::Push(Constant::Int(4)),
        ICONST_5 => Bytecode::Push(Constant::Int(5)),
        LCONST_0 => Bytecode::Push(Constant::Long(0)),
        LCONST_1 => Bytecode::Push(Constant::Long(1)),
        FCONST_0 => Bytecode::Push(Constant::Float(0_f32.to_bits())),
        FCONST_1 => Bytecode::Push(Constant::Float(1_f32.to_bits())),
        FCONST_2 => Bytecode::Push(Constant::Float(2_f32.to_bits())),
        DCONST_0 => Bytecode::Push(Constant::Double(0_f64.to_bits())),
        DCONST_1 => Bytecode::Push(Constant::Double(1_f64.to_bits())),
        BIPUSH | SIPUSH => Bytecode::Push(Constant::Int(immediate)),
        LDC | LDC_W | LDC2_W => Bytecode::Ldc,

        ILOAD | ILOAD_0 | ILOAD_1 | ILOAD_2 | ILOAD_3 => Bytecode::Load(Type::Int, local),
        LLOAD | LLOAD_0 | LLOAD_1 | LLOAD_2 | LLOAD_3 => Bytecode::Load(Type::Long, local),
        FLOAD | FLOAD_0 | FLOAD_1 | FLOAD_2 | FLOAD_3 => Bytecode::Load(Type::Float, local),
        DLOAD | DLOAD_0 | DLOAD_1 | DLOAD_2 | DLOAD_3 => Bytecode::Load(Type::Double, local),
        ALOAD | ALOAD_0 | ALOAD_1 | ALOAD_2 | ALOAD_3 => Bytecode::Load(Type::Ref, local),
        ISTORE | ISTORE_0 | ISTORE_1 | ISTORE_2 | ISTORE_3 => Bytecode::Store(Type::Int, local),
        LSTORE | LSTORE_0 | LSTORE_1 | LSTORE_2 | LSTORE_3 => Bytecode::Store(Type::Long, local),
        FSTORE | FSTORE_0 | FSTORE_1 | FSTORE_2 | FSTORE_3 => Bytecode::Store(Type::Float, local),
        DSTORE | DSTORE_0 | DSTORE_1 | DSTORE_2 | DSTORE_3 => Bytecode::Store(Type::Double, local),
        ASTORE | ASTORE_0 | ASTORE_1 | ASTORE_2 | ASTORE_3 => Bytecode::Store(Type::Ref, local),
        IINC => Bytecode::Increment(local, immediate),

        IALOAD => Bytecode::ArrayLoad(Kind::Int),
        LALOAD => Bytecode::ArrayLoad(Kind::Long),
        FALOAD => Bytecode::ArrayLoad(Kind::Float),
        DALOAD => Bytecode::ArrayLoad(Kind::Double),
        AALOAD => Bytecode::ArrayLoad(Kind::Reference),
        BALOAD => Bytecode::ArrayLoad(Kind::Byte),
        CALOAD => Bytecode::ArrayLoad(Kind::Char),
        SALOAD => Bytecode::ArrayLoad(Kind::Short),
        IASTORE => Bytecode::ArrayStore(Kind::Int),
        LASTORE => Bytecode::ArrayStore(Kind::Long),
        FASTORE => Bytecode::ArrayStore(Kind::Float),
        DASTORE => Bytecode::ArrayStore(Kind::Double),
        AASTORE => Bytecode::ArrayStore(Kind::Reference),
        BASTORE => Bytecode::ArrayStore(Kind::Byte),
        CASTORE => Bytecode::ArrayStore(Kind::Char),
        SASTORE => Bytecode::ArrayStore(Kind::Short),

        POP => Bytecode::Pop(1),
        POP2 => Bytecode::Pop(2),
        DUP => Bytecode::Dup { count: 1, depth: 1 },
        DUP_X1 => Bytecode::Dup { count: 1, depth: 2 },
        DUP_X2 => Bytecode::Dup { count: 1, depth: 3 },
        DUP2 => Bytecode::Dup { count: 2, depth: 2 },
        DUP2_X1 => Bytecode::Dup { count: 2, depth: 3 },
        DUP2_X2 => Bytecode::Dup { count: 2, depth: 4 },
        SWAP => Bytecode::Swap,

        IADD | LADD | FADD | DADD => Bytecode::Binary(Binary::Add),
        ISUB | LSUB | FSUB | DSUB => Bytecode::Binary(Binary::Sub),
        IMUL | LMUL | FMUL | DMUL => Bytecode::Binary(Binary::Mul),
        IDIV | LDIV | FDIV | DDIV => Bytecode::Binary(Binary::Div),
        IREM | LREM | FREM | DREM => Bytecode::Binary(Binary::Rem),
        ISHL | LSHL => Bytecode::Binary(Binary::Shl),
        ISHR | LSHR => Bytecode::Binary(Binary::Shr),
        IUSHR | LUSHR => Bytecode::Binary(Binary::Ushr),
        IAND | LAND => Bytecode::Binary(Binary::And),
        IOR | LOR => Bytecode::Binary(Binary::Or),
        IXOR | LXOR => Bytecode::Binary(Binary::Xor),
        INEG | LNEG | FNEG | DNEG => Bytecode::Unary(Unary::Neg),
        I2B => Bytecode::Unary(Unary::ToByte),
        I2C => Bytecode::Unary(Unary::ToChar),
        I2S => Bytecode::Unary(Unary::ToShort),
        L2I | F2I | D2I => Bytecode::Convert(Type::Int),
        I2L | F2L | D2L => Bytecode::Convert(Type::Long),
        I2F | L2F | D2F => Bytecode::Convert(Type::Float),
        I2D | L2D | F2D => Bytecode::Convert(Type::Double),
        LCMP | FCMPL | DCMPL => Bytecode::Compare { nan_is_greater: false },
        FCMPG | DCMPG => Bytecode::Compare { nan_is_greater: true },

        IFEQ | IFNULL => Bytecode::If { cond: Cond::Eq, with_zero: true, target: targets[0] },
        IFNE | IFNONNULL => Bytecode::If { cond: Cond::Ne, with_zero: true, target: targets[0] },
        IFLT => Bytecode::If { cond: Cond::Lt, with_zero: true, target: targets[0] },
        IFGE => Bytecode::If { cond: Cond::Ge, with_zero: true, target: targets[0] },
        IFGT => Bytecode::If { cond: Cond::Gt, with_zero: true, target: targets[0] },
        IFLE => Bytecode::If { cond: Cond::Le, with_zero: true, target: targets[0] },
        IF_ICMPEQ | IF_ACMPEQ => Bytecode::If { cond: Cond::Eq, with_zero: false, target: targets[0] },
        IF_ICMPNE | IF_ACMPNE => Bytecode::If { cond: Cond::Ne, with_zero: false, target: targets[0] },
        IF_ICMPLT => Bytecode::If { cond: Cond::Lt, with_zero: false, target: targets[0] },
        IF_ICMPGE => Bytecode::If { cond: Cond::Ge, with_zero: false, target: targets[0] },
        IF_ICMPGT => Bytecode::If { cond: Cond::Gt, with_zero: false, target: targets[0] },
        IF_ICMPLE => Bytecode::If { cond: Cond::Le, with_zero: false, target: targets[0] },
        GOTO | GOTO_W => Bytecode::Goto(targets[0]),
        TABLESWITCH | LOOKUPSWITCH => Bytecode::Switch { keys, targets },
        IRETURN | LRETURN | FRETURN | DRETURN | ARETURN => Bytecode::Return { has_value: true },
        RETURN => Bytecode::Return { has_value: false },
        ATHROW => Bytecode::Throw,

        GETSTATIC | GETFIELD => Bytecode::GetField,
        PUTSTATIC | PUTFIELD => Bytecode::PutField,
        INVOKEVIRTUAL => Bytecode::Invoke(Invocation::Virtual),
        INVOKESPECIAL => Bytecode::Invoke(Invocation::Special),
        INVOKESTATIC => Bytecode::Invoke(Invocation::Static),
        INVOKEINTERFACE => Bytecode::Invoke(Invocation::Interface),
        INVOKEDYNAMIC => Bytecode::Invoke(Invocation::Dynamic),
        NEW => Bytecode::New,
        NEWARRAY | ANEWARRAY => Bytecode::NewArray { dimensions: 1 },
        MULTIANEWARRAY => Bytecode::NewArray { dimensions: immediate as usize },
        ARRAYLENGTH => Bytecode::ArrayLength,
        CHECKCAST => Bytecode::CheckCast,
        INSTANCEOF => Bytecode::InstanceOf,
        MONITORENTER => Bytecode::MonitorEnter,
        MONITOREXIT => Bytecode::MonitorExit,

        JSR | JSR_W | RET => return Err(Unparsable::Subroutines),
        WIDE => return Err(Unparsable::Malformed(bci)),
    };
    Ok(Instruction { bci, next: next_bci, code })
}
