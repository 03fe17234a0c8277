//! How much of the CPU the application leaves for Lanner.

use std::fs;

/// A lower priority would starve the compiler on a machine that is always busy.
const NICENESS: i32 = 10;

/// This process and its workers yield the CPU to the application, and are the first to go when memory runs out.
pub fn yield_to_application() {
    // SAFETY: it touches no memory.
    unsafe { libc::nice(NICENESS) };
    lanner_driver::naps::enable();
    // Where the kernel schedules sessions against each other, only the second counts.
    for (file, value) in [("oom_score_adj", 1000), ("autogroup", NICENESS)] {
        drop(fs::write(format!("/proc/self/{file}"), value.to_string()));
    }
}

/// The budget is a share of one CPU. The count of CPUs heeds the container's quota.
pub fn default_cpu_budget_percent() -> u32 {
    match std::thread::available_parallelism().map_or(1, usize::from) {
        1 => 10,
        cpus => 25 * cpus.min(4) as u32,
    }
}
