//! The tier's life: it waits, takes a look, tries out what it found, and rests until the next look.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use hashbrown::HashMap;
use lanner_conditions::memory::MEGABYTES_TO_WORK;

use crate::heat::{Heat, Root};
use crate::judge::Window;
use crate::{Activity, Clock, Jvm, Samples, State, Takeover};

const SAMPLE_PERIOD_MS: u32 = 4;
/// This many samples tell whether anything is worth a closer look.
const GLANCE_SAMPLES: u32 = 150;
const MAX_GLANCE: Duration = Duration::from_secs(4);
/// The rest between two looks starts here after any change, and doubles while nothing is found.
const MIN_REST: Duration = Duration::from_secs(6);
const MAX_REST: Duration = Duration::from_secs(24);
/// The JVM hears from the tier at least this often, since the agent takes silence for a hang.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A JVM that is idler than this has nothing to gain.
const MIN_BUSY_CPUS: f64 = 0.05;

/// The user's choices.
#[derive(Clone, Copy)]
pub struct Policy {
    pub start_after: Duration,
    /// Compiling may take this much of one CPU.
    pub cpu_budget_percent: u32,
    /// With `--stress takeover`, all that C2 compiles outside the JDK is taken over, and never judged.
    pub takes_everything: bool,
    /// With `--stress slow`, the code is made slower than C2's.
    pub slows_code: bool,
}

/// Why the tier stops in the middle of its work.
pub(crate) enum Stop {
    GiveBackRequested,
    JvmGone(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::JvmGone(error)
    }
}

pub(crate) struct Controller<'a> {
    pub jvm: &'a mut dyn Jvm,
    pub clock: &'a dyn Clock,
    pub policy: Policy,
    /// Every attempt so far. Change them only through `add_takeover` and `change_takeover`, which report the change.
    pub takeovers: Vec<Takeover>,
    /// How many more times each method that was tried may be.
    pub attempts_left: HashMap<String, u32>,
    /// How often each hot method had been called at the last look.
    call_counts: HashMap<String, u64>,
}

/// Runs the tier. It returns only when the JVM is gone.
pub fn run(jvm: &mut dyn Jvm, clock: &dyn Clock, policy: Policy) -> io::Result<Infallible> {
    let mut controller = Controller {
        jvm,
        clock,
        policy,
        takeovers: Vec::new(),
        attempts_left: HashMap::new(),
        call_counts: HashMap::new(),
    };
    let Err(stop) = if policy.takes_everything { controller.take_everything() } else { controller.watch() };
    match stop {
        Stop::JvmGone(error) => Err(error),
        Stop::GiveBackRequested => controller.retire(),
    }
}

impl Controller<'_> {
    fn watch(&mut self) -> Result<Infallible, Stop> {
        self.await_start()?;
        let mut rest = MIN_REST;
        loop {
            self.await_load()?;
            let earlier_attempts = self.takeovers.len();
            self.jvm.report_activity(Activity::Working);
            self.jvm.start_sampling(SAMPLE_PERIOD_MS)?;
            self.look()?;
            self.jvm.rest()?;
            self.jvm.report_activity(Activity::Resting);

            rest = if self.takeovers.len() > earlier_attempts { MIN_REST } else { MAX_REST.min(2 * rest) };
            let next_look = self.clock.now() + rest;
            // A deoptimization ends the rest.
            let in_use = self.in_use();
            while self.clock.now() < next_look && self.in_use() == in_use {
                self.pause(HEARTBEAT)?;
            }
        }
    }

    /// The agent starts early when there may be cached code, but the sampling must not.
    fn await_start(&mut self) -> Result<(), Stop> {
        self.pause(Duration::ZERO)?;
        while self.clock.now() < self.policy.start_after {
            let time_left = self.policy.start_after.saturating_sub(self.clock.now());
            self.pause(time_left.min(self.jvm.preload_pause().unwrap_or(HEARTBEAT)))?;
        }
        Ok(())
    }

    /// Waits until the JVM is busy, and there is memory to work with.
    fn await_load(&mut self) -> Result<(), Stop> {
        let mut span = HEARTBEAT / 4;
        loop {
            let cpu_time_before = self.jvm.cpu_time();
            self.pause(span)?;
            let busy_cpus = self.jvm.cpu_time().saturating_sub(cpu_time_before).div_duration_f64(span);
            if busy_cpus < MIN_BUSY_CPUS {
                self.jvm.report_activity(Activity::Resting);
            } else if self.jvm.free_megabytes() < MEGABYTES_TO_WORK {
                self.jvm.report_activity(Activity::ShortOfMemory);
            } else {
                return Ok(());
            }
            span = 2 * HEARTBEAT;
        }
    }

    /// Tries batches of hot methods until none is left.
    fn look(&mut self) -> Result<(), Stop> {
        let mut baseline = Window::default();
        let deadline = self.clock.now() + MAX_GLANCE;
        while baseline.samples.total() < GLANCE_SAMPLES && self.clock.now() < deadline {
            self.pause(HEARTBEAT / 4)?;
            baseline.samples.extend(self.jvm.collect_samples()?);
        }
        let glance = self.heat(&baseline.samples)?;
        if !glance.is_worth_a_trial() {
            return Ok(());
        }

        let counters = glance.counters;
        self.measure(&counters, &mut baseline)?;
        loop {
            let heat = self.heat(&baseline.samples)?;
            if !heat.is_worth_a_trial() || self.jvm.free_megabytes() < MEGABYTES_TO_WORK {
                return Ok(());
            }
            let batch = self.take_batch(heat.roots)?;
            if !batch.is_empty() {
                baseline = self.try_out(batch, &counters, &baseline)?;
            }
        }
    }

    fn heat(&mut self, samples: &Samples) -> io::Result<Heat> {
        let methods = Heat::methods_to_inspect(samples);
        let states = self.jvm.inspect(&methods)?;
        let states: HashMap<_, _> = methods.into_iter().zip(states).collect();
        let mut heat = Heat::new(samples, &states, |method| self.may_try(method));
        for root in &mut heat.roots {
            root.was_called = self.call_counts.get(&root.name).map(|&calls| calls != root.state.calls);
        }
        self.call_counts = states.into_iter().map(|(method, state)| (method, state.calls)).collect();
        Ok(heat)
    }

    fn take_everything(&mut self) -> Result<Infallible, Stop> {
        loop {
            let mut methods = self.jvm.optimized_methods()?;
            methods.retain(|method| self.may_try(method));
            self.jvm.report_activity(if methods.is_empty() { Activity::Resting } else { Activity::Working });
            let states = self.jvm.inspect(&methods)?;
            for (name, state) in methods.into_iter().zip(states) {
                if let Some(taken) = self.take(Root { name, state, ..Root::default() }, None)? {
                    self.settle(taken.index, State::Unverified, "nothing is measured".into());
                }
            }
            self.pause(Duration::from_millis(5))?;
        }
    }

    /// Gives every method back, and from then on only shows the agent that the compiler is alive.
    fn retire(&mut self) -> io::Result<Infallible> {
        self.jvm.stop_preloading()?;
        for index in self.in_use() {
            self.give_back(index, "it was asked for".into())?;
        }
        self.jvm.rest()?;
        self.jvm.report_activity(Activity::Stopped);
        loop {
            self.clock.sleep(HEARTBEAT);
            self.jvm.invalidated_compilations()?;
        }
    }

    /// Sleeps, but notices deoptimizations, cached code that is ready, and a request to give back.
    pub fn pause(&mut self, span: Duration) -> Result<(), Stop> {
        let end = self.clock.now() + span;
        loop {
            self.clock.sleep(HEARTBEAT.min(end.saturating_sub(self.clock.now())));
            self.note_deoptimizations()?;
            self.adopt_preloaded()?;
            if self.jvm.must_give_back() {
                return Err(Stop::GiveBackRequested);
            }
            if self.clock.now() >= end {
                return Ok(());
            }
        }
    }
}
