//! Chooses the roots: the methods that are worth compiling.
//!
//! A sample is covered once its running method is compiled, or a caller that inlines it. The next root is the one that
//! may cover the most of the rest, so a caller comes before the small methods that it calls.

use hashbrown::{HashMap, HashSet};
use lanner_sampler::CodeKind;

use crate::methods::Method;
use crate::samples::{Samples, share};

/// A root needs this many samples of its own, and this share of them.
const MIN_ROOT_SAMPLES: u32 = 2;
const MIN_ROOT_SHARE: f64 = 0.0002;
/// A root rarely inlines more of C2's physical frames than this.
const MAX_INLINED_FRAMES: usize = 4;
/// A caller with hardly any time of its own has no context to give, so its callees count for at most this many times that.
const MAX_CALLEES_PER_OWN_SAMPLE: u32 = 10;

/// What each method that has Lanner's code inlines.
pub type Compiled<'a> = HashMap<&'a Method, &'a HashSet<Method>>;

pub struct Root {
    pub method: Method,
    /// The share of the time in compiled code that is its own, and is not covered.
    pub share: f64,
    /// That with the share of the callees that it may inline. Only [`Coverage::best`] adds them.
    pub promised_share: f64,
}

pub struct Coverage {
    /// The share of the time in compiled code that is covered.
    pub share: f64,
    total: u32,
    own_samples: HashMap<Method, u32>,
    /// The samples that are not covered, by the running method and its caller.
    calls: HashMap<Call, u32>,
}

#[derive(PartialEq, Eq, Hash)]
struct Call {
    caller: Method,
    callee: Method,
}

impl Coverage {
    pub fn new(samples: &Samples, compiled: &Compiled) -> Coverage {
        let mut coverage = Coverage { share: 0.0, total: 0, own_samples: HashMap::new(), calls: HashMap::new() };
        let mut covered = 0;
        for stack in samples.stacks() {
            let Some(top) = stack.compiled_top() else { continue };
            coverage.total += stack.count;
            // A caller that ran in Lanner's code has shown that it does not inline the call.
            let callers = stack.physical_frames().skip(1).take_while(|frame| frame.code == CodeKind::C2);
            let mut path = vec![&top.method];
            path.extend(callers.take(MAX_INLINED_FRAMES).map(|frame| &frame.method));
            if is_covered(&path, compiled) {
                covered += stack.count;
            } else if top.code == CodeKind::C2 {
                *coverage.own_samples.entry(top.method.clone()).or_default() += stack.count;
                if let Some(&caller) = path.get(1).filter(|&&caller| *caller != top.method) {
                    let call = Call { caller: caller.clone(), callee: top.method.clone() };
                    *coverage.calls.entry(call).or_default() += stack.count;
                }
            }
        }
        coverage.share = share(covered, coverage.total);
        coverage
    }

    /// Returns the methods with enough time of their own, in no order.
    pub fn candidates(&self) -> impl Iterator<Item = Root> {
        let is_hot = |count: u32| count >= MIN_ROOT_SAMPLES && share(count, self.total) >= MIN_ROOT_SHARE;
        let hot = self.own_samples.iter().filter(move |&(_, &count)| is_hot(count));
        hot.map(|(method, &count)| {
            let share = share(count, self.total);
            Root { method: method.clone(), share, promised_share: share }
        })
    }

    pub fn best(&self, candidates: Vec<Root>, is_small: impl Fn(&Method) -> bool) -> Option<Root> {
        let mut in_small_callees: HashMap<&Method, u32> = HashMap::new();
        for (call, count) in self.calls.iter().filter(|(call, _)| is_small(&call.callee)) {
            *in_small_callees.entry(&call.caller).or_default() += count;
        }
        let promise = |root: &Root| {
            let own = self.own_samples[&root.method];
            own + in_small_callees.get(&root.method).map_or(0, |&count| count.min(MAX_CALLEES_PER_OWN_SAMPLE * own))
        };
        let best = candidates.into_iter().max_by(|first, second| {
            promise(first).cmp(&promise(second)).then_with(|| second.method.name().cmp(first.method.name()))
        })?;
        Some(Root { promised_share: share(promise(&best), self.total), ..best })
    }
}

/// The path starts with the running method, and goes on with its callers.
fn is_covered(path: &[&Method], compiled: &Compiled) -> bool {
    for (depth, method) in path.iter().enumerate() {
        if let Some(inlined) = compiled.get(method) {
            return path[..depth].iter().all(|&callee| inlined.contains(callee));
        }
    }
    false
}

/// What the samples show of C2's code for one root.
#[derive(Default)]
pub struct C2Code {
    pub inlined: HashSet<Method>,
    pub called: HashSet<Method>,
}

impl C2Code {
    pub fn of(root: &Method, samples: &Samples) -> C2Code {
        let mut code = C2Code::default();
        for stack in samples.stacks() {
            for (position, frame) in stack.frames.iter().enumerate() {
                if frame.method != *root || frame.is_inlined || frame.code != CodeKind::C2 {
                    continue;
                }
                for inner in stack.frames[..position].iter().rev() {
                    if !inner.is_inlined {
                        code.called.insert(inner.method.clone());
                        break;
                    }
                    code.inlined.insert(inner.method.clone());
                }
            }
        }
        code
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::methods::{MethodTable, names};
    use crate::samples::tests::samples;

    /// Returns the roots in their order. Every root inlines `a` and `b`, and only `large` is not small.
    fn roots(stacks: &[(u32, &str)]) -> Vec<String> {
        let mut table = MethodTable::default();
        let samples = samples(&mut table, stacks);
        let inlined = HashSet::from([table.get("a"), table.get("b")]);
        let mut chosen: Vec<Method> = Vec::new();
        loop {
            let coverage = Coverage::new(&samples, &chosen.iter().map(|root| (root, &inlined)).collect());
            match coverage.best(coverage.candidates().collect(), |method| method.name() != "large") {
                Some(root) => chosen.push(root.method),
                None => return names(&chosen),
            }
        }
    }

    #[test]
    fn the_physical_frame_is_the_root_and_a_stray_sample_makes_none() {
        assert_eq!(roots(&[(900, "leaf* kernel main"), (1, "cold main")]), ["kernel"]);
    }

    #[test]
    fn a_hot_path_is_compiled_once_from_its_caller() {
        let stacks = [(200, "a caller main"), (190, "b caller main"), (100, "caller main"), (250, "large other main")];
        assert_eq!(roots(&stacks), ["caller", "large"]);
    }

    #[test]
    fn a_callee_is_a_root_for_the_calls_that_stay() {
        assert_eq!(roots(&[(200, "a caller main"), (100, "caller main"), (20, "a other main")]), ["caller", "a"]);
        assert_eq!(roots(&[(200, "a caller! main"), (900, "caller main")]), ["caller", "a"]);
    }

    #[test]
    fn the_samples_show_what_c2_inlined_and_called() {
        let mut table = MethodTable::default();
        let samples = samples(&mut table, &[(5, "deep* callee helper* root other* main"), (5, "ours* root! main")]);
        let code = C2Code::of(&table.get("root"), &samples);
        assert_eq!((names(&code.inlined), names(&code.called)), (vec!["helper".into()], vec!["callee".into()]));
    }
}
