//! Finds the first whole frame of a thread that was interrupted at an arbitrary instruction of Java code.
//!
//! The kind of code suggests a few places for the return address, the likeliest first. A guess is accepted only if the
//! walk from it reaches a proper end, since a stack is full of stale return addresses.

use super::instructions::{self, Call};
use super::stack::slot;
use super::{Cursor, Registers, Walker, interpreter};
use crate::buffer::{End, PhysicalFrame};
use lanner_vm_structs::code_cache::{Blob, Kind};

/// This bounds the handler's time, since each guess may cost a walk.
pub const MAX_GUESSES: u32 = 8;
/// This bounds the recursion through nested signal frames, and so the stack that the handler needs.
const GUESSES_PER_SIGNAL_FRAME: u32 = 5;
/// A stub that saves all the vector registers has a frame of nearly this size.
const MAX_SCANNED_WORDS: isize = 512;
const MAX_NATIVE_FRAMES: usize = 32;

impl Walker<'_> {
    /// `anchored` is the frame that the thread's anchor names, which Java code sets just before it enters the VM.
    pub fn walk_interrupted(&mut self, registers: &Registers, anchored: Option<Cursor>) -> End {
        let layout = self.layout;
        if let Some(end) = anchored.and_then(|frame| self.guess(frame)) {
            return end;
        }
        let end = if layout.interpreter.contains(registers.pc) {
            self.in_interpreter(registers)
        } else {
            match layout.code_cache.find(registers.pc) {
                Some(blob) if self.is_method_body(&blob, registers.pc) => self.in_compiled(registers, &blob),
                Some(blob) => self.in_stub(registers, &blob),
                None => self.in_leaf(registers),
            }
        };
        end.unwrap_or(End::Broken)
    }

    /// An nmethod ends with stubs for some of its calls, and a method handle's linker has no frame.
    fn is_method_body(&self, blob: &Blob, pc: usize) -> bool {
        let stubs = blob.address_in(self.layout.nmethod.stubs).unwrap_or(0);
        let is_in_stub = (pc >= stubs && stubs > blob.code) || instructions::is_trampoline(blob, pc);
        blob.kind == Kind::Nmethod && blob.frame_words > 0 && !is_in_stub
    }

    fn in_compiled(&mut self, registers: &Registers, blob: &Blob) -> Option<End> {
        let Registers { pc, sp, fp, .. } = *registers;
        let is_in_prologue = self.layout.code_cache.frame_complete(blob).is_some_and(|complete| pc < complete);
        let is_in_epilogue = instructions::has_released_frame(blob, pc);
        self.push_compiled(blob, if is_in_prologue || is_in_epilogue { blob.code } else { pc })?;

        let has_frame = if is_in_prologue { instructions::has_allocated_frame(blob, pc) } else { !is_in_epilogue };
        if has_frame && let Some(caller) = self.caller_of(sp, blob) {
            // One form of prologue saves rbp only after it has allocated the frame.
            let is_rbp_unsaved = is_in_prologue && !(sp..caller.sp).contains(&fp);
            if let Some(end) = self.guess(if is_rbp_unsaved { Cursor { fp, ..caller } } else { caller }) {
                return Some(end);
            }
        }
        if let Some(end) = self.return_address_on_top(registers) {
            return Some(end);
        }
        // A slow path has pushed some registers below the frame.
        for words in blob.frame_words..blob.frame_words.saturating_add(MAX_SCANNED_WORDS) {
            if let Some(end) = self.guess_return_slot(slot(sp, words), 0) {
                return Some(end);
            }
        }
        // The frames up to the break are better than none, if the first caller looks right.
        let caller = self.caller_of(sp, blob).filter(|caller| has_frame && self.is_return_address(caller.pc))?;
        Some(self.walk(caller))
    }

    fn in_interpreter(&mut self, registers: &Registers) -> Option<End> {
        let Registers { pc, sp, fp, rbx, r13, .. } = *registers;
        let (layout, stack) = (self.layout, self.stack);
        // A method is entered with its `Method` in rbx and its caller's sp in r13.
        let entered = PhysicalFrame::Interpreted { method: rbx, pool_cache: 0 };
        if let Some(entry) = layout.interpreter.entry_at(pc) {
            if entry.builds_frame {
                self.frames.push(entered);
            }
            return self.in_adapter(registers).or_else(|| self.in_leaf(registers));
        }
        if stack.contains(fp) && sp > slot(fp, interpreter::MONITORS) {
            let caller_sp = stack.word(fp, interpreter::CALLER_SP).unwrap_or(r13);
            self.frames.push(entered);
            if let Some(end) = self.guess_return(stack.word(fp, 1)?, caller_sp, stack.word(fp, 0)?) {
                return Some(end);
            }
            self.frames.truncate(0);
        }
        // A return has the caller's sp in rbx, restores rbp, and then pops the return address into r13.
        if stack.contains(rbx) {
            for return_address in [r13, stack.word(sp, 0)?] {
                if !layout.interpreter.contains(return_address)
                    && let Some(end) = self.guess_return(return_address, rbx, fp)
                {
                    return Some(end);
                }
            }
        }
        if interpreter::is_frame(stack, fp) {
            return Some(self.walk(Cursor { pc, sp, fp }));
        }
        self.in_leaf(registers)
    }

    /// The return address is on top or, while arguments are moved, in rax. The caller's sp may be in r13.
    fn in_adapter(&mut self, registers: &Registers) -> Option<End> {
        let Registers { sp, fp, rax, r13, .. } = *registers;
        for return_address in [self.stack.word(sp, 0)?, rax, self.stack.word(sp, 1)?] {
            for caller_sp in [r13, slot(sp, 1), sp] {
                if let Some(end) = self.guess_return(return_address, caller_sp, fp) {
                    return Some(end);
                }
            }
        }
        None
    }

    fn in_stub(&mut self, registers: &Registers, blob: &Blob) -> Option<End> {
        let Registers { pc, sp, fp, .. } = *registers;
        let end = match blob.kind {
            Kind::Adapter => self.in_adapter(registers),
            Kind::Upcall => self.guess(Cursor { pc, sp, fp }),
            _ => self.return_address_on_top(registers),
        };
        if end.is_some() {
            return end;
        }
        if blob.frame_words > 0
            && let Some(caller) = self.caller_of(sp, blob)
            && let Some(end) = self.guess_return(caller.pc, caller.sp, caller.fp)
        {
            return Some(end);
        }
        self.in_leaf(registers)
    }

    /// Handles a stub or a C function that Java code has called without setting the anchor.
    fn in_leaf(&mut self, registers: &Registers) -> Option<End> {
        let Registers { sp, fp, .. } = *registers;
        let stack = self.stack;
        // The VM and most stubs keep a frame pointer. Each has a moment without, and the C library has none.
        if let Some(end) = self.scan(sp, 2, fp) {
            return Some(end);
        }
        let (mut link, mut scan_from) = (fp, sp);
        for _ in 0..MAX_NATIVE_FRAMES {
            let (Some(next), Some(pc)) = (stack.word(link, 0), stack.word(link, 1)) else { break };
            if link < scan_from || interpreter::is_frame(stack, link) {
                break;
            }
            // The VM's handler for a null check or a poll has interrupted Java code, or another profiler's has.
            if let Some(interrupted) = Registers::in_signal_frame(stack, slot(link, 2))
                && self.guesses >= GUESSES_PER_SIGNAL_FRAME
            {
                self.guesses = self.guesses.saturating_sub(GUESSES_PER_SIGNAL_FRAME);
                return Some(self.walk_interrupted(&interrupted, None));
            }
            if !self.follows_java_call(pc)
                && let Some(end) = self.guess_return(pc, slot(link, 2), next)
            {
                return Some(end);
            }
            if self.is_return_address(pc) {
                break;
            }
            (link, scan_from) = (next, link);
        }
        if let Some(end) = self.scan(scan_from, MAX_SCANNED_WORDS, link) {
            return Some(end);
        }
        // While a continuation is thawed, the stack above its entry is being overwritten.
        if self.continuation_entry != 0 && self.frames.as_slice().is_empty() {
            return Some(self.walk(Cursor { pc: self.continuation_return(), sp: self.continuation_entry, fp }));
        }
        None
    }

    /// Searches the stack for the return address of a call to a stub or to C.
    fn scan(&mut self, sp: usize, words: isize, fp: usize) -> Option<End> {
        for index in 0..words {
            if !self.follows_java_call(self.stack.word(sp, index)?)
                && let Some(end) = self.guess_return_slot(slot(sp, index), fp)
            {
                return Some(end);
            }
        }
        None
    }

    /// Handles code that has pushed nothing, or only rbp.
    fn return_address_on_top(&mut self, registers: &Registers) -> Option<End> {
        let Registers { sp, fp, .. } = *registers;
        self.guess_return_slot(sp, fp).or_else(|| self.guess_return_slot(slot(sp, 1), fp))
    }

    /// The caller's rbp is either still in `fp`, or saved next to the return address.
    fn guess_return_slot(&mut self, address: usize, fp: usize) -> Option<End> {
        let fp = if fp > address { fp } else { self.stack.word(address, -1).unwrap_or(0) };
        self.guess_return(self.stack.word(address, 0)?, slot(address, 1), fp)
    }

    fn guess_return(&mut self, pc: usize, sp: usize, fp: usize) -> Option<End> {
        if !self.stack.contains(sp) || !self.is_return_address(pc) {
            return None;
        }
        self.guess(Cursor { pc, sp, fp })
    }

    /// Walks from a frame, and takes back what it has recorded if the walk breaks.
    fn guess(&mut self, frame: Cursor) -> Option<End> {
        if self.guesses == 0 {
            return None;
        }
        let before = self.frames.as_slice().len();
        let end = self.walk(frame);
        let after = self.frames.as_slice().len();
        if end != End::Broken && after > 0 {
            return Some(end);
        }
        // A walk that broke at once has cost next to nothing.
        if after > before {
            self.guesses = self.guesses.saturating_sub(1);
        }
        self.frames.truncate(before);
        None
    }

    /// Returns whether a Java method may return to `pc`.
    fn is_return_address(&self, pc: usize) -> bool {
        let layout = self.layout;
        if layout.interpreter.contains(pc) || pc == layout.frame.call_stub_return {
            return true;
        }
        let Some(blob) = layout.code_cache.find(pc) else { return false };
        match blob.kind {
            Kind::Nmethod => instructions::call_before(&blob, pc).is_some() || self.is_deopt_handler(&blob, pc),
            Kind::Upcall => true,
            // Only a continuation's return barrier is returned to without having called.
            Kind::Stub => self.continuation_entry != 0 && instructions::call_before(&blob, pc).is_none(),
            Kind::Adapter => false,
        }
    }

    /// Returns whether `pc` follows a direct call of a compiled method, and so is not where a leaf returns to.
    fn follows_java_call(&self, pc: usize) -> bool {
        let code_cache = &self.layout.code_cache;
        let call = code_cache.find(pc).and_then(|caller| instructions::call_before(&caller, pc));
        let Some(Call::Direct { target }) = call else { return false };
        let Some(callee) = code_cache.find(target) else { return false };
        callee.kind == Kind::Nmethod && !instructions::is_trampoline(&callee, target)
    }
}
