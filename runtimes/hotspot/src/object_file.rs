//! Reads the tables that LLVM writes beside the code: stack maps, fault maps and landing pads.
//!
//! Every offset into the code counts from the start of the function.

use std::ops::Range;

use gimli::{EndianSlice, LittleEndian, Reader};
use lanner_protocol::{Location, Slot};

use crate::x86_64::{STACK_POINTER, register};
use crate::{Error, Result};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

const WORD_BYTES: usize = 8;

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Error::Contract(format!("a table is malformed: {error}"))
    }
}

pub struct StackMaps {
    /// The frame's bytes below the return address.
    pub stack_size: u32,
    pub records: Vec<Record>,
}

/// One copy of a statepoint.
pub struct Record {
    pub id: usize,
    /// Where its patch bytes end.
    pub end: u32,
    pub state: Vec<Location>,
    pub references: Vec<LiveReference>,
}

/// A pointer into an object, and the object. The two are the same if it points at the start.
pub struct LiveReference {
    pub base: Location,
    pub derived: Location,
}

struct Operand {
    location: Location,
    size_bytes: u32,
}

/// Reads `.llvm_stackmaps`, which must be of version 3 and describe one function.
pub fn stack_maps(section: &[u8]) -> Result<StackMaps> {
    let section = Bytes::new(section, LittleEndian);
    let mut bytes = section;
    let version = bytes.read_u8()?;
    bytes.skip(3)?;
    let function_count = bytes.read_u32()?;
    if version != 3 || function_count != 1 {
        return Err(Error::Contract(format!("stack maps of version {version} for {function_count} functions")));
    }
    let constant_count = bytes.read_u32()?;
    let record_count = bytes.read_u32()?;
    let _function_address = bytes.read_u64()?;
    let stack_size = bytes.read_u64()?.try_into().map_err(|_| Error::Contract("a frame of no fixed size".into()))?;
    let _records_of_function = bytes.read_u64()?;
    let constants = (0..constant_count).map(|_| bytes.read_i64()).collect::<gimli::Result<Vec<_>>>()?;
    let records = (0..record_count).map(|_| read_record(&mut bytes, section, &constants)).collect::<Result<_>>()?;
    Ok(StackMaps { stack_size, records })
}

fn read_record<'a>(bytes: &mut Bytes<'a>, section: Bytes<'a>, constants: &[i64]) -> Result<Record> {
    const LIVE_OUT_BYTES: usize = 4;
    let id = bytes.read_u64()? as usize;
    let end = bytes.read_u32()?;
    bytes.skip(2)?;
    let operand_count = bytes.read_u16()?;
    let operands = (0..operand_count).map(|_| read_operand(bytes, constants)).collect::<Result<Vec<_>>>()?;
    skip_to_next_word(bytes, section)?;
    bytes.skip(2)?;
    let live_out_count = bytes.read_u16()?;
    bytes.skip(LIVE_OUT_BYTES * usize::from(live_out_count))?;
    skip_to_next_word(bytes, section)?;

    let (state, references) = match &operands[..] {
        [_convention, _flags, Operand { location: Location::Bits(state_length), .. }, rest @ ..] => {
            rest.split_at_checked(*state_length as usize)
        }
        _ => None,
    }
    .ok_or_else(|| Error::Contract("a stack map record is no statepoint's".into()))?;
    let state = state.iter().map(|operand| operand.location).collect();
    Ok(Record { id, end, state, references: live_references(references) })
}

fn skip_to_next_word<'a>(bytes: &mut Bytes<'a>, section: Bytes<'a>) -> gimli::Result<()> {
    let offset = bytes.offset_from(section);
    bytes.skip(offset.next_multiple_of(WORD_BYTES) - offset)
}

fn read_operand(bytes: &mut Bytes, constants: &[i64]) -> Result<Operand> {
    const REGISTER: u8 = 1;
    const ALLOCA: u8 = 2;
    const SPILL: u8 = 3;
    const SMALL_CONSTANT: u8 = 4;
    const CONSTANT_INDEX: u8 = 5;
    let kind = bytes.read_u8()?;
    bytes.skip(1)?;
    let size_bytes = bytes.read_u16()?.into();
    let dwarf_register = bytes.read_u16()?.into();
    bytes.skip(2)?;
    let number = bytes.read_i32()?;
    let location = match kind {
        REGISTER => register(dwarf_register),
        ALLOCA | SPILL if dwarf_register == STACK_POINTER => number.try_into().ok().map(Slot).map(Location::Stack),
        SMALL_CONSTANT => Some(Location::Bits(number.into())),
        CONSTANT_INDEX => constants.get(number as usize).copied().map(Location::Bits),
        _ => None,
    };
    let unusable = || Error::Contract(format!("a location of kind {kind} in register {dwarf_register}"));
    Ok(Operand { location: location.ok_or_else(unusable)?, size_bytes })
}

/// The operands come in pairs, with the base first. An operand may be a vector, with a reference in each word.
fn live_references(operands: &[Operand]) -> Vec<LiveReference> {
    let lane = |operand: &Operand, offset| match operand.location {
        Location::Stack(Slot(slot)) => Location::Stack(Slot(slot + offset)),
        other => other,
    };
    let mut references = Vec::new();
    let (pairs, _) = operands.as_chunks();
    for [base, derived] in pairs {
        for offset in (0..derived.size_bytes).step_by(WORD_BYTES) {
            references.push(LiveReference { base: lane(base, offset), derived: lane(derived, offset) });
        }
    }
    references
}

/// An access that stands in for a null check.
pub struct NullFault {
    pub access: u32,
    /// Where the code goes on if the access faults.
    pub on_null: u32,
}

/// Reads `.llvm_faultmaps`, which is empty if the function has no such access.
pub fn null_faults(section: &[u8]) -> Result<Vec<NullFault>> {
    /// The version, the number of functions, and the address of the only one.
    const HEADER_BYTES: usize = 16;
    let mut faults = Vec::new();
    if section.is_empty() {
        return Ok(faults);
    }
    let mut bytes = Bytes::new(section, LittleEndian);
    bytes.skip(HEADER_BYTES)?;
    let count = bytes.read_u32()?;
    bytes.skip(4)?;
    for _ in 0..count {
        let _kind_of_access = bytes.read_u32()?;
        faults.push(NullFault { access: bytes.read_u32()?, on_null: bytes.read_u32()? });
    }
    Ok(faults)
}

pub struct LandingPad {
    /// The code whose exceptions it catches.
    pub covers: Range<u32>,
    pub start: u32,
}

/// Reads `.gcc_except_table`.
pub fn landing_pads(section: &[u8]) -> Result<Vec<LandingPad>> {
    /// The pads have no base of their own, there is no table of types, and the rows are in LEB128.
    const HEADER: [u8; 3] = [gimli::DW_EH_PE_omit.0, gimli::DW_EH_PE_omit.0, gimli::DW_EH_PE_uleb128.0];
    let mut pads = Vec::new();
    let Some(table) = section.strip_prefix(&HEADER) else { return Ok(pads) };
    let mut bytes = Bytes::new(table, LittleEndian);
    let row_bytes = bytes.read_uleb128_u32()?;
    let mut rows = bytes.split(row_bytes as usize)?;
    while !rows.is_empty() {
        let covered_start = rows.read_uleb128_u32()?;
        let covered_bytes = rows.read_uleb128_u32()?;
        let pad = rows.read_uleb128_u32()?;
        let _action = rows.read_uleb128()?;
        if pad != 0 {
            pads.push(LandingPad { covers: covered_start..covered_start + covered_bytes, start: pad });
        }
    }
    Ok(pads)
}
