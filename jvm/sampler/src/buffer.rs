//! The slots in which signal handlers leave samples for the background thread. Neither side ever waits.

#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering};

use crate::Place;

pub const MAX_FRAMES: usize = 256;

/// A frame as the handler records it. Its addresses may be stale by the time that it is decoded.
#[derive(Clone, Copy)]
pub enum PhysicalFrame {
    /// `pool_cache` is the frame's `ConstantPoolCache`, or 0 if the frame was not built yet.
    Interpreted { method: usize, pool_cache: usize },
    /// `pc_offset` is from the start of the code. It is 0 where the frame is being built or removed.
    Compiled { nmethod: usize, compile_id: i32, pc_offset: u32 },
}

/// Why a walk ended.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum End {
    Complete,
    TooDeep,
    /// The other frames are in a virtual thread's stack chunk, in the heap.
    Frozen,
    /// A frame made no sense.
    Broken,
}

pub struct Sample {
    pub place: Place,
    pub end: End,
    /// The heap's count of collections when the sample was taken.
    pub collections: u32,
    pub frames: Frames,
}

pub struct Frames {
    length: usize,
    items: [MaybeUninit<PhysicalFrame>; MAX_FRAMES],
}

impl Frames {
    /// Returns false if there is no room.
    pub fn push(&mut self, frame: PhysicalFrame) -> bool {
        let Some(item) = self.items.get_mut(self.length) else { return false };
        item.write(frame);
        self.length = self.length.wrapping_add(1);
        true
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    pub fn as_slice(&self) -> &[PhysicalFrame] {
        // SAFETY: `push` has written every item below the length.
        unsafe { std::slice::from_raw_parts(self.items.as_ptr().cast(), self.length) }
    }
}

/// A few slots are filled just after a drain has passed them.
const MAX_SLOTS_TRIED: usize = 16;

const FREE: u8 = 0;
const IN_USE: u8 = 1;
const FULL: u8 = 2;

pub struct Buffer {
    /// These are apart from the samples, so that a drain touches few pages.
    states: Box<[AtomicU8]>,
    samples: Box<[UnsafeCell<Sample>]>,
    next: AtomicUsize,
    overflowed: AtomicU32,
}

// SAFETY: only the thread that has changed a slot's state to `IN_USE` touches its sample.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn new(slots: usize) -> Option<Buffer> {
        let layout = Layout::array::<Sample>(slots).ok().filter(|layout| layout.size() > 0)?;
        // SAFETY: the size is not zero, and zeros are a valid `Sample`, with the first variant of each enum. Unlike
        // initializing the slots, this takes no memory for those that are never used.
        let samples = unsafe {
            let first = NonNull::new(std::alloc::alloc_zeroed(layout))?;
            Box::from_raw(std::ptr::slice_from_raw_parts_mut(first.as_ptr().cast(), slots))
        };
        let states = (0..slots).map(|_| AtomicU8::new(FREE)).collect();
        Some(Buffer { states, samples, next: AtomicUsize::new(0), overflowed: AtomicU32::new(0) })
    }

    /// Lets `fill` write a sample in place, since the thread's stack may have no room for one.
    pub fn add(&self, mut fill: impl FnMut(&mut Sample)) {
        for _ in 0..MAX_SLOTS_TRIED {
            if self.with_slot(self.next.fetch_add(1, Ordering::Relaxed), FREE, FULL, &mut fill) {
                return;
            }
        }
        self.overflowed.fetch_add(1, Ordering::Relaxed);
    }

    /// Empties the buffer into `visit`, and returns the number of samples that found no slot.
    pub fn drain(&self, mut visit: impl FnMut(&Sample)) -> u32 {
        for (index, state) in self.states.iter().enumerate() {
            if state.load(Ordering::Relaxed) == FULL {
                self.with_slot(index, FULL, FREE, |sample| visit(sample));
            }
        }
        // Starting again at the front keeps few pages in use.
        self.next.store(0, Ordering::Relaxed);
        self.overflowed.swap(0, Ordering::Relaxed)
    }

    fn with_slot(&self, index: usize, before: u8, after: u8, work: impl FnOnce(&mut Sample)) -> bool {
        let (Some(state), Some(sample)) = (self.states.get(index), self.samples.get(index)) else { return false };
        if state.compare_exchange(before, IN_USE, Ordering::Acquire, Ordering::Relaxed).is_err() {
            return false;
        }
        // SAFETY: this thread has just claimed the slot.
        work(unsafe { &mut *sample.get() });
        state.store(after, Ordering::Release);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::Buffer;

    #[test]
    fn a_full_buffer_counts_what_it_drops() {
        let buffer = Buffer::new(3).unwrap();
        for _ in 0..2 {
            for number in 0..5 {
                buffer.add(|sample| sample.collections = number);
            }
            let mut kept = Vec::new();
            assert_eq!(buffer.drain(|sample| kept.push(sample.collections)), 2);
            assert_eq!(kept, [0, 1, 2]);
        }
    }
}
