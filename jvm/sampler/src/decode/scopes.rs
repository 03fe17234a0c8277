//! Reads an nmethod's debug information, which says what was inlined at a pc.

use std::ops::Range;

use crate::CodeKind;
use crate::layout::{Layout, NmethodLayout};
use lanner_vm_structs::memory::{self, Bytes};

/// The offset that stands for no scope, and ends a chain of them.
const NO_SCOPE: usize = 0;
const MAX_INLINING_DEPTH: usize = 256;
/// One read of this many `PcDesc`s costs less than further steps of a binary search.
const PC_DESCS_PER_READ: usize = 256;

/// The addresses of an nmethod's tables, which lie outside the code cache.
#[derive(PartialEq, Eq)]
pub struct Nmethod {
    pub kind: CodeKind,
    method: usize,
    pc_descs: Range<usize>,
    scopes: Range<usize>,
    metadata: Range<usize>,
}

impl Nmethod {
    /// Returns `None` unless that compilation's code is still at the address.
    pub fn read(layout: &Layout, address: usize, compile_id: i32) -> Option<Nmethod> {
        let fields = &layout.nmethod;
        let header = Bytes::read(address, fields.size)?;
        if header.i32(fields.compile_id)? != compile_id || !layout.code_cache.is_nmethod(address) {
            return None;
        }
        let (immutable, mutable) = (header.word(fields.immutable_data)?, header.word(fields.mutable_data)?);
        // When the VM frees the tables, it points these fields into the code cache.
        if layout.code_cache.contains(immutable) && header.size(fields.immutable_size)? != 0 {
            return None;
        }
        let within = |data: usize, field: usize| data.checked_add(header.size(field)?);
        let scopes = within(immutable, fields.scopes)?;
        Some(Nmethod {
            kind: kind_of(&header, fields)?,
            method: header.word(fields.method)?,
            pc_descs: within(immutable, fields.pc_descs)?..scopes,
            scopes: scopes..within(immutable, fields.immutable_size)?,
            metadata: within(mutable, fields.relocation_size)?..within(mutable, fields.mutable_size)?,
        })
    }

    /// Returns the scope of the first `PcDesc` at or after the pc, since each describes the code that leads up to it.
    pub fn scope_at(&self, fields: &NmethodLayout, pc_offset: usize) -> Option<usize> {
        let size = fields.pc_desc_size;
        let (mut low, mut high) = (0, self.pc_descs.len() / size);
        if pc_offset == 0 || high == 0 {
            return Some(NO_SCOPE);
        }
        let read = |first: usize, count: usize| Bytes::read(self.pc_descs.start + first * size, count * size);
        while high - low > PC_DESCS_PER_READ {
            let middle = low + (high - low) / 2;
            if i64::from(read(middle, 1)?.i32(fields.pc_desc_pc)?) < pc_offset as i64 {
                low = middle + 1;
            } else {
                high = middle + 1;
            }
        }
        let pc_descs = read(low, high - low)?;
        for start in (0..pc_descs.0.len()).step_by(size) {
            if i64::from(pc_descs.i32(start + fields.pc_desc_pc)?) >= pc_offset as i64 {
                return pc_descs.size(start + fields.pc_desc_scope);
            }
        }
        Some(NO_SCOPE)
    }

    /// Returns the `Method` of a scope and of each scope around it. The last is the nmethod's own.
    pub fn methods_of(&self, mut scope: usize) -> Option<Vec<usize>> {
        if scope == NO_SCOPE {
            return Some(vec![self.method]);
        }
        let mut methods = Vec::new();
        while scope != NO_SCOPE {
            if scope >= self.scopes.len() || methods.len() == MAX_INLINING_DEPTH {
                return None;
            }
            // A scope starts with its caller's offset and its method's index, which counts from 1.
            let record = Bytes::read(self.scopes.start + scope, (self.scopes.len() - scope).min(10))?;
            let mut bytes = record.0.into_iter();
            scope = read_number(&mut bytes)?;
            let slot = read_number(&mut bytes)?.checked_sub(1)? * 8;
            if slot >= self.metadata.len() {
                return None;
            }
            methods.push(memory::word(self.metadata.start + slot)?);
        }
        if methods.last() == Some(&self.method) { Some(methods) } else { None }
    }
}

fn kind_of(header: &Bytes, fields: &NmethodLayout) -> Option<CodeKind> {
    const WRAPPER_LEVEL: u8 = 0;
    const OPTIMIZED_LEVEL: u8 = 4;
    const JVMCI_COMPILER: u8 = 3;
    const NORMAL_ENTRY_BCI: i32 = -1;
    Some(match *header.0.get(fields.level)? {
        _ if *header.0.get(fields.compiler)? == JVMCI_COMPILER => CodeKind::Lanner,
        WRAPPER_LEVEL => CodeKind::Wrapper,
        OPTIMIZED_LEVEL if header.i32(fields.entry_bci)? == NORMAL_ENTRY_BCI => CodeKind::C2,
        OPTIMIZED_LEVEL => CodeKind::C2Loop,
        _ => CodeKind::C1,
    })
}

/// Reads HotSpot's UNSIGNED5 code: up to five digits of base 64, each plus 1, of which one below 191 is the last.
fn read_number(bytes: &mut impl Iterator<Item = u8>) -> Option<usize> {
    let mut number = 0;
    for position in 0..5 {
        let digit = usize::from(bytes.next()?.checked_sub(1)?);
        number += digit << (6 * position);
        if digit < 191 {
            break;
        }
    }
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::read_number;

    #[test]
    fn numbers_are_read_and_bad_ones_refused() {
        let read = |bytes: &[u8]| read_number(&mut bytes.iter().copied());
        assert_eq!(read(&[1, 9]), Some(0));
        assert_eq!(read(&[191]), Some(190));
        assert_eq!(read(&[192, 1]), Some(191));
        assert_eq!(read(&[193, 3]), Some(192 + 2 * 64));
        assert_eq!(read(&[0]), None);
        assert_eq!(read(&[192]), None);
    }
}
