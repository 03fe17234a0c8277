//! Holds the VM's own locks, so that no code is installed, invalidated or freed meanwhile.

use lanner_vm_structs::{Result, VmStructs, is_text, read};
use libc::{pthread_cond_t, pthread_mutex_t};

use crate::layout::Layout;

/// These are in the order of their ranks, in which the VM takes them too. No safepoint begins without the first, so
/// nothing is unloaded. The second guards the code cache's blocks, and the third each method's link to its code.
const NAMES: [&str; 3] = ["Threads_lock", "CodeCache_lock", "NMethodState_lock"];

/// The addresses of the pthread mutexes in them.
pub struct VmLocks([usize; 3]);

/// The VM, while its locks are held.
pub struct LockedVm<'a> {
    pub layout: &'a Layout,
    locks: &'a VmLocks,
}

impl VmLocks {
    pub fn new(vm: VmStructs) -> Result<VmLocks> {
        let name = vm.offset("Mutex::_name")?;
        let mutex = vm.offset("Mutex::_owner")? + size_of::<usize>();
        if name != mutex + size_of::<pthread_mutex_t>() + size_of::<pthread_cond_t>() {
            return Err("this JVM's locks have another layout".into());
        }
        let (array, count) = (vm.address("Mutex::_mutex_array")?, vm.address("Mutex::_num_mutex")?);
        // SAFETY: the VM fills this array while it starts, with locks that it never frees. Each has a name.
        let all: Vec<usize> = unsafe {
            let first: usize = read(array);
            (0..read::<i32>(count) as usize).map(|index| read(first + index * size_of::<usize>())).collect()
        };
        let mut mutexes = [0; 3];
        for (slot, wanted) in mutexes.iter_mut().zip(NAMES) {
            // SAFETY: as above.
            let lock = all.iter().find(|&&lock| unsafe { is_text(read(lock + name), wanted) });
            *slot = lock.ok_or_else(|| format!("this JVM has no {wanted}"))? + mutex;
        }
        Ok(VmLocks(mutexes))
    }

    /// Waits for the end of a safepoint, if there is one.
    pub fn hold<'a>(&'a self, layout: &'a Layout) -> LockedVm<'a> {
        for mutex in self.0 {
            // SAFETY: the mutex lives as long as the process. The VM never waits for a thread in native code.
            unsafe { libc::pthread_mutex_lock(mutex as *mut pthread_mutex_t) };
        }
        LockedVm { layout, locks: self }
    }
}

impl Drop for LockedVm<'_> {
    fn drop(&mut self) {
        for mutex in self.locks.0.into_iter().rev() {
            // SAFETY: this thread has locked it.
            unsafe { libc::pthread_mutex_unlock(mutex as *mut pthread_mutex_t) };
        }
    }
}
