//! Counts, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::time::Duration;

use crate::lock;

const BOUNDS: [f64; 9] = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, f64::INFINITY];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case", prefix = "lanner_")]
pub enum Counter {
    CacheHits,
    CacheMisses,
    Compilations,
    CompileCpuSeconds,
    Refusals,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case", prefix = "lanner_")]
pub enum Timing {
    QueueWaitSeconds,
    CompileSeconds,
}

#[derive(Default)]
pub struct Metrics {
    /// By counter and label.
    counts: Mutex<BTreeMap<(Counter, String), f64>>,
    /// The sum, and how many fell within each bound.
    timings: Mutex<BTreeMap<Timing, (f64, [u64; BOUNDS.len()])>>,
}

impl Metrics {
    pub fn add(&self, counter: Counter, amount: f64) {
        *lock(&self.counts).entry((counter, String::new())).or_default() += amount;
    }

    pub fn count(&self, counter: Counter, label: &str, value: impl std::fmt::Display) {
        *lock(&self.counts).entry((counter, format!("{{{label}=\"{value}\"}}"))).or_default() += 1.0;
    }

    pub fn time(&self, timing: Timing, span: Duration) {
        let (mut timings, seconds) = (lock(&self.timings), span.as_secs_f64());
        let (sum, within) = timings.entry(timing).or_default();
        *sum += seconds;
        within.iter_mut().zip(BOUNDS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
    }

    pub fn render(&self, clients: usize, queued: usize) -> String {
        let (mut text, counts) = (String::new(), lock(&self.counts).clone());
        let of = |counter| counts.iter().filter(move |it| it.0.0 == counter);
        for counter in <Counter as strum::IntoEnumIterator>::iter() {
            _ = writeln!(text, "# TYPE {counter}_total counter");
            of(counter).for_each(|((_, label), count)| _ = writeln!(text, "{counter}_total{label} {count}"));
        }
        let [hits, misses] =
            [Counter::CacheHits, Counter::CacheMisses].map(|it| of(it).fold(0.0, |sum, it| sum + it.1));
        let ratio = hits / f64::max(1.0, hits + misses);
        for (name, value) in [("cache_hit_ratio", ratio), ("clients", clients as f64), ("queued", queued as f64)] {
            _ = writeln!(text, "# TYPE lanner_{name} gauge\nlanner_{name} {value}");
        }
        for (timing, (sum, within)) in lock(&self.timings).iter() {
            _ = writeln!(text, "# TYPE {timing} histogram");
            for (bound, count) in BOUNDS.iter().zip(within) {
                _ = writeln!(text, "{timing}_bucket{{le=\"{}\"}} {count}", bound.to_string().replace("inf", "+Inf"));
            }
            _ = writeln!(text, "{timing}_sum {sum}\n{timing}_count {}", within[BOUNDS.len() - 1]);
        }
        text
    }
}
