//! Splits bytecode into instructions, keeping the pool indices that the front end never sees.

use crate::class::{ClassError, Reader};

pub const LDC: u8 = 18;
pub const LDC2_W: u8 = 20;
pub const GETSTATIC: u8 = 178;
pub const PUTSTATIC: u8 = 179;
pub const PUTFIELD: u8 = 181;
pub const INVOKEVIRTUAL: u8 = 182;
pub const INVOKESPECIAL: u8 = 183;
pub const INVOKESTATIC: u8 = 184;
pub const INVOKEINTERFACE: u8 = 185;
pub const INVOKEDYNAMIC: u8 = 186;
pub const NEW: u8 = 187;
pub const NEWARRAY: u8 = 188;
pub const ANEWARRAY: u8 = 189;
pub const CHECKCAST: u8 = 192;
pub const INSTANCEOF: u8 = 193;
pub const MULTIANEWARRAY: u8 = 197;
const WIDE: u8 = 196;

const MNEMONICS: &str = "nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 \
    lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload \
    iload_0 iload_1 iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 \
    dload_2 dload_3 aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore \
    lstore fstore dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 \
    fstore_1 fstore_2 fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore \
    fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd \
    fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl \
    lshl ishr lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b \
    i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge \
    if_icmpgt if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn \
    areturn return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface \
    invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide \
    multianewarray ifnull ifnonnull goto_w jsr_w";

pub fn mnemonic(op: u8) -> &'static str {
    MNEMONICS.split(' ').nth(op.into()).unwrap_or("an unknown instruction")
}

pub struct Instruction {
    pub bci: u32,
    pub op: u8,
    /// A local, a pool index, or the type of a `newarray`.
    pub operand: u16,
    /// The dimensions of a `multianewarray`.
    pub count: u8,
    pub targets: Vec<u32>,
}

impl Instruction {
    pub fn falls_through(&self) -> bool {
        !matches!(self.op, 167 | 169..=177 | 191 | 200)
    }

    /// The descriptor of the array that a `newarray` makes.
    pub fn primitive_array(&self) -> Option<&'static str> {
        ["[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"].get(usize::from(self.operand).checked_sub(4)?).copied()
    }
}

/// An error comes with its bytecode index.
pub fn decode(code: &[u8]) -> Result<Vec<Instruction>, (u32, String)> {
    let (mut r, mut all) = (Reader(code), Vec::new());
    while !r.0.is_empty() {
        let bci = (code.len() - r.0.len()) as u32;
        all.push(instruction(&mut r, bci).map_err(|error| match error {
            ClassError::Malformed(why) => (bci, why),
            _ => (bci, "the instruction runs past the end of the code".into()),
        })?);
    }
    Ok(all)
}

fn instruction(r: &mut Reader, bci: u32) -> Result<Instruction, ClassError> {
    let refuse = |why: &str| Err(ClassError::Malformed(why.into()));
    let mut it = Instruction { bci, op: r.u8()?, operand: 0, count: 0, targets: Vec::new() };
    match it.op {
        WIDE => {
            (it.op, it.operand) = (r.u8()?, r.u16()?);
            match it.op {
                21..=25 | 54..=58 | 169 => {}
                132 => drop(r.u16()?),
                _ => return refuse("this instruction has no wide form"),
            }
        }
        16 | LDC | 21..=25 | 54..=58 | 169 | NEWARRAY => it.operand = r.u8()?.into(),
        132 => it.operand = r.u16()? >> 8,
        17 | 19 | LDC2_W | GETSTATIC..=INVOKESTATIC | NEW | ANEWARRAY | CHECKCAST | INSTANCEOF => {
            it.operand = r.u16()?
        }
        INVOKEINTERFACE | INVOKEDYNAMIC => it.operand = (r.u32()? >> 16) as u16,
        MULTIANEWARRAY => (it.operand, it.count) = (r.u16()?, r.u8()?),
        153..=168 | 198 | 199 => it.targets.push(bci.wrapping_add_signed((r.u16()? as i16).into())),
        200 | 201 => it.targets.push(bci.wrapping_add(r.u32()?)),
        170 | 171 => {
            r.take(3 - bci as usize % 4)?;
            it.targets.push(bci.wrapping_add(r.u32()?));
            let (is_table, first) = (it.op == 170, i64::from(r.u32()? as i32));
            let count = if is_table { i64::from(r.u32()? as i32) - first + 1 } else { first };
            if count < is_table.into() {
                return refuse("the switch has a negative number of cases");
            }
            let mut previous = None;
            for _ in 0..count {
                if !is_table {
                    let key = Some(r.u32()? as i32);
                    if std::mem::replace(&mut previous, key) >= key {
                        return refuse("the switch's keys are not in order");
                    }
                }
                it.targets.push(bci.wrapping_add(r.u32()?));
            }
        }
        202.. => return refuse(&format!("there is no instruction {}", it.op)),
        _ => {}
    }
    Ok(it)
}
