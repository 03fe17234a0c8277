//! A bytecode in words, for messages.

use lanner_metadata::MethodId;
use lanner_metadata::bytecode::{Instruction, Opcode, instructions};

use super::Classes;
use crate::Error;
use crate::pool::Pool;

impl Classes {
    /// Such as "`new java.lang.Object` at bytecode 4 of app.Main.run (Main.java, line 7)".
    pub fn describe(&self, method: MethodId, bci: u32) -> String {
        let symbol = self.symbols.method(method);
        let name = format!("{}.{}", self.symbols.class(symbol.holder).name, symbol.name);
        let described = self.with_code(method, |file, code| {
            let instruction = instructions(&code.bytes).flatten().find(|instruction| instruction.bci == bci)?;
            let text = match operand_name(&file.pool, &instruction) {
                Some(operand) => format!("{} {}", instruction.opcode, operand.replace('/', ".")),
                None => instruction.opcode.to_string(),
            };
            let line = match code.lines.iter().rfind(|entry| entry.bci <= bci) {
                Some(entry) => format!("line {}", entry.line),
                None => "no line numbers".into(),
            };
            let source: Vec<_> = file.source.iter().cloned().chain([line]).collect();
            Some(format!("`{text}` at bytecode {bci} of {name} ({})", source.join(", ")))
        });
        described.unwrap_or(name)
    }

    /// Why the bytecode's operand could not be resolved.
    pub fn why_unlinked(&self, method: MethodId, bci: u32) -> Option<&Error> {
        self.unlinked.get(&(method, bci))
    }
}

/// The class or member that the instruction names.
fn operand_name(pool: &Pool, instruction: &Instruction) -> Option<String> {
    use Opcode::*;
    match instruction.opcode {
        INVOKEDYNAMIC => pool.reference(instruction).ok().map(|site| site.name.into()),
        opcode if opcode.is_field_access() || opcode.is_invoke() => {
            pool.reference(instruction).ok().map(|member| format!("{}.{}", member.class, member.name))
        }
        NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | MULTIANEWARRAY => {
            pool.class(instruction.pool_index).ok().map(String::from)
        }
        _ => None,
    }
}
