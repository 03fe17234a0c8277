//! Turns LLVM's object into an nmethod's code. It overwrites the prologue and each site's patch bytes, and appends
//! slow paths. It never moves an instruction.

use dynasmrt::DynasmApi;
use lanner_ir::{Dispatch, Exit, OnThrow};
use lanner_profile::Reason;
use lanner_protocol::{Code, SiteKind as Note};
use object::{Object, ObjectSection};

use super::assembler::{Assembler, FILLER, Relative};
use super::colour_marks;
use super::entry::Entry;
use super::link::link;
use crate::config::data;
use crate::object_file::{LandingPad, NullFault, Record, landing_pads, null_faults, stack_maps};
use crate::site::{SiteKind, Sites};
use crate::{Config, Error, Result, Unit};

/// Above LLVM's frame: what it takes for its return address, the caller's rbp, and the real return address.
const FRAME_OVERHEAD: u32 = 24;

/// The most bytes that each piece of a site takes.
mod bytes {
    /// A `call` or `jmp` with a 32-bit displacement.
    pub const CALL_OR_JUMP: u32 = 5;
    pub const CONDITIONAL_JUMP: u32 = 6;
    /// The no-ops that align a call's displacement to four bytes.
    pub const CALL_PADDING: u32 = 3;
    /// `mov rax, imm64`.
    pub const LOAD_INLINE_CACHE: u32 = 10;
    pub const POST_CALL_NOP: u32 = 8;
    /// `mov r14, [r15 + disp8]` and `test [r14], eax`.
    pub const POLL: u32 = 4 + 3;
    /// `mov r14d, imm32`.
    pub const LOAD_TRAP_CODE: u32 = 6;
    /// `add rsp, imm32` and `pop rbp`.
    pub const POP_FRAME: u32 = 7 + 1;
    /// `cmp rsp, [r15 + disp32]` and a jump.
    pub const RESERVED_STACK_CHECK: u32 = 7 + CONDITIONAL_JUMP;
    /// `cmp rsp, [r15 + disp8]` and a jump.
    pub const RETURN_POLL: u32 = 4 + CONDITIONAL_JUMP;
    pub const RET: u32 = 1;
    /// `mov r11, r12` and `mov r12, r11`.
    pub const PARK_R12: u32 = 3 + 3;
    /// `xor r12d, r12d`, and `mov r12, imm64`.
    pub const LOAD_ZERO: u32 = 3;
    pub const LOAD_HEAP_BASE: u32 = 10;

    pub const JAVA_CALL: u32 = CALL_PADDING + CALL_OR_JUMP + POST_CALL_NOP;
    pub const RETURN: u32 = POP_FRAME + RETURN_POLL + RET;
}

/// The most bytes that `Patcher::site` writes.
pub fn patch_size(kind: SiteKind, sites: &Sites, config: &Config) -> u32 {
    let with_heap_base = bytes::PARK_R12 + if config.heap_base == 0 { bytes::LOAD_ZERO } else { bytes::LOAD_HEAP_BASE };
    match kind {
        SiteKind::Call { dispatch: Dispatch::Static | Dispatch::Direct, .. } => bytes::JAVA_CALL,
        SiteKind::Call { .. } => bytes::LOAD_INLINE_CACHE + bytes::JAVA_CALL,
        SiteKind::Stub(_) => bytes::CALL_OR_JUMP,
        SiteKind::Refill(_) => with_heap_base + bytes::CALL_OR_JUMP,
        SiteKind::Poll => with_heap_base + bytes::POLL,
        SiteKind::Trap(..) => bytes::LOAD_TRAP_CODE + bytes::CALL_OR_JUMP,
        SiteKind::Return if sites.uses_reserved_stack => bytes::RESERVED_STACK_CHECK + bytes::RETURN,
        SiteKind::Return => bytes::RETURN,
        SiteKind::Throw => bytes::POP_FRAME + bytes::CALL_OR_JUMP,
    }
}

/// Also returns where the object's text starts in the code.
pub fn patch(config: &Config, unit: &Unit, sites: &Sites, object: &[u8]) -> Result<(Code, u32)> {
    let file = object::File::parse(object).map_err(|error| Error::Contract(error.to_string()))?;
    let section = |name| file.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default();
    let (text, maps) = (section(".text"), stack_maps(section(".llvm_stackmaps"))?);
    let frame_size = maps.stack_size + FRAME_OVERHEAD;
    if i64::from(frame_size) > config.max_stack_offset / 2 {
        return Err(Error::FrameTooLarge(frame_size));
    }

    let root = unit.symbols.method(unit.root);
    let interpreter_sizes = sites.all.iter().map(|site| site.state.interpreter_size(&unit.symbols));
    let entry = Entry {
        config,
        frame_size,
        stack_need: interpreter_sizes.fold(frame_size, u32::max),
        is_osr: unit.is_osr,
        has_receiver: !unit.is_osr && !root.is_static,
        uninitialized: Some(root.holder)
            .filter(|&holder| !unit.is_osr && root.is_static && !unit.symbols.class(holder).is_initialized),
    };
    let start = entry.text_start();
    let mut a = Assembler::default();
    a.extend(std::iter::repeat_n(FILLER, start as usize).chain(text.iter().copied()));
    let theirs = their_prologue(maps.stack_size);
    if !text.starts_with(&theirs) || !frame_size.is_multiple_of(16) {
        return Err(Error::Contract("the prologue is more than a stack adjustment".into()));
    }
    entry.emit(&mut a, start + theirs.len() as u32);

    let pads = landing_pads(section(".gcc_except_table"))?;
    let mut patcher = Patcher { a, config, sites, start, frame_size, pads, unwind: None };
    maps.records.iter().try_for_each(|record| patcher.site(record))?;
    let mut a = patcher.a;
    for NullFault { access, on_null } in null_faults(section(".llvm_faultmaps"))? {
        a.pc = start + access;
        a.note(Note::NullFault(start + on_null));
    }
    colour_marks::note(&mut a, &file, start)?;
    a.out_of_line(handlers);
    link(&mut a, config, &file, start)?;

    let code = a.finish();
    let code = Code {
        data_size: (8 * code.data.len() as u32).next_multiple_of(config.code_alignment as u32),
        frame_size,
        rescue_slot: maps.stack_size,
        methods: [unit.root]
            .into_iter()
            .chain(unit.inlined.iter().copied().filter(|&method| method != unit.root))
            .collect(),
        speculations: sites.speculations.clone(),
        has_unsafe_access: sites.has_unsafe_access,
        ..code
    };
    Ok((code, start))
}

fn their_prologue(stack_size: u32) -> Vec<u8> {
    let mut a = Assembler::default();
    match i8::try_from(stack_size) {
        Ok(8) => asm!(&mut a; push rax),
        Ok(size) => asm!(&mut a; sub rsp, BYTE size),
        Err(_) => asm!(&mut a; sub rsp, stack_size as i32),
    }
    a.code.bytes
}

fn handlers(a: &mut Assembler) {
    a.mark("EXCEPTION_HANDLER_ENTRY");
    a.foreign(Relative::Jump, "lanner::find_handler", None);
    for name in ["DEOPT_HANDLER_ENTRY", "DEOPT_MH_HANDLER_ENTRY"] {
        // The VM recognizes a deoptimized frame by exactly this address.
        a.mark(name);
        // A frame that stopped at a poll or a refill has its state in the other registers.
        a.relative(Relative::AddressToR14, a.pc.into());
        asm!(a; push r14);
        a.foreign(Relative::Jump, data!("SharedRuntime_deopt_blob_unpack"), None);
    }
}

struct Patcher<'a> {
    a: Assembler,
    config: &'a Config,
    sites: &'a Sites,
    /// Where LLVM's code starts.
    start: u32,
    frame_size: u32,
    pads: Vec<LandingPad>,
    /// The handler that only passes the exception on, once there is one.
    unwind: Option<u32>,
}

impl Patcher<'_> {
    fn site(&mut self, record: &Record) -> Result<()> {
        let site = self.sites.all.get(record.id).ok_or_else(|| Error::Contract("a call that is no site".into()))?;
        let (end, debug) = (self.start + record.end, site.state.locate(record, site.kind)?);
        self.a.pc = end - patch_size(site.kind, self.sites, self.config);
        let (a, c) = (&mut self.a, self.config);
        match site.kind {
            SiteKind::Call { method, dispatch, on_throw } => {
                let is_direct = matches!(dispatch, Dispatch::Static | Dispatch::Direct);
                // The VM rewrites the displacement, which follows a byte of opcode, while other threads run it.
                let bytes_before_call = if is_direct { 0 } else { bytes::LOAD_INLINE_CACHE };
                a.align_ahead(bytes_before_call + 1, 4);
                a.mark(match dispatch {
                    Dispatch::Static => "INVOKESTATIC",
                    Dispatch::Direct => "INVOKESPECIAL",
                    Dispatch::Virtual => "INVOKEVIRTUAL",
                    Dispatch::Interface => "INVOKEINTERFACE",
                });
                if !is_direct {
                    asm!(a; mov rax, QWORD c.inline_cache_placeholder);
                }
                a.note(Note::JavaCall { method, is_direct, debug });
                a.relative(Relative::Call, (a.pc + bytes::CALL_OR_JUMP).into());
                self.note_handler(record, on_throw)?;
                self.a.post_call_nop();
            }
            SiteKind::Stub(name) => a.foreign(Relative::Call, name, Some(debug)),
            SiteKind::Refill(name) => with_heap_base(a, c, |a| a.foreign(Relative::Call, name, Some(debug))),
            SiteKind::Poll => with_heap_base(a, c, |a| {
                asm!(a; mov r14, [BYTE r15 + (c.poll_data + c.poll_page) as i8]);
                a.mark("POLL_FAR");
                a.note(Note::Poll(debug));
                asm!(a; test [r14], eax);
            }),
            SiteKind::Trap(exit, speculation) => {
                asm!(a; mov r14d, trap_code(c, exit, speculation));
                let stub = if exit.reason == Reason::Unobserved { "lanner::tolerant_trap" } else { "lanner::trap" };
                a.foreign(Relative::Call, stub, Some(debug));
            }
            SiteKind::Return => self.return_to_caller(),
            SiteKind::Throw => throw(a, self.frame_size),
        }
        let spare = end.checked_sub(self.a.pc).ok_or_else(|| Error::Contract("a site outgrew its bytes".into()))?;
        self.a.nops(spare);
        Ok(())
    }

    /// Where a call has no handler, the VM deoptimizes the frame and notes that the call threw.
    fn note_handler(&mut self, record: &Record, on_throw: Option<OnThrow>) -> Result<()> {
        let (c, frame_size) = (self.config, self.frame_size);
        let handler = match on_throw {
            Some(OnThrow::Deoptimize) => return Ok(()),
            Some(OnThrow::Unwind) => *self.unwind.get_or_insert_with(|| {
                self.a.out_of_line(|a| {
                    asm!(a; mov rax, [r15 + c.exception as i32]
                        ; mov QWORD [r15 + c.exception as i32], 0
                        ; mov QWORD [r15 + c.exception_pc as i32], 0);
                    throw(a, frame_size);
                })
            }),
            None => {
                let pad = self.pads.iter().find(|pad| pad.covers.contains(&(record.end - 1)));
                self.start + pad.ok_or_else(|| Error::Contract("a call lost its landing pad".into()))?.start
            }
        };
        self.a.note(Note::Handler(handler));
        Ok(())
    }

    fn return_to_caller(&mut self) {
        let (a, c) = (&mut self.a, self.config);
        pop_frame(a, self.frame_size);
        if self.sites.uses_reserved_stack {
            asm!(a; cmp rsp, [r15 + c.reserved_stack_activation as i32]);
            a.foreign(Relative::JumpIfAboveOrEqual, "lanner::delayed_overflow", None);
        }
        let poll = a.pc;
        let slow = a.out_of_line(|a| {
            a.relative(Relative::AddressToR10, poll.into());
            asm!(a; mov [r15 + c.saved_exception_pc as i32], r10);
            a.foreign(Relative::Jump, data!("SharedRuntime_polling_page_return_handler"), None);
        });
        a.mark("POLL_RETURN_FAR");
        asm!(a; cmp rsp, [BYTE r15 + (c.poll_data + c.poll_word) as i8]);
        a.relative(Relative::JumpIfAbove, slow.into());
        asm!(a; ret);
    }
}

/// LLVM's value for r12 waits in r11 meanwhile, which the site's convention leaves free.
fn with_heap_base(a: &mut Assembler, c: &Config, body: impl FnOnce(&mut Assembler)) {
    asm!(a; mov r11, r12);
    if c.heap_base == 0 {
        asm!(a; xor r12d, r12d);
    } else {
        asm!(a; mov r12, QWORD c.heap_base);
    }
    body(a);
    asm!(a; mov r12, r11);
}

fn pop_frame(a: &mut Assembler, frame_size: u32) {
    match i8::try_from(frame_size - 16) {
        Ok(size) => asm!(a; add rsp, BYTE size),
        Err(_) => asm!(a; add rsp, (frame_size - 16) as i32),
    }
    asm!(a; pop rbp);
}

fn throw(a: &mut Assembler, frame_size: u32) {
    pop_frame(a, frame_size);
    a.foreign(Relative::Jump, "lanner::unwind", None);
}

/// For the trap stub: the VM's reason and action in the low byte, and above it where the speculation's bytes are.
pub(super) fn trap_code(c: &Config, exit: Exit, speculation: usize) -> i32 {
    let (reason, action) = match exit.reason {
        Reason::NullCheck => (c.reason_null, c.action_recompile),
        Reason::BoundsCheck | Reason::HoistedBounds => (c.reason_range, c.action_recompile),
        Reason::ClassCast | Reason::ArrayStore | Reason::ExactArray => (c.reason_class, c.action_recompile),
        // The program has changed its ways, so the profile should see more of it first.
        Reason::TypeProfile => (c.reason_class, c.action_reprofile),
        Reason::Unreached | Reason::SharedExit | Reason::UnseenException => (c.reason_unreached, c.action_reprofile),
        Reason::Unobserved => (c.reason_unreached, c.action_recompile),
        Reason::Unresolved | Reason::Uninitialized => (c.reason_unresolved, c.action_reprofile),
        _ => (c.reason_other, c.action_recompile),
    };
    let place = (8 * speculation as i64) << c.speculation_shift | 8;
    let (action, place) = if exit.speculative { (action, place) } else { (c.action_none, 0) };
    (place << 8 | reason << c.reason_shift | action << c.action_shift) as i32
}
