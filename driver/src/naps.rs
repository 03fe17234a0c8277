//! Makes a thread that computes for long leave its CPU for a moment, twice each millisecond.
//!
//! Niceness only bounds the compiler's share of a CPU. Once it runs, an application's thread can wait a whole tick of
//! the kernel, behind it or on another CPU. A CPU that falls idle takes such a thread at once.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

const NANOS_BETWEEN_NAPS: i64 = 500_000;
/// The kernel's timer slack makes this about 50 microseconds.
const NAP: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 1000 };
const SIGNAL: c_int = libc::SIGALRM;

static ARE_ENABLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// This has no destructor, so a signal handler may read it.
    static TIMER: Cell<Option<libc::timer_t>> = const { Cell::new(None) };
}

/// Turns naps on for this process, and for the workers that it starts from now on.
pub fn enable() {
    // SAFETY: all zeros are a valid `sigaction`, and the handler makes only calls that are safe in one.
    let is_handled = unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = nap as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(SIGNAL, &action, null_mut()) == 0
    };
    ARE_ENABLED.store(is_handled, Ordering::Relaxed);
}

pub(crate) fn are_enabled() -> bool {
    ARE_ENABLED.load(Ordering::Relaxed)
}

/// Does the work with naps, if they are enabled. It must not wait with a timeout, which each nap would start again.
pub fn during<T>(work: impl FnOnce() -> T) -> T {
    let _timer = if are_enabled() && TIMER.get().is_none() { Timer::start() } else { None };
    work()
}

struct Timer(libc::timer_t);

impl Timer {
    /// Returns None if the kernel allows no timer. The work then only goes without naps.
    fn start() -> Option<Timer> {
        let mut timer = null_mut();
        // SAFETY: all zeros are a valid `sigevent`. The call reads that, and writes `timer`.
        let error = unsafe {
            let mut event: libc::sigevent = zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = libc::gettid();
            event.sigev_signo = SIGNAL;
            libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer)
        };
        if error != 0 {
            return None;
        }
        TIMER.set(Some(timer));
        schedule_nap();
        Some(Timer(timer))
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        TIMER.set(None);
        // SAFETY: the timer is this object's own, and the handler no longer knows it.
        unsafe { libc::timer_delete(self.0) };
    }
}

/// Each nap schedules the next, so that a thread that had to wait for the CPU still gets its time.
fn schedule_nap() {
    let Some(timer) = TIMER.get() else { return };
    let after = |tv_nsec| libc::timespec { tv_sec: 0, tv_nsec };
    let times = libc::itimerspec { it_value: after(NANOS_BETWEEN_NAPS), it_interval: after(0) };
    // SAFETY: the timer exists while `TIMER` names it, and the call only reads `times`.
    unsafe { libc::timer_settime(timer, 0, &times, null_mut()) };
}

extern "C" fn nap(_signal: c_int) {
    // SAFETY: `errno` is this thread's own, and `nanosleep` only reads its argument.
    unsafe {
        let errno = *libc::__errno_location();
        libc::nanosleep(&NAP, null_mut());
        schedule_nap();
        *libc::__errno_location() = errno;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::thread_cpu_time;

    fn sleeps_while_computing() -> i64 {
        // SAFETY: all zeros are a valid `rusage`, which the call writes.
        let sleeps = || unsafe {
            let mut usage: libc::rusage = zeroed();
            libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
            usage.ru_nvcsw
        };
        let (before, end) = (sleeps(), thread_cpu_time() + Duration::from_millis(100));
        while thread_cpu_time() < end {}
        sleeps() - before
    }

    #[test]
    fn a_thread_naps_only_during_the_work() {
        enable();
        let after_nested_work = during(|| {
            during(|| ());
            sleeps_while_computing()
        });
        assert!(after_nested_work > 50, "{after_nested_work}");
        assert!(sleeps_while_computing() < 10);
    }
}
