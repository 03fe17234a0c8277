//! How fast one side is beside another: by its work for each second of CPU time, so that the load does not matter.
//!
//! A turn's work is the weighted sum of its units' calls, each as a share of all that unit's calls. The error comes
//! from how the rounds differ from each other, so it includes whatever noise there is.

use crate::turns::Turn;

/// A unit that gains this much more than the others, and by three errors, is taken to be inlined on the old side.
const MAX_EXTRA_GAIN: f64 = 0.1;
/// Samples come in bursts, so their variance is this many times that of independent ones.
const OVERDISPERSION: f64 = 1.5;

/// New code's speed over old code's.
#[derive(Clone, Copy, Debug)]
pub struct Speed {
    pub log_ratio: f64,
    /// The standard error of that, which is about the share of the ratio.
    pub error: f64,
}

impl Speed {
    pub const SAME: Speed = Speed { log_ratio: 0.0, error: 0.0 };

    pub fn ratio(self) -> f64 {
        self.log_ratio.exp()
    }

    /// Returns the logarithm of a ratio this many standard errors away.
    pub fn bound(self, errors: f64) -> f64 {
        self.log_ratio + errors * self.error
    }

    /// Returns the speed of a part of the application, from its share of the samples on each side.
    pub fn of_part(self, old: SampleShare, new: SampleShare) -> Option<Speed> {
        if old.part == 0 || new.part == 0 {
            return None;
        }
        let share = |side: SampleShare| f64::from(side.part) / f64::from(side.total);
        let variance = |side: SampleShare| 1.0 / f64::from(side.part) - 1.0 / f64::from(side.total);
        Some(Speed {
            log_ratio: self.log_ratio + (share(old) / share(new)).ln(),
            error: (self.error.powi(2) + OVERDISPERSION * (variance(old) + variance(new))).sqrt(),
        })
    }
}

#[derive(Clone, Copy)]
pub struct SampleShare {
    pub part: u32,
    pub total: u32,
}

/// Both sides have a turn for each round. Returns None if nothing was counted on one of them.
pub fn compare(old: &[Turn], new: &[Turn], weights: &[f64]) -> Option<Speed> {
    let alone = |unit: usize| {
        let only: Vec<f64> = (0..weights.len()).map(|other| if other == unit { weights[unit] } else { 0.0 }).collect();
        by_weights(old, new, &only)
    };
    let each: Vec<Option<Speed>> = (0..weights.len()).map(alone).collect();
    let median = weighted_median(&each, weights)?;
    let mut trusted = weights.to_vec();
    for (weight, speed) in trusted.iter_mut().zip(each) {
        if speed.is_none_or(|speed| speed.bound(-3.0) > median + MAX_EXTRA_GAIN) {
            *weight = 0.0;
        }
    }
    by_weights(old, new, &trusted)
}

fn weighted_median(speeds: &[Option<Speed>], weights: &[f64]) -> Option<f64> {
    let mut known: Vec<(f64, f64)> =
        speeds.iter().zip(weights).filter_map(|(speed, &weight)| Some((speed.as_ref()?.log_ratio, weight))).collect();
    known.sort_by(|(first, _), (second, _)| first.total_cmp(second));
    let mut weight_left = known.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    for (log_ratio, weight) in known {
        weight_left -= weight;
        if weight_left <= 0.0 {
            return Some(log_ratio);
        }
    }
    None
}

/// A side's work and CPU time.
struct Totals {
    work_per_cpu_second: f64,
    /// How far each round moves the logarithm of that.
    influences: Vec<f64>,
}

fn by_weights(old: &[Turn], new: &[Turn], weights: &[f64]) -> Option<Speed> {
    let rounds = old.len() as f64;
    if rounds < 2.0 {
        return None;
    }
    let all_calls = |unit: usize| old.iter().chain(new).map(|turn| turn.calls[unit]).sum::<u64>().max(1) as f64;
    let work_per_call: Vec<f64> = weights.iter().enumerate().map(|(unit, weight)| weight / all_calls(unit)).collect();
    let (old, new) = (totals(old, &work_per_call)?, totals(new, &work_per_call)?);
    let squares: f64 = old.influences.iter().zip(&new.influences).map(|(old, new)| (new - old).powi(2)).sum();
    Some(Speed {
        log_ratio: (new.work_per_cpu_second / old.work_per_cpu_second).ln(),
        error: (squares * rounds / (rounds - 1.0)).sqrt(),
    })
}

fn totals(turns: &[Turn], work_per_call: &[f64]) -> Option<Totals> {
    let work_of =
        |turn: &Turn| turn.calls.iter().zip(work_per_call).map(|(&calls, work)| calls as f64 * work).sum::<f64>();
    let work: f64 = turns.iter().map(work_of).sum();
    let cpu_seconds: f64 = turns.iter().map(|turn| turn.cpu_seconds).sum();
    if work <= 0.0 || cpu_seconds <= 0.0 {
        return None;
    }
    let influences = turns.iter().map(|turn| work_of(turn) / work - turn.cpu_seconds / cpu_seconds).collect();
    Some(Totals { work_per_cpu_second: work / cpu_seconds, influences })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns<const N: usize>(rounds: &[(f64, [u64; N])]) -> Vec<Turn> {
        rounds.iter().map(|(cpu_seconds, calls)| Turn { cpu_seconds: *cpu_seconds, calls: calls.to_vec() }).collect()
    }

    fn assert_near(speed: Option<Speed>, ratio: f64, error: f64) {
        let speed = speed.unwrap();
        assert!((speed.ratio() - ratio).abs() < 1e-3 && (speed.error - error).abs() < 1e-3, "{speed:?}");
    }

    #[test]
    fn more_load_is_no_gain() {
        let (old, new) = (turns(&[(0.1, [100]), (0.2, [200])]), turns(&[(0.8, [800]), (0.4, [400])]));
        assert_near(compare(&old, &new, &[1.0]), 1.0, 0.0);
    }

    #[test]
    fn rounds_that_disagree_give_an_error_and_a_slow_moment_that_both_see_gives_none() {
        let old = turns(&[(1.0, [100]), (1.0, [100])]);
        assert_near(compare(&old, &turns(&[(1.0, [180]), (1.0, [220])]), &[1.0]), 2.0, 0.1);
        let (old, new) = (turns(&[(1.0, [100]), (1.0, [50])]), turns(&[(1.0, [200]), (1.0, [100])]));
        assert_near(compare(&old, &new, &[1.0]), 2.0, 0.0);
    }

    #[test]
    fn a_unit_with_calls_that_only_the_new_side_makes_is_left_out() {
        let (old, new) = (turns(&[(1.0, [100, 100]); 4]), turns(&[(1.0, [90, 300]); 4]));
        assert_near(compare(&old, &new, &[0.6, 0.4]), 0.9, 0.0);
    }

    #[test]
    fn a_loss_in_one_of_two_threads_counts() {
        let (old, new) = (turns(&[(1.0, [100, 100]); 4]), turns(&[(1.0, [100, 50]); 4]));
        assert!(compare(&old, &new, &[0.6, 0.4]).unwrap().ratio() < 0.8);
    }

    #[test]
    fn no_calls_give_no_speed() {
        assert!(compare(&turns(&[(1.0, [0]); 4]), &turns(&[(1.0, [0]); 4]), &[1.0]).is_none());
    }
}
