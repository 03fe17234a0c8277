//! Measures new code against C2's, and acts on the result.

use std::time::{Duration, Instant};

use lanner_cache::Mark;
use lanner_protocol::MethodState;

use super::heat::{Root, has_c2_code};
use super::judge::{Comparison, Speed, Window};
use super::meter::{self, Clock};
use super::takeover::Taken;
use super::{Overseer, Step};
use crate::{State, Stress};

const WINDOW: Duration = Duration::from_secs(3);
const MAX_EXTENSIONS: usize = 3;
const POLL_PERIOD: Duration = Duration::from_millis(15);
/// Samples arrive up to a second late.
const SETTLING: Duration = Duration::from_millis(1300);
/// How long C2 may take to compile a method again.
const MAX_RECOMPILATION: Duration = Duration::from_secs(4);
const MIN_RETRIED_SHARE: f64 = 0.04;
/// With `--stress slow`.
const SLOWDOWN: f64 = 1.2;

/// The methods that were taken over together.
struct Batch<'a> {
    taken: Vec<Taken>,
    counters: &'a [String],
}

impl Batch<'_> {
    /// Of these of its methods, which are together.
    fn speed(&self, old: &Window, new: &Window, of: &[&Taken]) -> Option<Speed> {
        let changed: Vec<_> = self.taken.iter().map(|it| &*it.root.name).collect();
        let is_touched =
            |name: &&String| changed.contains(&&***name) || self.taken.iter().any(|it| it.inlined.contains(name));
        let counters: Vec<_> = self.counters.iter().filter(|it| !is_touched(it)).map(|it| &**it).collect();
        let methods: Vec<_> = of.iter().map(|it| &*it.root.name).collect();
        Comparison { old, new, changed: &changed, counters: &counters }.speed(&methods)
    }

    fn overall(&self, old: &Window, new: &Window) -> Option<Speed> {
        self.speed(old, new, &self.taken.iter().collect::<Vec<_>>())
    }
}

impl Overseer<'_> {
    /// Adds to the window.
    pub(super) fn measure(&mut self, counters: &[String], window: &mut Window) -> Step {
        let (mut clock, mut readings) = (Clock::new(self.session.jvm_pid), Vec::new());
        let earlier = window.costs.clone();
        for _ in 0..=MAX_EXTENSIONS {
            let start = Instant::now();
            while start.elapsed() < WINDOW && !counters.is_empty() {
                readings.push((self.jvm.count(counters)?, clock.read()));
                std::thread::sleep(POLL_PERIOD);
            }
            self.pause(WINDOW.saturating_sub(start.elapsed()))?;
            window.samples.extend(self.jvm.collect()?);
            for (index, name) in counters.iter().enumerate() {
                let costs = meter::costs(readings.iter().filter_map(|it| Some((it.1, *it.0.get(index)?))));
                window.costs.insert(name.clone(), [earlier.get(name).cloned().unwrap_or_default(), costs].concat());
            }
            if !window.is_too_short() {
                break;
            }
        }
        Ok(())
    }

    fn measure_afresh(&mut self, counters: &[String]) -> Step<Window> {
        self.pause(SETTLING)?;
        self.measure_from_now(counters)
    }

    fn measure_from_now(&mut self, counters: &[String]) -> Step<Window> {
        let mut window = Window::default();
        self.jvm.collect()?;
        self.measure(counters, &mut window).map(|()| window)
    }

    /// Most wrong guesses fail at once. A method that matters is then retried without waiting for the next round.
    fn outlast_early_failures(&mut self, batch: &mut Batch) -> Step {
        loop {
            self.pause(SETTLING)?;
            let in_use = self.in_use();
            let is_lost = |it: &mut Taken| !in_use.contains(&it.index) && it.root.share >= MIN_RETRIED_SHARE;
            let lost: Vec<_> = batch.taken.extract_if(.., is_lost).map(|it| it.root).collect();
            if lost.is_empty() {
                return Ok(());
            }
            let states = self.await_c2(&lost.iter().map(|it| it.name.clone()).collect::<Vec<_>>())?;
            for (root, state) in lost.into_iter().zip(states) {
                if has_c2_code(&state) && self.may_try(&root.name) {
                    batch.taken.extend(self.take(Root { state, ..root }, None)?);
                }
            }
        }
    }

    fn await_c2(&mut self, names: &[String]) -> Step<Vec<MethodState>> {
        let start = Instant::now();
        loop {
            let states = self.jvm.inspect(names)?;
            if states.iter().all(has_c2_code) || start.elapsed() >= MAX_RECOMPILATION {
                return Ok(states);
            }
            self.pause(SETTLING / 8)?;
        }
    }

    /// Returns a window of the code as it is afterwards.
    pub(super) fn try_out(&mut self, taken: Vec<Taken>, counters: &[String], before: &Window) -> Step<Window> {
        let mut batch = Batch { taken, counters };
        self.outlast_early_failures(&mut batch)?;
        if self.session.options.stress.contains(&Stress::Slow) {
            self.slow_down(&mut batch, before)?;
            self.pause(SETTLING)?;
        }
        let mut after = self.measure_from_now(counters)?;
        let is_suspect = |it| batch.speed(before, &after, &[it]).is_some_and(Speed::is_loss);
        if !batch.overall(before, &after).is_some_and(Speed::is_clear_gain) || batch.taken.iter().any(is_suspect) {
            self.measure(counters, &mut after)?;
        }

        let (in_use, overall, mut returned) = (self.in_use(), batch.overall(before, &after), Vec::new());
        let is_disturbed = batch.taken.iter().any(|it| !in_use.contains(&it.index));
        for it in batch.taken.iter().filter(|it| in_use.contains(&it.index)) {
            let own = batch.speed(before, &after, &[it]);
            let record = &mut self.session.ledger().takeovers[it.index];
            (record.speed, record.speed_error) = (own.map(Speed::ratio), own.map(|it| it.error * it.ratio()));
        }
        let loss_of = |it| {
            let own = batch.speed(before, &after, &[it]);
            // A loss that is spread over many methods shows only in their sum.
            own.filter(|it| it.is_loss()).map(|speed| ("it runs", speed)).or(overall
                .filter(|it| it.is_loss() && !is_disturbed && own.is_none_or(|it| it.ratio() < 1.0))
                .map(|speed| ("it and those that came with it run", speed)))
        };
        for it in batch.taken.iter().filter(|it| in_use.contains(&it.index)) {
            // What was measured of it is then that copy, and its own code would run untried.
            let hosts = batch.taken.iter().filter(|host| host.inlined.contains(&it.root.name));
            let of_host = hosts.filter_map(loss_of).map(|loss| ("a method that inlines it runs", loss.1)).next();
            match (loss_of(it).or(of_host), batch.speed(before, &after, &[it])) {
                (Some((subject, speed)), _) => {
                    self.give_back(it.index, describe(subject, speed))?;
                    returned.push(it);
                }
                (_, Some(speed)) => {
                    let state = if speed.is_assuring() { State::Kept } else { State::Unverified };
                    self.settle(it.index, state, describe("it runs", speed));
                    self.remember(it.index, if speed.is_assuring() { Mark::Kept } else { Mark::Unverified });
                }
                _ => {
                    self.settle(it.index, State::Unverified, "nothing measures its work well enough".into());
                    self.remember(it.index, Mark::Unverified);
                }
            }
        }
        if returned.is_empty() { Ok(after) } else { self.confirm(&batch, &returned, &after) }
    }

    /// Measures C2's code once more. If that is no faster now, the work or the machine changed, and not the code.
    fn confirm(&mut self, batch: &Batch, returned: &[&Taken], ours: &Window) -> Step<Window> {
        self.await_c2(&returned.iter().map(|it| it.root.name.clone()).collect::<Vec<_>>())?;
        let again = self.measure_afresh(batch.counters)?;
        for it in returned {
            let is_refuted = batch.speed(&again, ours, &[it]).is_some_and(|it| it.ratio() > 1.0 + it.error);
            let is_first = self
                .session
                .ledger()
                .takeovers
                .iter()
                .filter(|other| other.name == it.root.name && other.speed.is_some())
                .count()
                == 1;
            if is_refuted && is_first {
                self.settle(it.index, State::GivenBack, "C2's code is no faster now, so it gets another trial".into());
            } else {
                self.chances.insert(it.root.name.clone(), 0);
                self.remember(it.index, Mark::GivenBack);
            }
        }
        Ok(again)
    }

    /// Finds how fast each method is, and compiles it again to waste the rest.
    fn slow_down(&mut self, batch: &mut Batch, before: &Window) -> Step {
        let unhindered = self.measure_from_now(batch.counters)?;
        let speed = |it| batch.speed(before, &unhindered, &[it]).or(batch.overall(before, &unhindered));
        let speeds: Vec<_> = batch.taken.iter().map(|it| speed(it).map_or(1.0, Speed::ratio)).collect();
        for (it, speed) in std::mem::take(&mut batch.taken).into_iter().zip(speeds) {
            self.give_back(it.index, format!("--stress slow is to slow it down from {speed:.2}x"))?;
            batch.taken.extend(self.take(it.root, Some((1.0 - 1.0 / (SLOWDOWN * speed)).clamp(0.0, 0.99) as f32))?);
        }
        Ok(())
    }
}

fn describe(subject: &str, speed: Speed) -> String {
    format!("{subject} at {:.2}x C2's speed, give or take {:.0}%", speed.ratio(), 100.0 * speed.error)
}
