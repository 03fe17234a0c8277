//! The CPU time that the application spends on a unit of its work.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::Duration;

/// The starts of the names of the threads that do none of the application's work.
const SERVICES: [&str; 4] = ["C1 Compiler", "C2 Compiler", "JFR ", "Lanner "];
/// Long beside the polling period and the kernel's tick.
const MIN_SEGMENT: Duration = Duration::from_millis(250);

pub fn process_time(pid: u32) -> Duration {
    let mut clock = 0;
    // SAFETY: `clock` is valid for the write.
    let found = unsafe { libc::clock_getcpuclockid(pid as libc::pid_t, &mut clock) } == 0;
    if found { crate::read_clock(clock) } else { Duration::ZERO }
}

/// The JVM's CPU time, with its collector's but without its compilers'. Only differences mean anything.
pub struct Clock {
    pid: u32,
    /// Each with its last reading, which stands once the thread has ended.
    services: Vec<(File, Duration)>,
}

impl Clock {
    pub fn new(pid: u32) -> Clock {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten().map(|it| it.path());
        let is_service = |name: String| SERVICES.iter().any(|it| name.starts_with(it));
        let services = threads.filter(|it| fs::read_to_string(it.join("comm")).is_ok_and(is_service));
        Clock {
            pid,
            services: services
                .filter_map(|it| Some((File::open(it.join("schedstat")).ok()?, Duration::ZERO)))
                .collect(),
        }
    }

    pub fn read(&mut self) -> Duration {
        let mut total = process_time(self.pid);
        for (file, time) in &mut self.services {
            let mut bytes = [0; 64];
            let text = file.read_at(&mut bytes, 0).ok().and_then(|size| str::from_utf8(&bytes[..size]).ok());
            *time = text.and_then(|it| it.split(' ').next()?.parse().ok()).map_or(*time, Duration::from_nanos);
            total = total.saturating_sub(*time);
        }
        total
    }
}

/// Seconds for each count, in segments that start and end where the counter has just moved.
pub fn costs(readings: impl IntoIterator<Item = (Duration, u64)>) -> Vec<f64> {
    let (mut costs, mut previous, mut start) = (Vec::new(), None, None::<(Duration, u64)>);
    for (time, count) in readings {
        match (previous.replace(count), start) {
            (None, _) => {}
            (Some(before), _) if count == before => {}
            // The VM has reset it.
            (Some(before), _) if count < before => start = None,
            (_, Some((since, first))) if time >= since + MIN_SEGMENT => {
                costs.push((time - since).as_secs_f64() / (count - first) as f64);
                start = Some((time, count));
            }
            _ => start = start.or(Some((time, count))),
        }
    }
    costs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_counter_is_timed_between_its_moves() {
        let readings = (0..300).map(|tick| (Duration::from_millis(10 * tick), (tick + 7) / 40));
        assert_eq!(costs(readings), [0.4; 6]);
    }

    #[test]
    fn a_still_or_reset_counter_gives_no_false_cost() {
        assert_eq!(costs((0..300).map(|tick| (Duration::from_millis(10 * tick), 5))), [0.0; 0]);
        assert_eq!(costs((0..80).map(|tick| (Duration::from_millis(10 * tick), tick % 40))), [0.01; 2]);
    }
}
