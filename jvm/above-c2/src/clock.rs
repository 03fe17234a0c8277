//! The tier's time. It stands still while the process is stopped or frozen, since no work goes by then.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// The tier reads its clock at least this often. Only a rare compilation takes longer, and then a wait just ends later.
const MAX_STEP: Duration = Duration::from_secs(3);

pub trait Clock {
    /// Returns how long the JVM has run.
    fn now(&self) -> Duration;
    fn sleep(&self, span: Duration);
}

pub struct SystemClock {
    read_at: Cell<Instant>,
    time: Cell<Duration>,
}

impl SystemClock {
    pub fn new(jvm_start: Instant) -> SystemClock {
        SystemClock { read_at: Cell::new(Instant::now()), time: Cell::new(jvm_start.elapsed()) }
    }

    fn advance_to(&self, instant: Instant) -> Duration {
        let step = instant - self.read_at.replace(instant);
        self.time.set(self.time.get() + step.min(MAX_STEP));
        self.time.get()
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.advance_to(Instant::now())
    }

    fn sleep(&self, span: Duration) {
        // The readings keep a row of sleeps from looking like one long stop.
        self.now();
        std::thread::sleep(span);
        self.now();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jvm_s_age_counts_and_a_long_stop_does_not() {
        let clock = SystemClock::new(Instant::now() - Duration::from_secs(10));
        let (start, age) = (clock.read_at.get(), clock.time.get());
        assert!(age >= Duration::from_secs(10));
        assert_eq!(clock.advance_to(start + Duration::from_secs(1)), age + Duration::from_secs(1));
        assert_eq!(clock.advance_to(start + Duration::from_secs(600)), age + Duration::from_secs(1) + MAX_STEP);
    }
}
