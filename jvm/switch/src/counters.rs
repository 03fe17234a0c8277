//! Counts the calls of optimized code. Its first instruction becomes a jump to a stub, which counts, runs that
//! instruction, and jumps back.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler, dynasm};
use lanner_vm_structs::Result;

use crate::jump::FirstWord;
use crate::locks::LockedVm;
use crate::nmethod::{CodeId, Nmethod};

/// A thread may be preempted inside a stub, so none is ever used for other code. Only touched pages take memory.
const MAX_STUBS: usize = 1 << 15;
/// Each stub and each counter has a cache line. They are on different pages, or counting would flush the pipeline.
const LINE_BYTES: usize = 64;
const STUBS_BYTES: usize = MAX_STUBS * LINE_BYTES;
/// The stubs must lie within a jump's reach of the whole code cache.
const MAX_DISTANCE: usize = 1 << 30;
const SEARCH_STEP: usize = 16 << 20;
/// Each prologue starts with one of two instructions of this length. Neither depends on where it stands.
const FIRST_INSTRUCTION_BYTES: usize = 7;
const STACK_BANG: [u8; 3] = [0x89, 0x84, 0x24];
const SUB_RSP: [u8; 3] = [0x48, 0x81, 0xec];

pub struct Counters {
    /// The stubs start here, and the counters follow them.
    base: usize,
    stubs: HashMap<CodeId, usize>,
    /// A method has a stub for each of its nmethods that was counted.
    stubs_of_method: HashMap<usize, Vec<usize>>,
    attached: HashMap<CodeId, FirstWord>,
}

impl Counters {
    pub fn near(code_cache: usize) -> Result<Counters> {
        let middle = code_cache / SEARCH_STEP * SEARCH_STEP;
        for distance in (SEARCH_STEP..MAX_DISTANCE).step_by(SEARCH_STEP) {
            for base in [middle.saturating_sub(distance), middle + distance] {
                if map_at(base) {
                    return Ok(Counters {
                        base,
                        stubs: HashMap::new(),
                        stubs_of_method: HashMap::new(),
                        attached: HashMap::new(),
                    });
                }
            }
        }
        Err("there is no room for counters near the code cache".into())
    }

    /// Does nothing if the code is counted already, or cannot be.
    pub fn attach(&mut self, code: &Nmethod) {
        let word = code.first_word();
        if code.counts_its_calls() || !(word.0.starts_with(&STACK_BANG) || word.0.starts_with(&SUB_RSP)) {
            return;
        }
        let Some(stub) = self.stubs.get(&code.id()).copied().or_else(|| self.write_stub(code)) else { return };
        if let Some(jump) = word.jumping(code.entry(), stub) {
            code.set_first_word(jump);
            self.attached.insert(code.id(), word);
        }
    }

    pub fn detach_all(&mut self, vm: &LockedVm) {
        for (id, word) in self.attached.drain() {
            // Code that is merely marked for deoptimization keeps its stub, until the VM puts its own jump there.
            if let Some(code) = vm.find(id) {
                code.set_first_word(word);
            }
        }
    }

    pub fn calls_of(&self, method: usize) -> u64 {
        // SAFETY: each stub has an aligned counter, which is never unmapped.
        let counter = |stub: &usize| unsafe { AtomicU64::from_ptr((stub + STUBS_BYTES) as *mut u64) };
        let stubs = self.stubs_of_method.get(&method).into_iter().flatten();
        stubs.map(|stub| counter(stub).load(Ordering::Relaxed)).sum()
    }

    fn write_stub(&mut self, code: &Nmethod) -> Option<usize> {
        if self.stubs.len() == MAX_STUBS {
            return None;
        }
        let stub = self.base + self.stubs.len() * LINE_BYTES;
        let bytes = assemble(stub, code.first_word(), code.entry())?;
        // SAFETY: the line is mapped, is longer than a stub, and nothing jumps to it yet.
        unsafe { (stub as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.stubs.insert(code.id(), stub);
        self.stubs_of_method.entry(code.method()).or_default().push(stub);
        Some(stub)
    }
}

/// At a method's entry, r10 and the flags hold nothing.
fn assemble(stub: usize, word: FirstWord, entry: usize) -> Option<Vec<u8>> {
    let mut assembler = VecAssembler::<X64Relocation>::new(stub);
    dynasm!(assembler
        ; .arch x64
        ; mov r10, QWORD (stub + STUBS_BYTES) as i64
        ; lock inc QWORD [r10]
        ; .bytes &word.0[..FIRST_INSTRUCTION_BYTES]
        ; mov r10, QWORD (entry + FIRST_INSTRUCTION_BYTES) as i64
        ; jmp r10
    );
    assembler.finalize().ok()
}

/// Returns false if anything is mapped there already.
fn map_at(base: usize) -> bool {
    let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the address is only a hint, so nothing is replaced. A mapping in another place is removed unused.
    unsafe {
        let mapped = libc::mmap(base as *mut _, 2 * STUBS_BYTES, access, flags, -1, 0);
        if mapped != libc::MAP_FAILED && mapped as usize != base {
            libc::munmap(mapped, 2 * STUBS_BYTES);
        }
        mapped as usize == base
    }
}
