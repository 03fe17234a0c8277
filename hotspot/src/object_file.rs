//! Reads the tables that LLVM writes beside the code: stack maps, fault maps and landing pads.

use lanner_protocol::{Location, Slot};

use crate::x86_64::{STACK_POINTER, register};
use crate::{Error, Result};

/// One copy of a statepoint.
pub struct Record {
    pub id: usize,
    /// The end of its patch bytes, from the start of the function.
    pub end: u32,
    pub state: Vec<Location>,
    /// Each pair is a base and a pointer derived from it, or the base again.
    pub references: Vec<(Location, Location)>,
}

pub struct StackMaps {
    /// Below the return address.
    pub stack_size: u32,
    pub records: Vec<Record>,
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn number(&mut self, size: usize) -> Result<u64> {
        let bytes =
            self.bytes.get(self.at..self.at + size).ok_or_else(|| Error::Contract("a table is cut short".into()))?;
        self.at += size;
        Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn skip(&mut self, size: usize) -> &mut Self {
        self.at += size;
        self
    }

    fn leb128(&mut self) -> Result<u32> {
        let mut number = 0;
        for shift in (0..32).step_by(7) {
            let byte = self.number(1)? as u32;
            number |= (byte & 127) << shift;
            if byte < 128 {
                break;
            }
        }
        Ok(number)
    }

    /// With its size in bytes.
    fn location(&mut self, constants: &[u64]) -> Result<(Location, u32)> {
        let (kind, size, dwarf) = (self.number(1)?, self.skip(1).number(2)? as u32, self.number(2)?);
        let offset = self.skip(2).number(4)? as i32;
        let location = match kind {
            1 => register(dwarf),
            // An `alloca` and a spill both name a slot.
            2 | 3 if dwarf == STACK_POINTER => offset.try_into().ok().map(|it| Location::Stack(Slot(it))),
            4 => Some(Location::Bits(offset.into())),
            5 => constants.get(offset as usize).map(|&bits| Location::Bits(bits as i64)),
            _ => None,
        };
        location
            .map(|it| (it, size))
            .ok_or_else(|| Error::Contract(format!("a location of kind {kind} in register {dwarf}")))
    }

    fn record(&mut self, constants: &[u64]) -> Result<Record> {
        let (id, end, count) = (self.number(8)? as usize, self.number(4)? as u32, self.skip(2).number(2)?);
        let locations = (0..count).map(|_| self.location(constants)).collect::<Result<Vec<_>>>()?;
        self.at = self.at.next_multiple_of(8);
        let live_outs = self.skip(2).number(2)? as usize;
        self.at = (self.at + 4 * live_outs).next_multiple_of(8);

        // The calling convention, flags and the state's length come first.
        let (state, pairs) = match &locations[..] {
            [_, _, (Location::Bits(length), _), rest @ ..] => rest.split_at_checked(*length as usize),
            _ => None,
        }
        .ok_or_else(|| Error::Contract("a stack map record is no statepoint's".into()))?;
        let mut references = Vec::new();
        for pair in pairs.chunks_exact(2) {
            // A vector of references has one in each word.
            let lane = |location, offset| match location {
                Location::Stack(Slot(slot)) => Location::Stack(Slot(slot + offset)),
                other => other,
            };
            references.extend((0..pair[1].1).step_by(8).map(|at| (lane(pair[0].0, at), lane(pair[1].0, at))));
        }
        Ok(Record { id, end, state: state.iter().map(|it| it.0).collect(), references })
    }
}

/// `.llvm_stackmaps`, version 3, for one function.
pub fn stack_maps(bytes: &[u8]) -> Result<StackMaps> {
    let mut reader = Reader { bytes, at: 0 };
    let (version, functions) = (reader.number(1)?, reader.skip(3).number(4)?);
    if (version, functions) != (3, 1) {
        return Err(Error::Contract(format!("stack maps of version {version} for {functions} functions")));
    }
    let (constants, records, stack_size) = (reader.number(4)?, reader.number(4)?, reader.skip(8).number(8)?);
    reader.skip(8);
    let constants = (0..constants).map(|_| reader.number(8)).collect::<Result<Vec<_>>>()?;
    let records = (0..records).map(|_| reader.record(&constants)).collect::<Result<_>>()?;
    let stack_size = stack_size.try_into().map_err(|_| Error::Contract("a frame of no fixed size".into()))?;
    Ok(StackMaps { stack_size, records })
}

/// `.llvm_faultmaps`: each access that stands in for a null check, and where it goes on null.
pub fn null_faults(bytes: &[u8]) -> Result<Vec<(u32, u32)>> {
    if bytes.is_empty() {
        return Ok(Vec::new());
    }
    let mut reader = Reader { bytes, at: 16 };
    let count = reader.number(4)?;
    reader.skip(4);
    (0..count).map(|_| Ok((reader.skip(4).number(4)? as u32, reader.number(4)? as u32))).collect()
}

/// `.gcc_except_table`: ranges of code, and the landing pad of each.
pub fn landing_pads(bytes: &[u8]) -> Result<Vec<(std::ops::Range<u32>, u32)>> {
    // No base for the pads, no type table, and LEB128 rows.
    const HEADER: [u8; 3] = [0xff, 0xff, 1];
    let mut pads = Vec::new();
    if bytes.starts_with(&HEADER) {
        let mut reader = Reader { bytes, at: HEADER.len() };
        let end = reader.leb128()? as usize + reader.at;
        while reader.at < end {
            let (start, length, pad, _action) =
                (reader.leb128()?, reader.leb128()?, reader.leb128()?, reader.leb128()?);
            pads.extend((pad != 0).then_some((start..start + length, pad)));
        }
    }
    Ok(pads)
}
