//! Verification by type inference (JVMS 4.10.2), since the front end trusts its bytecode.
//!
//! It checks jumps, the stack, locals, primitive and array types, and that objects are constructed before use. It
//! reads no other class, so one class passes for any other; no code is ever generated that touches an object's fields.

mod frame;
mod step;

use std::collections::BTreeSet;

use lanner_metadata::bytecode::{Instruction, Opcode, decode};

use self::frame::{Frame, Slot};
use crate::class::{ClassError, ClassFile, Code, Member, STATIC};
use crate::descriptor::split_method;

/// A method's instructions times its locals, stack slots and handlers. It also bounds the front end's states.
const MAX_AREA: usize = 1 << 24;
/// Slots visited for one class.
const MAX_WORK: usize = 1 << 28;

enum Failure {
    At(u32, String),
    TooLarge,
    TooSlow,
}

impl Failure {
    fn of(instruction: &Instruction, why: String) -> Failure {
        Failure::At(instruction.bci, format!("{}: {why}", instruction.opcode))
    }
}

pub fn class(class: &ClassFile) -> Result<(), ClassError> {
    let mut work = 0;
    for (method, code) in class.methods.iter().filter_map(|method| Some((method, method.code.as_ref()?))) {
        Verifier { class, method, code, work: &mut work }.run().map_err(|failure| {
            let method = format!("{}{}", method.name, method.descriptor);
            match failure {
                Failure::At(bci, why) => ClassError::Unverifiable { method, bci, why },
                Failure::TooLarge => ClassError::OverLimit(format!(
                    "the instructions of {method} times its locals, stack slots and handlers exceed {MAX_AREA}"
                )),
                Failure::TooSlow => ClassError::OverLimit(format!("verifying it takes more than {MAX_WORK} steps")),
            }
        })?;
    }
    Ok(())
}

struct Verifier<'a> {
    class: &'a ClassFile,
    method: &'a Member,
    code: &'a Code,
    work: &'a mut usize,
}

impl Verifier<'_> {
    fn run(&mut self) -> Result<(), Failure> {
        let code = self.code;
        let all = decode(&code.bytes).map_err(|error| Failure::At(error.bci, error.defect.to_string()))?;
        let width = usize::from(code.max_locals) + usize::from(code.max_stack) + 1;
        if all.len() * (width + code.catches.len()) > MAX_AREA {
            return Err(Failure::TooLarge);
        }
        let index = |from: u32, to: u32| {
            let missing = |_| Failure::At(from, format!("no instruction starts at {}", to as i32));
            all.binary_search_by_key(&to, |instruction| instruction.bci).map_err(missing)
        };
        let mut is_join = vec![false; all.len()];
        for instruction in &all {
            self.check_local(instruction).map_err(|why| Failure::of(instruction, why))?;
            for &target in &instruction.targets {
                is_join[index(instruction.bci, target)?] = true;
            }
        }
        let mut handlers = Vec::new();
        for catch in &code.catches {
            let end = if catch.end as usize == code.bytes.len() { all.len() } else { index(catch.start, catch.end)? };
            let (range, target) = (index(catch.start, catch.start)?..end, index(catch.start, catch.target)?);
            if range.is_empty() || (catch.class != 0 && self.class.pool.class(catch.class).is_err()) {
                return Err(Failure::At(catch.start, "an exception handler has no range or no class".into()));
            }
            is_join[target] = true;
            handlers.push((range, target));
        }
        if let Some(last) = all.last().filter(|last| last.opcode.falls_through()) {
            return Err(Failure::At(last.bci, "control runs off the end of the code".into()));
        }
        match all.iter().find(|instruction| matches!(instruction.opcode, Opcode::JSR | Opcode::JSR_W | Opcode::RET)) {
            // The front end refuses such a method before it looks at anything else.
            Some(_) if self.class.version <= 50 => return Ok(()),
            Some(instruction) => {
                return Err(Failure::At(instruction.bci, "jsr and ret are not allowed since Java 7".into()));
            }
            None => {}
        }

        let mut frames: Vec<Option<Frame>> = vec![None; all.len()];
        frames[0] = Some(self.entry().map_err(|why| Failure::At(0, why))?);
        let mut pending = BTreeSet::from([0]);
        while let Some(start) = pending.pop_first() {
            let Some(mut frame) = frames[start].clone() else { continue };
            for (at, instruction) in all.iter().enumerate().skip(start) {
                let fail = |why| Failure::of(instruction, why);
                let mut reach = |target: usize, frame: &Frame| {
                    let changed = match &mut frames[target] {
                        Some(known) => known.merge(frame).map_err(fail)?,
                        unknown => unknown.replace(frame.clone()).is_none(),
                    };
                    if changed {
                        pending.insert(target);
                    }
                    Ok(())
                };
                self.spend(width * (1 + instruction.targets.len()) + handlers.len())?;
                for (_, target) in handlers.iter().filter(|(range, _)| range.contains(&at)) {
                    self.spend(width)?;
                    reach(*target, &frame.catching().map_err(fail)?)?;
                }
                self.step(instruction, &mut frame).map_err(fail)?;
                for &target in &instruction.targets {
                    reach(index(instruction.bci, target)?, &frame)?;
                }
                if !instruction.opcode.falls_through() {
                    break;
                } else if is_join[at + 1] {
                    reach(at + 1, &frame)?;
                    break;
                }
            }
        }
        Ok(())
    }

    fn spend(&mut self, steps: usize) -> Result<(), Failure> {
        *self.work += steps;
        if *self.work > MAX_WORK { Err(Failure::TooSlow) } else { Ok(()) }
    }

    /// The front end's analyses also visit the code that nothing reaches.
    fn check_local(&self, instruction: &Instruction) -> Result<(), String> {
        let local = usize::from(instruction.local);
        if local + instruction.opcode.local_slots() > self.code.max_locals.into() {
            return Err(format!("local {local} is beyond the {} that the method declares", self.code.max_locals));
        }
        Ok(())
    }

    fn entry(&self) -> Result<Frame, String> {
        let mut frame = Frame::new(self.code.max_locals.into(), self.code.max_stack.into());
        let is_constructor = self.method.name == "<init>" && self.class.superclass.is_some();
        let this = if is_constructor { Slot::UnbuiltThis } else { Slot::of_class(&self.class.name) };
        let parameters = split_method(&self.method.descriptor).unwrap_or_default().0.into_iter().map(Slot::of);
        let mut local = 0;
        for slot in (!self.method.is(STATIC)).then_some(this).into_iter().chain(parameters) {
            if local + slot.size() > self.code.max_locals.into() {
                return Err("the parameters do not fit in the method's locals".into());
            }
            frame.store(local, slot);
            local += slot.size();
        }
        Ok(frame)
    }
}
