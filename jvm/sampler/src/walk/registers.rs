//! The registers of interrupted code, as the kernel saves them for a signal handler.

use std::ffi::c_int;
use std::mem::offset_of;

use libc::{REG_R13, REG_RAX, REG_RBP, REG_RBX, REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP, ucontext_t};

use super::stack::ThreadStack;

/// The size of the kernel's `ucontext`, which lies between a handler's return address and its `siginfo`.
const CONTEXT_SIZE: usize = 304;
/// The vector registers are saved after the `siginfo` and some padding.
const MAX_VECTORS_OFFSET: usize = 512;

pub struct Registers {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
    pub rax: usize,
    pub rbx: usize,
    pub r13: usize,
}

impl Registers {
    /// Another profiler's timer often expires on the same tick. The kernel then stacks both signals, and this one
    /// seems to interrupt the first instruction of the other's handler, whose third argument is the real context.
    ///
    /// # Safety
    ///
    /// `context` must be the context of the signal that is being handled.
    pub unsafe fn interrupted(mut context: *const ucontext_t) -> Registers {
        loop {
            // SAFETY: the caller vouches for the first context. Only the kernel's entry into a handler leaves five
            // registers as they are tested below, and it has then written a context at rdx.
            let all = unsafe { &(*context).uc_mcontext.gregs };
            let register = |name: c_int| all.get(name as usize).map_or(0, |&value| value as usize);
            let third_argument = register(REG_RDX);
            let is_entering_handler = third_argument == register(REG_RSP).wrapping_add(8)
                && third_argument.is_multiple_of(16)
                && register(REG_RSI) == third_argument.wrapping_add(CONTEXT_SIZE)
                && (1..=64).contains(&register(REG_RDI))
                && register(REG_RAX) == 0;
            if !is_entering_handler {
                return Registers::new(register);
            }
            context = third_argument as *const ucontext_t;
        }
    }

    /// Returns `None` unless there is a signal's context at this address, which its pointer to the vectors shows.
    pub fn in_signal_frame(stack: ThreadStack, context: usize) -> Option<Registers> {
        let vectors = stack.word(context.wrapping_add(offset_of!(ucontext_t, uc_mcontext.fpregs)), 0)?;
        if !vectors.is_multiple_of(64) || !(CONTEXT_SIZE..MAX_VECTORS_OFFSET).contains(&vectors.wrapping_sub(context)) {
            return None;
        }
        let all = context.wrapping_add(offset_of!(ucontext_t, uc_mcontext.gregs));
        let registers = Registers::new(|name| stack.word(all, name as isize).unwrap_or(0));
        if registers.sp > vectors && stack.contains(registers.sp) { Some(registers) } else { None }
    }

    fn new(register: impl Fn(c_int) -> usize) -> Registers {
        Registers {
            pc: register(REG_RIP),
            sp: register(REG_RSP),
            fp: register(REG_RBP),
            rax: register(REG_RAX),
            rbx: register(REG_RBX),
            r13: register(REG_R13),
        }
    }
}
