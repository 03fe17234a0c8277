//! Switches methods between C2's code and Lanner's, without discarding either, and counts the calls of compiled
//! methods. `docs/switching.md` says why that is sound.
//!
//! It does what the VM does when it replaces code (`nmethod`), under the VM's own locks (`locks`). `pairs` knows which
//! two pieces of code belong to a method, and `counters` puts a counter in front of one.

mod counters;
mod jump;
mod layout;
mod locks;
mod nmethod;
mod pairs;

use lanner_vm_structs::{Result, VmStructs};

use counters::Counters;
use layout::Layout;
use locks::VmLocks;
use pairs::Pairs;
pub use pairs::Switched;

/// A compilation is known by its compile id. No thread may use this while it holds one of the VM's locks, or is in any
/// state but native.
pub struct Switchboard {
    layout: Layout,
    locks: VmLocks,
    pairs: Pairs,
    counters: Counters,
}

impl Switchboard {
    /// `wrong_method_stub` is the address of the VM's stub that resolves a call again.
    pub fn new(vm: VmStructs, wrong_method_stub: usize) -> Result<Switchboard> {
        Ok(Switchboard {
            layout: Layout::new(vm, wrong_method_stub)?,
            locks: VmLocks::new(vm)?,
            pairs: Pairs::default(),
            counters: Counters::near(wrong_method_stub)?,
        })
    }

    /// Takes charge of code that is installed, but is not its method's code. It stays parked until a switch wants it.
    pub fn add(&mut self, compilation: i32, nmethod: usize) {
        self.pairs.add(&self.locks.hold(&self.layout), compilation, nmethod);
    }

    /// Gives the method its C2 code again, if that is still valid, and forgets the compilation.
    pub fn remove(&mut self, compilation: i32) {
        let vm = self.locks.hold(&self.layout);
        self.counters.detach_all(&vm);
        self.pairs.remove(&vm, compilation);
    }

    /// Makes these compilations' code run, and parks all other. It also stops the counting.
    pub fn switch_to(&mut self, compilations: &[i32]) -> Switched {
        let vm = self.locks.hold(&self.layout);
        self.counters.detach_all(&vm);
        self.pairs.switch_to(&vm, compilations)
    }

    /// Counts the calls of these methods' optimized code from now on, and returns the calls that were counted so far.
    ///
    /// # Safety
    ///
    /// Each address must be 0, or that of a `Method` that stays loaded during the call.
    pub unsafe fn count_calls(&mut self, methods: &[usize]) -> Vec<u64> {
        let vm = self.locks.hold(&self.layout);
        let mut counts = Vec::new();
        for &method in methods {
            // SAFETY: the caller has promised that the method is loaded.
            let code = if method == 0 { None } else { unsafe { vm.code_of(method) } };
            if let Some(code) = code {
                self.counters.attach(&code);
            }
            counts.push(self.counters.calls_of(method));
        }
        counts
    }

    pub fn stop_counting(&mut self) {
        self.counters.detach_all(&self.locks.hold(&self.layout));
    }
}
