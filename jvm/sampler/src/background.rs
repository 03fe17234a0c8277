//! The sampler's thread, which looks after the timers and drains the buffer.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use lanner_vm_structs::memory;

use crate::buffer::Buffer;
use crate::decode::Decoder;
use crate::handler::{Enabled, Target};
use crate::layout::Layout;
use crate::tally::Tally;
use crate::timers::Timers;
use crate::{Profile, Result, signal, threads, without_panic};

/// Code and classes seldom vanish within this time of a sample. It is also the least time between scans.
const DRAIN_INTERVAL: Duration = Duration::from_millis(50);
/// The time between scans is this multiple of a scan's CPU time, so they take 0.4% of a CPU however many threads exist.
const SCAN_COST_FACTOR: u32 = 250;
const MAX_SCAN_INTERVAL: Duration = Duration::from_secs(2);
/// At 1,000 samples a second, this is enough for a drain that comes late by its own interval and more.
const SLOTS_PER_CPU: usize = 128;

/// What the thread shares with the `Sampler`. The signal handler never sees it.
#[derive(Default)]
pub struct Shared {
    pub tally: Tally,
    pub signal: Option<i32>,
    pub failure: Option<String>,
    source: Option<(Arc<Target>, Decoder)>,
}

impl Shared {
    pub fn failed(failure: String) -> Shared {
        Shared { failure: Some(failure), ..Shared::default() }
    }

    pub fn collect(&mut self) -> Profile {
        self.drain();
        let profile = self.tally.take();
        // Only the decoder's caches refer to names now, so this is the time to forget them.
        match &mut self.source {
            Some((_, decoder)) if self.tally.names.is_half_full() => *decoder = Decoder::default(),
            Some(_) => return profile,
            None => {}
        }
        self.tally.names = Default::default();
        profile
    }

    fn drain(&mut self) {
        let Some((target, decoder)) = &mut self.source else { return };
        let tally = &mut self.tally;
        let overflowed = target.buffer.drain(|sample| {
            let frames = decoder.decode(&target.layout, sample, &mut tally.names);
            tally.add(sample, frames);
        });
        tally.statistics.overflowed += u64::from(overflowed);
    }
}

pub fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it ends the thread, which cleans up first.
pub struct Background {
    pub period: Duration,
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Background {
    pub fn start(layout: &Arc<Layout>, shared: &Arc<Mutex<Shared>>, period: Duration) -> Result<Background> {
        memory::check_access()?;
        let cpus = std::thread::available_parallelism().map_or(1, usize::from);
        let buffer =
            Buffer::new(cpus.clamp(2, 64) * SLOTS_PER_CPU).ok_or("the sampler has no memory for its buffer")?;
        let target = Arc::new(Target { layout: layout.clone(), buffer });
        let enabled = Enabled::new(target.clone());
        let mut timers = Timers::new(period)?;
        // The busy threads are sampled from the moment that `start` returns.
        timers.scan();

        // The thread cannot touch the shared state before it is set below.
        let mut state = lock(shared);
        let signal = timers.signal;
        let (stop, stopped) = channel();
        let shared = shared.clone();
        let work = move || {
            let outcome = without_panic(|| run(timers, &shared, &stopped));
            drop(enabled);
            let mut state = lock(&shared);
            let drained = without_panic(|| {
                state.drain();
                Ok(())
            });
            (state.source, state.signal, state.failure) = (None, None, outcome.and(drained).err());
        };
        let builder = std::thread::Builder::new().name("Lanner sampler".into());
        let thread = signal::with_all_blocked(|| builder.spawn(work))
            .map_err(|error| format!("the sampler cannot start its thread: {error}"))?;
        (state.source, state.signal, state.failure) = (Some((target, Decoder::default())), Some(signal), None);
        Ok(Background { period, stop, thread: Some(thread) })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        // Sending fails only if the thread has already ended, and the thread catches its own panics.
        let _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn run(mut timers: Timers, shared: &Mutex<Shared>, stopped: &Receiver<()>) -> Result<()> {
    let own_cpu_time = || threads::cpu_time(threads::current()).unwrap_or_default();
    let mut next_scan = Instant::now();
    while stopped.recv_timeout(DRAIN_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let has_moved = timers.check_signal()?;
        if has_moved || Instant::now() >= next_scan {
            let before = own_cpu_time();
            timers.scan();
            let cost = own_cpu_time().saturating_sub(before);
            next_scan = Instant::now() + (cost * SCAN_COST_FACTOR).min(MAX_SCAN_INTERVAL);
        }
        let mut state = lock(shared);
        state.signal = Some(timers.signal);
        state.drain();
    }
    Ok(())
}
