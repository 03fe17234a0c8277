//! The bytecode decoder, for the front end, the class-file verifier and listings.
//!
//! Any bytes give instructions or an error, in time and memory that are linear in their number. It checks only the
//! encoding: whether a target, a local or a pool index exists is for the caller to decide.

mod opcode;
#[cfg(test)]
mod tests;

pub use opcode::{Format, Opcode};

use crate::Kind;

/// The opcode's [`Format`] says which operands it has. The others are zero or empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub bci: u32,
    pub next_bci: u32,
    /// Never `wide`, which counts as a prefix of the instruction that it widens.
    pub opcode: Opcode,
    /// It is also set where the opcode implies it, as `iload_1` does.
    pub local: u16,
    pub pool_index: u16,
    /// A constant to push, an increment, the code of an element type, or a number of dimensions.
    pub immediate: i32,
    /// A switch's keys, in ascending order.
    pub keys: Vec<i32>,
    /// Bytecode indices. A switch has one for each key, and then its default.
    pub targets: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodeError {
    /// Where the instruction starts.
    pub bci: u32,
    pub defect: Defect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Defect {
    #[strum(to_string = "the instruction runs past the end of the code")]
    Truncated,
    #[strum(to_string = "there is no instruction {0}")]
    UnknownOpcode(u8),
    #[strum(to_string = "this instruction has no wide form")]
    NoWideForm,
    #[strum(to_string = "the switch has a negative number of cases")]
    NegativeCaseCount,
    #[strum(to_string = "the switch's keys are not in order")]
    UnorderedKeys,
}

/// The operands of `newarray`. HotSpot and the JDK use the same codes elsewhere.
const ELEMENT_CODES: [(i32, Kind); 8] = [
    (4, Kind::Boolean),
    (5, Kind::Char),
    (6, Kind::Float),
    (7, Kind::Double),
    (8, Kind::Byte),
    (9, Kind::Short),
    (10, Kind::Int),
    (11, Kind::Long),
];

/// The primitive type that has this code as an operand of `newarray`.
pub fn element_kind(wanted: i64) -> Option<Kind> {
    ELEMENT_CODES.into_iter().find(|&(code, _)| i64::from(code) == wanted).map(|(_, kind)| kind)
}

/// None for references.
pub fn element_code(wanted: Kind) -> Option<i32> {
    ELEMENT_CODES.into_iter().find(|&(_, kind)| kind == wanted).map(|(code, _)| code)
}

/// The instructions of a whole method, in order. Nothing follows an error.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Result<Instruction, DecodeError>> {
    let mut reader = Reader { code, position: 0 };
    std::iter::from_fn(move || {
        if reader.position >= code.len() {
            return None;
        }
        let bci = reader.position as u32;
        let decoded = reader.instruction(bci);
        if decoded.is_err() {
            reader.position = code.len();
        }
        Some(decoded.map_err(|defect| DecodeError { bci, defect }))
    })
}

pub fn decode(code: &[u8]) -> Result<Vec<Instruction>, DecodeError> {
    instructions(code).collect()
}

struct Reader<'a> {
    code: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    fn instruction(&mut self, bci: u32) -> Result<Instruction, Defect> {
        let mut opcode = self.opcode()?;
        let is_wide = opcode == Opcode::WIDE;
        if is_wide {
            opcode = self.opcode()?;
            if !matches!(opcode.format(), Format::Local | Format::Increment) {
                return Err(Defect::NoWideForm);
            }
        }
        let mut decoded = Instruction {
            bci,
            next_bci: bci,
            opcode,
            local: 0,
            pool_index: 0,
            immediate: 0,
            keys: Vec::new(),
            targets: Vec::new(),
        };
        self.operands(&mut decoded, is_wide)?;
        decoded.next_bci = self.position as u32;
        Ok(decoded)
    }

    fn operands(&mut self, decoded: &mut Instruction, is_wide: bool) -> Result<(), Defect> {
        match decoded.opcode.format() {
            Format::NoOperands => {}
            Format::Byte => decoded.immediate = self.i8()?.into(),
            Format::Short => decoded.immediate = self.i16()?.into(),
            Format::Local => decoded.local = self.local(is_wide)?,
            Format::ImpliedLocal(local) => decoded.local = local,
            Format::Increment => {
                decoded.local = self.local(is_wide)?;
                decoded.immediate = if is_wide { self.i16()?.into() } else { self.i8()?.into() };
            }
            Format::NarrowPoolIndex => decoded.pool_index = self.u8()?.into(),
            Format::PoolIndex => decoded.pool_index = self.u16()?,
            Format::PaddedPoolIndex => {
                decoded.pool_index = self.u16()?;
                self.bytes::<2>()?;
            }
            Format::PoolIndexAndDimensions => {
                decoded.pool_index = self.u16()?;
                decoded.immediate = self.u8()?.into();
            }
            Format::ElementType => decoded.immediate = self.u8()?.into(),
            Format::Branch => decoded.targets.push(decoded.bci.wrapping_add_signed(self.i16()?.into())),
            Format::WideBranch => decoded.targets.push(self.wide_target(decoded.bci)?),
            Format::TableSwitch => self.table_switch(decoded)?,
            Format::LookupSwitch => self.lookup_switch(decoded)?,
        }
        Ok(())
    }

    // Neither kind of switch reserves room for its cases, since the code may claim far more than it holds.
    fn table_switch(&mut self, switch: &mut Instruction) -> Result<(), Defect> {
        let default = self.default_target(switch.bci)?;
        let lowest = self.i32()?;
        let highest = self.i32()?;
        if highest < lowest {
            return Err(Defect::NegativeCaseCount);
        }
        for key in lowest..=highest {
            switch.keys.push(key);
            switch.targets.push(self.wide_target(switch.bci)?);
        }
        switch.targets.push(default);
        Ok(())
    }

    fn lookup_switch(&mut self, switch: &mut Instruction) -> Result<(), Defect> {
        let default = self.default_target(switch.bci)?;
        let case_count = self.i32()?;
        if case_count < 0 {
            return Err(Defect::NegativeCaseCount);
        }
        for _ in 0..case_count {
            let key = self.i32()?;
            if switch.keys.last().is_some_and(|&previous| previous >= key) {
                return Err(Defect::UnorderedKeys);
            }
            switch.keys.push(key);
            switch.targets.push(self.wide_target(switch.bci)?);
        }
        switch.targets.push(default);
        Ok(())
    }

    /// A switch's operands start at a multiple of four bytes from the start of the method.
    fn default_target(&mut self, bci: u32) -> Result<u32, Defect> {
        self.position = self.position.next_multiple_of(4);
        self.wide_target(bci)
    }

    /// A target ahead of the code wraps around to an index that no method has.
    fn wide_target(&mut self, bci: u32) -> Result<u32, Defect> {
        Ok(bci.wrapping_add_signed(self.i32()?))
    }

    fn opcode(&mut self) -> Result<Opcode, Defect> {
        let byte = self.u8()?;
        Opcode::from_repr(byte).ok_or(Defect::UnknownOpcode(byte))
    }

    fn local(&mut self, is_wide: bool) -> Result<u16, Defect> {
        if is_wide { self.u16() } else { self.u8().map(u16::from) }
    }

    fn u8(&mut self) -> Result<u8, Defect> {
        self.bytes().map(u8::from_be_bytes)
    }

    fn i8(&mut self) -> Result<i8, Defect> {
        self.bytes().map(i8::from_be_bytes)
    }

    fn u16(&mut self) -> Result<u16, Defect> {
        self.bytes().map(u16::from_be_bytes)
    }

    fn i16(&mut self) -> Result<i16, Defect> {
        self.bytes().map(i16::from_be_bytes)
    }

    fn i32(&mut self) -> Result<i32, Defect> {
        self.bytes().map(i32::from_be_bytes)
    }

    fn bytes<const COUNT: usize>(&mut self) -> Result<[u8; COUNT], Defect> {
        let bytes = self.code.get(self.position..).and_then(<[u8]>::first_chunk).ok_or(Defect::Truncated)?;
        self.position += COUNT;
        Ok(*bytes)
    }
}
