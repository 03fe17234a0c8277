//! A code buffer that can write anywhere, and notes what the VM must be told about each place.

use dynasmrt::{AssemblyOffset, DynasmApi};
use lanner_protocol::{Address, Code, DataConstant, DebugInfo, Relocation, Site, SiteKind};

/// The opcodes that take a 32-bit displacement.
#[derive(Clone, Copy)]
pub enum Relative {
    Call,
    Jump,
    JumpIfEqual,
    JumpIfNotEqual,
    JumpIfAbove,
    JumpIfAboveOrEqual,
    /// `lea r10, [rip + ...]`.
    AddressToR10,
    /// `lea r14, [rip + ...]`.
    AddressToR14,
    /// `mov r10, [rip + ...]`.
    LoadToR10,
}

impl Relative {
    fn opcode(self) -> &'static [u8] {
        match self {
            Relative::Call => &[0xe8],
            Relative::Jump => &[0xe9],
            Relative::JumpIfEqual => &[0x0f, 0x84],
            Relative::JumpIfNotEqual => &[0x0f, 0x85],
            Relative::JumpIfAbove => &[0x0f, 0x87],
            Relative::JumpIfAboveOrEqual => &[0x0f, 0x83],
            Relative::AddressToR10 => &[0x4c, 0x8d, 0x15],
            Relative::AddressToR14 => &[0x4c, 0x8d, 0x35],
            Relative::LoadToR10 => &[0x4c, 0x8b, 0x15],
        }
    }
}

/// Intel's recommended no-ops. The one of eight bytes is left out: to the VM it marks a call.
const NOPS: [&[u8]; 7] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
];
const POST_CALL_NOP: [u8; 8] = [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0];
/// `int3`, for bytes that must never run.
pub const FILLER: u8 = 0xcc;

#[derive(Default)]
pub struct Assembler {
    pub code: Code,
    pub pc: u32,
}

impl Assembler {
    pub fn note(&mut self, kind: SiteKind) {
        self.code.sites.push(Site { pc: self.pc, kind });
    }

    pub fn mark(&mut self, name: &str) {
        self.note(SiteKind::Mark(name.into()));
    }

    /// `target` is counted from the start of the code, so the data section is negative.
    pub fn relative(&mut self, op: Relative, target: i64) {
        self.extend(op.opcode());
        self.push_i32((target - i64::from(self.pc + 4)) as i32);
    }

    /// To an address in the code cache, which the VM fills in.
    pub fn foreign(&mut self, op: Relative, target: &str, debug: Option<DebugInfo>) {
        self.note(SiteKind::ForeignCall { target: target.into(), debug });
        self.extend(op.opcode());
        self.push_i32(0);
    }

    /// Jumps over what `skipped` emits.
    pub fn skip(&mut self, op: Relative, skipped: impl FnOnce(&mut Self)) {
        let start = self.pc;
        self.relative(op, 0);
        skipped(self);
        let end = std::mem::replace(&mut self.pc, start);
        self.relative(op, end.into());
        self.pc = end;
    }

    /// Emits behind all the code so far, and returns where.
    pub fn out_of_line(&mut self, body: impl FnOnce(&mut Self)) -> u32 {
        let start = self.code.bytes.len() as u32;
        let back = std::mem::replace(&mut self.pc, start);
        body(self);
        self.pc = back;
        start
    }

    /// Eight bytes that the agent fills in.
    pub fn address(&mut self, name: &str) {
        self.code.relocations.push(Relocation { offset: self.pc, target: Address::Named(name.into()) });
        self.push_u64(0);
    }

    /// The constant's place in the data section.
    pub fn data(&mut self, constant: DataConstant) -> i64 {
        let data = &mut self.code.data;
        let index = data.iter().position(|&known| known == constant).unwrap_or(data.len());
        data.extend((index == data.len()).then_some(constant));
        -8 * (index as i64 + 1)
    }

    pub fn nops(&mut self, mut count: u32) {
        while count > 0 {
            let nop = NOPS[(count as usize).min(NOPS.len()) - 1];
            self.extend(nop);
            count -= nop.len() as u32;
        }
    }

    /// Pads until the byte `ahead` of here is aligned.
    pub fn align_ahead(&mut self, ahead: u32, alignment: u32) {
        self.nops((self.pc + ahead).next_multiple_of(alignment) - (self.pc + ahead));
    }

    pub fn post_call_nop(&mut self) {
        self.extend(POST_CALL_NOP);
    }

    pub fn finish(mut self) -> Code {
        self.code.sites.sort_by_key(|site| site.pc);
        self.code
    }
}

impl DynasmApi for Assembler {
    fn offset(&self) -> AssemblyOffset {
        AssemblyOffset(self.pc as usize)
    }

    fn push(&mut self, byte: u8) {
        match self.code.bytes.get_mut(self.pc as usize) {
            Some(old) => *old = byte,
            None => self.code.bytes.push(byte),
        }
        self.pc += 1;
    }

    fn align(&mut self, alignment: usize, with: u8) {
        while !(self.pc as usize).is_multiple_of(alignment) {
            self.push(with);
        }
    }
}

impl Extend<u8> for Assembler {
    fn extend<T: IntoIterator<Item = u8>>(&mut self, bytes: T) {
        bytes.into_iter().for_each(|byte| self.push(byte));
    }
}

impl<'a> Extend<&'a u8> for Assembler {
    fn extend<T: IntoIterator<Item = &'a u8>>(&mut self, bytes: T) {
        self.extend(bytes.into_iter().copied());
    }
}
