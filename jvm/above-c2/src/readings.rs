//! What a trial has measured so far, and the figures that follow from it.

use hashbrown::{HashMap, HashSet};
use lanner_sampler::CodeKind;

use crate::judge::{Evidence, MIN_ROUNDS, is_clear_loss};
use crate::methods::Method;
use crate::samples::share;
use crate::speed::{SampleShare, Speed, compare};
use crate::turns::{Side, TURN};
use crate::units::{self, FINE_CALLS_PER_SECOND, Units};
use crate::watch::MIN_SPOT_CHECK_SPEED;

/// A method is judged only if this share of its samples is in work that was counted.
const MIN_COUNTED_SHARE: f64 = 0.25;
/// Nor is it judged if this share of them is in the other side's code. A half would mean that no switch had any effect.
const MAX_SHARE_IN_OTHER_CODE: f64 = 0.33;
pub const MIN_SAMPLES_TO_TELL: u32 = 20;
/// Units that were chosen for this many times the load may have too few calls in a turn.
const MAX_FALL_OF_LOAD: f64 = 3.0;

/// The turns of C2's code, of the code that was accepted before, if there is any, and of that with the batch.
pub struct Trial {
    pub units: Units,
    pub sides: Vec<Side>,
}

impl Trial {
    fn on_c2(&self) -> &Side {
        &self.sides[0]
    }

    pub fn without_batch(&self) -> &Side {
        &self.sides[self.sides.len() - 2]
    }

    pub fn with_batch(&self) -> &Side {
        &self.sides[self.sides.len() - 1]
    }

    pub fn rounds(&self) -> usize {
        self.on_c2().turns.len()
    }

    fn calls_of(&self, unit: usize) -> u64 {
        self.sides.iter().flat_map(|side| &side.turns).map(|turn| turn.calls[unit]).sum()
    }

    pub fn has_load_fallen(&self) -> bool {
        let last_turns = self.sides.iter().filter_map(|side| side.turns.last());
        let least_cpu_seconds = last_turns.map(|turn| turn.cpu_seconds).fold(f64::INFINITY, f64::min);
        MAX_FALL_OF_LOAD * least_cpu_seconds < self.units.busy_cpus * TURN.as_secs_f64()
    }

    /// A unit counts for nothing if it is too coarse, or has been seen inlined after all.
    fn weights(&self) -> Vec<f64> {
        let inlined: HashSet<Method> = self.sides.iter().flat_map(|side| side.samples.inlined_methods()).collect();
        let seconds = TURN.as_secs_f64() * (self.rounds() * self.sides.len()) as f64;
        let mut weights = Vec::new();
        for (position, unit) in self.units.all.iter().enumerate() {
            let is_fine = self.calls_of(position) as f64 >= FINE_CALLS_PER_SECOND / 4.0 * seconds;
            let is_pacer = self.units.pacer.is_some_and(|pacer| pacer.position == position);
            weights.push(if (is_fine || is_pacer) && !inlined.contains(&unit.method) { unit.weight } else { 0.0 });
        }
        weights
    }

    pub fn evidence(&self) -> Option<Evidence> {
        let weights = self.weights();
        let over = |side: &Side| compare(&side.turns, &self.with_batch().turns, &weights);
        Some(Evidence {
            over_c2: over(self.on_c2())?,
            over_accepted: over(self.without_batch())?,
            rounds: self.rounds(),
        })
    }

    pub fn speed_without_batch(&self) -> Option<Speed> {
        if self.sides.len() == 2 {
            return Some(Speed::SAME);
        }
        compare(&self.on_c2().turns, &self.without_batch().turns, &self.weights())
    }

    /// Whether the last few rounds show that the accepted code has turned slow, whatever the earlier ones did.
    pub fn has_accepted_code_turned_slow(&self) -> bool {
        let Some(first) = self.rounds().checked_sub(MIN_ROUNDS) else { return false };
        let speed = compare(&self.on_c2().turns[first..], &self.without_batch().turns[first..], &self.weights());
        speed.is_some_and(|speed| is_clear_loss(speed, MIN_ROUNDS) && speed.ratio() < MIN_SPOT_CHECK_SPEED)
    }

    /// Returns each sampled method's speed over C2's, with its callees.
    pub fn method_speeds(&self, whole: Speed) -> HashMap<Method, Speed> {
        let (old, new) = (&self.on_c2().samples, &self.with_batch().samples);
        let (old_total, new_total) = (old.outside_compilers(), new.outside_compilers());
        let new_counts = new.with_callees();
        let speed_of = |(method, part): (Method, u32)| {
            let new = SampleShare { part: *new_counts.get(&method)?, total: new_total };
            Some((method, whole.of_part(SampleShare { part, total: old_total }, new)?))
        };
        old.with_callees().into_iter().filter_map(speed_of).collect()
    }

    /// Returns the methods that run outside the counted work, as in a thread of their own that never ends a call.
    pub fn uncounted_methods(&self) -> HashSet<Method> {
        let called = self.units.all.iter().enumerate().filter(|&(position, _)| self.calls_of(position) > 0);
        let called: HashSet<&Method> = called.map(|(_, unit)| &unit.method).collect();
        let mut tallies: HashMap<&Method, SampleShare> = HashMap::new();
        for stack in self.with_batch().samples.stacks() {
            let Some(top) = stack.compiled_top() else { continue };
            let tally = tallies.entry(&top.method).or_insert(SampleShare { part: 0, total: 0 });
            tally.total += stack.count;
            if units::innermost(stack, &called).is_some() {
                tally.part += stack.count;
            }
        }
        tallies.retain(|_, tally| {
            tally.total >= MIN_SAMPLES_TO_TELL && share(tally.part, tally.total) < MIN_COUNTED_SHARE
        });
        tallies.into_keys().cloned().collect()
    }

    /// Returns the methods whose calls last so long that both sides ran much the same code for them.
    pub fn unswitched_methods(&self) -> HashSet<Method> {
        let mut tallies: HashMap<Method, SampleShare> = HashMap::new();
        for (side, own_code) in [(self.on_c2(), CodeKind::C2), (self.with_batch(), CodeKind::Lanner)] {
            for code in [CodeKind::C2, CodeKind::Lanner] {
                for (method, count) in side.samples.by_root(&[code]) {
                    let tally = tallies.entry(method).or_insert(SampleShare { part: 0, total: 0 });
                    tally.total += count;
                    if code != own_code {
                        tally.part += count;
                    }
                }
            }
        }
        tallies.retain(|_, tally| {
            tally.part >= MIN_SAMPLES_TO_TELL && share(tally.part, tally.total) > MAX_SHARE_IN_OTHER_CODE
        });
        tallies.into_keys().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::methods::{MethodTable, names};
    use crate::samples::tests::samples;

    #[test]
    fn a_call_that_outlasts_the_turns_is_not_compared() {
        let mut table = MethodTable::default();
        let on_c2 = samples(&mut table, &[(50, "long!"), (10, "brief!"), (200, "brief"), (3, "rare!")]);
        let with_batch = samples(&mut table, &[(50, "long!"), (100, "brief!"), (20, "brief")]);
        let sides = [on_c2, with_batch].map(|samples| Side { samples, ..Side::default() }).into();
        assert_eq!(names(&Trial { units: Units::default(), sides }.unswitched_methods()), ["long"]);
    }
}
