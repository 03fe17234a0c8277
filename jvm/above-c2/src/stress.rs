//! The tier's stress modes, which are for testing Lanner.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use lanner_conditions::memory::MEGABYTES_TO_SPARE;
use lanner_protocol::{LoopCode, MethodState};

use crate::compiling::is_transient;
use crate::controller::{Controller, Stop, TICK};
use crate::judge::{MIN_ROUNDS, Standing};
use crate::methods::{Method, names};
use crate::roots::Root;
use crate::trial::Ending;
use crate::{Activity, Instrumentation, Offer, State, Takeover, Weight};

/// With `--stress slow`, the code takes this many times as long as C2's.
const SLOWDOWN: f64 = 1.2;
/// A batch that leaves the application this much faster than it should is slowed further.
const MAX_SPEED_OVER_GOAL: f64 = 1.06;
const MAX_CORRECTIONS: usize = 3;
/// A batch of this many methods is not measured a second time, since the application enters its code all the time.
const MANY_METHODS: usize = 10;
const MAX_OSR_ENTRIES: usize = 3;
const SURVEY_PERIOD: Duration = Duration::from_millis(5);
const SWITCHES_PER_SURVEY: u32 = 20;

/// Returns the ways into a method that need code: None for its start, and C2's code for each loop to be entered.
fn entries(state: &MethodState) -> Vec<Option<LoopCode>> {
    // A thread that never returns from a method stays in the code of its loop. C2 may have compiled the method's
    // start as well, during that first call.
    let mut entries = vec![None];
    if state.calls <= 1 || !state.is_optimized {
        entries.extend(state.loops.iter().copied().take(MAX_OSR_ENTRIES).map(Some));
    }
    entries
}

impl Controller<'_> {
    /// Takes over all that C2 compiles outside the JDK, and judges nothing.
    pub fn take_everything(&mut self) -> Result<Infallible, Stop> {
        loop {
            let mut methods: Vec<Method> =
                self.jvm.optimized_methods()?.iter().map(|name| self.methods.get(name)).collect();
            methods.retain(|method| self.may_try(method));
            self.jvm.report_activity(if methods.is_empty() { Activity::Resting } else { Activity::Working });
            for (method, state) in methods.iter().zip(self.jvm.inspect(&names(&methods))?) {
                self.take_unjudged(method, &state)?;
            }
            if self.policy.keeps_switching {
                self.switch_at_random()?;
            }
            self.pause(SURVEY_PERIOD)?;
        }
    }

    fn take_unjudged(&mut self, method: &Method, state: &MethodState) -> io::Result<()> {
        let mut takeover = Takeover::new(method.name().into(), State::PassedOver, 0.0);
        let mut may_retry = false;
        for entry in if self.policy.keeps_switching { vec![None] } else { entries(state) } {
            let offer = Offer {
                method: method.name(),
                osr_bci: entry.map(|code| code.bci),
                called_by_c2: None,
                inlined_by_c2: &[],
                weight: Weight::Ordinary,
                instrumentation: Instrumentation::Never,
                max_megabytes: self.jvm.free_megabytes().saturating_sub(MEGABYTES_TO_SPARE),
                wasted_share: None,
            };
            let Some(offered) = self.jvm.offer(&offer)? else { break };
            if let Some(decline) = offered.decline {
                may_retry = is_transient(&decline);
                takeover.reasons.push(decline.to_string());
                continue;
            }
            if let Some(c2_code) = entry {
                self.jvm.evict(c2_code)?;
            }
            takeover.compilations.push(offered.compilation);
        }
        let is_taken = !takeover.compilations.is_empty();
        if is_taken {
            tracing::info!("took over {}", takeover.name);
            takeover.state = State::Unverified;
            takeover.reasons = vec!["nothing is measured".into()];
        }
        self.add_attempt(method.clone(), takeover, &[]);
        if !is_taken && !may_retry {
            self.never_try(method);
        }
        Ok(())
    }

    /// Switches and counts far more often than a trial does, so that rare races show.
    fn switch_at_random(&mut self) -> io::Result<()> {
        let all = self.with_code();
        self.jvm.count_calls(&names(all.iter().map(|&index| &self.attempts[index].method)))?;
        for _ in 0..SWITCHES_PER_SURVEY {
            let some: Vec<usize> = all.iter().copied().filter(|_| self.random.bool()).collect();
            self.run_only(&some)?;
            self.jvm.read_counters()?;
            self.clock.sleep(SURVEY_PERIOD / SWITCHES_PER_SURVEY);
            if self.random.bool() {
                self.jvm.stop_counting()?;
            }
        }
        Ok(())
    }

    /// Makes the batch cost the application what slower code would. Returns the new batch.
    pub fn slow_down(&mut self, batch: Vec<usize>) -> Result<Vec<usize>, Stop> {
        // Methods that have been put off are slow already.
        let (mut slowed, fresh): (Vec<usize>, Vec<usize>) =
            batch.into_iter().partition(|&index| self.attempts[index].is_slowed);
        if fresh.is_empty() {
            return Ok(slowed);
        }
        let share = self.share_of(&fresh).min(1.0);
        let goal = 1.0 / (1.0 + (SLOWDOWN - 1.0) * share);
        // The code spins through a part of the clock's time. If it runs often, the whole application loses that part.
        let mut working_share = (goal / self.speed_with(&fresh)?).min(1.0);
        let mut batch = self.compile_to_waste(fresh, 1.0 - working_share)?;
        let corrections = if batch.len() < MANY_METHODS { MAX_CORRECTIONS } else { 0 };
        for _ in 0..corrections {
            let speed = self.speed_with(&batch)?;
            if speed <= goal * MAX_SPEED_OVER_GOAL {
                break;
            }
            // The last measurement was too low, or the code runs in long stretches, and only those are slowed. This is
            // Amdahl's law, with a floor in case the share is too small for the gain.
            let own_speed = share / (1.0 / speed - (1.0 - share)).max(share / speed / 2.0);
            working_share /= SLOWDOWN * own_speed;
            batch = self.compile_to_waste(batch, 1.0 - working_share)?;
        }
        slowed.extend(batch);
        slowed.retain(|&index| self.has_code(index));
        Ok(slowed)
    }

    /// Returns the application's speed with the batch, over that without it.
    fn speed_with(&mut self, batch: &[usize]) -> Result<f64, Stop> {
        // The measuring must not use up the allowance of the trials that are under test.
        let loss_repaid_at = self.loss_repaid_at;
        let ending = self.run_trial(batch, Standing::New, MIN_ROUNDS)?;
        self.loss_repaid_at = loss_repaid_at;
        Ok(match ending {
            Ending::Judged(_, evidence, _) | Ending::PutOff(_, evidence) => evidence.over_accepted.ratio(),
            Ending::NoUnitOfWork | Ending::Abandoned => 1.0,
        })
    }

    fn compile_to_waste(&mut self, batch: Vec<usize>, wasted_share: f64) -> Result<Vec<usize>, Stop> {
        let wasted_share = wasted_share.clamp(0.0, 0.99) as f32;
        let reason = format!("--stress slow is to make it waste {:.0}% of the time", 100.0 * wasted_share);
        let mut slowed = Vec::new();
        for index in batch {
            if !self.has_code(index) {
                continue;
            }
            self.discard(index, State::GivenBack, &reason)?;
            while !self.has_budget() {
                self.pause(TICK / 4)?;
            }
            let share = self.attempts[index].takeover.share;
            let root = Root { method: self.attempts[index].method.clone(), share, promised_share: share };
            self.jvm.inspect(&names([&root.method]))?;
            if let Some(index) = self.take(root, Some(wasted_share))? {
                self.attempts[index].is_slowed = true;
                slowed.push(index);
            }
        }
        Ok(slowed)
    }
}
