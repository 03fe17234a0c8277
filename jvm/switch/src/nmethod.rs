//! Reads and changes one piece of the VM's compiled code, and its method's link to it.

use std::sync::atomic::{AtomicI32, AtomicU8, AtomicU64, AtomicUsize, Ordering};

use lanner_vm_structs::read;

use crate::jump::FirstWord;
use crate::layout::Layout;
use crate::locks::LockedVm;

const IN_USE: u8 = 0;
const NOT_ENTRANT: u8 = 1;
/// The collector sets this flag, and leaves the state as it is.
const IS_UNLINKED: u8 = 1 << 6;
/// A concurrent collector sets this before it takes the lock to unlink the code from its method, and the other after.
const IS_UNLOADING: u8 = 1;
const NOT_MARKED_FOR_DEOPTIMIZATION: u8 = 0;
const C1: u8 = 1;
const C2: u8 = 2;
/// At these levels C1's code counts its own calls.
const PROFILED_LEVELS: [u8; 2] = [2, 3];

/// Names an nmethod for good, since the VM never uses an id twice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId {
    pub address: usize,
    pub compilation: i32,
}

/// An nmethod that may be entered. It and its method stay as they are while the locks are held.
pub struct Nmethod<'a> {
    layout: &'a Layout,
    address: usize,
}

impl LockedVm<'_> {
    /// Returns None if the code has been freed or invalidated, or is about to be.
    pub fn find(&self, id: CodeId) -> Option<Nmethod<'_>> {
        self.at(id.address).filter(|code| code.id() == id)
    }

    /// Returns the code that a call of the method runs.
    ///
    /// # Safety
    ///
    /// The address must be that of a loaded `Method`.
    pub unsafe fn code_of(&self, method: usize) -> Option<Nmethod<'_>> {
        // SAFETY: the caller has promised that.
        self.at(unsafe { read(method + self.layout.method_code) })
    }

    fn at(&self, address: usize) -> Option<Nmethod<'_>> {
        let layout = self.layout;
        if !layout.code_cache.is_nmethod(address) {
            return None;
        }
        let code = Nmethod { layout, address };
        let is_valid = code.field::<u8>(layout.state) == IN_USE
            && code.field::<u8>(layout.unloading_state) & IS_UNLOADING == 0
            && code.field::<u8>(layout.flags) & IS_UNLINKED == 0
            && code.field::<u8>(layout.deoptimization_status) == NOT_MARKED_FOR_DEOPTIMIZATION;
        (is_valid && code.entry().is_multiple_of(size_of::<FirstWord>())).then_some(code)
    }
}

impl Nmethod<'_> {
    pub fn id(&self) -> CodeId {
        CodeId { address: self.address, compilation: self.field(self.layout.compile_id) }
    }

    pub fn method(&self) -> usize {
        self.field(self.layout.method)
    }

    pub fn is_by_c1(&self) -> bool {
        self.field::<u8>(self.layout.compiler) == C1
    }

    pub fn is_by_c2(&self) -> bool {
        self.field::<u8>(self.layout.compiler) == C2
    }

    pub fn counts_its_calls(&self) -> bool {
        PROFILED_LEVELS.contains(&self.field(self.layout.level))
    }

    /// Returns the verified entry, through which every call passes.
    pub fn entry(&self) -> usize {
        let code = self.address + self.field::<i32>(self.layout.code_offset) as usize;
        code + usize::from(self.field::<u16>(self.layout.verified_entry_offset))
    }

    pub fn first_word(&self) -> FirstWord {
        // SAFETY: the entry lies in the nmethod.
        FirstWord(unsafe { read(self.entry()) })
    }

    /// The word must start with the code's own first instruction, or with a jump to code that stands in for it.
    pub fn set_first_word(&self, word: FirstWord) {
        // SAFETY: the code cache is writable, the entry is aligned, and the VM writes here only under these locks.
        unsafe { AtomicU64::from_ptr(self.entry() as *mut u64) }.store(u64::from_ne_bytes(word.0), Ordering::SeqCst);
    }

    /// Sends each call that arrives here to the VM, which binds it to the method's code. Returns the word to restore.
    pub fn turn_calls_away(&self) -> FirstWord {
        let word = self.first_word();
        let jump = word.jumping(self.entry(), self.layout.wrong_method_stub);
        self.set_first_word(jump.expect("the code cache is smaller than 2 GB"));
        word
    }

    /// Ends the life of code that is not its method's code. The VM frees it once its activations have returned.
    pub fn make_not_entrant(&self) {
        self.turn_calls_away();
        // SAFETY: the field lies in the nmethod, and these locks guard it.
        unsafe { AtomicU8::from_ptr((self.address + self.layout.state) as *mut u8) }
            .store(NOT_ENTRANT, Ordering::SeqCst);
    }

    /// Returns where the interpreter calls the method. While that has code, it is an adapter that suits any code.
    pub fn interpreted_entry(&self) -> usize {
        self.method_field(self.layout.method_interpreted_entry).load(Ordering::SeqCst)
    }

    /// Returns whether the method has no code at all.
    pub fn is_method_interpreted(&self) -> bool {
        self.method_field(self.layout.method_code).load(Ordering::SeqCst) == 0
    }

    /// Makes this its method's code. The adapter jumps through the compiled entry, so the order matters.
    pub fn link(&self, adapter: usize) {
        self.method_field(self.layout.method_code).store(self.address, Ordering::SeqCst);
        self.method_field(self.layout.method_compiled_entry).store(self.entry(), Ordering::SeqCst);
        self.method_field(self.layout.method_interpreted_entry).store(adapter, Ordering::SeqCst);
    }

    /// C2 does not inline a method whose code is large. With this, it decides as if `other` were still the code.
    pub fn appear_as_large_as(&self, other: &Nmethod) {
        let skipped =
            self.instruction_bytes() - (other.instruction_bytes() - other.field::<i32>(self.layout.skipped_size));
        // SAFETY: the field lies in the nmethod, and only C2's choice of what to inline reads it.
        unsafe { AtomicI32::from_ptr((self.address + self.layout.skipped_size) as *mut i32) }
            .store(skipped, Ordering::SeqCst);
    }

    fn instruction_bytes(&self) -> i32 {
        self.field::<i32>(self.layout.stubs_offset) - (self.entry() - self.address) as i32
    }

    fn field<T: Copy>(&self, offset: usize) -> T {
        // SAFETY: the address is that of an nmethod, and each caller names a field of the right type.
        unsafe { read(self.address + offset) }
    }

    fn method_field(&self, offset: usize) -> &AtomicUsize {
        // SAFETY: valid code has a loaded method, and the VM writes these fields only under these locks.
        unsafe { AtomicUsize::from_ptr((self.method() + offset) as *mut usize) }
    }
}
