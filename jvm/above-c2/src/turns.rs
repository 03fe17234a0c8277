//! Runs each side of a trial for a moment, and records the CPU time and the work.

use std::io;
use std::time::Duration;

use crate::CounterReading;
use crate::controller::Controller;
use crate::samples::Samples;
use crate::units::{Pacer, Units, calls_between};

/// Short turns see the same load and the same machine. Much shorter ones would mostly measure the switch.
pub const TURN: Duration = Duration::from_millis(200);
/// After a switch, call sites are bound again and the processor's caches fill.
const SETTLING_TIME: Duration = Duration::from_millis(40);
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
}

/// One of the sets of code that a trial compares.
#[derive(Default)]
pub struct Side {
    pub attempts: Vec<usize>,
    /// There is one for each round.
    pub turns: Vec<Turn>,
    pub samples: Samples,
}

impl Controller<'_> {
    /// Gives each side one turn. The order is random, so that no rhythm of the application's favours a side.
    pub fn run_round(&mut self, sides: &mut [Side], units: &Units) -> io::Result<()> {
        let mut order: Vec<&mut Side> = sides.iter_mut().collect();
        self.random.shuffle(&mut order);
        self.jvm.start_timing();
        for side in order {
            self.run_only(&side.attempts)?;
            self.clock.sleep(SETTLING_TIME);
            let first = self.read_at_next_call(units.pacer)?;
            self.clock.sleep(TURN);
            let last = self.read_at_next_call(units.pacer)?;
            side.turns.push(Turn::between(&first, &last));
            side.samples.extend(&self.take_samples()?);
        }
        self.run_accepted()
    }

    /// A long call stays in the code that it began in, so a turn holds only whole calls.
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
