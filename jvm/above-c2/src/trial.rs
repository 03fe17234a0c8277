//! Measures new code against C2's, and acts on the result.

use std::time::Duration;

use lanner_cache::Mark;
use lanner_protocol::MethodState;

use crate::State;
use crate::controller::{Controller, Stop};
use crate::counters::{self, Reading};
use crate::heat::{Root, has_c2_code};
use crate::judge::{Comparison, Speed, Window};
use crate::takeover::Taken;

const WINDOW: Duration = Duration::from_secs(3);
/// A window is extended this often at most, while its counters move too seldom to be timed.
const MAX_EXTENSIONS: usize = 3;
const COUNTER_PERIOD: Duration = Duration::from_millis(15);
/// After this long, threads have moved to new code, and most of its wrong speculations have failed.
const SETTLING_TIME: Duration = Duration::from_millis(1300);
/// How long C2 may take to compile a method again.
const MAX_RECOMPILATION_TIME: Duration = Duration::from_secs(4);
/// A method with this share of the samples is retried at once when it deoptimizes.
const MIN_RETRIED_SHARE: f64 = 0.04;
/// With `--stress slow`, the code takes this many times as long as C2's.
const SLOWDOWN: f64 = 1.2;

/// The methods that were taken over together.
struct Batch<'a> {
    members: Vec<Taken>,
    counters: &'a [String],
}

/// How a batch's code compares with the code that it replaced.
struct Speeds {
    /// These are in the order of the batch's members.
    each: Vec<Option<Speed>>,
    together: Option<Speed>,
}

/// The measurement for which a method is given back.
struct Loss {
    /// What was measured, as the start of a sentence.
    subject: &'static str,
    speed: Speed,
}

impl Batch<'_> {
    fn speeds(&self, old: &Window, new: &Window) -> Speeds {
        let changed: Vec<&str> = self.members.iter().map(|member| member.root.name.as_str()).collect();
        let is_untouched =
            |method: &&str| !changed.contains(method) && !self.members.iter().any(|member| member.inlines(method));
        let counters: Vec<&str> = self.counters.iter().map(String::as_str).filter(is_untouched).collect();
        let comparison = Comparison { old, new, changed: &changed, counters: &counters };
        Speeds {
            each: changed.iter().map(|method| comparison.speed(&[method])).collect(),
            together: comparison.speed(&changed),
        }
    }

    /// Returns a reason to give back the member at `position`.
    fn loss(&self, position: usize, speeds: &Speeds) -> Option<Loss> {
        if let Some(loss) = speeds.loss(position) {
            return Some(loss);
        }
        // What was measured of an inlined method is its host's copy, and its own code would run untried.
        let method = &self.members[position].root.name;
        for (host_position, host) in self.members.iter().enumerate() {
            if host.inlines(method)
                && let Some(Loss { speed, .. }) = speeds.loss(host_position)
            {
                return Some(Loss { subject: "a method that inlines it runs", speed });
            }
        }
        None
    }
}

impl Speeds {
    fn is_clear_gain(&self) -> bool {
        self.together.is_some_and(Speed::is_clear_gain) && !self.each.iter().flatten().any(|speed| speed.is_loss())
    }

    fn loss(&self, position: usize) -> Option<Loss> {
        match self.each[position] {
            Some(speed) if speed.is_loss() => return Some(Loss { subject: "it runs", speed }),
            Some(speed) if speed.ratio() >= 1.0 => return None,
            _ => {}
        }
        // A loss that is spread over many methods shows only in their sum.
        match self.together {
            Some(speed) if speed.is_loss() => Some(Loss { subject: "it and those that came with it run", speed }),
            _ => None,
        }
    }
}

impl Controller<'_> {
    /// Returns a window of the code as it is afterwards.
    pub fn try_out(&mut self, members: Vec<Taken>, counters: &[String], before: &Window) -> Result<Window, Stop> {
        let mut batch = Batch { members, counters };
        self.retry_early_deoptimizations(&mut batch)?;
        if self.policy.slows_code {
            self.slow_down(&mut batch, before)?;
            self.pause(SETTLING_TIME)?;
        }
        let mut after = self.measure_from_now(counters)?;
        let mut speeds = batch.speeds(before, &after);
        if !speeds.is_clear_gain() {
            self.measure(counters, &mut after)?;
            speeds = batch.speeds(before, &after);
        }
        // A deoptimized member ran in the interpreter, which says nothing of the others.
        if batch.members.iter().any(|member| !self.is_in_use(member.index)) {
            speeds.together = None;
        }

        let mut given_back = Vec::new();
        for (position, member) in batch.members.iter().enumerate() {
            if !self.is_in_use(member.index) {
                continue;
            }
            let speed = speeds.each[position];
            self.change_takeover(member.index, |takeover| {
                takeover.speed = speed.map(Speed::ratio);
                takeover.speed_error = speed.map(|speed| speed.relative_error * speed.ratio());
            });
            if let Some(loss) = batch.loss(position, &speeds) {
                self.give_back(member.index, describe(loss.subject, loss.speed))?;
                given_back.push(position);
            } else {
                self.keep(member.index, speed);
            }
        }
        if given_back.is_empty() { Ok(after) } else { self.confirm_losses(&batch, &given_back, &after) }
    }

    fn keep(&mut self, index: usize, speed: Option<Speed>) {
        let reason = match speed {
            Some(speed) => describe("it runs", speed),
            None => "nothing measures its work well enough".into(),
        };
        if speed.is_some_and(Speed::rules_out_a_loss) {
            self.settle(index, State::Kept, reason);
            self.remember(index, Mark::Kept);
        } else {
            self.settle(index, State::Unverified, reason);
            self.remember(index, Mark::Unverified);
        }
    }

    /// Measures C2's code once more. If that is slower now, the work or the machine changed, and not the code.
    fn confirm_losses(&mut self, batch: &Batch, given_back: &[usize], ours: &Window) -> Result<Window, Stop> {
        let methods: Vec<_> = given_back.iter().map(|&position| batch.members[position].root.name.clone()).collect();
        self.await_c2(&methods)?;
        self.pause(SETTLING_TIME)?;
        let c2_again = self.measure_from_now(batch.counters)?;
        let speeds = batch.speeds(&c2_again, ours);
        for (&position, method) in given_back.iter().zip(methods) {
            let index = batch.members[position].index;
            let is_refuted = speeds.each[position].is_some_and(|speed| speed.ratio() > 1.0 + speed.relative_error);
            let trials = self.takeovers.iter().filter(|takeover| takeover.name == method && takeover.speed.is_some());
            if is_refuted && trials.count() == 1 {
                self.settle(index, State::GivenBack, "C2's code is slower now, so it gets another trial".into());
            } else {
                self.attempts_left.insert(method, 0);
                self.remember(index, Mark::GivenBack);
            }
        }
        Ok(c2_again)
    }

    /// Most wrong speculations fail at once. A method that matters is then retried without waiting for the next look.
    fn retry_early_deoptimizations(&mut self, batch: &mut Batch) -> Result<(), Stop> {
        loop {
            self.pause(SETTLING_TIME)?;
            let needs_retry =
                |member: &mut Taken| !self.is_in_use(member.index) && member.root.share >= MIN_RETRIED_SHARE;
            let roots: Vec<_> = batch.members.extract_if(.., needs_retry).map(|member| member.root).collect();
            if roots.is_empty() {
                return Ok(());
            }
            let methods: Vec<_> = roots.iter().map(|root| root.name.clone()).collect();
            let states = self.await_c2(&methods)?;
            for (root, state) in roots.into_iter().zip(states) {
                if has_c2_code(&state) && self.may_try(&root.name) {
                    batch.members.extend(self.take(Root { state, ..root }, None)?);
                }
            }
        }
    }

    /// Waits a while for C2 to compile these methods again, and returns their states.
    fn await_c2(&mut self, methods: &[String]) -> Result<Vec<MethodState>, Stop> {
        let deadline = self.clock.now() + MAX_RECOMPILATION_TIME;
        loop {
            let states = self.jvm.inspect(methods)?;
            if states.iter().all(has_c2_code) || self.clock.now() >= deadline {
                return Ok(states);
            }
            self.pause(SETTLING_TIME / 8)?;
        }
    }

    /// Finds how fast each method is, and compiles it again to waste its gain and more.
    fn slow_down(&mut self, batch: &mut Batch, before: &Window) -> Result<(), Stop> {
        let unhindered = self.measure_from_now(batch.counters)?;
        let speeds = batch.speeds(before, &unhindered);
        for (member, speed) in std::mem::take(&mut batch.members).into_iter().zip(speeds.each) {
            let ratio = speed.or(speeds.together).map_or(1.0, Speed::ratio);
            self.give_back(member.index, format!("--stress slow is to slow it down from {ratio:.2}x"))?;
            let wasted_share = (1.0 - 1.0 / (SLOWDOWN * ratio)).clamp(0.0, 0.99);
            batch.members.extend(self.take(member.root, Some(wasted_share as f32))?);
        }
        Ok(())
    }

    fn measure_from_now(&mut self, counters: &[String]) -> Result<Window, Stop> {
        self.jvm.collect_samples()?;
        let mut window = Window::default();
        self.measure(counters, &mut window)?;
        Ok(window)
    }

    /// Adds a few seconds of samples and of the counters' costs to the window.
    pub fn measure(&mut self, counters: &[String], window: &mut Window) -> Result<(), Stop> {
        let earlier_costs = window.costs.clone();
        let mut readings = vec![Vec::new(); counters.len()];
        self.jvm.start_counting();
        for _ in 0..=MAX_EXTENSIONS {
            let end = self.clock.now() + WINDOW;
            while !counters.is_empty() && self.clock.now() < end {
                let reading = self.jvm.read_counters(counters)?;
                for (series, count) in readings.iter_mut().zip(reading.counts) {
                    series.push(Reading { cpu_time: reading.cpu_time, count });
                }
                self.clock.sleep(COUNTER_PERIOD);
            }
            self.pause(end.saturating_sub(self.clock.now()))?;
            window.samples.extend(self.jvm.collect_samples()?);
            for (counter, series) in counters.iter().zip(&readings) {
                let mut costs = earlier_costs.get(counter).cloned().unwrap_or_default();
                costs.extend(counters::seconds_per_count(series));
                window.costs.insert(counter.clone(), costs);
            }
            if !window.is_too_short() {
                break;
            }
        }
        Ok(())
    }
}

fn describe(subject: &str, speed: Speed) -> String {
    format!("{subject} at {:.2}x C2's speed, give or take {:.0}%", speed.ratio(), 100.0 * speed.relative_error)
}
