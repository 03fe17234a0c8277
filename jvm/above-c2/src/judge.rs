//! How fast a method is beside what it was, by CPU time for each unit of work, so that the load does not matter.
//!
//! The method's time is its share of the samples. There are two units: the samples in code that did not change, and
//! the counts of callers that the VM still profiles. Where both exist, each weighs by its precision.

use hashbrown::HashMap;

use crate::Samples;

/// Samples come in bursts, so their variance is this many times that of independent ones.
const OVERDISPERSION: f64 = 1.5;
/// No number of samples removes these standard errors, since the mix of work drifts, and so does the machine's speed.
const WORK_MIX_ERROR: f64 = 0.025;
const MACHINE_SPEED_ERROR: f64 = 0.035;
/// Beyond this standard error, a figure says nothing.
const MAX_RELATIVE_ERROR: f64 = 0.2;
const MIN_SEGMENTS: usize = 3;
/// A counter whose median cost is further than this factor above its low one counts something else than the work.
const MAX_COST_SPREAD: f64 = 1.6;
/// A loss this small is not worth the risk of a wrong verdict.
const TOLERATED_LOSS: f64 = 0.025;
/// Code counts as kept only if a loss larger than this lies beyond one standard error.
const MAX_HIDDEN_LOSS: f64 = 0.08;

/// What was seen while the code stayed the same.
#[derive(Clone, Default)]
pub struct Window {
    pub samples: Samples,
    /// For each counter, the seconds that a count took in each segment.
    pub costs: HashMap<String, Vec<f64>>,
}

impl Window {
    /// Noise only adds time, so this is the lower quartile.
    fn cost(&self, counter: &str) -> Option<f64> {
        let mut costs = self.costs.get(counter)?.clone();
        if costs.len() < MIN_SEGMENTS {
            return None;
        }
        costs.sort_by(f64::total_cmp);
        let lower_quartile = costs[costs.len() / 4];
        let median = costs[costs.len() / 2];
        if median > MAX_COST_SPREAD * lower_quartile {
            return None;
        }
        Some(lower_quartile)
    }

    /// Whether a counter moves, but none often enough to be timed yet.
    pub fn is_too_short(&self) -> bool {
        let most_segments = self.costs.values().map(Vec::len).max().unwrap_or(0);
        (1..MIN_SEGMENTS).contains(&most_segments)
    }
}

/// New code's speed over old code's.
#[derive(Clone, Copy, Debug)]
pub struct Speed {
    log_ratio: f64,
    /// The standard error, as a share of the ratio.
    pub relative_error: f64,
}

impl Speed {
    pub fn ratio(self) -> f64 {
        self.log_ratio.exp()
    }

    pub fn is_loss(self) -> bool {
        self.log_ratio < -TOLERATED_LOSS.max(self.relative_error)
    }

    pub fn rules_out_a_loss(self) -> bool {
        self.log_ratio - self.relative_error > -MAX_HIDDEN_LOSS
    }

    pub fn is_clear_gain(self) -> bool {
        self.log_ratio > 3.0 * self.relative_error
    }
}

/// How one window's samples divide.
struct SampleCounts {
    in_methods: f64,
    in_unchanged_code: f64,
    total: f64,
}

/// A speed, as one unit of work gives it.
struct Estimate {
    log_ratio: f64,
    variance: f64,
}

pub struct Comparison<'a> {
    pub old: &'a Window,
    pub new: &'a Window,
    /// All the methods whose code differs.
    pub changed: &'a [&'a str],
    /// The counters that the change does not touch.
    pub counters: &'a [&'a str],
}

impl Comparison<'_> {
    /// Returns the speed of these methods together, or None if nothing measures it well enough.
    pub fn speed(&self, methods: &[&str]) -> Option<Speed> {
        let old = self.sample_counts(self.old, methods);
        let new = self.sample_counts(self.new, methods);
        if old.in_methods == 0.0 || new.in_methods == 0.0 {
            return None;
        }
        let estimates: Vec<_> = by_unchanged_code(&old, &new).into_iter().chain(self.by_counters(&old, &new)).collect();

        // The estimates share their samples, so together they are no more precise than the better one.
        let relative_error = estimates.iter().map(|estimate| estimate.variance).reduce(f64::min)?.sqrt();
        if relative_error > MAX_RELATIVE_ERROR {
            return None;
        }
        let weighted_sum: f64 = estimates.iter().map(|estimate| estimate.log_ratio / estimate.variance).sum();
        let total_weight: f64 = estimates.iter().map(|estimate| 1.0 / estimate.variance).sum();
        Some(Speed { log_ratio: weighted_sum / total_weight, relative_error })
    }

    fn sample_counts(&self, window: &Window, methods: &[&str]) -> SampleCounts {
        let samples = &window.samples;
        SampleCounts {
            in_methods: samples.within(methods).into(),
            in_unchanged_code: (samples.total() - samples.within(self.changed)).into(),
            total: samples.total().into(),
        }
    }

    fn by_counters(&self, old: &SampleCounts, new: &SampleCounts) -> Option<Estimate> {
        let share = |counts: &SampleCounts| counts.in_methods / counts.total;
        let variance = |counts: &SampleCounts| 1.0 / counts.in_methods - 1.0 / counts.total;
        Some(Estimate {
            log_ratio: (self.application_speed()? * share(old) / share(new)).ln(),
            variance: OVERDISPERSION * (variance(old) + variance(new)) + MACHINE_SPEED_ERROR.powi(2),
        })
    }

    /// Returns the whole application's speed, as the median of what its counters say.
    fn application_speed(&self) -> Option<f64> {
        let speed_by = |counter: &&str| Some(self.old.cost(counter)? / self.new.cost(counter)?);
        let mut speeds: Vec<f64> = self.counters.iter().filter_map(speed_by).collect();
        speeds.sort_by(f64::total_cmp);
        let lower_middle = speeds.get(speeds.len().checked_sub(1)? / 2)?;
        Some((lower_middle * speeds[speeds.len() / 2]).sqrt())
    }
}

fn by_unchanged_code(old: &SampleCounts, new: &SampleCounts) -> Option<Estimate> {
    if old.in_unchanged_code == 0.0 || new.in_unchanged_code == 0.0 {
        return None;
    }
    let cost = |counts: &SampleCounts| counts.in_methods / counts.in_unchanged_code;
    let variance = |counts: &SampleCounts| 1.0 / counts.in_methods + 1.0 / counts.in_unchanged_code;
    Some(Estimate {
        log_ratio: (cost(old) / cost(new)).ln(),
        variance: OVERDISPERSION * (variance(old) + variance(new)) + WORK_MIX_ERROR.powi(2),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::tests::samples;

    fn window(ours: u32, rest: u32, costs: &[f64]) -> Window {
        Window {
            samples: samples(&[(ours, "f main"), (rest, "g main")]),
            costs: [("main".into(), costs.to_vec())].into(),
        }
    }

    fn speed(old: Window, new: Window) -> Option<Speed> {
        Comparison { old: &old, new: &new, changed: &["f"], counters: &["main", "driver"] }.speed(&["f"])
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

    #[test]
    fn of_two_counters_the_kinder_does_not_decide() {
        let mut old = window(999, 0, &[1.0; 9]);
        let mut new = old.clone();
        old.costs.insert("driver".into(), vec![1.0; 9]);
        new.costs.insert("driver".into(), vec![4.0; 9]);
        assert!((speed(old, new).unwrap().ratio() - 0.5).abs() < 1e-9);
    }
}
