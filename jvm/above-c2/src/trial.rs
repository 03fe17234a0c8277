//! Judges a batch by the whole application's speed, and acts on the verdict.

use std::io;
use std::time::Duration;

use hashbrown::HashMap;
use lanner_cache::Mark;
use lanner_sampler::CodeKind;

use crate::attempts::Attempt;
use crate::compiling::CALLEE_SEARCH;
use crate::controller::{Controller, MIN_BUSY_CPUS, Stop, TICK};
use crate::judge::{self, Evidence, MAX_ROUNDS, MIN_ROUNDS, MIN_ROUNDS_TO_FAIL, Standing, Verdict};
use crate::methods::Method;
use crate::readings::{MIN_SAMPLES_TO_TELL, Trial};
use crate::samples::Samples;
use crate::speed::Speed;
use crate::turns::{Side, TURN};
use crate::{Hindrance, State};

/// New code runs for a while first. Its wrong guesses fail, and C2 compiles the methods that only it calls.
/// A few methods need less of that, and do the most harm if they are slow.
const MIN_BREAK_IN: Duration = Duration::from_secs(2);
const MIN_BREAK_IN_PER_METHOD: Duration = Duration::from_millis(100);
const MAX_BREAK_IN: Duration = Duration::from_secs(5);
const BUSY_COMPILERS_SHARE: f64 = 0.15;
/// Rounds stay close together, however large the budget is.
const MAX_PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(800);
/// A batch that loses is split at most this often, and only while it holds this share.
const MAX_SPLITS: usize = 3;
const MIN_SPLIT_SHARE: f64 = 0.04;
/// This many methods that were compiled during a trial show that the profile is flat.
const MIN_METHODS_COMING: usize = 8;
/// Fewer are worth waiting for if they hold this share. They may be the callees that the batch's gain depends on.
const MIN_SHARE_COMING: f64 = 0.05;
/// The work may just have changed, so a batch gets this many trials that count nothing.
const MAX_UNCOUNTED_TRIALS: u32 = 3;
/// If a batch of this many methods loses, and so does its better half, the next batch is likely to lose too. It waits.
const MIN_METHODS_OF_GENERAL_LOSS: usize = 8;
const PAUSE_AFTER_GENERAL_LOSS: Duration = Duration::from_secs(120);
/// Beyond this standard error, a method's own figure says nothing.
const MAX_METHOD_ERROR: f64 = 0.2;
/// A root with this share has samples in every round, unless it no longer runs.
const MIN_MISSED_SHARE: f64 = 0.1;

pub enum Ending {
    Judged(Trial, Evidence, Verdict),
    NoUnitOfWork,
    /// Much of the batch has been deoptimized or inlined by C2, the load has fallen too far for the units, or the
    /// accepted code must be judged first.
    Abandoned,
    /// The batch is to be judged again, with the code that is still being compiled.
    PutOff(Trial, Evidence),
}

impl Controller<'_> {
    /// Judges the batch beside the accepted code. After a loss, it looks for a part that gains.
    pub fn try_out(&mut self, mut batch: Vec<usize>, mut standing: Standing) -> Result<(), Stop> {
        // These hold the loss, if the batch turns out not to.
        let mut worse_half = Vec::new();
        let mut reason = String::new();
        let whole_batch = batch.clone();
        let mut verdicts = Vec::new();
        for _ in 0..=MAX_SPLITS {
            let (trial, evidence, verdict) = match self.run_trial(&batch, standing, MAX_ROUNDS)? {
                Ending::Judged(trial, evidence, verdict) => (trial, evidence, verdict),
                Ending::NoUnitOfWork => {
                    self.change_summary(|summary| summary.hindrance = Some(Hindrance::NoUnitOfWork));
                    reason = Hindrance::NoUnitOfWork.to_string();
                    self.uncounted_trials += 1;
                    if self.uncounted_trials >= MAX_UNCOUNTED_TRIALS {
                        break;
                    }
                    if standing == Standing::Accepted {
                        self.watch.demand_audit();
                    }
                    return Ok(self.reject(&worse_half, &reason)?);
                }
                Ending::Abandoned => return Ok(self.reject(&worse_half, &reason)?),
                Ending::PutOff(trial, evidence) => return self.put_off(&batch, &trial, evidence),
            };
            self.uncounted_trials = 0;
            verdicts.push(verdict);
            let method_speeds = trial.method_speeds(evidence.over_c2);
            self.note_method_speeds(&batch, &method_speeds);
            let is_level_half = standing == Standing::Suspect && verdict == Verdict::Unproven;
            if verdict == Verdict::AtLeastAsFast {
                self.accept(&batch, &trial, evidence, standing)?;
                batch = std::mem::take(&mut worse_half);
            } else if is_level_half && self.is_more_code_coming(&whole_batch) {
                // The loss is in the other half. This one stays parked, and is judged with the next batch.
                self.note_speed_without_batch(&trial);
                batch = std::mem::take(&mut worse_half);
            } else {
                reason = self.note_failure(&batch, &trial, evidence, verdict);
                self.reject(&std::mem::take(&mut worse_half), &reason)?;
                if verdict == Verdict::Unproven {
                    break;
                }
            }
            batch.retain(|&index| self.has_code(index));
            if batch.len() < 2 || self.share_of(&batch) < MIN_SPLIT_SHARE {
                break;
            }
            worse_half = self.split_off_worse_half(&mut batch, &method_speeds);
            standing = Standing::Suspect;
            self.await_allowance()?;
        }
        batch.extend(worse_half);
        self.reject(&batch, &reason)?;
        let is_general_loss =
            verdicts.starts_with(&[Verdict::Slower; 2]) && !verdicts.contains(&Verdict::AtLeastAsFast);
        if is_general_loss && whole_batch.len() >= MIN_METHODS_OF_GENERAL_LOSS {
            self.use_up_allowance(PAUSE_AFTER_GENERAL_LOSS);
        }
        Ok(self.run_accepted()?)
    }

    fn put_off(&mut self, batch: &[usize], trial: &Trial, evidence: Evidence) -> Result<(), Stop> {
        self.note_speed_without_batch(trial);
        let with_batch = &trial.with_batch().samples;
        if self.has_hidden_callees(batch, with_batch) {
            self.charge_loss(evidence.over_c2, CALLEE_SEARCH);
            return self.compile_hidden_callees(batch, with_batch.clone());
        }
        self.put_off_at = Some(self.clock.now());
        Ok(())
    }

    pub fn run_trial(&mut self, batch: &[usize], standing: Standing, max_rounds: usize) -> Result<Ending, Stop> {
        let ending = self.run_rounds(batch, standing, max_rounds)?;
        self.jvm.stop_counting()?;
        Ok(ending)
    }

    fn run_rounds(&mut self, batch: &[usize], standing: Standing, max_rounds: usize) -> Result<Ending, Stop> {
        let accepted: Vec<usize> = self.accepted().into_iter().filter(|index| !batch.contains(index)).collect();
        let all = [&accepted, batch].concat();
        self.judged_batch_size = self.in_states(&[State::OnTrial]).len();
        let started = self.clock.now();
        if standing == Standing::New {
            self.break_in(batch)?;
        }
        let break_in_time = self.clock.now() - started;
        let Some(units) = self.choose_units(&all)? else { return Ok(Ending::NoUnitOfWork) };
        let mut sides = vec![Side::default(), Side { attempts: all, ..Side::default() }];
        if !accepted.is_empty() {
            sides.insert(1, Side { attempts: accepted, ..Side::default() });
        }
        let mut trial = Trial { units, sides };
        loop {
            self.collect_samples()?;
            let samples = self.run_round(&mut trial.sides, &trial.units)?;
            if self.discard_code_that_c2_has_inlined(batch, samples)? {
                return Ok(Ending::Abandoned);
            }
            self.pause(Duration::ZERO)?;
            let lost: Vec<usize> = batch.iter().copied().filter(|&index| !self.has_code(index)).collect();
            if lost.len() == batch.len() || 2.0 * self.share_of(&lost) > self.share_of(batch) {
                return Ok(Ending::Abandoned);
            }
            if self.was_idle(&mut trial) {
                self.await_load()?;
                continue;
            }
            if standing == Standing::New && trial.has_accepted_code_turned_slow() && self.may_audit() {
                self.watch.demand_audit();
                return Ok(Ending::Abandoned);
            }
            let evidence = if trial.rounds() >= MIN_ROUNDS_TO_FAIL { trial.evidence() } else { None };
            if evidence.is_none() && trial.rounds() >= MIN_ROUNDS {
                return Ok(if trial.has_load_fallen() { Ending::Abandoned } else { Ending::NoUnitOfWork });
            }
            if let Some(evidence) = evidence {
                let is_cut_short = (trial.rounds() >= max_rounds).then_some(Verdict::Unproven);
                let verdict = judge::verdict(evidence, standing).or(is_cut_short);
                let is_put_off = standing == Standing::New
                    && judge::is_better_judged_with_more(evidence, verdict)
                    && (self.is_more_code_coming(batch) || self.has_hidden_callees(batch, &trial.with_batch().samples));
                if is_put_off || verdict.is_some() {
                    tracing::info!(
                        "{} methods with {:.0}% of the time: {}, {evidence:.3?}",
                        batch.len(),
                        100.0 * self.share_of(batch),
                        verdict.filter(|_| !is_put_off).map_or("PutOff".into(), |verdict| format!("{verdict:?}"))
                    );
                    self.charge_loss(evidence.over_c2, break_in_time + TURN * trial.rounds() as u32);
                }
                if is_put_off {
                    return Ok(Ending::PutOff(trial, evidence));
                }
                if let Some(verdict) = verdict {
                    if verdict != Verdict::AtLeastAsFast && trial.has_load_fallen() {
                        return Ok(Ending::Abandoned);
                    }
                    return Ok(Ending::Judged(trial, evidence, verdict));
                }
            }
            self.compile_for(MAX_PAUSE_BETWEEN_ROUNDS)?;
        }
    }

    fn is_more_code_coming(&self, batch: &[usize]) -> bool {
        let mut next_batch = self.in_states(&[State::OnTrial]);
        next_batch.retain(|index| !batch.contains(index));
        next_batch.len() >= MIN_METHODS_COMING
            || self.share_of(&next_batch) >= MIN_SHARE_COMING
            || (!next_batch.is_empty() && self.is_worth_compiling())
    }

    fn break_in(&mut self, batch: &[usize]) -> Result<(), Stop> {
        self.collect_samples()?;
        self.breaking_in = batch.to_vec();
        let started = self.clock.now();
        let min_time = MIN_BREAK_IN.min(MIN_BREAK_IN_PER_METHOD * batch.len() as u32);
        loop {
            self.pause(TICK)?;
            self.compile_briefly(TICK)?;
            let are_compilers_busy = self.take_samples()?.share_of_compilers() > BUSY_COMPILERS_SHARE;
            if self.clock.now() - started >= if are_compilers_busy { MAX_BREAK_IN } else { min_time } {
                break;
            }
        }
        self.breaking_in.clear();
        Ok(self.run_accepted()?)
    }

    /// Code that no longer runs would pass as being as fast as C2's. Returns whether there is any.
    fn discard_code_that_c2_has_inlined(&mut self, batch: &[usize], latest: Samples) -> io::Result<bool> {
        let (inlined, as_root) = (latest.inlined_by_c2(), latest.by_root(&[CodeKind::C2, CodeKind::Lanner]));
        let mut unused = batch.to_vec();
        unused.retain(|&index| {
            let Attempt { method, takeover, .. } = &self.attempts[index];
            let is_inlined = inlined.get(method).is_some_and(|&count| count >= MIN_SAMPLES_TO_TELL);
            self.has_code(index) && takeover.share >= MIN_MISSED_SHARE && is_inlined && !as_root.contains_key(method)
        });
        for &index in &unused {
            self.discard(index, State::GivenBack, "C2 has since inlined it into its caller")?;
        }
        if !unused.is_empty() {
            // The earlier samples would choose the same roots again.
            self.profile = latest;
        }
        Ok(!unused.is_empty())
    }

    /// Takes back the last round if the application did next to nothing in it.
    fn was_idle(&self, trial: &mut Trial) -> bool {
        let cpu_seconds: f64 =
            trial.sides.iter().filter_map(|side| side.turns.last()).map(|turn| turn.cpu_seconds).sum();
        let was_idle = cpu_seconds < MIN_BUSY_CPUS * TURN.as_secs_f64();
        if was_idle {
            trial.sides.iter_mut().for_each(|side| drop(side.turns.pop()));
        }
        was_idle
    }

    fn accept(&mut self, batch: &[usize], trial: &Trial, evidence: Evidence, standing: Standing) -> io::Result<()> {
        let (uncounted, unswitched) = (trial.uncounted_methods(), trial.unswitched_methods());
        let reason = describe("with it the application runs", evidence.over_c2, "C2's speed");
        for &index in batch {
            if uncounted.contains(&self.attempts[index].method) {
                self.reject(&[index], "nothing counts the work that it does")?;
            } else if unswitched.contains(&self.attempts[index].method) {
                self.reject(&[index], "its calls last too long to be compared with C2's")?;
            } else if self.has_code(index) {
                self.settle(index, State::Kept, &reason);
                self.remember(index, Mark::Kept);
            }
        }
        self.run_accepted()?;
        // The last of these are still from C2's code for the batch.
        self.take_samples()?;
        if standing == Standing::New && self.has_hidden_callees(batch, &trial.with_batch().samples) {
            // The earlier samples would hide them for half a minute.
            self.profile = trial.with_batch().samples.clone();
        }
        self.note_verified(&trial.units, trial.with_batch(), evidence.over_c2, standing == Standing::Accepted);
        Ok(())
    }

    /// Returns the reason to give for the methods that go back.
    fn note_failure(&mut self, batch: &[usize], trial: &Trial, evidence: Evidence, verdict: Verdict) -> String {
        let subject = match verdict {
            Verdict::Slower => "with its batch the application runs",
            _ => "its batch was not shown to be as fast: with it the application runs",
        };
        let reason = describe(subject, evidence.over_accepted, "the speed");
        for &index in batch {
            if self.has_code(index) {
                self.settle(index, State::OnTrial, &reason);
            }
        }
        self.note_speed_without_batch(trial);
        reason
    }

    fn note_speed_without_batch(&mut self, trial: &Trial) {
        if let Some(speed) = trial.speed_without_batch() {
            self.note_verified(&trial.units, trial.without_batch(), speed, true);
            if judge::is_clear_loss(speed, trial.rounds()) {
                self.watch.demand_audit();
            }
        }
    }

    fn note_method_speeds(&mut self, batch: &[usize], speeds: &HashMap<Method, Speed>) {
        for &index in batch {
            let speed = speeds.get(&self.attempts[index].method).filter(|speed| speed.error <= MAX_METHOD_ERROR);
            self.change_takeover(index, |takeover| {
                takeover.speed = speed.map(|speed| speed.ratio());
                takeover.speed_error = speed.map(|speed| speed.error * speed.ratio());
            });
        }
    }

    /// Leaves in the batch the methods that look best by their own samples, up to half of its share.
    fn split_off_worse_half(&self, batch: &mut Vec<usize>, speeds: &HashMap<Method, Speed>) -> Vec<usize> {
        let merit = |index: usize| {
            speeds.get(&self.attempts[index].method).map_or(0.0, |speed| speed.log_ratio / speed.error.max(0.01))
        };
        batch.sort_by(|&first, &second| merit(second).total_cmp(&merit(first)));
        let half = self.share_of(batch) / 2.0;
        let length = (1..batch.len()).take_while(|&length| self.share_of(&batch[..length]) <= half).last();
        batch.split_off(length.unwrap_or(1))
    }
}

fn describe(subject: &str, speed: Speed, object: &str) -> String {
    format!("{subject} at {:.2}x {object}, give or take {:.0}%", speed.ratio(), 100.0 * speed.error)
}
