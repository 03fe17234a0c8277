//! Where the samples fall, and which methods are worth compiling.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use lanner_protocol::{MethodState, SampledStack};

/// Of the samples, for a root, and for a call that is worth inlining.
const MIN_SHARE: f64 = 0.012;
const MIN_CALL_SHARE: f64 = 0.003;
/// For all roots together. Chance keeps lifting some over `MIN_SHARE`, and the sampling would never end, so a root
/// counts only with what it has beyond that.
const MIN_TRIAL_SHARE: f64 = 0.04;
const MIN_SAMPLES: f64 = 5.0;
/// In bytes of bytecode. Part of the time in such a callee is its caller's to gain.
const SMALL: u32 = 400;
const CALLEE_WEIGHT: f64 = 0.5;
/// A method that is on this share of the stacks may count the work.
const MIN_COUNTER_SHARE: f64 = 0.15;
const MAX_COUNTERS: usize = 12;
const MAX_INSPECTED: usize = 150;

#[derive(Clone)]
struct Stack {
    count: u32,
    /// Innermost first, each with whether it has a real frame.
    frames: Vec<(Rc<str>, bool)>,
}

impl Stack {
    fn real_frames(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().filter(|it| it.1).map(|it| &*it.0)
    }

    fn has(&self, method: &str) -> bool {
        self.frames.iter().any(|it| &*it.0 == method)
    }
}

#[derive(Clone, Default)]
pub struct Samples(Vec<Stack>);

impl Samples {
    pub fn new(methods: Vec<String>, stacks: Vec<SampledStack>) -> Samples {
        let names: Vec<Rc<str>> = methods.into_iter().map(Into::into).collect();
        let stack = |it: SampledStack| {
            let frames =
                it.frames.iter().filter_map(|it| Some((names.get(it.method as usize)?.clone(), !it.is_inlined)));
            Stack { count: it.count, frames: frames.collect() }
        };
        Samples(stacks.into_iter().map(stack).collect())
    }

    pub fn extend(&mut self, more: Samples) {
        self.0.extend(more.0);
    }

    pub fn total(&self) -> u32 {
        self.0.iter().map(|it| it.count).sum()
    }

    /// How many fall in any of these methods, or in what those call, whoever inlined what.
    pub fn within(&self, methods: &[&str]) -> u32 {
        self.0.iter().filter(|stack| methods.iter().any(|it| stack.has(it))).map(|it| it.count).sum()
    }

    /// Each sample counts for the methods that `chosen` finds on its stack, once each. The most come first.
    fn tally<'s, K: Ord + std::hash::Hash, I: Iterator<Item = K>>(
        &'s self,
        chosen: impl Fn(&'s Stack) -> I,
    ) -> Vec<(K, f64)> {
        let mut counts = HashMap::new();
        for stack in &self.0 {
            chosen(stack)
                .collect::<HashSet<_>>()
                .into_iter()
                .for_each(|key| *counts.entry(key).or_insert(0) += stack.count);
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
        let total = f64::from(self.total());
        counts.into_iter().map(|(key, count)| (key, f64::from(count) / total)).collect()
    }

    fn outer_frames(&self) -> impl Iterator<Item = &str> {
        self.tally(|it| it.real_frames().skip(1)).into_iter().filter(|it| it.1 >= MIN_COUNTER_SHARE).map(|it| it.0)
    }

    fn inlined_into(&self, root: &str) -> Vec<String> {
        let hot = self.tally(|stack| {
            let is_in_root = stack.real_frames().next() == Some(root);
            stack.frames.iter().take_while(move |it| is_in_root && !it.1).map(|it| &*it.0)
        });
        hot.into_iter().filter(|it| it.1 >= MIN_CALL_SHARE).map(|it| it.0.into()).collect()
    }

    /// The methods whose state [`Heat`] needs.
    pub fn busiest(&self) -> Vec<String> {
        let near_top = self.tally(|it| it.real_frames().take(2)).into_iter().filter(|it| it.1 >= MIN_CALL_SHARE);
        let names: HashSet<_> = near_top.map(|it| it.0).take(MAX_INSPECTED).chain(self.outer_frames()).collect();
        names.into_iter().map(Into::into).collect()
    }
}

#[derive(Clone, Default)]
pub struct Root {
    pub name: String,
    pub state: MethodState,
    pub share: f64,
    /// The hot methods that C2's code calls, each with the part of its own samples that fall under this root.
    pub callees: Vec<(String, f64)>,
    /// The hot methods that C2 inlined into it.
    pub inlined: Vec<String>,
    /// Since the last look, if there was one.
    pub is_called: Option<bool>,
}

pub fn has_c2_code(state: &MethodState) -> bool {
    state.is_optimized || !state.loops.is_empty()
}

pub struct Heat {
    /// The most promising first.
    pub roots: Vec<Root>,
    /// Callers that are not optimized, so that the VM still counts their calls and loops.
    pub counters: Vec<String>,
}

impl Heat {
    pub fn is_worth_a_trial(&self) -> bool {
        self.roots.iter().map(|it| it.share - MIN_SHARE).sum::<f64>() >= MIN_TRIAL_SHARE
    }

    pub fn new(samples: &Samples, states: &HashMap<String, MethodState>, may_try: impl Fn(&str) -> bool) -> Heat {
        let own: HashMap<_, _> = samples.tally(|it| it.real_frames().take(1)).into_iter().collect();
        let calls = samples.tally(|it| it.real_frames().skip(1).zip(it.real_frames()).take(1));
        let least = MIN_SHARE.max(MIN_SAMPLES / f64::from(samples.total()));

        let mut roots = Vec::new();
        for (name, state) in states.iter().filter(|it| has_c2_code(it.1) && !it.1.is_pinned && may_try(it.0)) {
            let is_small = |callee: &str| states.get(callee).is_some_and(|it| (1..=SMALL).contains(&it.code_size));
            let hot = calls.iter().filter(|it| it.0.0 == name && it.0.1 != name && it.1 >= MIN_CALL_SHARE);
            let below: f64 = hot.clone().filter(|it| is_small(it.0.1)).map(|it| it.1).sum();
            let share = own.get(&**name).unwrap_or(&0.0) + CALLEE_WEIGHT * below;
            let callees = hot.map(|&((_, callee), share)| (callee.into(), share / own[callee])).collect();
            roots.extend((share >= least).then(|| Root {
                name: name.clone(),
                state: state.clone(),
                share,
                callees,
                inlined: samples.inlined_into(name),
                is_called: None,
            }));
        }
        roots.sort_by(|a, b| b.share.total_cmp(&a.share).then(a.name.cmp(&b.name)));
        let counters = samples.outer_frames().filter(|&it| states.get(it).is_some_and(|it| !has_c2_code(it)));
        Heat { roots, counters: counters.take(MAX_COUNTERS).map(Into::into).collect() }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Innermost first. A `*` marks an inlined frame.
    pub fn samples(stacks: &[(u32, &str)]) -> Samples {
        let frame = |word: &str| (word.trim_end_matches('*').into(), !word.ends_with('*'));
        Samples(
            stacks
                .iter()
                .map(|&(count, frames)| Stack { count, frames: frames.split(' ').map(frame).collect() })
                .collect(),
        )
    }

    fn heat(stacks: &[(u32, &str)]) -> Heat {
        let samples = samples(stacks);
        let state = |name: &str| MethodState {
            code_size: if name == "large" { 2000 } else { 50 },
            is_optimized: name != "main",
            is_pinned: name == "intrinsic",
            ..MethodState::default()
        };
        Heat::new(&samples, &samples.busiest().into_iter().map(|it| (it.clone(), state(&it))).collect(), |it| {
            it != "tried"
        })
    }

    fn roots(stacks: &[(u32, &str)]) -> Vec<String> {
        heat(stacks).roots.into_iter().map(|it| it.name).collect()
    }

    #[test]
    fn the_real_frame_is_the_root() {
        assert_eq!(roots(&[(900, "leaf* kernel main"), (100, "main")]), ["kernel"]);
        assert_eq!(heat(&[(900, "leaf* kernel other* main"), (100, "cold* main")]).roots[0].inlined, ["leaf"]);
    }

    #[test]
    fn a_caller_of_small_hot_methods_comes_first() {
        let stacks = [(200, "a caller main"), (190, "b caller main"), (100, "caller main"), (250, "large other main")];
        assert_eq!(roots(&stacks), ["caller", "large", "a", "b"]);
        assert_eq!(heat(&stacks).roots[0].callees, [("a".into(), 1.0), ("b".into(), 1.0)]);
    }

    #[test]
    fn the_cold_the_pinned_and_the_tried_are_left() {
        assert_eq!(roots(&[(500, "intrinsic main"), (495, "tried main"), (5, "cold main")]), [""; 0]);
    }

    #[test]
    fn a_little_heat_starts_no_trial() {
        assert!(!heat(&[(940, "tried main"), (20, "a main"), (20, "b main"), (20, "c main")]).is_worth_a_trial());
        assert!(heat(&[(940, "tried main"), (60, "a main")]).is_worth_a_trial());
    }

    #[test]
    fn only_unoptimized_callers_count_the_work() {
        assert_eq!(heat(&[(1000, "kernel driver main")]).counters, ["main"]);
    }
}
