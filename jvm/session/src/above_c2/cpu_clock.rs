//! The CPU time that a JVM spends on the application's work.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use lanner_driver::process_cpu_time;

/// These start the names of the threads that do none of the application's work. The collector's threads do count.
const SERVICE_THREADS: [&str; 4] = ["C1 Compiler", "C2 Compiler", "JFR ", "Lanner "];

/// Only the differences between its readings mean anything.
pub struct ApplicationCpuClock {
    pid: u32,
    service_threads: Vec<ThreadClock>,
}

struct ThreadClock {
    schedstat: File,
    /// The last reading stands once the thread has ended.
    cpu_time: Duration,
}

impl ApplicationCpuClock {
    pub fn new(pid: u32) -> ApplicationCpuClock {
        let mut service_threads = Vec::new();
        for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
            let name = fs::read_to_string(thread.path().join("comm")).unwrap_or_default();
            if SERVICE_THREADS.iter().any(|start| name.starts_with(start))
                && let Ok(schedstat) = File::open(thread.path().join("schedstat"))
            {
                service_threads.push(ThreadClock { schedstat, cpu_time: Duration::ZERO });
            }
        }
        ApplicationCpuClock { pid, service_threads }
    }

    pub fn read(&mut self) -> Duration {
        let total = process_cpu_time(self.pid);
        total.saturating_sub(self.service_threads.iter_mut().map(ThreadClock::read).sum())
    }
}

impl ThreadClock {
    fn read(&mut self) -> Duration {
        let mut bytes = [0; 64];
        let length = self.schedstat.read_at(&mut bytes, 0).unwrap_or(0);
        let text = String::from_utf8_lossy(&bytes[..length]);
        if let Some(Ok(nanoseconds)) = text.split(' ').next().map(str::parse) {
            self.cpu_time = Duration::from_nanos(nanoseconds);
        }
        self.cpu_time
    }
}
