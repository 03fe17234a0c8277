//! Takes the message out of `new SomeException(...)`, for a runtime in which an exception is only its class.
//!
//! The primitive operands are still computed, since they may throw or store. Each call that builds text, and the
//! constructor, becomes a static call to [`DROPPED`] with the same operands.

use std::ops::Range;

use lanner_metadata::bytecode::Opcode::*;
use lanner_metadata::bytecode::{Instruction, Opcode};

use crate::descriptor::split_method;
use crate::pool::{Pool, Reference};

/// The name of a method that does nothing, and whose result means nothing.
pub const DROPPED: &str = "<dropped>";

fn builds_text(callee: Reference) -> bool {
    let class = callee.class.strip_prefix("java/lang/").unwrap_or(callee.class);
    match class {
        "" => callee.name.starts_with("makeConcat"),
        "StringBuilder" => matches!(callee.name, "<init>" | "append" | "toString"),
        "java/util/Arrays" => callee.name == "toString",
        "String" | "Integer" | "Long" | "Short" | "Byte" | "Character" | "Boolean" | "Float" | "Double" => {
            let takes_one_value = split_method(callee.descriptor)
                .is_some_and(|split| split.0.len() == 1 && split.0[0] != "Ljava/lang/String;");
            matches!(callee.name, "format" | "formatted")
                || (takes_one_value && matches!(callee.name, "valueOf" | "toString" | "toHexString"))
        }
        _ => false,
    }
}

/// From the `new` at `start` to its constructor, if no text that is built there can be seen by other code.
fn span(all: &[Instruction], pool: &Pool, start: usize) -> Option<Range<usize>> {
    let class = pool.class(all[start].pool_index).ok()?;
    for (at, instruction) in all.iter().enumerate().skip(start + 1) {
        let is_harmless = match instruction.opcode {
            opcode if opcode.is_invoke() => {
                let callee = pool.reference(instruction).ok()?;
                if (callee.class, callee.name) == (class, "<init>") {
                    return Some(start + 1..at + 1);
                }
                builds_text(callee) || (opcode == INVOKESTATIC && !callee.descriptor.contains(';'))
            }
            NEW => pool.class(instruction.pool_index).ok()? == "java/lang/StringBuilder",
            ANEWARRAY => matches!(all[at + 1].opcode, DUP | INVOKEVIRTUAL | INVOKESTATIC),
            // These could keep a reference to the text, or tell it from null.
            ASTORE | ASTORE_0 | ASTORE_1 | ASTORE_2 | ASTORE_3 | PUTSTATIC | PUTFIELD | MULTIANEWARRAY => false,
            IF_ACMPEQ | IF_ACMPNE | IFNULL | IFNONNULL | CHECKCAST | INSTANCEOF | MONITORENTER | MONITOREXIT => false,
            opcode => opcode != ATHROW && !opcode.is_return(),
        };
        if !is_harmless {
            return None;
        }
    }
    None
}

/// Rewrites `code` for the exception that instruction `start` makes. Returns the dropped calls, with their descriptors.
pub fn drop_message(code: &mut [u8], all: &[Instruction], pool: &Pool, start: usize) -> Vec<(u32, String)> {
    let mut dropped = Vec::new();
    for at in span(all, pool, start).unwrap_or_default() {
        let instruction = &all[at];
        let mut write = |opcodes: &[Opcode]| {
            for (byte, &opcode) in code[instruction.bci as usize..].iter_mut().zip(opcodes) {
                *byte = opcode as u8;
            }
        };
        match (instruction.opcode, pool.reference(instruction)) {
            (NEW, _) => write(&[ACONST_NULL, NOP, NOP]),
            // An array of arguments is filled by `dup, index, value, aastore`.
            (ANEWARRAY, _) => write(&[POP, ACONST_NULL, NOP]),
            (DUP, _) if matches!(all[at - 1].opcode, ANEWARRAY | AASTORE) => write(&[NOP]),
            (AASTORE, _) => write(&[POP2]),
            (INVOKEVIRTUAL | INVOKESPECIAL, Ok(callee)) => {
                write(&[INVOKESTATIC]);
                dropped.push((instruction.bci, callee.descriptor.replacen('(', "(Ljava/lang/Object;", 1)));
            }
            (INVOKESTATIC | INVOKEDYNAMIC, Ok(callee)) if builds_text(callee) => {
                dropped.push((instruction.bci, callee.descriptor.into()));
            }
            _ => {}
        }
    }
    dropped
}
