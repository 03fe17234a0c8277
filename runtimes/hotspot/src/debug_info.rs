//! From an IR state, and where LLVM put its values, to the VM's frames and reference map.

use lanner_ir::{Const, Function, Op, Resume, Type, Value, Virtual};
use lanner_metadata::{Constant, Symbols};
use lanner_protocol::{
    DebugField, DebugFrame, DebugInfo, DebugObject, DebugValue, Location, Reference, Slot, ValueKind,
};

use crate::object_file::Record;
use crate::site::SiteKind;
use crate::x86_64::convention;
use crate::{Error, Result};

/// A state's frames, with the locations that only LLVM knows still open: a stack slot here is an index in `operands`.
#[derive(Default)]
pub struct StateShape {
    /// Outermost first.
    frames: Vec<DebugFrame>,
    objects: Vec<DebugObject>,
    /// The IR's number of each object.
    numbers: Vec<u32>,
    /// What the "deopt" bundle must list. If any frame holds a monitor, the lock record follows them.
    pub operands: Vec<Value>,
}

impl StateShape {
    pub fn new(f: &Function, state: Value) -> StateShape {
        let mut shape = StateShape::default();
        for parts in f.frames(state).collect::<Vec<_>>().into_iter().rev() {
            let values = parts.locals.iter().chain(parts.stack).chain(parts.locks);
            let values = values.map(|&value| shape.describe(f, value)).collect();
            let frame = parts.frame;
            shape.frames.push(DebugFrame {
                method: frame.method,
                bci: frame.bci,
                during_call: frame.resume == Resume::InCall,
                rethrow: frame.resume == Resume::Throwing,
                locals: frame.locals,
                stack: frame.stack,
                values,
                nested_locks: frame.nested_locks,
                lock_slot: None,
            });
        }
        shape
    }

    fn describe(&mut self, f: &Function, value: Value) -> DebugValue {
        let kind = match f[value].ty {
            Type::Int => ValueKind::Int,
            Type::Long => ValueKind::Long,
            Type::Float => ValueKind::Float,
            Type::Double => ValueKind::Double,
            Type::Ref => ValueKind::Reference,
            Type::Vector(_) => ValueKind::Vector,
            Type::Void | Type::Bool | Type::State => ValueKind::Dead,
        };
        let location = match f.as_const(value) {
            Some(Const::Java(Constant::Object(object))) => Location::Object(object),
            Some(Const::Java(Constant::Float(bits))) => Location::Bits((bits as i32).into()),
            Some(Const::Java(Constant::Double(bits))) => Location::Bits(bits as i64),
            Some(_) => Location::Bits(f.as_integer(value).unwrap_or(0)),
            None => match f[value].op {
                Op::Virtual(object) => Location::Virtual(self.describe_object(f, object, &f[value].args)),
                _ => Location::Stack(Slot(place_in(&mut self.operands, value) as u32)),
            },
        };
        DebugValue { kind, location }
    }

    fn describe_object(&mut self, f: &Function, object: Virtual, args: &[Value]) -> u32 {
        let index = place_in(&mut self.numbers, object.number);
        if index == self.objects.len() {
            let number = |value| f.as_integer(value).unwrap_or(0) as u32;
            let length = args.first().map_or(0, |&length| number(length));
            self.objects.push(DebugObject { class: object.class, length, is_box: object.is_box, fields: Vec::new() });
            for pair in args.get(1..).unwrap_or_default().chunks(2) {
                let field = DebugField { place: number(pair[0]), value: self.describe(f, pair[1]) };
                self.objects[index].fields.push(field);
            }
        }
        index as u32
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

    pub fn locate(&self, record: &Record, kind: SiteKind) -> Result<DebugInfo> {
        let broken = |what: &str| Error::Contract(format!("{what}, at statepoint {}", record.id));
        if record.state.len() != self.operands.len() + usize::from(self.holds_monitor()) {
            return Err(broken("a state changed its length"));
        }
        let during_site = |location| {
            convention::place_during(kind, location)
                .ok_or_else(|| broken("a value is in a register that the call overwrites"))
        };
        let mut info = DebugInfo { frames: self.frames.clone(), objects: self.objects.clone(), ..DebugInfo::default() };
        let mut keep = |location, base| {
            match (location, base) {
                // Null, or a raw address that is computed from it.
                (_, Location::Bits(_)) | (Location::Bits(_), _) => {}
                (Location::Stack(_) | Location::Register(_), Location::Stack(_) | Location::Register(_)) => {
                    info.references.push(Reference { place: base, base: None });
                    info.references
                        .push(Reference { place: location, base: Some(base).filter(|&base| base != location) });
                }
                _ => return Err(broken("a reference is in a vector register")),
            }
            Ok(())
        };
        record
            .references
            .iter()
            .try_for_each(|reference| keep(during_site(reference.derived)?, during_site(reference.base)?))?;
        let fields = info.objects.iter_mut().flat_map(|object| &mut object.fields).map(|field| &mut field.value);
        for value in info.frames.iter_mut().flat_map(|frame| &mut frame.values).chain(fields) {
            let Location::Stack(Slot(operand)) = value.location else { continue };
            let location = during_site(record.state[operand as usize])?;
            value.location = location;
            // LLVM does not list as live what only the state needs.
            if value.kind == ValueKind::Reference {
                keep(location, location)?;
            }
        }
        // LLVM may give a reference a base that is a copy of it. Each base is right, and none sorts first.
        info.references.sort_unstable();
        info.references.dedup_by_key(|reference| reference.place);
        if self.holds_monitor() {
            let Some(&Location::Stack(slot)) = record.state.last() else { return Err(broken("the lock record moved")) };
            info.frames.iter_mut().for_each(|frame| frame.lock_slot = Some(slot));
        }
        Ok(info)
    }
}

/// Appends the item if it is new.
fn place_in<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|known| *known == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}
