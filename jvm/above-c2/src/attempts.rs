//! Every attempt at a method, what has become of it, and whose code runs.

use std::io;
use std::time::Duration;

use hashbrown::HashSet;
use lanner_cache::Mark;

use crate::controller::Controller;
use crate::methods::Method;
use crate::{Preloaded, State, Takeover};

/// Each deoptimization and each loss uses up one attempt.
const MAX_ATTEMPTS: u32 = 6;
/// A method that was given back waits this long for another trial, and four times as long after each further attempt.
const FIRST_RETRY_AFTER: Duration = Duration::from_secs(150);

pub struct Attempt {
    pub method: Method,
    /// Change it only through `change_takeover`, which reports the change.
    pub takeover: Takeover,
    /// What Lanner's code inlines.
    pub inlined: HashSet<Method>,
    pub is_running: bool,
    /// Whether `--stress slow` has made its code waste time.
    pub is_slowed: bool,
    /// Whether its code has run to show the callees that it leaves uncovered.
    pub has_shown_callees: bool,
    pub made_at: Duration,
    /// The reason for its state follows this many reasons for trying it.
    fixed_reasons: usize,
}

/// What decides whether a method gets another attempt.
#[derive(Default)]
pub struct Record {
    attempts: u32,
    not_before: Duration,
    latest: usize,
}

impl Controller<'_> {
    pub fn add_attempt(&mut self, method: Method, takeover: Takeover, inlined: &[String]) -> usize {
        let index = self.attempts.len();
        self.jvm.report_takeover(index, &takeover);
        let record = self.records.entry(method.clone()).or_default();
        record.attempts += 1;
        record.latest = index;
        let inlined = inlined.iter().map(|name| self.methods.get(name)).collect();
        let fixed_reasons = takeover.reasons.len();
        self.attempts.push(Attempt {
            method,
            takeover,
            inlined,
            is_running: false,
            is_slowed: false,
            has_shown_callees: false,
            made_at: self.clock.now(),
            fixed_reasons,
        });
        index
    }

    pub fn may_try(&self, method: &Method) -> bool {
        let is_allowed = |record: &Record| {
            record.attempts < MAX_ATTEMPTS && self.clock.now() >= record.not_before && !self.has_code(record.latest)
        };
        self.records.get(method).is_none_or(is_allowed) && self.jvm.is_selected(method.name())
    }

    pub fn never_try(&mut self, method: &Method) {
        self.records.entry(method.clone()).or_default().attempts = MAX_ATTEMPTS;
    }

    pub fn latest_takeover(&self, method: &Method) -> Option<&Takeover> {
        let attempt = self.attempts.get(self.records.get(method)?.latest)?;
        (attempt.method == *method).then_some(&attempt.takeover)
    }

    pub fn has_code(&self, index: usize) -> bool {
        self.attempts.get(index).is_some_and(|attempt| attempt.takeover.state.has_code())
    }

    pub fn in_states(&self, states: &[State]) -> Vec<usize> {
        (0..self.attempts.len()).filter(|&index| states.contains(&self.attempts[index].takeover.state)).collect()
    }

    /// Returns the attempts that run outside a trial's turns.
    pub fn accepted(&self) -> Vec<usize> {
        self.in_states(&[State::Kept, State::Unverified])
    }

    pub fn with_code(&self) -> Vec<usize> {
        self.in_states(&[State::OnTrial, State::Kept, State::Unverified])
    }

    pub fn share_of(&self, attempts: &[usize]) -> f64 {
        attempts.iter().map(|&index| self.attempts[index].takeover.share).sum()
    }

    pub fn change_takeover(&mut self, index: usize, change: impl FnOnce(&mut Takeover)) {
        change(&mut self.attempts[index].takeover);
        self.jvm.report_takeover(index, &self.attempts[index].takeover);
    }

    pub fn settle(&mut self, index: usize, state: State, reason: &str) {
        let fixed_reasons = self.attempts[index].fixed_reasons;
        self.change_takeover(index, |takeover| {
            if takeover.state != state {
                tracing::info!("{} is {state}: {reason}", takeover.name);
            }
            takeover.state = state;
            takeover.reasons.truncate(fixed_reasons);
            takeover.reasons.push(reason.into());
        });
    }

    /// Stores a verdict for later runs.
    pub fn remember(&mut self, index: usize, verdict: Mark) {
        for &compilation in &self.attempts[index].takeover.compilations {
            self.jvm.remember(compilation, verdict);
        }
    }

    /// Gives methods back as the verdict of a trial.
    pub fn reject(&mut self, attempts: &[usize], reason: &str) -> io::Result<()> {
        for &index in attempts {
            if self.has_code(index) {
                self.remember(index, Mark::GivenBack);
                let record = self.records.entry(self.attempts[index].method.clone()).or_default();
                record.not_before = self.clock.now() + FIRST_RETRY_AFTER * 4u32.pow(record.attempts.saturating_sub(1));
                self.discard(index, State::GivenBack, reason)?;
            }
        }
        Ok(())
    }

    /// C2's code runs again at once.
    pub fn discard(&mut self, index: usize, state: State, reason: &str) -> io::Result<()> {
        self.settle(index, state, reason);
        let attempt = &mut self.attempts[index];
        attempt.is_running = false;
        attempt.inlined = HashSet::new();
        self.jvm.release(&attempt.takeover.compilations)
    }

    /// Makes these attempts' code run, and C2's in place of all other.
    pub fn run_only(&mut self, attempts: &[usize]) -> io::Result<()> {
        let wanted = attempts.iter().filter(|&&index| self.has_code(index));
        let wanted: Vec<u32> = wanted.flat_map(|&index| self.attempts[index].takeover.compilations.clone()).collect();
        let running: HashSet<u32> = self.jvm.switch_to(&wanted)?.into_iter().collect();
        for attempt in &mut self.attempts {
            attempt.is_running = attempt.takeover.compilations.iter().any(|compilation| running.contains(compilation));
        }
        Ok(())
    }

    /// Runs the accepted code, and a batch that is being broken in. Cached code may have waited for C2's until now.
    pub fn run_accepted(&mut self) -> io::Result<()> {
        let mut wanted = self.accepted();
        wanted.extend(self.breaking_in.iter().filter(|&&index| self.has_code(index)));
        let running = self.attempts.iter().filter(|attempt| attempt.is_running).count();
        if running == wanted.len() && wanted.iter().all(|&index| self.attempts[index].is_running) {
            return Ok(());
        }
        self.run_only(&wanted)
    }

    /// Code that an earlier run kept runs at once, and is judged again.
    pub fn adopt_preloaded(&mut self) -> io::Result<()> {
        for Preloaded { method, compilation, inlined } in self.jvm.preload()? {
            let mut takeover = Takeover::new(method, State::Unverified, 0.0);
            takeover.reasons.push("its code is from the cache, and was kept in an earlier run".into());
            takeover.compilations.push(compilation);
            let method = self.methods.get(&takeover.name);
            self.add_attempt(method, takeover, &inlined);
        }
        Ok(())
    }

    /// A deoptimized method is back in C2's code, where the samples find it again.
    pub fn note_deoptimizations(&mut self) -> io::Result<()> {
        let invalidated: HashSet<u32> = self.jvm.invalidated_compilations()?.into_iter().collect();
        for index in self.with_code() {
            if self.attempts[index].takeover.compilations.iter().any(|compilation| invalidated.contains(compilation)) {
                self.discard(index, State::Deoptimized, "the VM discarded its code")?;
            }
        }
        Ok(())
    }
}
