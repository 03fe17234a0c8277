//! The running record from which the stats are made. No decision reads it.

use std::time::Duration;

use lanner_above_c2::{Activity, State, Summary, Takeover};
use lanner_protocol::Caught;

use crate::stats::{Compilation, Outcome, Source, Stats, Warmth};

#[derive(Clone, Default)]
pub struct Ledger {
    pub activity: Activity,
    pub summary: Summary,
    pub compilations: Vec<Compilation>,
    /// The time spent on cached code outside any method's request.
    pub reuse_cpu_time: Duration,
    pub caught: Caught,
    /// A copy of what the tier above C2 has reported.
    takeovers: Vec<Takeover>,
    cache: Warmth,
    /// The compilations that are no longer listed still count.
    forgotten: Totals,
}

#[derive(Clone, Default)]
struct Totals {
    /// Only its counts of compilations are used.
    counts: Stats,
    cpu_ms: f64,
}

impl Totals {
    fn add(&mut self, compilation: &Compilation) {
        self.cpu_ms += compilation.compile_cpu_ms;
        if compilation.instrumented {
            return;
        }
        let counts = &mut self.counts;
        match compilation.outcome {
            Outcome::Compiled => counts.compiled += 1,
            Outcome::Declined => counts.declined += 1,
            Outcome::Excluded => counts.excluded += 1,
        }
        if compilation.deoptimized {
            counts.deoptimized += 1;
        }
        if compilation.source == Source::Cache {
            counts.cache_hits += 1;
        }
        if let Some(cause) = compilation.cache_miss {
            *counts.cache_misses.entry(cause).or_default() += 1;
        }
    }
}

impl Ledger {
    pub fn keep_latest(&mut self, count: usize) {
        let surplus = self.compilations.len().saturating_sub(count);
        for compilation in self.compilations.drain(..surplus) {
            self.forgotten.add(&compilation);
        }
    }

    pub fn note_warmth(&mut self, is_warm: bool) {
        self.cache = if is_warm || self.cache == Warmth::Warm { Warmth::Warm } else { Warmth::Cold };
    }

    pub fn note_takeover(&mut self, index: usize, takeover: Takeover) {
        match self.takeovers.get_mut(index) {
            Some(earlier) => *earlier = takeover,
            None => self.takeovers.push(takeover),
        }
    }

    pub fn takeover_of(&self, compilation: u32) -> Option<&Takeover> {
        self.takeovers.iter().find(|takeover| takeover.compilations.contains(&compilation))
    }

    /// Code that is no longer in use was deoptimized, unless it was given back.
    pub fn mark_deoptimized(&mut self, invalidated: &[u32]) {
        let is_given_back = |id| self.takeover_of(id).is_some_and(|takeover| takeover.state == State::GivenBack);
        let deoptimized: Vec<u32> = invalidated.iter().copied().filter(|&id| !is_given_back(id)).collect();
        for compilation in &mut self.compilations {
            compilation.deoptimized = !compilation.instrumented && deoptimized.contains(&compilation.id);
        }
    }

    pub fn into_stats(self) -> Stats {
        let mut totals = self.forgotten;
        for compilation in &self.compilations {
            totals.add(compilation);
        }
        let in_state = |state| self.takeovers.iter().filter(|takeover| takeover.state == state).count();
        let (instrumented, methods) = self.compilations.into_iter().partition(|compilation| compilation.instrumented);
        Stats {
            activity: self.activity,
            summary: self.summary,
            cache: self.cache,
            compile_cpu_ms: (totals.cpu_ms + 1000.0 * self.reuse_cpu_time.as_secs_f64()).ceil() as u64,
            agent_faults: self.caught.faults,
            agent_expected_exceptions: self.caught.expected,
            taken_over: self.takeovers.len() - in_state(State::PassedOver),
            kept: in_state(State::Kept),
            unverified: in_state(State::Unverified),
            given_back: in_state(State::GivenBack),
            takeovers: self.takeovers,
            methods,
            instrumented,
            ..totals.counts
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgotten_compilations_still_count() {
        let compilation =
            |id| Compilation { id, outcome: Outcome::Compiled, compile_cpu_ms: 2.0, ..Compilation::default() };
        let mut ledger = Ledger { compilations: (0..5).map(compilation).collect(), ..Ledger::default() };
        ledger.keep_latest(2);
        let stats = ledger.into_stats();
        assert_eq!((stats.compiled, stats.compile_cpu_ms), (5, 10));
        assert_eq!(stats.methods.iter().map(|compilation| compilation.id).collect::<Vec<_>>(), [3, 4]);
    }
}
