//! Works down the profile, within the CPU budget. The code that it installs is parked until a trial runs it.

use std::io;
use std::time::Duration;

use lanner_conditions::memory::{MEGABYTES_TO_SPARE, MEGABYTES_TO_WORK};
use lanner_driver::{Decline, naps};

use crate::controller::{Controller, Stop, TICK};
use crate::methods::{Method, names};
use crate::roots::{C2Code, Coverage, Root};
use crate::samples::Samples;
use crate::{Instrumentation, Offer, State, Takeover, Weight};

/// Compiling starts while less of the time than this is covered. It goes on a little further, since the samples that
/// chose the roots flatter them.
const GOAL_SHARE: f64 = 0.9;
const AIMED_SHARE: f64 = 0.96;
/// Once that has been reached, only a fall to this share starts it again. A flat profile hovers about the goal.
const RESUMING_SHARE: f64 = 0.86;
/// A single look that is covered less than this shows that the time has moved.
const LOST_COVER_SHARE: f64 = 0.7;
/// The profile's long tail is compiled only to reach that goal. Methods that went back, or were passed over, put the
/// goal out of reach if they hold this share. The tail is the roots with less than the second share.
const MAX_BARRED_SHARE: f64 = 0.2;
const MAX_TAIL_SHARE: f64 = 0.0025;
/// Chance keeps lifting a few methods into view. Roots with less than this together are not worth a trial.
const MIN_BATCH_SHARE: f64 = 0.02;
/// A batch is closed with this share, or this long after its first method, which may be from the last trial's pauses.
const FULL_BATCH_SHARE: f64 = 0.6;
const MAX_GATHERING: Duration = Duration::from_secs(8);
/// One with less than this share waits longer. It would hardly move the application, and its trial holds up compiling.
/// One that has been put off waits as long again.
const SMALL_BATCH_SHARE: f64 = 0.3;
const MAX_GATHERING_OF_SMALL_BATCH: Duration = Duration::from_secs(30);
/// Gathering stops for a look at the accepted code this often.
const MAX_TIME_UNWATCHED: Duration = Duration::from_secs(5);
/// A batch runs this long to show the callees that it leaves uncovered.
pub const CALLEE_SEARCH: Duration = Duration::from_secs(12);
/// Less is inlined into a root that promises less than this share, or a flat profile would take minutes longer.
const MAX_MINOR_SHARE: f64 = 0.01;
/// More is inlined into a root that promises this share.
const MIN_MAJOR_SHARE: f64 = 0.03;
/// A callee this small is likely to be inlined.
const SMALL_CALLEE_BYTES: u32 = 400;
/// Time that went unused is saved up to this much.
const MAX_SAVED_SECONDS: f64 = 1.0;

/// The CPU time that compiling may take now.
#[derive(Default)]
pub struct Budget {
    seconds: f64,
    as_of: Duration,
}

pub fn is_transient(decline: &Decline) -> bool {
    matches!(decline, Decline::Outdated(_) | Decline::ShortOfMemory)
}

impl Budget {
    pub fn spend(&mut self, cpu_time: Duration) {
        self.seconds -= cpu_time.as_secs_f64();
    }
}

fn weight_of(root: &Root) -> Weight {
    if root.promised_share < MAX_MINOR_SHARE {
        Weight::Minor
    } else if root.promised_share < MIN_MAJOR_SHARE {
        Weight::Ordinary
    } else {
        Weight::Major
    }
}

impl Controller<'_> {
    fn coverage(&self) -> Coverage {
        self.coverage_of(&self.profile)
    }

    fn coverage_of(&self, samples: &Samples) -> Coverage {
        let compiled = self.with_code().into_iter().map(|index| &self.attempts[index]);
        let compiled = compiled.map(|attempt| (&attempt.method, &attempt.inlined)).collect();
        naps::during(|| Coverage::new(samples, &compiled))
    }

    fn goal_share(&self) -> f64 {
        if self.has_reached_goal { RESUMING_SHARE } else { GOAL_SHARE }
    }

    pub fn is_covered(&self) -> bool {
        self.coverage().share >= self.goal_share()
    }

    pub fn has_lost_cover(&self, look: &Samples) -> bool {
        self.has_reached_goal && self.coverage_of(look).share < LOST_COVER_SHARE
    }

    pub fn is_worth_compiling(&self) -> bool {
        let coverage = self.coverage();
        let on_offer: f64 = self.candidates(&coverage).iter().map(|root| root.share).sum();
        coverage.share < self.goal_share() && on_offer >= MIN_BATCH_SHARE
    }

    fn candidates(&self, coverage: &Coverage) -> Vec<Root> {
        let (mut allowed, barred): (Vec<Root>, Vec<Root>) =
            coverage.candidates().partition(|root| self.may_try(&root.method));
        if barred.iter().map(|root| root.share).sum::<f64>() > MAX_BARRED_SHARE {
            allowed.retain(|root| root.share >= MAX_TAIL_SHARE);
        }
        allowed
    }

    /// Compiles until enough code waits for a trial. Returns false if the accepted code needs a look before that.
    pub fn gather_batch(&mut self) -> Result<bool, Stop> {
        let next_look = self.clock.now() + MAX_TIME_UNWATCHED;
        while !self.is_batch_closed() {
            if self.clock.now() >= next_look && !self.accepted().is_empty() {
                return Ok(false);
            }
            if !self.has_budget() {
                self.pause(TICK / 4)?;
            } else if !self.compile_next()? {
                break;
            }
            self.collect_samples()?;
        }
        Ok(true)
    }

    fn is_batch_closed(&self) -> bool {
        let (batch, now) = (self.in_states(&[State::OnTrial]), self.clock.now());
        let Some(&first) = batch.first() else { return false };
        if let Some(put_off_at) = self.put_off_at {
            return now >= put_off_at + MAX_GATHERING_OF_SMALL_BATCH;
        }
        let share = self.share_of(&batch);
        let max_age = if share < SMALL_BATCH_SHARE { MAX_GATHERING_OF_SMALL_BATCH } else { MAX_GATHERING };
        share >= FULL_BATCH_SHARE || now >= self.attempts[first].made_at + max_age
    }

    /// Uses a pause in a trial to compile for the next one. Returns after about this long, or sooner.
    pub fn compile_for(&mut self, span: Duration) -> Result<(), Stop> {
        let deadline = self.clock.now() + span;
        if self.in_states(&[State::OnTrial]).len() <= self.judged_batch_size && !self.is_worth_compiling() {
            return Ok(());
        }
        while self.clock.now() < deadline && self.has_budget() && self.compile_next()? {}
        Ok(())
    }

    /// As [`Controller::compile_for`], while code runs that may be slow. Profiling a root would add seconds to that.
    pub fn compile_briefly(&mut self, span: Duration) -> Result<(), Stop> {
        if self.next_root()?.is_some_and(|root| !root.is_profiled()) {
            self.compile_for(span)?;
        }
        Ok(())
    }

    /// Whether the batch covers the goal by the profile, but not once it runs. What C2 inlines and Lanner calls is a
    /// root only in the samples with the batch.
    pub fn has_hidden_callees(&self, batch: &[usize], with_batch: &Samples) -> bool {
        batch.iter().all(|&index| !self.attempts[index].has_shown_callees)
            && self.is_covered()
            && self.coverage_of(with_batch).share < GOAL_SHARE
    }

    /// Runs the batch for a while, and compiles the roots that show only then.
    pub fn compile_hidden_callees(&mut self, batch: &[usize], with_batch: Samples) -> Result<(), Stop> {
        self.collect_samples()?;
        self.profile = with_batch;
        self.breaking_in = batch.to_vec();
        let end = self.clock.now() + CALLEE_SEARCH;
        while self.clock.now() < end {
            if !(self.has_budget() && self.compile_next()?) {
                self.pause(TICK / 4)?;
            }
            self.take_samples()?;
        }
        self.breaking_in.clear();
        for &index in batch {
            self.attempts[index].has_shown_callees = true;
        }
        self.run_accepted()?;
        self.take_samples()?;
        Ok(())
    }

    pub fn has_budget(&mut self) -> bool {
        let now = self.clock.now();
        let earned = (now - self.budget.as_of).as_secs_f64() * f64::from(self.policy.cpu_budget_percent) / 100.0;
        self.budget = Budget { seconds: MAX_SAVED_SECONDS.min(self.budget.seconds + earned), as_of: now };
        self.budget.seconds > 0.0
    }

    /// Returns false if there is nothing more to compile at present.
    fn compile_next(&mut self) -> Result<bool, Stop> {
        if self.jvm.free_megabytes() < MEGABYTES_TO_WORK {
            return Ok(false);
        }
        let Some(root) = self.next_root()? else { return Ok(false) };
        self.take(root, None)?;
        self.pause(Duration::ZERO)?;
        Ok(true)
    }

    fn next_root(&mut self) -> io::Result<Option<Root>> {
        let coverage = self.coverage();
        if coverage.share >= AIMED_SHARE {
            return Ok(None);
        }
        let mut candidates = self.candidates(&coverage);
        let methods = candidates.iter().map(|root| root.method.clone());
        let unknown: Vec<Method> = methods.filter(|method| !self.code_sizes.contains_key(method)).collect();
        if !unknown.is_empty() {
            for (method, state) in unknown.iter().zip(self.jvm.inspect(&names(&unknown))?) {
                self.code_sizes.insert(method.clone(), state.code_size);
                if state.is_pinned || state.code_size == 0 {
                    self.never_try(method);
                }
            }
            candidates.retain(|root| self.may_try(&root.method));
        }
        let is_small = |method: &Method| self.code_sizes.get(method).is_some_and(|&bytes| bytes <= SMALL_CALLEE_BYTES);
        Ok(coverage.best(candidates, is_small))
    }

    /// Compiles a method that has been inspected. Returns its attempt, unless no code was installed.
    pub fn take(&mut self, root: Root, wasted_share: Option<f32>) -> Result<Option<usize>, Stop> {
        let by_c2 = naps::during(|| C2Code::of(&root.method, &self.profile));
        let offer = Offer {
            method: root.method.name(),
            osr_bci: None,
            called_by_c2: Some(names(&by_c2.called)),
            inlined_by_c2: &names(&by_c2.inlined),
            weight: weight_of(&root),
            instrumentation: Instrumentation::Never,
            max_megabytes: self.jvm.free_megabytes().saturating_sub(MEGABYTES_TO_SPARE),
            wasted_share,
        };
        let mut takeover = Takeover::new(root.method.name().into(), State::PassedOver, root.share);
        let Some(offered) = self.profile_and_offer(&root, offer)? else {
            takeover.reasons.push("its class has been unloaded".into());
            self.add_attempt(root.method, takeover, &[]);
            return Ok(None);
        };
        if let Some(decline) = offered.decline {
            takeover.reasons.push(decline.to_string());
            self.add_attempt(root.method.clone(), takeover, &[]);
            if !is_transient(&decline) {
                self.never_try(&root.method);
            }
            return Ok(None);
        }
        tracing::info!("took over {}, with {:.1}% of the time", takeover.name, 100.0 * root.share);
        takeover.state = State::OnTrial;
        takeover.reasons = offered.expected_gains;
        takeover.compilations.push(offered.compilation);
        Ok(Some(self.add_attempt(root.method, takeover, &offered.inlined)))
    }
}
