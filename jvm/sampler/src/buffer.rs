//! The slots in which signal handlers leave samples for the background thread. Neither side ever waits.

#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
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
        let mut samples = Vec::new();
        samples.try_reserve_exact(slots).ok()?;
        samples.resize_with(slots, || {
            let frames = Frames { length: 0, items: [MaybeUninit::uninit(); MAX_FRAMES] };
            UnsafeCell::new(Sample { place: Place::Java, end: End::Complete, collections: 0, frames })
        });
        let states = (0..slots).map(|_| AtomicU8::new(FREE)).collect();
        Some(Buffer { states, samples: samples.into(), next: AtomicUsize::new(0), overflowed: AtomicU32::new(0) })
    }

    /// Lets `fill` write a sample in place, since the thread's stack may have no room for one.
    pub fn add(&self, fill: impl FnOnce(&mut Sample)) {
        let index = self.next.fetch_add(1, Ordering::Relaxed).checked_rem(self.states.len()).unwrap_or(0);
        if !self.with_slot(index, FREE, FULL, fill) {
            self.overflowed.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Empties the buffer into `visit`, and returns the number of samples that found no slot.
    pub fn drain(&self, mut visit: impl FnMut(&Sample)) -> u32 {
        for (index, state) in self.states.iter().enumerate() {
            if state.load(Ordering::Relaxed) == FULL {
                self.with_slot(index, FULL, FREE, |sample| visit(sample));
            }
        }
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
