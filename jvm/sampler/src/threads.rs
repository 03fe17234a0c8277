//! What the kernel says about this process's threads. No file stays open.

use std::ffi::c_int;
use std::time::Duration;

use libc::pid_t;

use crate::handler::Role;
use lanner_vm_structs::memory;

pub fn list() -> std::io::Result<Vec<pid_t>> {
    let mut threads = Vec::new();
    for entry in std::fs::read_dir("/proc/self/task")? {
        if let Ok(thread) = entry?.file_name().to_string_lossy().parse() {
            threads.push(thread);
        }
    }
    Ok(threads)
}

pub fn current() -> pid_t {
    // SAFETY: this call has no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as pid_t }
}

/// Returns the kernel's number for a thread's CPU clock. `pthread_getcpuclockid` would need a live `pthread_t`.
pub fn cpu_clock(thread: pid_t) -> libc::clockid_t {
    const PER_THREAD: libc::clockid_t = 4;
    const SCHEDULER_TIME: libc::clockid_t = 2;
    (!thread << 3) | PER_THREAD | SCHEDULER_TIME
}

/// Returns `None` if the thread has ended.
pub fn cpu_time(thread: pid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    if unsafe { libc::clock_gettime(cpu_clock(thread), &mut time) } != 0 {
        return None;
    }
    Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// A signal's frame takes up to 12 KB, which a native thread with a minimal stack may not have to spare.
///
/// glibc keeps a thread's list of robust mutexes at the base of its stack, and a guard page at the other end.
pub fn has_tiny_stack(thread: pid_t) -> bool {
    const PAGE: usize = 4096;
    const MIN_PAGES: usize = 16;
    let (mut base, mut length) = (0usize, 0usize);
    // SAFETY: the call writes one word to each of the two variables.
    let status = unsafe { libc::syscall(libc::SYS_get_robust_list, thread, &raw mut base, &raw mut length) };
    // The first thread's list is not on its stack.
    if status != 0 || base < MIN_PAGES * PAGE || thread as u32 == std::process::id() {
        return false;
    }
    let pages: [_; MIN_PAGES] = std::array::from_fn(|page| (base - page * PAGE, 1));
    memory::gather(pages, &mut [0; MIN_PAGES]).is_none()
}

pub struct Status {
    /// The kernel keeps the first 15 bytes.
    name: String,
    blocked_signals: u64,
    /// The signals and timers of all of this user's processes, and their `RLIMIT_SIGPENDING`.
    pub queued_signals: u64,
    pub queue_limit: u64,
}

impl Status {
    pub fn of(thread: pid_t) -> Option<Status> {
        let bytes = std::fs::read(format!("/proc/self/task/{thread}/status")).ok()?;
        Status::parse(&String::from_utf8_lossy(&bytes))
    }

    fn parse(text: &str) -> Option<Status> {
        let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(":\t"));
        // Kernels that emulate Linux leave some lines out.
        let (queued, limit) = field("SigQ").and_then(|queue| queue.split_once('/')).unwrap_or(("0", "1024"));
        Some(Status {
            name: field("Name")?.into(),
            blocked_signals: u64::from_str_radix(field("SigBlk").unwrap_or("0"), 16).ok()?,
            queued_signals: queued.parse().ok()?,
            queue_limit: limit.parse().ok()?,
        })
    }

    pub fn blocks(&self, signal: c_int) -> bool {
        self.blocked_signals >> (signal - 1) & 1 != 0
    }

    /// Returns `None` for one of Lanner's own threads.
    pub fn role(&self) -> Option<Role> {
        const COMPILERS: &[&str] = &["C1 CompilerThre", "C2 CompilerThre", "JVMCI CompilerT", "JVMCI-native Co"];
        const COLLECTORS: &[&str] = &["GC Thread", "G1 ", "Z", "Shenandoah"];
        if self.name.starts_with("Lanner ") {
            None
        } else if COMPILERS.contains(&self.name.as_str()) {
            Some(Role::Compiler)
        } else if COLLECTORS.iter().any(|prefix| self.name.starts_with(prefix)) {
            // The handler disregards this role for a Java thread and for a thread that is not the VM's.
            Some(Role::Collector)
        } else if self.name == "VM Thread" {
            Some(Role::VmOperations)
        } else {
            Some(Role::Other)
        }
    }
}
