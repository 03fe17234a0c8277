//! How much of the Java heap is free, and how much of it the kernel has yet to back with memory.

use std::sync::LazyLock;

use anyhow::{Error, Result, ensure};
use jni::sys::jlong;
use lanner_vm_structs::read;

use crate::starter;

/// A collector cannot use the last of a large heap, so this part of it does not count as free.
const UNUSABLE_DIVISOR: usize = 64;
const PAGE_BYTES: usize = 4096;
/// The kernel holds a lock on the address space for each question, so they are kept short.
const PAGES_AT_ONCE: usize = 8192;

/// The VM's function behind one of `Runtime`'s methods. Only a Java thread may call it.
type Gauge = extern "system" fn() -> jlong;

fn gauges() -> Result<[Gauge; 3]> {
    static GAUGES: LazyLock<Result<[Gauge; 3], String>> = LazyLock::new(|| {
        let gauge = |name: &str| {
            let address = starter().vm.structs.symbol(name)?;
            // SAFETY: each of these functions takes nothing, and returns a count of bytes.
            Ok::<_, String>(unsafe { std::mem::transmute::<usize, Gauge>(address) })
        };
        Ok([gauge("JVM_MaxMemory")?, gauge("JVM_TotalMemory")?, gauge("JVM_FreeMemory")?])
    });
    GAUGES.clone().map_err(Error::msg)
}

/// Garbage counts as used.
pub fn free_bytes() -> Result<usize> {
    let [most, committed, unused] = gauges()?.map(|gauge| gauge() as usize);
    Ok((most + unused).saturating_sub(committed + most / UNUSABLE_DIVISOR))
}

/// Returns whether the heap, grown to its limit and all in use, would take more than this beyond what it has now.
pub fn may_grow_by_more_than(bytes: usize) -> Result<bool> {
    let (start, size) = reserved_range().map_err(Error::msg)?;
    if size <= bytes {
        return Ok(false);
    }
    let mut untouched_bytes = 0;
    let mut pages = [0_u8; PAGES_AT_ONCE];
    for offset in (0..size).step_by(PAGES_AT_ONCE * PAGE_BYTES) {
        let count = PAGES_AT_ONCE.min((size - offset) / PAGE_BYTES);
        // SAFETY: the call touches no page of the range, and writes one byte for each.
        let status = unsafe { libc::mincore((start + offset) as *mut _, count * PAGE_BYTES, pages.as_mut_ptr()) };
        ensure!(status == 0, "the kernel does not say how much of the heap is in memory");
        untouched_bytes += PAGE_BYTES * pages[..count].iter().filter(|&&page| page & 1 == 0).count();
        if untouched_bytes > bytes {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns the start and the size of the heap's addresses.
fn reserved_range() -> Result<(usize, usize), String> {
    let structs = starter().vm.structs;
    // SAFETY: the fields are a pointer to the heap's object, and two words in that. None changes after the VM's start.
    unsafe {
        let range =
            read::<usize>(structs.address("Universe::_collectedHeap")?) + structs.offset("CollectedHeap::_reserved")?;
        let words: usize = read(range + structs.offset("MemRegion::_word_size")?);
        Ok((read(range + structs.offset("MemRegion::_start")?), words * size_of::<usize>()))
    }
}
