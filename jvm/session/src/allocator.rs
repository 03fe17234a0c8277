//! Left alone, glibc's allocator keeps for good what the largest compilation took.

/// Setting them also stops glibc from raising them after each large block.
const OWN_MAPPING_BYTES: i32 = 1 << 20;
const SPARE_BYTES: i32 = 2 << 20;

pub fn limit_spare_memory() {
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, OWN_MAPPING_BYTES), (libc::M_TRIM_THRESHOLD, SPARE_BYTES)] {
        // SAFETY: it changes only when memory goes back to the kernel.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

/// Hands the kernel the gaps between the blocks that are still in use.
pub fn release_free_pages() {
    // SAFETY: it releases only memory that is free.
    unsafe { libc::malloc_trim(0) };
}
