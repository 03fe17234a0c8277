//! Walks a thread's physical frames from inside the signal handler.
//!
//! It reads only the thread's stack and the committed code cache, so a wrong guess gives a broken walk and no fault.
//! This file steps from a whole frame to its caller, and `top_frame` finds the first whole frame.

#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

mod instructions;
mod interpreter;
mod registers;
mod stack;
mod top_frame;

use std::ops::ControlFlow::{self, Break, Continue};

use lanner_vm_structs::code_cache::{Blob, Kind};

use crate::buffer::{End, Frames, MAX_FRAMES, PhysicalFrame};
use crate::layout::Layout;
pub use interpreter::Interpreter;
pub use registers::Registers;
pub use stack::ThreadStack;
use stack::slot;

/// Stubs and entry frames are steps too, though they are not recorded.
const MAX_STEPS: usize = MAX_FRAMES * 4;
/// A continuation's oldest frame is separated from the continuation's entry only by its arguments.
const MAX_ARGUMENT_BYTES: usize = 4096;

/// A whole frame. A compiled one is found by its sp, and an interpreted one by its fp.
#[derive(Clone, Copy)]
pub struct Cursor {
    pc: usize,
    sp: usize,
    fp: usize,
}

pub struct Walker<'a> {
    layout: &'a Layout,
    stack: ThreadStack,
    /// The sp of the frame that has entered the current continuation, or 0.
    continuation_entry: usize,
    frames: &'a mut Frames,
    /// How many more guesses at the first whole frame may be tried.
    guesses: u32,
}

/// A step gives `None` if the frame makes no sense.
type Step = Option<ControlFlow<End, Cursor>>;

impl<'a> Walker<'a> {
    pub fn new(layout: &'a Layout, stack: ThreadStack, continuation_entry: usize, frames: &'a mut Frames) -> Self {
        Walker { layout, stack, continuation_entry, frames, guesses: top_frame::MAX_GUESSES }
    }

    /// Records a frame and its callers.
    pub fn walk(&mut self, mut frame: Cursor) -> End {
        for _ in 0..MAX_STEPS {
            match self.step(frame) {
                Some(Continue(caller)) if caller.sp > frame.sp => frame = caller,
                Some(Break(end)) => return end,
                _ => return End::Broken,
            }
        }
        End::TooDeep
    }

    fn step(&mut self, frame: Cursor) -> Step {
        let layout = self.layout;
        if layout.interpreter.contains(frame.pc) {
            return self.step_interpreted(frame);
        }
        if frame.pc == layout.frame.call_stub_return {
            let wrapper = self.stack.word(frame.fp, layout.frame.call_wrapper_slot)?;
            return self.step_over_native(wrapper.wrapping_add(layout.frame.call_wrapper_anchor));
        }
        let blob = layout.code_cache.find(frame.pc)?;
        match blob.kind {
            Kind::Nmethod => self.step_compiled(frame, &blob),
            Kind::Upcall => {
                let data = frame.sp.wrapping_add_signed(blob.int(layout.frame.upcall_data)? as isize);
                self.step_over_native(data.wrapping_add(layout.frame.upcall_anchor))
            }
            _ if blob.frame_words > 0 => Some(Continue(self.caller_of(frame.sp, &blob)?)),
            // A stub in this place is the return barrier, which thaws the next frames.
            Kind::Stub if self.continuation_entry.wrapping_sub(frame.sp) <= MAX_ARGUMENT_BYTES => {
                Some(Break(End::Frozen))
            }
            _ => None,
        }
    }

    fn step_interpreted(&mut self, frame: Cursor) -> Step {
        let (stack, fp) = (self.stack, frame.fp);
        if fp < frame.sp || !interpreter::is_frame(stack, fp) {
            return None;
        }
        let (method, pool_cache) = (stack.word(fp, interpreter::METHOD)?, stack.word(fp, interpreter::POOL_CACHE)?);
        if !self.frames.push(PhysicalFrame::Interpreted { method, pool_cache }) {
            return Some(Break(End::TooDeep));
        }
        let pc = stack.word(fp, 1)?;
        // The frame's locals extend its caller's frame, so a compiled caller's own sp is saved apart.
        let is_caller_interpreted = self.layout.interpreter.contains(pc);
        let sp = if is_caller_interpreted { slot(fp, 2) } else { stack.word(fp, interpreter::CALLER_SP)? };
        Some(Continue(Cursor { pc, sp, fp: stack.word(fp, 0)? }))
    }

    fn step_compiled(&mut self, frame: Cursor, blob: &Blob) -> Step {
        // A virtual thread's stack ends here, and what follows is its carrier's.
        if blob.contains(self.continuation_return()) && !self.frames.as_slice().is_empty() {
            return Some(Break(End::Complete));
        }
        let mut pc = frame.pc;
        if self.is_deopt_handler(blob, pc) {
            let saved_at = frame.sp.wrapping_add_signed(blob.int(self.layout.nmethod.original_pc)? as isize);
            pc = self.stack.word(saved_at, 0).filter(|&original| blob.contains(original))?;
        }
        if !self.push_compiled(blob, pc)? {
            return Some(Break(End::TooDeep));
        }
        Some(Continue(self.caller_of(frame.sp, blob)?))
    }

    /// Native code has called Java here, and has saved the anchor of the Java frames beyond it.
    fn step_over_native(&self, anchor: usize) -> Step {
        let fields = &self.layout.frame;
        let field = |offset: usize| self.stack.word(anchor.wrapping_add(offset), 0);
        let sp = field(fields.anchor_sp)?;
        if sp == 0 {
            return Some(Break(End::Complete));
        }
        Some(Continue(self.stack.anchored_frame(field(fields.anchor_pc)?, sp, field(fields.anchor_fp)?)?))
    }

    /// Every frame of a fixed size ends with the caller's rbp and the return address.
    fn caller_of(&self, sp: usize, blob: &Blob) -> Option<Cursor> {
        let sp = slot(sp, blob.frame_words);
        Some(Cursor { pc: self.stack.word(sp, -1)?, sp, fp: self.stack.word(sp, -2)? })
    }

    fn push_compiled(&mut self, blob: &Blob, pc: usize) -> Option<bool> {
        let compile_id = blob.int(self.layout.nmethod.compile_id)?;
        let pc_offset = u32::try_from(pc.checked_sub(blob.code)?).ok()?;
        Some(self.frames.push(PhysicalFrame::Compiled { nmethod: blob.address, compile_id, pc_offset }))
    }

    /// The VM deoptimizes a frame by making its callee return to such a handler.
    fn is_deopt_handler(&self, blob: &Blob, pc: usize) -> bool {
        let fields = &self.layout.nmethod;
        blob.address_in(fields.deopt_handler) == Some(pc)
            || blob.address_in(fields.method_handle_deopt_handler) == Some(pc)
    }

    fn continuation_return(&self) -> usize {
        // SAFETY: this is one of the VM's static variables.
        unsafe { lanner_vm_structs::read(self.layout.frame.continuation_return) }
    }
}
