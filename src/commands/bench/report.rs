//! What `lanner bench` concludes from its pairs.

use std::fmt;

use serde::Serialize;

#[derive(Serialize)]
pub struct Pair {
    pub c2: f64,
    pub lanner: f64,
    pub compiled: u64,
    /// As `--stats` has it: off, cold or warm.
    pub cache: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Faster,
    Slower,
    WithinNoise,
}

#[derive(Serialize)]
struct Summary {
    median: f64,
    min: f64,
    max: f64,
}

#[derive(Serialize)]
pub struct Report {
    /// None when the runs were timed.
    figure: Option<String>,
    higher_is_better: bool,
    c2: Summary,
    lanner: Summary,
    /// Lanner's speed over C2's: the geometric mean of the pairs' ratios.
    ratio: f64,
    confidence: f64,
    interval: [f64; 2],
    verdict: Verdict,
    pairs: Vec<Pair>,
}

impl Report {
    /// Needs two pairs or more. The interval is Student's, on the logarithms of the pairs' ratios.
    pub fn new(pairs: Vec<Pair>, figure: Option<String>, higher_is_better: bool) -> Self {
        let sign = if higher_is_better { -1.0 } else { 1.0 };
        let logs: Vec<f64> = pairs.iter().map(|pair| sign * (pair.c2.ln() - pair.lanner.ln())).collect();
        let count = logs.len() as f64;
        let mean = logs.iter().sum::<f64>() / count;
        let variance = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let margin = student_975(logs.len() - 1) * (variance / count).sqrt();
        let interval = [mean - margin, mean + margin].map(f64::exp);
        let verdict = match interval {
            [low, _] if low > 1.0 => Verdict::Faster,
            [_, high] if high < 1.0 => Verdict::Slower,
            _ => Verdict::WithinNoise,
        };
        let c2 = Summary::of(&pairs, |pair| pair.c2);
        let lanner = Summary::of(&pairs, |pair| pair.lanner);
        Report { figure, higher_is_better, c2, lanner, ratio: mean.exp(), confidence: 0.95, interval, verdict, pairs }
    }

    pub fn compiled_nothing(&self) -> bool {
        self.pairs.iter().all(|pair| pair.compiled == 0)
    }
}

/// The 97.5th percentile of Student's t. Beyond the table, a series in 1/freedom is within 0.1%.
fn student_975(freedom: usize) -> f64 {
    let x = 1.0 / freedom as f64;
    let series = 1.96 + x * (2.372 + x * (2.823 + x * 2.556));
    [12.706, 4.303, 3.182, 2.776, 2.571].get(freedom - 1).copied().unwrap_or(series)
}

impl Summary {
    fn of(pairs: &[Pair], side: fn(&Pair) -> f64) -> Self {
        let mut all: Vec<_> = pairs.iter().map(side).collect();
        all.sort_by(f64::total_cmp);
        let last = all.len() - 1;
        Summary { median: all[last / 2].midpoint(all[all.len() / 2]), min: all[0], max: all[last] }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.higher_is_better { "higher" } else { "lower" };
        let what = self.figure.as_ref().map_or("Seconds".into(), |figure| format!("The figure '{figure}'"));
        writeln!(f, "{what} in {} pairs of runs; {direction} is better\n", self.pairs.len())?;
        // Four significant digits of the smallest figure.
        let decimals = (3.0 - self.c2.min.min(self.lanner.min).log10().floor()).max(0.0) as usize;
        writeln!(f, "{:6} {:>12} {:>12} {:>12}", "", "median", "min", "max")?;
        for (side, Summary { median, min, max }) in [("C2", &self.c2), ("Lanner", &self.lanner)] {
            writeln!(f, "{side:6} {median:12.decimals$} {min:12.decimals$} {max:12.decimals$}")?;
        }
        let mut caches: Vec<_> = self.pairs.iter().map(|pair| &*pair.cache).collect();
        caches.dedup();
        writeln!(f, "\nLanner's code cache was {}.", caches.join(", then "))?;
        let [low, high] = self.interval;
        writeln!(f, "Lanner's speed is {:.3}x C2's (95% confidence: {low:.3}x to {high:.3}x).", self.ratio)?;
        f.write_str(match self.verdict {
            Verdict::Faster => "Lanner is faster.",
            Verdict::Slower => "Lanner is slower.",
            Verdict::WithinNoise => "The difference is within the noise. More --pairs would narrow the interval.",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agrees_with_the_tables_of_t() {
        for (freedom, t) in [(6, 2.447), (9, 2.262), (19, 2.093), (60, 2.000), (1000, 1.962)] {
            assert!((student_975(freedom) / t - 1.0).abs() < 0.001, "{freedom}");
        }
    }

    #[test]
    fn pairing_cancels_what_slows_both_sides() {
        let pairs =
            [1.0, 5.0, 20.0].map(|load| Pair { c2: 1.1 * load, lanner: load, compiled: 1, cache: "cold".into() });
        assert_eq!(Report::new(pairs.into(), None, false).verdict, Verdict::Faster);
    }
}
