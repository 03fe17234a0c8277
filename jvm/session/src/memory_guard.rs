//! Gives memory back when the application needs it. The kernel would end a process instead, and Kubernetes then ends
//! the whole container.

use std::thread;
use std::time::Duration;

use lanner_conditions::memory::{MEGABYTES_TO_SPARE, MEGABYTES_TO_STAY, free_megabytes};
use lanner_driver::worker;

use crate::{Tier, metrics};

/// No JVM touches new memory faster, so the guard can sleep until the earliest moment of a shortage.
const MAX_MEGABYTES_PER_MS: u32 = 2;
const MIN_PERIOD_MS: u32 = 10;
const MAX_PERIOD_MS: u32 = 1000;

pub fn watch(tier: Tier) -> ! {
    loop {
        let free = free_megabytes();
        if free < MEGABYTES_TO_SPARE {
            worker::end_for_memory();
        }
        // The agent starts another compiler when there is room. In place of C2 it would do so at once.
        if tier == Tier::AboveC2 && free < MEGABYTES_TO_STAY {
            tracing::info!("only {free} MB are free, so the compiler leaves");
            metrics::remove_file();
            std::process::exit(0);
        }
        let period_ms = free.saturating_sub(MEGABYTES_TO_SPARE) / MAX_MEGABYTES_PER_MS;
        thread::sleep(Duration::from_millis(period_ms.clamp(MIN_PERIOD_MS, MAX_PERIOD_MS).into()));
    }
}
