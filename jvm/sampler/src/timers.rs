//! Keeps a CPU-time timer on each thread that has been using the CPU.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use libc::pid_t;

use crate::handler::Role;
use crate::threads::{self, Status};
use crate::{Result, signal};

/// A thread gets a timer once it has used this much CPU time without one.
const MIN_CPU_TIME: Duration = Duration::from_millis(1);
/// A thread that works in bursts, as a collector's does, keeps its timer between them.
const MAX_IDLE_TIME: Duration = Duration::from_secs(60);
/// A busy thread's name and signal mask are read again this often.
const STATUS_LIFETIME: Duration = Duration::from_secs(2);
const MAX_TIMERS: usize = 4096;

pub struct Timers {
    pub signal: c_int,
    period: Duration,
    threads: HashMap<pid_t, Thread>,
}

struct Thread {
    cpu_time: Duration,
    /// The CPU time when the thread was last considered for a timer.
    cpu_time_considered: Duration,
    considered_at: Instant,
    ran_at: Instant,
    timer: Option<Timer>,
}

impl Timers {
    pub fn new(period: Duration) -> Result<Timers> {
        let threads = threads::list().map_err(|error| format!("the sampler cannot read /proc/self/task: {error}"))?;
        if !threads.contains(&threads::current()) {
            return Err("the sampler cannot use /proc, which belongs to another PID namespace".into());
        }
        let signal = signal::claim()?;
        // A timer that is never armed shows whether the kernel allows any.
        Timer::new(threads::current(), signal, Role::Other)
            .map_err(|error| format!("the sampler cannot create a CPU-time timer: {error}"))?;
        Ok(Timers { signal, period, threads: HashMap::new() })
    }

    /// Moves to another signal if the application has taken this one. Returns whether it did.
    pub fn check_signal(&mut self) -> Result<bool> {
        if signal::is_ours(self.signal) {
            return Ok(false);
        }
        self.threads.clear();
        self.signal = signal::claim()?;
        Ok(true)
    }

    pub fn scan(&mut self) {
        let now = Instant::now();
        // The application may be out of file descriptors for a while, and the known threads are still sampled then.
        for id in threads::list().unwrap_or_default() {
            self.threads.entry(id).or_insert_with(|| Thread::new(now));
        }
        self.threads.retain(|&id, thread| thread.update(id, now));

        let mut due = Vec::new();
        let mut idle = Vec::new();
        let mut timers = 0;
        for (&id, thread) in &self.threads {
            let used = thread.cpu_time - thread.cpu_time_considered;
            if used >= MIN_CPU_TIME && (thread.timer.is_none() || now - thread.considered_at >= STATUS_LIFETIME) {
                due.push((Reverse(used), id));
            } else if thread.timer.is_some() && thread.ran_at < now {
                idle.push((Reverse(thread.ran_at), id));
            }
            timers += usize::from(thread.timer.is_some());
        }
        due.sort_unstable();
        idle.sort_unstable();

        for (_, id) in due {
            let Some(status) = Status::of(id) else { continue };
            let Some(thread) = self.threads.get_mut(&id) else { continue };
            (thread.cpu_time_considered, thread.considered_at) = (thread.cpu_time, now);
            // A blocked signal stays pending, and would later end a `ppoll` or come out of a `sigwait`.
            let role = if status.blocks(self.signal) { None } else { status.role() };
            if thread.timer.as_ref().map(|timer| timer.role) == role {
                continue;
            }
            timers -= usize::from(thread.timer.take().is_some());
            let Some(role) = role else { continue };
            if threads::has_tiny_stack(id) {
                continue;
            }
            if !has_room(timers, &status) {
                let Some((_, longest_idle)) = idle.pop() else { continue };
                self.threads.entry(longest_idle).and_modify(|thread| thread.timer = None);
                timers -= 1;
            }
            timers += usize::from(self.arm(id, role));
        }
    }

    fn arm(&mut self, id: pid_t, role: Role) -> bool {
        let Some(thread) = self.threads.get_mut(&id) else { return false };
        // Arming many threads takes a while, and the application may take the signal meanwhile.
        if !signal::is_ours(self.signal) {
            return false;
        }
        let Ok(timer) = Timer::new(id, self.signal, role) else { return false };
        // A random phase gives a thread that runs for less than a period its fair chance.
        let fraction = (RandomState::new().hash_one(id) % 1024) as u32;
        if timer.arm(self.period - self.period / 1024 * fraction, self.period) {
            thread.timer = Some(timer);
        }
        thread.timer.is_some()
    }
}

/// Each timer counts against a limit that all of the user's processes share.
fn has_room(timers: usize, status: &Status) -> bool {
    timers < MAX_TIMERS && (timers as u64) < status.queue_limit / 8 && status.queued_signals < status.queue_limit / 2
}

impl Thread {
    fn new(now: Instant) -> Thread {
        let zero = Duration::ZERO;
        Thread { cpu_time: zero, cpu_time_considered: zero, considered_at: now, ran_at: now, timer: None }
    }

    /// Returns false if the thread has ended.
    fn update(&mut self, id: pid_t, now: Instant) -> bool {
        let Some(cpu_time) = threads::cpu_time(id) else { return false };
        if cpu_time < self.cpu_time {
            // A new thread has the id of one that has ended.
            *self = Thread::new(now);
        }
        if cpu_time > self.cpu_time {
            (self.cpu_time, self.ran_at) = (cpu_time, now);
        } else if now - self.ran_at > MAX_IDLE_TIME {
            self.timer = None;
        }
        true
    }
}

/// This uses the system calls, since the C library's wrappers differ in how they name a thread.
struct Timer {
    id: c_int,
    role: Role,
}

impl Timer {
    fn new(thread: pid_t, signal: c_int, role: Role) -> std::io::Result<Timer> {
        // SAFETY: all zeros are a valid `sigevent`.
        let mut event: libc::sigevent = unsafe { std::mem::zeroed() };
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_notify_thread_id = thread;
        event.sigev_signo = signal;
        event.sigev_value.sival_ptr = role as usize as *mut c_void;
        let mut id: c_int = 0;
        // SAFETY: the call reads `event` and writes `id`.
        if unsafe { libc::syscall(libc::SYS_timer_create, threads::cpu_clock(thread), &event, &raw mut id) } != 0 {
            return Err(std::io::Error::last_os_error());
        }
        Ok(Timer { id, role })
    }

    fn arm(&self, first: Duration, period: Duration) -> bool {
        let timespec = |time: Duration| libc::timespec {
            tv_sec: time.as_secs().min(i32::MAX as u64) as _,
            tv_nsec: time.subsec_nanos().into(),
        };
        let times = libc::itimerspec { it_value: timespec(first), it_interval: timespec(period) };
        // SAFETY: the call only reads `times`.
        unsafe { libc::syscall(libc::SYS_timer_settime, self.id, 0, &times, 0usize) == 0 }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is this object's own.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.id) };
    }
}
