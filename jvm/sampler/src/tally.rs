//! Counts equal stacks until they are collected, in bounded memory.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use crate::buffer::{End, Sample};
use crate::{Frame, Place, Profile, Stack, Statistics};

const MAX_STACK_BYTES: usize = 16 << 20;
const MAX_NAME_BYTES: usize = 16 << 20;
/// Roughly what a table and the allocator spend on an entry.
const ENTRY_BYTES: usize = 64;

/// The names of methods, each with a number that outlasts a profile.
#[derive(Default)]
pub struct Names {
    texts: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, u32>,
    bytes: usize,
}

impl Names {
    /// Returns `None` if the name is new and there is no room for it.
    pub fn number(&mut self, name: &str) -> Option<u32> {
        if let Some(&number) = self.numbers.get(name) {
            return Some(number);
        }
        if self.is_full() {
            return None;
        }
        let number = self.texts.len() as u32;
        let text: Arc<str> = name.into();
        self.bytes += name.len() + ENTRY_BYTES;
        self.texts.push(text.clone());
        self.numbers.insert(text, number);
        Some(number)
    }

    pub fn is_half_full(&self) -> bool {
        self.bytes >= MAX_NAME_BYTES / 2
    }

    fn is_full(&self) -> bool {
        self.bytes >= MAX_NAME_BYTES
    }
}

#[derive(Default)]
pub struct Tally {
    pub names: Names,
    pub statistics: Statistics,
    /// A frame's method is its number in `names`.
    counts: HashMap<(Place, Vec<Frame>), u32>,
    bytes: usize,
    lost_before: u64,
}

impl Tally {
    /// `frames` is `None` if the sample could not be decoded.
    pub fn add(&mut self, sample: &Sample, frames: Option<&[Frame]>) {
        let Some(frames) = frames else {
            if self.names.is_full() {
                self.statistics.overflowed += 1;
            } else {
                self.statistics.stale += 1;
            }
            return;
        };
        if frames.is_empty() && sample.place == Place::Java {
            self.statistics.unwalkable += 1;
            return;
        }
        let stack = (sample.place, frames.to_vec());
        if let Some(count) = self.counts.get_mut(&stack) {
            *count = count.saturating_add(1);
        } else if self.bytes < MAX_STACK_BYTES {
            self.bytes += size_of_val(frames) + ENTRY_BYTES;
            self.counts.insert(stack, 1);
        } else {
            self.statistics.overflowed += 1;
            return;
        }
        match sample.end {
            End::Complete => self.statistics.complete += 1,
            End::TooDeep => self.statistics.too_deep += 1,
            End::Frozen => self.statistics.partly_frozen += 1,
            End::Broken => self.statistics.cut_short += 1,
        }
    }

    pub fn take(&mut self) -> Profile {
        let lost = u32::try_from(self.statistics.lost() - self.lost_before).unwrap_or(u32::MAX);
        (self.lost_before, self.bytes) = (self.statistics.lost(), 0);
        let mut profile = Profile { lost, ..Profile::default() };
        let mut indices = HashMap::new();
        for ((place, mut frames), count) in std::mem::take(&mut self.counts) {
            for frame in &mut frames {
                frame.method = *indices.entry(frame.method).or_insert_with(|| {
                    profile.methods.push(self.names.texts[frame.method as usize].to_string());
                    profile.methods.len() as u32 - 1
                });
            }
            profile.stacks.push(Stack { count, place, frames });
        }
        profile.stacks.sort_by_key(|stack| Reverse(stack.count));
        profile
    }
}
