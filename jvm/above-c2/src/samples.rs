//! Sampled stacks, and the shares of time that follow from them.

use std::collections::VecDeque;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use lanner_sampler::{CodeKind, Place, Profile};

use crate::methods::{Method, MethodTable};

pub struct Frame {
    pub method: Method,
    pub is_inlined: bool,
    pub code: CodeKind,
}

pub struct Stack {
    pub count: u32,
    /// The innermost comes first.
    pub frames: Vec<Frame>,
}

impl Stack {
    /// Returns the frames that are not inlined, the innermost first.
    pub fn physical_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().filter(|frame| !frame.is_inlined)
    }

    /// Returns the physical frame that was running, if that is compiled Java code.
    pub fn compiled_top(&self) -> Option<&Frame> {
        self.physical_frames().next().filter(|frame| !matches!(frame.code, CodeKind::Interpreter | CodeKind::Wrapper))
    }
}

/// The samples of one collection.
struct Chunk {
    in_java: Vec<Stack>,
    in_compilers: u32,
    /// This includes those of the collector, the VM and native code.
    total: u32,
}

/// A run of samples, the oldest first. A copy shares its stacks.
#[derive(Clone, Default)]
pub struct Samples(VecDeque<Rc<Chunk>>);

impl Samples {
    pub fn new(profile: Profile, table: &mut MethodTable) -> Samples {
        let methods: Vec<Method> = profile.methods.iter().map(|name| table.get(name)).collect();
        let mut chunk = Chunk { in_java: Vec::new(), in_compilers: 0, total: 0 };
        for stack in profile.stacks {
            chunk.total += stack.count;
            if stack.place == Place::Compiler {
                chunk.in_compilers += stack.count;
            } else if stack.place == Place::Java {
                let frames = stack.frames.iter().filter_map(|frame| {
                    let method = methods.get(frame.method as usize)?.clone();
                    Some(Frame { method, is_inlined: frame.is_inlined, code: frame.code })
                });
                chunk.in_java.push(Stack { count: stack.count, frames: frames.collect() });
            }
        }
        if chunk.total == 0 { Samples::default() } else { Samples([Rc::new(chunk)].into()) }
    }

    pub fn extend(&mut self, more: &Samples) {
        self.0.extend(more.0.iter().cloned());
    }

    /// Drops the oldest samples, but keeps at least this many.
    pub fn keep_latest(&mut self, count: u32) {
        let mut total = self.total();
        while let Some(oldest) = self.0.front()
            && total - oldest.total >= count
        {
            total -= oldest.total;
            self.0.pop_front();
        }
    }

    /// Returns the stacks that were in Java code, which alone a compiler can speed up.
    pub fn stacks(&self) -> impl Iterator<Item = &Stack> {
        self.0.iter().flat_map(|chunk| &chunk.in_java)
    }

    fn total(&self) -> u32 {
        self.0.iter().map(|chunk| chunk.total).sum()
    }

    /// Counts the samples of the application and its collector.
    pub fn outside_compilers(&self) -> u32 {
        self.0.iter().map(|chunk| chunk.total - chunk.in_compilers).sum()
    }

    pub fn share_of_compilers(&self) -> f64 {
        share(self.total() - self.outside_compilers(), self.total())
    }

    pub fn in_java(&self) -> u32 {
        self.stacks().map(|stack| stack.count).sum()
    }

    pub fn in_compiled_code(&self) -> u32 {
        self.stacks().filter(|stack| stack.compiled_top().is_some()).map(|stack| stack.count).sum()
    }

    /// Counts the samples whose running code is of one of these kinds.
    pub fn running(&self, kinds: &[CodeKind]) -> u32 {
        let is_running = |stack: &&Stack| stack.frames.first().is_some_and(|frame| kinds.contains(&frame.code));
        self.stacks().filter(is_running).map(|stack| stack.count).sum()
    }

    /// Credits each sample in these kinds of compiled code to the method that the code is for.
    pub fn by_root(&self, kinds: &[CodeKind]) -> HashMap<Method, u32> {
        let mut counts = HashMap::new();
        for stack in self.stacks() {
            if let Some(top) = stack.compiled_top().filter(|top| kinds.contains(&top.code)) {
                *counts.entry(top.method.clone()).or_default() += stack.count;
            }
        }
        counts
    }

    /// Credits each sample to every method on its stack, whoever inlined what.
    pub fn with_callees(&self) -> HashMap<Method, u32> {
        let mut counts = HashMap::new();
        for stack in self.stacks() {
            for method in stack.frames.iter().map(|frame| &frame.method).collect::<HashSet<_>>() {
                *counts.entry(method.clone()).or_default() += stack.count;
            }
        }
        counts
    }

    /// Credits each sample in C2's code to the methods that are inlined at that place.
    pub fn inlined_by_c2(&self) -> HashMap<Method, u32> {
        let mut counts = HashMap::new();
        for stack in self.stacks() {
            for frame in stack.frames.iter().take_while(|frame| frame.is_inlined && frame.code != CodeKind::Lanner) {
                *counts.entry(frame.method.clone()).or_default() += stack.count;
            }
        }
        counts
    }

    pub fn inlined_methods(&self) -> HashSet<Method> {
        let inlined = self.stacks().flat_map(|stack| &stack.frames).filter(|frame| frame.is_inlined);
        inlined.map(|frame| frame.method.clone()).collect()
    }
}

/// A share of nothing is 0.
pub fn share(part: u32, whole: u32) -> f64 {
    f64::from(part) / f64::from(whole.max(1))
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A stack is written innermost first. A `*` marks an inlined frame, and a `!` one in Lanner's code.
    pub fn samples(table: &mut MethodTable, stacks: &[(u32, &str)]) -> Samples {
        let mut in_java = Vec::new();
        for &(count, text) in stacks {
            let frame = |word: &str| Frame {
                method: table.get(word.trim_end_matches(['*', '!'])),
                is_inlined: word.contains('*'),
                code: if word.contains('!') { CodeKind::Lanner } else { CodeKind::C2 },
            };
            in_java.push(Stack { count, frames: text.split(' ').map(frame).collect() });
        }
        let total = in_java.iter().map(|stack| stack.count).sum();
        Samples([Rc::new(Chunk { in_java, in_compilers: 0, total })].into())
    }
}
