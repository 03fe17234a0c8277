//! A bytecode in words, for messages.

use lanner_metadata::MethodId;

use super::Classes;
use crate::Error;
use crate::code::*;

impl Classes {
    /// Such as "`new java.lang.Object` at bytecode 4 of app.Main.run (Main.java, line 7)".
    pub fn describe(&self, method: MethodId, bci: u32) -> String {
        let it = self.symbols.method(method);
        let name = format!("{}.{}", self.symbols.class(it.holder).name, it.name);
        let described = self.with_code(method, |file, code| {
            let it = decode(&code.bytes).ok()?.into_iter().find(|it| it.bci == bci)?;
            let operand = match it.op {
                GETSTATIC..=INVOKEDYNAMIC => file
                    .pool
                    .reference(it.op, it.operand)
                    .ok()
                    .map(|it| format!(" {}{}{}", it.class, if it.class.is_empty() { "" } else { "." }, it.name)),
                NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | MULTIANEWARRAY => {
                    file.pool.class(it.operand).ok().map(|it| format!(" {it}"))
                }
                _ => None,
            };
            let line = code.lines.iter().rfind(|it| it.bci <= bci).map(|it| format!("line {}", it.line));
            let source: Vec<_> =
                file.source.iter().cloned().chain([line.unwrap_or("no line numbers".into())]).collect();
            let operand = operand.unwrap_or_default().replace('/', ".");
            Some(format!("`{}{operand}` at bytecode {bci} of {name} ({})", mnemonic(it.op), source.join(", ")))
        });
        described.unwrap_or(name)
    }

    /// Why the bytecode's operand could not be resolved.
    pub fn why_unlinked(&self, method: MethodId, bci: u32) -> Option<&Error> {
        self.unlinked.get(&(method, bci))
    }
}
