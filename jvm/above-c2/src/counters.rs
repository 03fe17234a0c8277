//! The CPU time that the application spends on a unit of its work, as one of the VM's counters counts it.

use std::time::Duration;

/// A segment is long beside the period of the readings and the kernel's tick.
const MIN_SEGMENT: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct Reading {
    pub cpu_time: Duration,
    pub count: u64,
}

/// Returns one cost for each segment. A segment starts and ends where the counter has just moved.
pub fn seconds_per_count(readings: &[Reading]) -> Vec<f64> {
    let mut costs = Vec::new();
    let mut segment_start: Option<Reading> = None;
    for (previous, &reading) in readings.iter().zip(readings.iter().skip(1)) {
        if reading.count == previous.count {
            continue;
        }
        if reading.count < previous.count {
            // The VM has reset the counter.
            segment_start = None;
            continue;
        }
        let start = *segment_start.get_or_insert(reading);
        let cpu_time = reading.cpu_time.saturating_sub(start.cpu_time);
        if cpu_time >= MIN_SEGMENT {
            costs.push(cpu_time.as_secs_f64() / (reading.count - start.count) as f64);
            segment_start = Some(reading);
        }
    }
    costs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tick is 10 ms.
    fn costs(ticks: u64, count_at: impl Fn(u64) -> u64) -> Vec<f64> {
        let reading = |tick| Reading { cpu_time: Duration::from_millis(10 * tick), count: count_at(tick) };
        seconds_per_count(&(0..ticks).map(reading).collect::<Vec<_>>())
    }

    #[test]
    fn a_slow_counter_is_timed_between_its_moves() {
        assert_eq!(costs(300, |tick| (tick + 7) / 40), [0.4; 6]);
    }

    #[test]
    fn a_still_or_reset_counter_gives_no_false_cost() {
        assert_eq!(costs(300, |_| 5), [0.0; 0]);
        assert_eq!(costs(80, |tick| tick % 40), [0.01; 2]);
    }
}
