//! Chooses the methods that `lanner explain PID` shows.

use hashbrown::{HashMap, HashSet};
use lanner_sampler::{CodeKind, Place, Profile};
use serde::{Deserialize, Serialize};

use crate::{RUNNING_STATES, Stats};

/// A method that is compiled as a frame of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HotMethod {
    pub name: String,
    /// Its share of the recent samples in compiled Java code, with what is inlined into it.
    pub share: f64,
    /// The inlined methods in which those samples fell. The inliner takes them as a hint.
    #[serde(skip)]
    pub(super) inlined: Vec<String>,
}

#[derive(Default)]
struct Tally<'a> {
    samples: u64,
    inlined: HashSet<&'a str>,
}

/// Returns the sampled methods, the hottest first, and then any others that run in Lanner's code.
pub fn find(profile: &Profile, stats: &Stats) -> Vec<HotMethod> {
    let mut tallies = HashMap::<&str, Tally>::new();
    for stack in profile.stacks.iter().filter(|stack| stack.place == Place::Java) {
        let Some(depth) = stack.frames.iter().position(|frame| !frame.is_inlined) else { continue };
        let root = stack.frames[depth];
        if matches!(root.code, CodeKind::Interpreter | CodeKind::Wrapper) {
            continue;
        }
        let tally = tallies.entry(&profile.methods[root.method as usize]).or_default();
        tally.samples += u64::from(stack.count);
        tally.inlined.extend(stack.frames[..depth].iter().map(|frame| &*profile.methods[frame.method as usize]));
    }
    for takeover in stats.latest_takeovers() {
        if RUNNING_STATES.contains(&takeover.state) {
            tallies.entry(&takeover.name).or_default();
        }
    }

    let total = tallies.values().map(|tally| tally.samples).sum::<u64>().max(1);
    let describe = |(name, tally): (&str, Tally)| HotMethod {
        name: name.into(),
        share: tally.samples as f64 / total as f64,
        inlined: tally.inlined.into_iter().map(Into::into).collect(),
    };
    let mut methods: Vec<_> = tallies.into_iter().map(describe).collect();
    methods.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.name.cmp(&b.name)));
    methods
}

#[cfg(test)]
mod tests {
    use lanner_above_c2::{State, Summary};
    use lanner_sampler::{Frame, Stack};

    use super::*;
    use crate::headline::tests::stats;

    #[test]
    fn a_sample_counts_for_the_compiled_frame_that_it_fell_in() {
        let frame = |method, is_inlined, code| Frame { method, is_inlined, code };
        let stack = |count, place, frames: &[Frame]| Stack { count, place, frames: frames.into() };
        let [main, root] = [frame(0, false, CodeKind::Interpreter), frame(1, false, CodeKind::Lanner)];
        let stacks = vec![
            stack(50, Place::Java, &[main]),
            stack(40, Place::Native, &[root, main]),
            stack(30, Place::Java, &[frame(2, true, CodeKind::Lanner), root, main]),
            stack(10, Place::Java, &[frame(3, false, CodeKind::C2), root, main]),
        ];
        let profile = Profile { methods: ["main", "root", "leaf", "callee"].map(Into::into).into(), stacks, lost: 0 };
        let methods = find(&profile, &stats(Summary::default(), &[("cached", State::Kept), ("old", State::GivenBack)]));
        let shares: Vec<_> = methods.iter().map(|method| (&*method.name, method.share)).collect();
        assert_eq!(shares, [("root", 0.75), ("callee", 0.25), ("cached", 0.0)]);
        assert_eq!(methods[0].inlined, ["leaf"]);
    }
}
