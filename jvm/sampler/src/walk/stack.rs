//! The part of the current thread's stack that is in use. Every read is checked against its bounds.

use super::Cursor;

#[derive(Clone, Copy)]
pub struct ThreadStack {
    top: usize,
    base: usize,
}

/// Returns the address that is a number of words from another.
pub fn slot(address: usize, words: isize) -> usize {
    address.wrapping_add_signed(words.wrapping_mul(8))
}

impl ThreadStack {
    /// # Safety
    ///
    /// The memory from `top` up to `base` must stay readable while the result is in use.
    pub unsafe fn new(top: usize, base: usize) -> ThreadStack {
        ThreadStack { top, base }
    }

    pub fn contains(&self, address: usize) -> bool {
        address.is_multiple_of(8) && address >= self.top && address < self.base.saturating_sub(7)
    }

    /// Reads the word that is a number of words from an address.
    pub fn word(&self, address: usize, words: isize) -> Option<usize> {
        let address = slot(address, words);
        if !self.contains(address) {
            return None;
        }
        // SAFETY: the word is aligned and within the bounds.
        Some(unsafe { lanner_vm_structs::read(address) })
    }

    /// Returns the frame that a `JavaFrameAnchor` with these fields names, if it names one.
    pub fn anchored_frame(&self, pc: usize, sp: usize, fp: usize) -> Option<Cursor> {
        if !self.contains(sp) {
            return None;
        }
        // An anchor often leaves the pc out, since the call has pushed it.
        let pc = if pc == 0 { self.word(sp, -1)? } else { pc };
        Some(Cursor { pc, sp, fp })
    }
}
