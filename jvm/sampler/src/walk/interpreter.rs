//! The interpreter's code and the layout of its frames.

use std::ops::Range;

use lanner_vm_structs::VmStructs;

use super::stack::{ThreadStack, slot};
use crate::Result;
use lanner_vm_structs::memory::{self, Bytes};

/// The slots of a frame, in words from its fp. The VM's tables give only the first.
pub const CALLER_SP: isize = -1;
pub const METHOD: isize = -3;
pub const POOL_CACHE: isize = -6;
const LOCALS: isize = -7;
/// This is the last slot to be pushed.
pub const MONITORS: isize = -9;

/// `push rax; push rbp; mov rbp, rsp; push r13`, with which a method's entry starts its frame.
const FRAME_SETUP: [u8; 7] = [0x50, 0x55, 0x48, 0x8b, 0xec, 0x41, 0x55];
/// From here on, rbp points at the new frame.
const FRAME_LINKED: usize = 5;

pub struct Interpreter {
    code: Range<usize>,
    entries: Vec<Entry>,
}

/// The part of a method's entry that runs while rbp is still the caller's.
pub struct Entry {
    code: Range<usize>,
    /// An intrinsic's entry never builds a frame.
    pub builds_frame: bool,
}

impl Interpreter {
    pub fn new(vm: VmStructs) -> Result<Interpreter> {
        let queue = vm.static_pointer("AbstractInterpreter::_code")?;
        let (buffer, end) = (vm.offset("StubQueue::_stub_buffer")?, vm.offset("StubQueue::_queue_end")?);
        let (size, description) =
            (vm.offset("InterpreterCodelet::_size")?, vm.offset("InterpreterCodelet::_description")?);
        let read_codelets = || {
            let start = memory::word_at(queue, buffer)?;
            let code = Bytes::read(start, Bytes::read(queue.wrapping_add(end), 4)?.size(0)?)?;
            let mut entries = Vec::new();
            let mut offset = 0;
            while offset < code.0.len() {
                let next = offset.checked_add(code.size(offset.wrapping_add(size))?.max(1))?;
                if is_method_entry(code.word(offset.wrapping_add(description))?) {
                    entries.push(Entry::new(start.wrapping_add(offset), code.0.get(offset..next)?));
                }
                offset = next;
            }
            Some(Interpreter { code: start..start.wrapping_add(offset), entries })
        };
        match read_codelets() {
            Some(interpreter) if interpreter.entries.iter().any(|entry| entry.builds_frame) => Ok(interpreter),
            _ => Err("the sampler does not know this JVM's interpreter".into()),
        }
    }

    pub fn contains(&self, pc: usize) -> bool {
        self.code.contains(&pc)
    }

    pub fn entry_at(&self, pc: usize) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.code.contains(&pc))
    }
}

impl Entry {
    fn new(start: usize, code: &[u8]) -> Entry {
        let setup = code.windows(FRAME_SETUP.len()).position(|bytes| bytes == FRAME_SETUP);
        let length = setup.map_or(code.len(), |offset| offset.wrapping_add(FRAME_LINKED));
        Entry { code: start..start.wrapping_add(length), builds_frame: setup.is_some() }
    }
}

fn is_method_entry(description: usize) -> bool {
    const PREFIX: &[u8] = b"method entry point";
    Bytes::read(description, PREFIX.len()).is_some_and(|text| text.0 == PREFIX)
}

/// Two slots of a frame hold small distances from its fp, which few other words resemble.
pub fn is_frame(stack: ThreadStack, fp: usize) -> bool {
    const MAX_SLOTS: isize = 1 << 17;
    let (Some(locals), Some(monitors)) = (stack.word(fp, LOCALS), stack.word(fp, MONITORS)) else { return false };
    (0..MAX_SLOTS).contains(&(locals as isize))
        && (-MAX_SLOTS..=MONITORS).contains(&(monitors as isize))
        && stack.contains(slot(fp, locals as isize))
}
