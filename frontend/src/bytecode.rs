//! Decodes bytecode into a small instruction set.

use lanner_ir::{Binary, Cond, Type, Unary};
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
const ELEMENTS: [Kind; 8] =
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference, Kind::Byte, Kind::Char, Kind::Short];
const CONDITIONS: [Cond; 6] = [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Ge, Cond::Gt, Cond::Le];
const WIDE: usize = 196;

pub fn decode(code: &[u8]) -> Result<Vec<Instruction>, Unparsable> {
    let mut instructions = Vec::new();
    let mut reader = Reader { code, bci: 0, at: 0 };
    while reader.at < code.len() {
        reader.bci = reader.at as u32;
        let code = reader.instruction()?;
        instructions.push(Instruction { bci: reader.bci, next: reader.at as u32, code });
    }
    Ok(instructions)
}

struct Reader<'a> {
    code: &'a [u8],
    bci: u32,
    at: usize,
}

impl Reader<'_> {
    fn unsigned(&mut self, size: usize) -> Result<usize, Unparsable> {
        let bytes = self.code.get(self.at..self.at + size).ok_or(Unparsable::Malformed(self.bci))?;
        self.at += size;
        Ok(bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn signed(&mut self, size: usize) -> Result<i32, Unparsable> {
        let unused = 32 - 8 * size;
        Ok((self.unsigned(size)? as i32) << unused >> unused)
    }

    fn target(&mut self, size: usize) -> Result<u32, Unparsable> {
        Ok(self.bci.wrapping_add_signed(self.signed(size)?))
    }

    /// The VM has resolved the operand, so its bytes are of no use.
    fn linked(&mut self, size: usize, code: Bytecode) -> Result<Bytecode, Unparsable> {
        self.unsigned(size).map(|_| code)
    }

    fn instruction(&mut self) -> Result<Bytecode, Unparsable> {
        let (op, width) = match self.unsigned(1)? {
            WIDE => (self.unsigned(1)?, 2),
            op => (op, 1),
        };
        Ok(match op {
            0 => Bytecode::Nop,
            1 => Bytecode::Push(Constant::Null),
            2..=8 => Bytecode::Push(Constant::Int(op as i32 - 3)),
            9..=10 => Bytecode::Push(Constant::Long(op as i64 - 9)),
            11..=13 => Bytecode::Push(Constant::Float(((op - 11) as f32).to_bits())),
            14..=15 => Bytecode::Push(Constant::Double(((op - 14) as f64).to_bits())),
            16..=17 => Bytecode::Push(Constant::Int(self.signed(op - 15)?)),
            18 => self.linked(1, Bytecode::Ldc)?,
            19..=20 => self.linked(2, Bytecode::Ldc)?,
            21..=25 => Bytecode::Load(LOCAL_TYPES[op - 21], self.unsigned(width)?),
            26..=45 => Bytecode::Load(LOCAL_TYPES[(op - 26) / 4], (op - 26) % 4),
            46..=53 => Bytecode::ArrayLoad(ELEMENTS[op - 46]),
            54..=58 => Bytecode::Store(LOCAL_TYPES[op - 54], self.unsigned(width)?),
            59..=78 => Bytecode::Store(LOCAL_TYPES[(op - 59) / 4], (op - 59) % 4),
            79..=86 => Bytecode::ArrayStore(ELEMENTS[op - 79]),
            87..=88 => Bytecode::Pop(op - 86),
            89..=91 => Bytecode::Dup { count: 1, depth: op - 88 },
            92..=94 => Bytecode::Dup { count: 2, depth: op - 90 },
            95 => Bytecode::Swap,
            96..=115 => {
                Bytecode::Binary([Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Rem][(op - 96) / 4])
            }
            116..=119 => Bytecode::Unary(Unary::Neg),
            120..=125 => Bytecode::Binary([Binary::Shl, Binary::Shr, Binary::Ushr][(op - 120) / 2]),
            126..=131 => Bytecode::Binary([Binary::And, Binary::Or, Binary::Xor][(op - 126) / 2]),
            132 => Bytecode::Increment(self.unsigned(width)?, self.signed(width)?),
            136 | 139 | 142 => Bytecode::Convert(Type::Int),
            133 | 140 | 143 => Bytecode::Convert(Type::Long),
            134 | 137 | 144 => Bytecode::Convert(Type::Float),
            135 | 138 | 141 => Bytecode::Convert(Type::Double),
            145..=147 => Bytecode::Unary([Unary::ToByte, Unary::ToChar, Unary::ToShort][op - 145]),
            148..=152 => Bytecode::Compare { nan_is_greater: op == 150 || op == 152 },
            153..=166 => {
                Bytecode::If { cond: CONDITIONS[(op - 153) % 6], with_zero: op < 159, target: self.target(2)? }
            }
            167 => Bytecode::Goto(self.target(2)?),
            168 | 169 | 201 => return Err(Unparsable::Subroutines),
            170..=171 => self.switch(op == 170)?,
            172..=177 => Bytecode::Return { has_value: op != 177 },
            178 | 180 => self.linked(2, Bytecode::GetField)?,
            179 | 181 => self.linked(2, Bytecode::PutField)?,
            182 => self.linked(2, Bytecode::Invoke(Invocation::Virtual))?,
            183 => self.linked(2, Bytecode::Invoke(Invocation::Special))?,
            184 => self.linked(2, Bytecode::Invoke(Invocation::Static))?,
            185 => self.linked(4, Bytecode::Invoke(Invocation::Interface))?,
            186 => self.linked(4, Bytecode::Invoke(Invocation::Dynamic))?,
            187 => self.linked(2, Bytecode::New)?,
            188..=189 => self.linked(op - 187, Bytecode::NewArray { dimensions: 1 })?,
            190 => Bytecode::ArrayLength,
            191 => Bytecode::Throw,
            192 => self.linked(2, Bytecode::CheckCast)?,
            193 => self.linked(2, Bytecode::InstanceOf)?,
            194 => Bytecode::MonitorEnter,
            195 => Bytecode::MonitorExit,
            197 => Bytecode::NewArray { dimensions: self.unsigned(3)? & 0xff },
            198..=199 => Bytecode::If { cond: CONDITIONS[op - 198], with_zero: true, target: self.target(2)? },
            200 => Bytecode::Goto(self.target(4)?),
            _ => return Err(Unparsable::Malformed(self.bci)),
        })
    }

    fn switch(&mut self, is_table: bool) -> Result<Bytecode, Unparsable> {
        self.at = self.at.next_multiple_of(4);
        let default = self.target(4)?;
        let cases = if is_table { self.signed(4)?..=self.signed(4)? } else { 1..=self.signed(4)? };
        let (mut keys, mut targets) = (Vec::new(), Vec::new());
        for case in cases {
            keys.push(if is_table { case } else { self.signed(4)? });
            targets.push(self.target(4)?);
        }
        targets.push(default);
        Ok(Bytecode::Switch { keys, targets })
    }
}
