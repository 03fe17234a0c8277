//! From an IR state, and where LLVM put its values, to the VM's frames and reference map.

use lanner_ir::{Const, Function, Resume, Type, Value};
use lanner_metadata::{Constant, Symbols};
use lanner_protocol::{DebugFrame, DebugInfo, DebugValue, Location, Reference, ValueKind};

use crate::object_file::Record;
use crate::{Error, Result};

/// A state's frames, with the locations that only LLVM knows still open.
#[derive(Default)]
pub struct StateShape {
    /// Outermost first.
    frames: Vec<DebugFrame>,
    /// Frame, value, and index in `operands`.
    holes: Vec<(usize, usize, usize)>,
    /// What the "deopt" bundle must list. If any frame holds a monitor, the lock record follows them.
    pub operands: Vec<Value>,
}

impl StateShape {
    pub fn new(f: &Function, state: Value) -> StateShape {
        let mut shape = StateShape::default();
        for parts in f.frames(state).collect::<Vec<_>>().into_iter().rev() {
            let values = parts.locals.iter().chain(parts.stack).chain(parts.locks).enumerate();
            let values = values.map(|(index, &value)| shape.describe(f, index, value)).collect();
            let frame = parts.frame;
            shape.frames.push(DebugFrame {
                method: frame.method,
                bci: frame.bci,
                during_call: frame.resume == Resume::InCall,
                rethrow: frame.resume == Resume::Throwing,
                locals: frame.locals,
                stack: frame.stack,
                values,
                lock_slot: None,
            });
        }
        shape
    }

    fn describe(&mut self, f: &Function, index: usize, value: Value) -> DebugValue {
        let kind = match f[value].ty {
            Type::Int => ValueKind::Int,
            Type::Long => ValueKind::Long,
            Type::Float => ValueKind::Float,
            Type::Double => ValueKind::Double,
            Type::Ref => ValueKind::Reference,
            Type::Void | Type::Bool | Type::State => ValueKind::Dead,
        };
        let location = match f.as_const(value) {
            Some(Const::Java(Constant::Object(object))) => Location::Object(object),
            Some(Const::Java(Constant::Float(bits))) => Location::Bits((bits as i32).into()),
            Some(Const::Java(Constant::Double(bits))) => Location::Bits(bits as i64),
            Some(_) => Location::Bits(f.as_integer(value).unwrap_or(0)),
            None => {
                let operand = self.operands.iter().position(|&it| it == value).unwrap_or(self.operands.len());
                self.operands.extend((operand == self.operands.len()).then_some(value));
                self.holes.push((self.frames.len(), index, operand));
                Location::Bits(0)
            }
        };
        DebugValue { kind, location }
    }

    pub fn holds_monitor(&self) -> bool {
        self.frames.iter().any(|frame| frame.values.len() > (frame.locals + frame.stack) as usize)
    }

    /// At least the bytes of stack that the interpreter needs to take these frames over.
    pub fn interpreter_size(&self, symbols: &Symbols) -> u32 {
        const FIXED_WORDS: u32 = 16;
        let words = |frame: &DebugFrame| {
            let monitors = frame.values.len() as u32 - frame.locals - frame.stack;
            FIXED_WORDS + frame.locals + symbols.method(frame.method).max_stack + 2 * monitors
        };
        8 * self.frames.iter().map(words).sum::<u32>()
    }

    pub fn locate(&self, record: &Record) -> Result<DebugInfo> {
        let broken = |what: &str| Error::Contract(format!("{what}, at statepoint {}", record.id));
        if record.state.len() != self.operands.len() + usize::from(self.holds_monitor()) {
            return Err(broken("a state changed its length"));
        }
        let mut info = DebugInfo { frames: self.frames.clone(), references: Vec::new() };
        let mut keep = |location, base| {
            match (location, base) {
                // Null, or a raw address that is computed from it.
                (_, Location::Bits(_)) | (Location::Bits(_), _) => {}
                (Location::Stack(slot), Location::Stack(base)) => {
                    info.references.push(Reference { slot: base, base: None });
                    info.references.push(Reference { slot, base: Some(base).filter(|&base| base != slot) });
                }
                _ => return Err(broken("a reference is in a register")),
            }
            Ok(())
        };
        record.references.iter().try_for_each(|&(base, derived)| keep(derived, base))?;
        for &(frame, index, operand) in &self.holes {
            let (value, location) = (&mut info.frames[frame].values[index], record.state[operand]);
            value.location = location;
            // LLVM does not list as live what only the state needs.
            if value.kind == ValueKind::Reference {
                keep(location, location)?;
            }
        }
        // LLVM may give a reference a base that is a copy of it. Each base is right, and none sorts first.
        info.references.sort_unstable();
        info.references.dedup_by_key(|it| it.slot);
        if self.holds_monitor() {
            let Some(&Location::Stack(slot)) = record.state.last() else { return Err(broken("the lock record moved")) };
            info.frames.iter_mut().for_each(|frame| frame.lock_slot = Some(slot));
        }
        Ok(info)
    }
}
