//! The samples of the last minute or two, in bounded memory, for `lanner explain PID`.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use lanner_sampler::{Frame, Place, Profile, Stack};

/// Of two generations, the older is dropped when the newer reaches either of these.
const GENERATION_TIME: Duration = Duration::from_secs(60);
const GENERATION_BYTES: usize = 3 << 20;
/// One large profile may fill a generation up to this. Its rarest stacks come last, and are the ones left out.
const MAX_BYTES: usize = 4 << 20;
/// Roughly what a table and the allocator spend on an entry.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub struct RecentSamples(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    older: Merge,
    newer: Merge,
    newer_began: Option<Instant>,
    last_added: Option<Instant>,
}

/// The sum of several profiles.
#[derive(Clone, Default)]
struct Merge {
    /// A frame's method is its number here.
    methods: HashMap<String, u32>,
    counts: HashMap<(Place, Vec<Frame>), u32>,
    bytes: usize,
}

impl RecentSamples {
    fn generations(&self) -> MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, profile: &Profile) {
        self.add_at(Instant::now(), profile);
    }

    fn add_at(&self, now: Instant, profile: &Profile) {
        if profile.stacks.is_empty() {
            return;
        }
        let generations = &mut *self.generations();
        let age = now - *generations.newer_began.get_or_insert(now);
        if age >= GENERATION_TIME || generations.newer.bytes >= GENERATION_BYTES {
            let ended = std::mem::take(&mut generations.newer);
            // After a long pause, the earlier samples are of other work.
            generations.older = if age < 2 * GENERATION_TIME { ended } else { Merge::default() };
            generations.newer_began = Some(now);
        }
        generations.newer.add(profile, MAX_BYTES);
        generations.last_added = Some(now);
    }

    /// Returns the samples, and how long ago the last of them were collected.
    pub fn read(&self) -> (Profile, Duration) {
        let generations = self.generations();
        let mut all = generations.older.clone();
        all.add(&generations.newer.clone().into_profile(), usize::MAX);
        (all.into_profile(), generations.last_added.map(|time| time.elapsed()).unwrap_or_default())
    }
}

impl Merge {
    fn add(&mut self, profile: &Profile, max_bytes: usize) {
        // A profile has far more frames than methods, so each name is looked up once.
        let mut numbers = vec![None; profile.methods.len()];
        for stack in &profile.stacks {
            if self.bytes >= max_bytes {
                return;
            }
            let mut frames = Vec::with_capacity(stack.frames.len());
            for frame in &stack.frames {
                let Some(name) = profile.methods.get(frame.method as usize) else { continue };
                let method = *numbers[frame.method as usize].get_or_insert_with(|| self.number(name));
                frames.push(Frame { method, ..*frame });
            }
            let bytes = size_of_val(&frames[..]) + ENTRY_BYTES;
            let count = self.counts.entry((stack.place, frames)).or_insert_with(|| {
                self.bytes += bytes;
                0
            });
            *count = count.saturating_add(stack.count);
        }
    }

    fn number(&mut self, method: &str) -> u32 {
        let next = self.methods.len() as u32;
        *self.methods.entry_ref(method).or_insert_with(|| {
            self.bytes += method.len() + ENTRY_BYTES;
            next
        })
    }

    fn into_profile(self) -> Profile {
        let mut methods = vec![String::new(); self.methods.len()];
        for (name, number) in self.methods {
            methods[number as usize] = name;
        }
        let mut stacks: Vec<_> =
            self.counts.into_iter().map(|((place, frames), count)| Stack { count, place, frames }).collect();
        stacks.sort_by_key(|stack| Reverse(stack.count));
        Profile { methods, stacks, lost: 0 }
    }
}

#[cfg(test)]
mod tests {
    use lanner_sampler::CodeKind;

    use super::*;

    /// Each method has one sample, in a stack of 100 frames.
    fn profile(methods: &[impl ToString]) -> Profile {
        let frame = |method| Frame { method, is_inlined: false, code: CodeKind::C2 };
        let stack = |method| Stack { count: 1, place: Place::Java, frames: vec![frame(method); 100] };
        let stacks = (0..methods.len() as u32).map(stack).collect();
        Profile { methods: methods.iter().map(ToString::to_string).collect(), stacks, lost: 0 }
    }

    fn counts(samples: &RecentSamples) -> String {
        let (profile, _) = samples.read();
        let describe = |stack: &Stack| format!("{}{}", profile.methods[stack.frames[0].method as usize], stack.count);
        let mut counts: Vec<_> = profile.stacks.iter().map(describe).collect();
        counts.sort();
        counts.join(" ")
    }

    #[test]
    fn profiles_are_merged_by_name_and_old_ones_are_dropped() {
        let (samples, start) = (RecentSamples::default(), Instant::now());
        let add = |seconds, methods: &[&str]| samples.add_at(start + Duration::from_secs(seconds), &profile(methods));
        add(0, &["a", "b"]);
        add(70, &["b", "c"]);
        assert_eq!(counts(&samples), "a1 b2 c1");
        add(140, &["c"]);
        assert_eq!(counts(&samples), "b1 c2");
        add(1000, &["d"]);
        assert_eq!(counts(&samples), "d1");
    }

    #[test]
    fn memory_stays_bounded() {
        let samples = RecentSamples::default();
        for round in 0..4 {
            samples.add(&profile(&(0..10_000).map(|method| format!("{round}.{method}")).collect::<Vec<_>>()));
        }
        let (kept, _) = samples.read();
        let bytes: usize = kept.stacks.iter().map(|stack| size_of_val(&stack.frames[..])).sum();
        assert!(bytes > MAX_BYTES && bytes < 2 * MAX_BYTES, "{bytes}");
        assert!(kept.methods.iter().any(|method| method == "3.0"));
    }
}
