//! Takes the message out of `new SomeException(...)`, for a runtime in which an exception is only its class.
//!
//! The primitive operands are still computed, since they may throw or store. Each call that builds text, and the
//! constructor, becomes a static call to [`DROPPED`] with the same operands.

use std::ops::Range;

use crate::code::*;
use crate::descriptor::split_method;
use crate::pool::{Pool, Reference};

/// The name of a method that does nothing, and whose result means nothing.
pub const DROPPED: &str = "<dropped>";

const NOP: u8 = 0;
const ACONST_NULL: u8 = 1;
const AASTORE: u8 = 83;
const POP: u8 = 87;
const POP2: u8 = 88;
const DUP: u8 = 89;

fn builds_text(it: Reference) -> bool {
    let class = it.class.strip_prefix("java/lang/").unwrap_or(it.class);
    match class {
        "" => it.name.starts_with("makeConcat"),
        "StringBuilder" => matches!(it.name, "<init>" | "append" | "toString"),
        "java/util/Arrays" => it.name == "toString",
        "String" | "Integer" | "Long" | "Short" | "Byte" | "Character" | "Boolean" | "Float" | "Double" => {
            let takes_one_value =
                split_method(it.descriptor).is_some_and(|it| it.0.len() == 1 && it.0[0] != "Ljava/lang/String;");
            matches!(it.name, "format" | "formatted")
                || (takes_one_value && matches!(it.name, "valueOf" | "toString" | "toHexString"))
        }
        _ => false,
    }
}

/// From the `new` at `start` to its constructor, if no text that is built there can be seen by other code.
fn span(all: &[Instruction], pool: &Pool, start: usize) -> Option<Range<usize>> {
    let class = pool.class(all[start].operand).ok()?;
    for (at, it) in all.iter().enumerate().skip(start + 1) {
        let is_harmless = match it.op {
            INVOKEVIRTUAL..=INVOKEDYNAMIC => {
                let callee = pool.reference(it.op, it.operand).ok()?;
                if (callee.class, callee.name) == (class, "<init>") {
                    return Some(start + 1..at + 1);
                }
                builds_text(callee) || (it.op == INVOKESTATIC && !callee.descriptor.contains(';'))
            }
            NEW => pool.class(it.operand).ok()? == "java/lang/StringBuilder",
            ANEWARRAY => all[at + 1].op == DUP || matches!(all[at + 1].op, INVOKEVIRTUAL | INVOKESTATIC),
            // Stores and tests of references, and ways out.
            58 | 75..=78 | 165 | 166 | 172..=177 | PUTSTATIC | PUTFIELD | 191..=199 => false,
            _ => true,
        };
        is_harmless.then_some(())?;
    }
    None
}

/// Rewrites `code` for the exception that instruction `start` makes. Returns the dropped calls, with their descriptors.
pub fn drop_message(code: &mut [u8], all: &[Instruction], pool: &Pool, start: usize) -> Vec<(u32, String)> {
    let mut dropped = Vec::new();
    for at in span(all, pool, start).unwrap_or_default() {
        let it = &all[at];
        let mut write = |bytes: &[u8]| code[it.bci as usize..][..bytes.len()].copy_from_slice(bytes);
        match (it.op, pool.reference(it.op, it.operand)) {
            (NEW, _) => write(&[ACONST_NULL, NOP, NOP]),
            // An array of arguments is filled by `dup, index, value, aastore`.
            (ANEWARRAY, _) => write(&[POP, ACONST_NULL, NOP]),
            (DUP, _) if matches!(all[at - 1].op, ANEWARRAY | AASTORE) => write(&[NOP]),
            (AASTORE, _) => write(&[POP2]),
            (INVOKEVIRTUAL | INVOKESPECIAL, Ok(callee)) => {
                write(&[INVOKESTATIC]);
                dropped.push((it.bci, callee.descriptor.replacen('(', "(Ljava/lang/Object;", 1)));
            }
            (INVOKESTATIC | INVOKEDYNAMIC, Ok(callee)) if builds_text(callee) => {
                dropped.push((it.bci, callee.descriptor.into()));
            }
            _ => {}
        }
    }
    dropped
}
