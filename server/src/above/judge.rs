//! How fast a method is beside what it was, by CPU time for each unit of work, so that the load does not matter.
//!
//! The method's time is its share of the samples. There are two units: the samples in code that did not change, and
//! the counts of callers that the VM still profiles. Where both exist, each weighs by its precision.

use hashbrown::HashMap;

use super::heat::Samples;

/// Samples come in bursts, so they vary more than independent ones would.
const CLUMPING: f64 = 1.5;
/// What no number of samples removes: the mix of work drifts, and so does the machine's speed.
const MIX_NOISE: f64 = 0.025;
const SPEED_NOISE: f64 = 0.035;
/// Beyond this standard error, a figure says nothing.
const MAX_ERROR: f64 = 0.2;
const MIN_SEGMENTS: usize = 3;
/// Of a counter's median cost over its low one. Beyond it, the counter counts something else than the work.
const MAX_SPREAD: f64 = 1.6;
/// A loss this small is not worth the risk of a wrong verdict.
const TOLERANCE: f64 = 0.025;
const MAX_HIDDEN_LOSS: f64 = 0.08;

/// What was seen while the code stayed the same.
#[derive(Clone, Default)]
pub struct Window {
    pub samples: Samples,
    /// By counter: seconds for each count, in each segment.
    pub costs: HashMap<String, Vec<f64>>,
}

impl Window {
    /// Noise only adds time, so this is the lower quartile.
    fn cost(&self, counter: &str) -> Option<f64> {
        let mut costs = self.costs.get(counter).filter(|it| it.len() >= MIN_SEGMENTS)?.clone();
        costs.sort_by(f64::total_cmp);
        Some(costs[costs.len() / 4]).filter(|low| costs[costs.len() / 2] <= MAX_SPREAD * low)
    }

    /// A counter moves, but too seldom to be timed yet.
    pub fn is_too_short(&self) -> bool {
        self.costs.values().any(|it| !it.is_empty()) && self.costs.values().all(|it| it.len() < MIN_SEGMENTS)
    }
}

/// New code's speed over old code's.
#[derive(Clone, Copy, Debug)]
pub struct Speed {
    log: f64,
    /// The standard error, as a share.
    pub error: f64,
}

impl Speed {
    pub fn ratio(self) -> f64 {
        self.log.exp()
    }

    pub fn is_loss(self) -> bool {
        self.log < -TOLERANCE.max(self.error)
    }

    /// Whether it rules out a loss that matters.
    pub fn is_assuring(self) -> bool {
        self.log - self.error > -MAX_HIDDEN_LOSS
    }

    pub fn is_clear_gain(self) -> bool {
        self.log > 3.0 * self.error
    }
}

pub struct Comparison<'a> {
    pub old: &'a Window,
    pub new: &'a Window,
    /// All the methods whose code differs.
    pub changed: &'a [&'a str],
    /// Only those that the change does not touch.
    pub counters: &'a [&'a str],
}

impl Comparison<'_> {
    /// Of these methods together. None if there is no signal.
    pub fn speed(&self, methods: &[&str]) -> Option<Speed> {
        let [old, new] = [self.old, self.new].map(|it| {
            let (total, changed) = (it.samples.total(), it.samples.within(self.changed));
            [it.samples.within(methods), total - changed, total].map(f64::from)
        });
        (old[0] > 0.0 && new[0] > 0.0).then_some(())?;
        let by_rest = (old[1] > 0.0 && new[1] > 0.0).then(|| {
            let variance = CLUMPING * [old[0], old[1], new[0], new[1]].map(f64::recip).iter().sum::<f64>();
            ((old[0] / old[1] / (new[0] / new[1])).ln(), variance + MIX_NOISE.powi(2))
        });
        let by_counters = self.overall_speed().map(|overall| {
            let variance = CLUMPING * [old, new].map(|it| 1.0 / it[0] - 1.0 / it[2]).iter().sum::<f64>();
            ((overall * old[0] / old[2] / (new[0] / new[2])).ln(), variance + SPEED_NOISE.powi(2))
        });
        let estimates = || by_rest.into_iter().chain(by_counters);
        // The two share their samples, so together they are no more precise than the better one.
        let error = estimates().map(|it| it.1).reduce(f64::min)?.sqrt();
        let log = estimates().map(|it| it.0 / it.1).sum::<f64>() / estimates().map(|it| it.1.recip()).sum::<f64>();
        (error <= MAX_ERROR).then_some(Speed { log, error })
    }

    fn overall_speed(&self) -> Option<f64> {
        let mut speeds: Vec<_> =
            self.counters.iter().filter_map(|it| Some(self.old.cost(it)? / self.new.cost(it)?)).collect();
        speeds.sort_by(f64::total_cmp);
        speeds.get(speeds.len() / 2).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::above::heat::tests::samples;

    fn window(ours: u32, rest: u32, costs: &[f64]) -> Window {
        Window {
            samples: samples(&[(ours, "f main"), (rest, "g main")]),
            costs: [("main".into(), costs.to_vec())].into(),
        }
    }

    fn speed(old: Window, new: Window) -> Option<Speed> {
        Comparison { old: &old, new: &new, changed: &["f"], counters: &["main"] }.speed(&["f"])
    }

    #[test]
    fn a_share_that_grows_is_a_loss_and_more_load_is_none() {
        let slower = speed(window(1000, 1000, &[]), window(1200, 1000, &[])).unwrap();
        assert!(slower.is_loss() && (slower.ratio() - 1.0 / 1.2).abs() < 1e-9, "{slower:?}");
        assert_eq!(speed(window(500, 500, &[]), window(2000, 2000, &[])).unwrap().ratio(), 1.0);
    }

    #[test]
    fn a_saturated_loop_needs_a_counter() {
        assert!(speed(window(999, 1, &[]), window(998, 2, &[])).is_none());
        assert!(speed(window(999, 1, &[1.0; 9]), window(999, 1, &[1.2; 9])).unwrap().is_loss());
        assert!(speed(window(999, 1, &[1.0; 9]), window(999, 1, &[0.5; 9])).unwrap().is_clear_gain());
    }

    #[test]
    fn slow_moments_do_not_count_and_an_erratic_counter_is_ignored() {
        let disturbed = [1.0, 1.5, 1.0, 1.4, 1.0, 1.8, 1.3, 1.0];
        assert!(!speed(window(999, 0, &[1.0; 9]), window(999, 0, &disturbed)).unwrap().is_loss());
        assert!(speed(window(999, 0, &[1.0; 9]), window(999, 0, &[1.0, 1.0, 9.0, 30.0, 80.0])).is_none());
    }
}
