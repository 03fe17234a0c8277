//! Tells the VM where ZGC's barriers have the immediates that it rewrites. `ll/barriers/z.ll` labels each one.

use object::{File, Object, ObjectSymbol};

use super::assembler::Assembler;
use crate::{Error, Result};

const SHIFT_PLACEHOLDER: &[u8] = &[16];
const MASK_PLACEHOLDER: &[u8] = &4096_u16.to_le_bytes();

/// LLVM's code is already in `a`, at `start`.
pub fn note(a: &mut Assembler, file: &File, start: u32) -> Result<()> {
    for symbol in file.symbols() {
        let Some((format, _)) = symbol.name()?.strip_prefix("mark.").and_then(|rest| rest.split_once('.')) else {
            continue;
        };
        a.pc = start + symbol.address() as u32;
        // The VM writes at a fixed distance from the mark, whatever is there.
        let (at, placeholder) = match format {
            "LOAD_GOOD_BEFORE_SHL" => (a.pc + 3, SHIFT_PLACEHOLDER),
            "STORE_GOOD_AFTER_CMP" => (a.pc - 2, MASK_PLACEHOLDER),
            _ => (a.pc - 4, MASK_PLACEHOLDER),
        };
        if !a.code.bytes[at as usize..].starts_with(placeholder) {
            return Err(Error::Contract(format!("the immediate of {format} is not at its mark")));
        }
        a.mark(&format!("Z_BARRIER_RELOCATION_FORMAT_{format}"));
    }
    Ok(())
}
