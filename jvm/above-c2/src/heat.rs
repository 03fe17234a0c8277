//! Chooses the roots: the methods that are worth compiling.

use hashbrown::{HashMap, HashSet};
use lanner_protocol::MethodState;

use crate::Samples;
use crate::samples::Share;

/// A root needs this share of the samples, and this many of them.
const MIN_ROOT_SHARE: f64 = 0.012;
const MIN_ROOT_SAMPLES: f64 = 5.0;
/// A call with this share of the samples is worth inlining.
const MIN_CALL_SHARE: f64 = 0.003;
/// All roots together need this share. Chance keeps lifting some methods over `MIN_ROOT_SHARE`, and the sampling would
/// never end, so a root counts only with what it has beyond that.
const MIN_TRIAL_SHARE: f64 = 0.04;
/// A callee this small is likely to be inlined, so part of its time counts for its caller.
const SMALL_CALLEE_BYTES: u32 = 400;
const SMALL_CALLEE_WEIGHT: f64 = 0.5;
/// A method that is on this share of the stacks may count the application's work.
const MIN_COUNTER_SHARE: f64 = 0.15;
const MAX_COUNTERS: usize = 12;
const MAX_INSPECTED_METHODS: usize = 150;

#[derive(Clone, Default)]
pub struct Root {
    pub name: String,
    pub state: MethodState,
    pub share: f64,
    /// The hot methods that C2's code calls.
    pub callees: Vec<Callee>,
    /// The hot methods that C2 inlined into it.
    pub inlined: Vec<String>,
    /// Whether it was called since the last look, if there was one.
    pub was_called: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Callee {
    pub name: String,
    /// The share of the callee's own samples in which this root is its caller.
    pub share_under_root: f64,
}

pub fn has_c2_code(state: &MethodState) -> bool {
    state.is_optimized || !state.loops.is_empty()
}

pub struct Heat {
    /// The most promising comes first.
    pub roots: Vec<Root>,
    /// Callers that are not optimized, so that the VM still counts their calls and loops.
    pub counters: Vec<String>,
}

fn at_least(min_share: f64, shares: Vec<Share<&str>>) -> impl Iterator<Item = &str> {
    shares.into_iter().filter(move |method| method.share >= min_share).map(|method| method.of)
}

impl Heat {
    /// Returns the methods whose states [`Heat::new`] needs.
    pub fn methods_to_inspect(samples: &Samples) -> Vec<String> {
        let candidates = at_least(MIN_CALL_SHARE, samples.innermost(2)).take(MAX_INSPECTED_METHODS);
        let methods: HashSet<&str> = candidates.chain(at_least(MIN_COUNTER_SHARE, samples.callers())).collect();
        methods.into_iter().map(String::from).collect()
    }

    pub fn new(samples: &Samples, states: &HashMap<String, MethodState>, may_try: impl Fn(&str) -> bool) -> Heat {
        let self_shares: HashMap<&str, f64> =
            samples.innermost(1).into_iter().map(|method| (method.of, method.share)).collect();
        let mut hot_calls = samples.innermost_calls();
        hot_calls.retain(|call| call.share >= MIN_CALL_SHARE && call.of.caller != call.of.callee);
        let min_share = MIN_ROOT_SHARE.max(MIN_ROOT_SAMPLES / f64::from(samples.total()));
        let is_small =
            |method: &str| states.get(method).is_some_and(|state| (1..=SMALL_CALLEE_BYTES).contains(&state.code_size));

        let mut roots = Vec::new();
        for (name, state) in states {
            if !has_c2_code(state) || state.is_pinned || !may_try(name) {
                continue;
            }
            let mut share = self_shares.get(name.as_str()).copied().unwrap_or(0.0);
            let mut callees = Vec::new();
            for call in hot_calls.iter().filter(|call| call.of.caller == name) {
                let callee = call.of.callee;
                if is_small(callee) {
                    share += SMALL_CALLEE_WEIGHT * call.share;
                }
                callees.push(Callee { name: callee.into(), share_under_root: call.share / self_shares[callee] });
            }
            if share >= min_share {
                let inlined = at_least(MIN_CALL_SHARE, samples.inlined_into(name)).map(String::from).collect();
                roots.push(Root {
                    name: name.clone(),
                    state: state.clone(),
                    share,
                    callees,
                    inlined,
                    was_called: None,
                });
            }
        }
        roots.sort_by(|first, second| second.share.total_cmp(&first.share).then(first.name.cmp(&second.name)));

        let is_counted = |method: &&str| states.get(*method).is_some_and(|state| !has_c2_code(state));
        let counters = at_least(MIN_COUNTER_SHARE, samples.callers()).filter(is_counted).take(MAX_COUNTERS);
        Heat { roots, counters: counters.map(String::from).collect() }
    }

    pub fn is_worth_a_trial(&self) -> bool {
        self.roots.iter().map(|root| root.share - MIN_ROOT_SHARE).sum::<f64>() >= MIN_TRIAL_SHARE
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::tests::samples;

    fn heat(stacks: &[(u32, &str)]) -> Heat {
        let samples = samples(stacks);
        let state = |name: &str| MethodState {
            code_size: if name == "large" { 2000 } else { 50 },
            is_optimized: name != "main",
            is_pinned: name == "intrinsic",
            ..MethodState::default()
        };
        let states = Heat::methods_to_inspect(&samples).into_iter().map(|name| (name.clone(), state(&name))).collect();
        Heat::new(&samples, &states, |name| name != "tried")
    }

    fn roots(stacks: &[(u32, &str)]) -> Vec<String> {
        heat(stacks).roots.into_iter().map(|root| root.name).collect()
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
        let callees = ["a", "b"].map(|name| Callee { name: name.into(), share_under_root: 1.0 });
        assert_eq!(heat(&stacks).roots[0].callees, callees);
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
