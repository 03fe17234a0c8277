//! Looks at the application now and then. It reports where the time goes, and notices when the work has changed.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use hashbrown::HashMap;
use lanner_sampler::CodeKind;

use crate::controller::{Controller, Stop};
use crate::methods::{Method, names};
use crate::samples::{Samples, share};
use crate::speed::{Speed, compare};
use crate::turns::{Side, Turn};
use crate::units::{MAX_CALLS_PER_SECOND, Units};
use crate::{State, Summary};

const LOOK: Duration = Duration::from_secs(1);
/// This many looks together describe the present work.
const LOOKS_COMPARED: usize = 3;
/// The work is new if it differs from all that was judged: by this factor in its cost, or by this share of the time
/// in methods that hold at least the second share.
const COST_FACTOR: f64 = 1.25;
const MOVED_SHARE: f64 = 0.3;
const MIN_COMPARED_SHARE: f64 = 0.05;
const MAX_KNOWN_WORKLOADS: usize = 16;
/// Even with no sign of a change, accepted code is judged again after a time that doubles.
const FIRST_AUDIT_AFTER: Duration = Duration::from_secs(300);
const MAX_AUDIT_PERIOD: Duration = Duration::from_secs(1800);
/// Cached code is judged once it holds this share, and no more often than this.
const MIN_UNVERIFIED_SHARE: f64 = 0.02;
const MIN_AUDIT_PERIOD: Duration = Duration::from_secs(15);
/// New work may look like the old, so C2's code gets one turn this often. This many together may call for an audit.
const SPOT_CHECK_PERIOD: Duration = Duration::from_secs(10);
const SPOT_CHECKS_COMPARED: usize = 3;
pub const MIN_SPOT_CHECK_SPEED: f64 = 0.94;
/// The units have become too costly to count beyond this rate on C2's code, and an audit chooses others.
const MAX_WATCHED_CALLS_PER_SECOND: f64 = 4.0 * MAX_CALLS_PER_SECOND;
/// Turns compare with this JVM's C2 code. Another run's differs from that by about this much.
const RUN_TO_RUN_ERROR: f64 = 0.03;
/// Each method also has luck of its own, as in how its arrays are aligned. That evens out over many methods.
const METHOD_RUN_TO_RUN_ERROR: f64 = 0.06;
/// These many samples in C2's code for a method show that our code is for another method of that name.
const MIN_STRAY_SAMPLES: u32 = 5;

const COMPILED: [CodeKind; 4] = [CodeKind::C1, CodeKind::C2, CodeKind::C2Loop, CodeKind::Lanner];

/// What the application was doing.
struct Workload {
    calls_per_cpu_second: HashMap<Method, f64>,
    shares: HashMap<Method, f64>,
}

impl Workload {
    fn new(units: &Units, turns: &[Turn], samples: &Samples) -> Workload {
        let cpu_seconds: f64 = turns.iter().map(|turn| turn.cpu_seconds).sum();
        let mut calls_per_cpu_second = HashMap::new();
        for (position, unit) in units.all.iter().enumerate() {
            let calls: u64 = turns.iter().map(|turn| turn.calls[position]).sum();
            calls_per_cpu_second.insert(unit.method.clone(), calls as f64 / cpu_seconds.max(0.001));
        }
        let total = samples.in_compiled_code();
        let shares = samples.by_root(&COMPILED).into_iter().map(|(method, count)| (method, share(count, total)));
        Workload { calls_per_cpu_second, shares: shares.collect() }
    }

    fn is_like(&self, known: &Workload, units: &Units) -> bool {
        let large = self.shares.iter().filter(|&(_, &share)| share >= MIN_COMPARED_SHARE);
        let moved: f64 = large.map(|(method, share)| (share - known.shares.get(method).unwrap_or(&0.0)).max(0.0)).sum();
        let (mut work, mut known_work) = (0.0, 0.0);
        for unit in &units.all {
            if let Some(known_rate) = known.calls_per_cpu_second.get(&unit.method).filter(|&&rate| rate > 0.0) {
                work += unit.weight * self.calls_per_cpu_second[&unit.method] / known_rate;
                known_work += unit.weight;
            }
        }
        moved < MOVED_SHARE && work < known_work * COST_FACTOR && work > known_work / COST_FACTOR
    }
}

#[derive(Default)]
pub struct Watch {
    /// Those of the last trial.
    units: Units,
    /// The accepted code has been judged on these, and had this speed. The latest comes last.
    known: VecDeque<(Workload, Speed)>,
    looks: VecDeque<(Turn, Samples)>,
    /// The latest turns of C2's code and of the accepted code.
    spot_checks: [Vec<Turn>; 2],
    spot_checked_at: Duration,
    judged_at: Duration,
    audit_period: Duration,
    needs_audit: bool,
}

impl Watch {
    pub fn demand_audit(&mut self) {
        self.needs_audit = true;
    }

    fn present_workload(&self) -> Option<Workload> {
        if self.looks.len() < LOOKS_COMPARED {
            return None;
        }
        let turns: Vec<Turn> = self.looks.iter().map(|(turn, _)| turn.clone()).collect();
        let mut samples = Samples::default();
        self.looks.iter().for_each(|(_, more)| samples.extend(more));
        Some(Workload::new(&self.units, &turns, &samples))
    }

    /// Returns the speed that was last measured on such work.
    fn speed_on(&self, workload: &Workload) -> Option<Speed> {
        self.known.iter().rev().find(|(known, _)| workload.is_like(known, &self.units)).map(|&(_, speed)| speed)
    }

    fn has_work_changed(&self) -> bool {
        self.present_workload().is_some_and(|present| self.speed_on(&present).is_none())
    }
}

fn run_to_run_error(samples: &Samples) -> f64 {
    let total = samples.in_compiled_code();
    let errors = samples.by_root(&COMPILED).into_values().map(|count| METHOD_RUN_TO_RUN_ERROR * share(count, total));
    errors.fold(RUN_TO_RUN_ERROR, f64::hypot)
}

impl Controller<'_> {
    /// Samples and counts for a moment, with the accepted code running. Returns the samples.
    pub fn look(&mut self) -> Result<Samples, Stop> {
        self.collect_samples()?;
        let is_counting = !self.accepted().is_empty() && self.count_watched_units()?;
        // A reading attaches the counters, so a look that counts nothing takes none.
        let first = if is_counting { Some(self.jvm.read_counters()?) } else { None };
        self.clock.sleep(LOOK);
        let mut turn = None;
        if let Some(first) = first {
            turn = Some(Turn::between(&first, &self.jvm.read_counters()?));
            self.jvm.stop_counting()?;
        }
        let samples = self.collect_samples()?;
        if let Some(turn) = turn {
            self.watch.looks.push_back((turn, samples.clone()));
            if self.watch.looks.len() > LOOKS_COMPARED {
                self.watch.looks.pop_front();
            }
        }
        self.pause(Duration::ZERO)?;
        self.discard_code_of_unloaded_classes(&samples)?;
        Ok(samples)
    }

    /// Runs one round between C2's code and the accepted code.
    pub fn spot_check(&mut self) -> io::Result<()> {
        let since = self.clock.now() - self.watch.spot_checked_at.max(self.watch.judged_at);
        let is_counting = !self.watch.looks.is_empty() && !self.watch.needs_audit;
        // The larger the gain is, the more a turn of C2's code costs, and the less likely a loss is.
        let period = SPOT_CHECK_PERIOD.mul_f64(self.summary.speed.unwrap_or(1.0).max(1.0));
        if since < period || !is_counting || self.accepted().is_empty() {
            return Ok(());
        }
        self.watch.spot_checked_at = self.clock.now();
        let units = self.watch.units.clone();
        self.jvm.count_calls(&names(&units.methods()))?;
        let mut sides = [Side::default(), Side { attempts: self.accepted(), ..Side::default() }];
        self.run_round(&mut sides, &units)?;
        self.jvm.stop_counting()?;
        for (turns, side) in self.watch.spot_checks.iter_mut().zip(sides) {
            turns.extend(side.turns);
            turns.drain(..turns.len().saturating_sub(SPOT_CHECKS_COMPARED));
        }
        let [on_c2, accepted] = &self.watch.spot_checks;
        let weights: Vec<f64> = units.all.iter().map(|unit| unit.weight).collect();
        let is_slow = compare(on_c2, accepted, &weights).is_some_and(|speed| speed.ratio() < MIN_SPOT_CHECK_SPEED);
        self.watch.needs_audit = is_slow && on_c2.len() == SPOT_CHECKS_COMPARED;
        Ok(())
    }

    fn count_watched_units(&mut self) -> io::Result<bool> {
        self.jvm.start_timing();
        self.jvm.count_calls(&names(&self.watch.units.methods()))?;
        let speed = self.summary.speed.unwrap_or(1.0).max(1.0);
        if self.call_rates()?.iter().sum::<f64>() / speed > MAX_WATCHED_CALLS_PER_SECOND {
            self.watch.needs_audit = true;
            self.jvm.stop_counting()?;
            return Ok(false);
        }
        Ok(!self.watch.units.all.is_empty())
    }

    /// An application that is deployed again has new methods with the old names.
    fn discard_code_of_unloaded_classes(&mut self, samples: &Samples) -> io::Result<()> {
        let in_c2 = samples.by_root(&[CodeKind::C2]);
        for index in self.accepted() {
            let attempt = &self.attempts[index];
            if !attempt.is_running && in_c2.get(&attempt.method).is_some_and(|&count| count >= MIN_STRAY_SAMPLES) {
                self.discard(index, State::Deoptimized, "another class has taken the place of its class")?;
            }
        }
        Ok(())
    }

    /// Reports each method's share of the time, and that of all Lanner's code.
    pub fn report_shares(&mut self) {
        let total = self.recent.in_compiled_code();
        let (in_ours, in_any) = (self.recent.by_root(&[CodeKind::Lanner]), self.recent.by_root(&COMPILED));
        let mut our_share = 0.0;
        for index in 0..self.attempts.len() {
            let attempt = &self.attempts[index];
            let (counts, is_accepted) = match attempt.takeover.state {
                // A trial needs the share for which it was chosen.
                State::OnTrial => continue,
                State::Kept | State::Unverified => (&in_ours, true),
                _ => (&in_any, false),
            };
            let share = share(counts.get(&attempt.method).copied().unwrap_or(0), total);
            if is_accepted {
                our_share += share;
            }
            if share != attempt.takeover.share {
                self.change_takeover(index, |takeover| takeover.share = share);
            }
        }
        self.change_summary(|summary| summary.share = Some(our_share));
        if our_share == 0.0 && self.summary.speed.is_some() {
            self.report_speed(Speed::SAME);
        } else if let Some(speed) = self.watch.present_workload().and_then(|present| self.watch.speed_on(&present)) {
            self.report_speed(speed);
        }
    }

    pub fn may_audit(&self) -> bool {
        let is_too_soon = self.clock.now() - self.watch.judged_at < MIN_AUDIT_PERIOD && !self.watch.known.is_empty();
        self.share_of(&self.accepted()) > 0.0 && !is_too_soon
    }

    pub fn is_audit_due(&self) -> bool {
        if !self.may_audit() {
            return false;
        }
        let since = self.clock.now() - self.watch.judged_at;
        let has_unverified_code = self.share_of(&self.in_states(&[State::Unverified])) >= MIN_UNVERIFIED_SHARE;
        let is_overdue = since >= self.watch.audit_period.max(FIRST_AUDIT_AFTER);
        self.watch.needs_audit || has_unverified_code || is_overdue || self.watch.has_work_changed()
    }

    /// An audit that ends with no verdict waits for its next turn too.
    pub fn note_audit_begun(&mut self) {
        self.watch.judged_at = self.clock.now();
        self.watch.needs_audit = false;
    }

    /// Notes that the code which is now accepted ran at this speed on that side of a trial.
    pub fn note_verified(&mut self, units: &Units, side: &Side, speed: Speed, is_same_code: bool) {
        let watch = &mut self.watch;
        if is_same_code {
            watch.known.extend(watch.present_workload().map(|present| (present, speed)));
            watch.audit_period = MAX_AUDIT_PERIOD.min(2 * watch.audit_period.max(FIRST_AUDIT_AFTER));
        } else {
            watch.known.clear();
            watch.audit_period = FIRST_AUDIT_AFTER;
        }
        watch.known.push_back((Workload::new(units, &side.turns, &side.samples), speed));
        watch.known.drain(..watch.known.len().saturating_sub(MAX_KNOWN_WORKLOADS));
        watch.looks.clear();
        watch.spot_checks = Default::default();
        watch.units = units.clone();
        watch.judged_at = self.clock.now();
        self.recent = side.samples.clone();
        self.report_shares();
        self.report_speed(speed);
    }

    pub fn report_speed(&mut self, speed: Speed) {
        let error = speed.error.hypot(run_to_run_error(&self.recent));
        self.change_summary(|summary| {
            summary.speed = Some(speed.ratio());
            summary.speed_error = Some(speed.ratio() * error);
        });
    }

    pub fn change_summary(&mut self, change: impl FnOnce(&mut Summary)) {
        change(&mut self.summary);
        self.jvm.report_summary(self.summary);
    }
}
