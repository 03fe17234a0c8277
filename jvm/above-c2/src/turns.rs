//! Runs each side of a trial for a moment, and records the CPU time and the work.

use std::io;
use std::time::Duration;

use crate::CounterReading;
use crate::controller::Controller;
use crate::samples::Samples;
use crate::units::{Pacer, Units, calls_between};

/// Each side runs for this long in a round.
pub const TURN: Duration = Duration::from_millis(200);
/// A turn is taken in up to this many slices. The shorter they are, the more alike the machine is for all sides.
const MAX_SLICES: u32 = 4;
/// Before each slice, calls in the other code end, call sites are bound again and the processor's caches fill. That
/// gets this long, over the number of slices.
const SETTLING_TIME: Duration = Duration::from_millis(40);
const SETTLING_TIME_PER_METHOD: Duration = Duration::from_micros(50);
/// A paced turn finds the start of a call to within this share of the call's time.
const PACING_PRECISION: u32 = 50;
const MIN_POLL_PERIOD: Duration = Duration::from_millis(1);
/// It waits for one at most this many periods.
const MAX_PERIODS_WAITED: u32 = 4;

#[derive(Clone)]
pub struct Turn {
    /// The application's CPU time, with its collector's.
    pub cpu_seconds: f64,
    /// How often each unit was called.
    pub calls: Vec<u64>,
}

impl Turn {
    pub fn between(first: &CounterReading, last: &CounterReading) -> Turn {
        let cpu_seconds = last.cpu_time.saturating_sub(first.cpu_time).as_secs_f64();
        Turn { cpu_seconds, calls: calls_between(&first.counts, &last.counts) }
    }

    fn add(&mut self, slice: &Turn) {
        self.cpu_seconds += slice.cpu_seconds;
        for (calls, more) in self.calls.iter_mut().zip(&slice.calls) {
            *calls += more;
        }
    }
}

/// One of the sets of code that a trial compares.
#[derive(Default)]
pub struct Side {
    pub attempts: Vec<usize>,
    /// There is one for each round.
    pub turns: Vec<Turn>,
    pub samples: Samples,
}

/// Returns the most slices that leave each the time to settle.
fn slices(longest_call: Duration, methods: usize) -> u32 {
    let settling_time = longest_call.max(SETTLING_TIME_PER_METHOD * methods as u32);
    (SETTLING_TIME.div_duration_f64(settling_time) as u32).clamp(1, MAX_SLICES)
}

impl Controller<'_> {
    /// Gives each side one turn, and returns the samples of all. The order of their slices is random, so that no
    /// rhythm of the application's favours a side.
    pub fn run_round(&mut self, sides: &mut [Side], units: &Units) -> io::Result<Samples> {
        let most_methods = sides.iter().map(|side| side.attempts.len()).max().unwrap_or(0);
        let slices = slices(units.longest_call, most_methods);
        let mut order: Vec<&mut Side> = sides.iter_mut().collect();
        let mut all_samples = Samples::default();
        self.jvm.start_timing();
        for number in 0..slices {
            self.random.shuffle(&mut order);
            for side in &mut order {
                self.run_only(&side.attempts)?;
                self.clock.sleep(SETTLING_TIME / slices);
                let first = self.read_at_next_call(units.pacer)?;
                if units.pacer.is_some() {
                    // These are from the other side's last call.
                    self.take_samples()?;
                }
                self.clock.sleep(TURN / slices);
                let slice = Turn::between(&first, &self.read_at_next_call(units.pacer)?);
                match side.turns.last_mut() {
                    Some(turn) if number > 0 => turn.add(&slice),
                    _ => side.turns.push(slice),
                }
                let samples = self.take_samples()?;
                side.samples.extend(&samples);
                all_samples.extend(&samples);
            }
        }
        self.run_accepted()?;
        Ok(all_samples)
    }

    /// A long call stays in the code that it began in, so a slice holds only whole calls.
    fn read_at_next_call(&mut self, pacer: Option<Pacer>) -> io::Result<CounterReading> {
        let first = self.jvm.read_counters()?;
        let Some(Pacer { position, period }) = pacer else { return Ok(first) };
        for _ in 0..MAX_PERIODS_WAITED * PACING_PRECISION {
            self.clock.sleep(MIN_POLL_PERIOD.max(period / PACING_PRECISION));
            let reading = self.jvm.read_counters()?;
            if reading.counts[position] != first.counts[position] {
                return Ok(reading);
            }
        }
        self.jvm.read_counters()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_calls_and_many_methods_need_longer_slices() {
        assert_eq!(slices(Duration::ZERO, 10), MAX_SLICES);
        assert_eq!(slices(Duration::from_millis(15), 10), 2);
        assert_eq!(slices(Duration::from_secs(1), 10), 1);
        assert_eq!(slices(Duration::ZERO, 500), 1);
    }
}
