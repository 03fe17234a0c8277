//! The kernel's clocks of CPU time.

use std::time::Duration;

pub fn thread_cpu_time() -> Duration {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// Counts all of the process's threads. It is zero once the process is gone.
pub fn process_cpu_time(pid: u32) -> Duration {
    let mut clock = 0;
    // SAFETY: `clock` is valid for the write.
    let error = unsafe { libc::clock_getcpuclockid(pid as libc::pid_t, &mut clock) };
    if error == 0 { read_clock(clock) } else { Duration::ZERO }
}

fn read_clock(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
