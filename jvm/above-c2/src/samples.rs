//! Sampled stacks, and the shares of time that follow from them.

use std::cmp::Reverse;
use std::hash::Hash;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use lanner_sampler::{Place, Profile};

#[derive(Clone)]
struct Frame {
    method: Rc<str>,
    is_inlined: bool,
}

#[derive(Clone)]
struct Stack {
    count: u32,
    /// The innermost comes first.
    frames: Vec<Frame>,
}

impl Stack {
    /// Returns the methods that have a physical frame, the innermost first.
    fn physical_frames(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().filter(|frame| !frame.is_inlined).map(|frame| &*frame.method)
    }
}

/// A method or a call, with the share of all samples that it has.
pub(crate) struct Share<K> {
    pub of: K,
    pub share: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Call<'a> {
    pub caller: &'a str,
    pub callee: &'a str,
}

#[derive(Clone, Default)]
pub struct Samples {
    stacks: Vec<Stack>,
}

impl Samples {
    /// Keeps the samples in Java code, which alone a compiler can speed up.
    pub fn new(profile: Profile) -> Samples {
        let methods: Vec<Rc<str>> = profile.methods.into_iter().map(Into::into).collect();
        let mut stacks = Vec::new();
        for stack in profile.stacks.into_iter().filter(|stack| matches!(stack.place, Place::Java)) {
            let frames = stack.frames.iter().filter_map(|frame| {
                Some(Frame { method: methods.get(frame.method as usize)?.clone(), is_inlined: frame.is_inlined })
            });
            stacks.push(Stack { count: stack.count, frames: frames.collect() });
        }
        Samples { stacks }
    }

    pub(crate) fn extend(&mut self, more: Samples) {
        self.stacks.extend(more.stacks);
    }

    pub(crate) fn total(&self) -> u32 {
        self.stacks.iter().map(|stack| stack.count).sum()
    }

    /// Counts the samples in any of these methods or in what those call, whoever inlined what.
    pub(crate) fn within(&self, methods: &[&str]) -> u32 {
        let is_within = |stack: &&Stack| stack.frames.iter().any(|frame| methods.contains(&&*frame.method));
        self.stacks.iter().filter(is_within).map(|stack| stack.count).sum()
    }

    /// Credits each sample to the methods in its `depth` innermost physical frames.
    pub(crate) fn innermost(&self, depth: usize) -> Vec<Share<&str>> {
        self.shares(|stack| stack.physical_frames().take(depth).collect())
    }

    /// Credits each sample to the methods in all its physical frames but the innermost.
    pub(crate) fn callers(&self) -> Vec<Share<&str>> {
        self.shares(|stack| stack.physical_frames().skip(1).collect())
    }

    /// Credits each sample to the call that made its innermost physical frame.
    pub(crate) fn innermost_calls(&self) -> Vec<Share<Call<'_>>> {
        self.shares(|stack| {
            let mut frames = stack.physical_frames();
            match (frames.next(), frames.next()) {
                (Some(callee), Some(caller)) => [Call { caller, callee }].into(),
                _ => HashSet::new(),
            }
        })
    }

    /// Credits each sample in the root's own code to the inlined methods that it falls in.
    pub(crate) fn inlined_into(&self, root: &str) -> Vec<Share<&str>> {
        self.shares(|stack| {
            if stack.physical_frames().next() != Some(root) {
                return HashSet::new();
            }
            stack.frames.iter().take_while(|frame| frame.is_inlined).map(|frame| &*frame.method).collect()
        })
    }

    /// Credits each sample to what `keys_of` finds on its stack. The largest share comes first.
    fn shares<'s, K: Copy + Ord + Hash>(&'s self, keys_of: impl Fn(&'s Stack) -> HashSet<K>) -> Vec<Share<K>> {
        let mut counts = HashMap::new();
        for stack in &self.stacks {
            for key in keys_of(stack) {
                *counts.entry(key).or_insert(0) += stack.count;
            }
        }
        let mut counts: Vec<(K, u32)> = counts.into_iter().collect();
        counts.sort_by_key(|&(key, count)| (Reverse(count), key));
        let total = f64::from(self.total());
        counts.into_iter().map(|(key, count)| Share { of: key, share: f64::from(count) / total }).collect()
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A stack is written innermost first, and a `*` marks an inlined frame.
    pub fn samples(stacks: &[(u32, &str)]) -> Samples {
        let frame = |word: &str| Frame { method: word.trim_end_matches('*').into(), is_inlined: word.ends_with('*') };
        let stack = |&(count, frames): &(u32, &str)| Stack { count, frames: frames.split(' ').map(frame).collect() };
        Samples { stacks: stacks.iter().map(stack).collect() }
    }
}
