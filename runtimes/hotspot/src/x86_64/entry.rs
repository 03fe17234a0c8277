//! A method's entry points and prologue, which replace LLVM's lone stack adjustment and grow backwards from there.

use dynasmrt::DynasmApi;
use lanner_metadata::ClassId;
use lanner_protocol::DataConstant;

use super::assembler::{Assembler, Relative};
use crate::Config;
use crate::config::data;

/// Where LLVM's code starts is a multiple of this, which keeps its loops aligned.
const TEXT_ALIGNMENT: u32 = 32;

pub struct Entry<'a> {
    pub config: &'a Config,
    pub frame_size: u32,
    /// The larger of the frame and what deoptimizing it needs.
    pub stack_need: u32,
    pub is_osr: bool,
    pub has_receiver: bool,
    /// For a static method: its class, if another thread may still be initializing that.
    pub uninitialized: Option<ClassId>,
}

impl Entry<'_> {
    /// The lengths of the part before the verified entry, and from there to the body.
    fn measure(&self) -> (u32, u32) {
        let (mut unverified, mut verified) = (Assembler::default(), Assembler::default());
        self.check_receiver(&mut unverified);
        self.prologue(&mut verified, 0);
        (unverified.pc, verified.pc)
    }

    /// Where LLVM's code has to start for the entry to fit before it.
    pub fn text_start(&self) -> u32 {
        let (unverified, verified) = self.measure();
        (unverified.next_multiple_of(8) + verified).next_multiple_of(TEXT_ALIGNMENT)
    }

    /// Falls through to `body`.
    pub fn emit(&self, a: &mut Assembler, body: u32) {
        let (unverified, verified) = self.measure();
        // The VM overwrites the first instruction in one store when it discards the code.
        a.pc = (body - verified) / 8 * 8 - unverified;
        self.check_receiver(a);
        let slow = a.out_of_line(|a| {
            a.foreign(Relative::Call, data!("nmethod_entry_barrier"), None);
            a.relative(Relative::Jump, body.into());
        });
        self.prologue(a, slow);
        a.nops(body - a.pc);
    }

    /// The inline cache's check: rax points at the class that the caller expects.
    fn check_receiver(&self, a: &mut Assembler) {
        let c = self.config;
        a.mark("UNVERIFIED_ENTRY");
        if self.has_receiver {
            if c.compact_headers != 0 {
                asm!(a; mov r10, [rsi]; shr r10, c.mark_class_shift as i8);
            } else {
                asm!(a; mov r10d, [BYTE rsi + c.class_offset as i8]);
            }
            asm!(a; cmp r10d, [BYTE rax + c.cached_class as i8]);
            a.foreign(Relative::JumpIfNotEqual, data!("SharedRuntime_ic_miss_stub"), None);
        }
    }

    fn prologue(&self, a: &mut Assembler, barrier: u32) {
        let c = self.config;
        a.mark("VERIFIED_ENTRY");
        if self.is_osr {
            a.mark("OSR_ENTRY");
        }
        if let Some(class) = self.uninitialized {
            let slot = a.data(DataConstant::Class(class));
            a.relative(Relative::LoadToR10, slot);
            asm!(a; cmp BYTE [r10 + c.class_state as i32], c.fully_initialized as i8);
            a.skip(Relative::JumpIfEqual, |a| {
                asm!(a; cmp r15, [r10 + c.class_initializer as i32]);
                a.foreign(Relative::JumpIfNotEqual, data!("SharedRuntime_handle_wrong_method_stub"), None);
            });
        }
        // Overflow must strike before the frame exists. The shadow zone has room for a frame of up to a page.
        let extra_pages =
            if i64::from(self.stack_need) > c.page_size { i64::from(self.stack_need) / c.page_size + 1 } else { 0 };
        for page in c.shadow_pages..=c.shadow_pages + extra_pages {
            asm!(a; mov [rsp + (-page * c.page_size) as i32], eax);
        }
        asm!(a; push rbp);
        if c.keep_frame_pointer != 0 {
            asm!(a; mov rbp, rsp);
        }
        match i8::try_from(self.frame_size - 16) {
            Ok(size) => asm!(a; sub rsp, BYTE size),
            Err(_) => asm!(a; sub rsp, (self.frame_size - 16) as i32),
        }
        a.align_ahead(0, 4);
        a.mark("FRAME_COMPLETE");
        a.mark("ENTRY_BARRIER_PATCH");
        asm!(a; cmp DWORD [BYTE r15 + c.entry_guard as i8], DWORD 0);
        a.relative(Relative::JumpIfNotEqual, barrier.into());
    }
}
