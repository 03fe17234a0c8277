//! Samples the stacks of the JVM that it is loaded into, by CPU time. `docs/sampler.md` gives the rules.
//!
//! Each busy thread has a timer (`timers`), whose signal (`signal`) runs `handler`. That walks the thread's physical
//! frames (`walk`) into a `buffer`. A `background` thread turns them into methods (`decode`) and counts them (`tally`).

mod background;
mod buffer;
mod decode;
mod handler;
mod layout;
mod profile;
mod signal;
mod tally;
mod threads;
mod timers;
mod walk;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lanner_vm_structs::{VmStructs, memory};

use background::{Background, Shared, lock};
use layout::Layout;
pub use profile::{CodeKind, Frame, Place, Profile, Stack, Statistics};

type Result<T> = std::result::Result<T, String>;

static EXISTS: AtomicBool = AtomicBool::new(false);

/// A process has at most one at a time. Dropping it stops it.
pub struct Sampler {
    layout: Arc<Layout>,
    shared: Arc<Mutex<Shared>>,
    background: Option<Background>,
}

impl Sampler {
    /// # Safety
    ///
    /// The calling thread must be attached through JNI to the JVM that `structs` describes. `java_thread` must be
    /// that thread's `JavaThread` address, which is `java.lang.Thread.eetop`.
    pub unsafe fn new(structs: VmStructs, java_thread: usize) -> Result<Sampler> {
        let layout = without_panic(|| {
            memory::check_access()?;
            Layout::new(structs, java_thread)
        })?;
        if EXISTS.swap(true, Ordering::SeqCst) {
            return Err("this process already has a sampler".into());
        }
        Ok(Sampler { layout: Arc::new(layout), shared: Arc::default(), background: None })
    }

    /// Samples each thread once per `period` of its CPU time. A running sampler keeps its samples and changes period.
    pub fn start(&mut self, period: Duration) -> Result<()> {
        if period.is_zero() {
            return Err("the sampling period is zero".into());
        }
        if self.background.as_ref().is_some_and(|background| background.period == period) && self.failure().is_none() {
            return Ok(());
        }
        self.stop();
        self.background = Some(without_panic(|| Background::start(&self.layout, &self.shared, period))?);
        Ok(())
    }

    /// Deletes the timers, ends the sampler's thread and frees its buffers. The samples so far wait for `collect`.
    pub fn stop(&mut self) {
        self.background = None;
    }

    /// Returns the samples since the last call, up to now, with equal stacks merged.
    pub fn collect(&mut self) -> Profile {
        let profile = without_panic(|| Ok(lock(&self.shared).collect()));
        profile.unwrap_or_else(|failure| {
            self.stop();
            *lock(&self.shared) = Shared::failed(failure);
            Profile::default()
        })
    }

    /// Returns why sampling has ended by itself, if it has. `start` tries again.
    pub fn failure(&self) -> Option<String> {
        lock(&self.shared).failure.clone()
    }

    /// Returns the signal that the timers send, or `None` if the sampler is not running.
    pub fn signal(&self) -> Option<i32> {
        lock(&self.shared).signal
    }

    pub fn statistics(&self) -> Statistics {
        lock(&self.shared).tally.statistics
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.stop();
        EXISTS.store(false, Ordering::SeqCst);
    }
}

fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("the sampler has panicked".into()))
}
