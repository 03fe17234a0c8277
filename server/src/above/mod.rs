//! The tier above C2. It samples now and then, takes over the methods that hold the time, measures them against C2's
//! code, and gives back what is slower. `docs/above-c2.md` has the reasons.

mod heat;
mod judge;
mod jvm;
pub mod limits;
mod meter;
mod preload;
mod takeover;
mod terms;
mod trial;

use std::convert::Infallible;
use std::io;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use lanner_protocol::Order;

use self::judge::Window;
use self::jvm::Jvm;
pub use self::terms::Terms;
use crate::channel::Channel;
use crate::reuse::Preloader;
use crate::session::Session;
use crate::{Activity, State, Stress};

const SAMPLE_PERIOD_MS: u32 = 4;
/// Enough to tell whether anything is worth a closer look.
const GLANCE_SAMPLES: u32 = 150;
const MAX_GLANCE: Duration = Duration::from_secs(4);
/// Between looks: after a change, and at most.
const MIN_REST: Duration = Duration::from_secs(6);
const MAX_REST: Duration = Duration::from_secs(24);
/// Between two orders. The agent takes silence for a hang.
const TICK: Duration = Duration::from_secs(1);
/// Of one CPU. With less there is nothing to gain.
const MIN_LOAD: f64 = 0.05;
/// What Flight Recorder and a worker need.
const MIN_FREE_MEGABYTES: u32 = 128;

enum Halt {
    /// By `lanner status --give-back`.
    Asked,
    Broken(io::Error),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Halt {
        Halt::Broken(error)
    }
}

type Step<T = ()> = Result<T, Halt>;

struct Overseer<'a> {
    session: &'a Session,
    jvm: Jvm<'a>,
    /// For a method that was tried: how many more times it may be.
    chances: HashMap<String, u32>,
    /// How often each hot method had been called at the last look.
    calls: HashMap<String, u64>,
    preloader: Option<Preloader<'a>>,
}

/// Ends only when the agent is gone.
pub fn lead(mut channel: Channel) -> io::Result<()> {
    let session = channel.session;
    let is_forced = session.options.stress.contains(&Stress::Takeover);
    let preloader = if is_forced { None } else { Preloader::new(session, &mut channel.link) };
    let mut overseer =
        Overseer { session, jvm: Jvm(channel), chances: HashMap::new(), calls: HashMap::new(), preloader };
    let Err(halt) = if is_forced { overseer.force() } else { overseer.watch() };
    if let Halt::Broken(error) = halt {
        return Err(error);
    }
    overseer.stop_preloading()?;
    for index in overseer.in_use() {
        overseer.give_back(index, "it was asked for".into())?;
    }
    overseer.rest(Activity::Stopped)?;
    loop {
        std::thread::sleep(TICK);
        overseer.jvm.lost()?;
    }
}

impl Overseer<'_> {
    fn watch(&mut self) -> Step<Infallible> {
        self.pause(Duration::ZERO)?;
        self.await_start()?;
        let mut rest = MIN_REST;
        loop {
            self.await_load()?;
            self.session.ledger().activity = Activity::Working;
            self.jvm.command(Order::Sample { period_ms: SAMPLE_PERIOD_MS })?;
            let attempts = self.session.ledger().takeovers.len();
            self.rounds()?;
            self.rest(Activity::Resting)?;
            rest = if self.session.ledger().takeovers.len() > attempts { MIN_REST } else { MAX_REST.min(2 * rest) };
            let (start, in_use) = (Instant::now(), self.in_use());
            while start.elapsed() < rest && self.in_use() == in_use {
                self.pause(TICK)?;
            }
        }
    }

    fn await_load(&mut self) -> Step {
        const SPAN: Duration = Duration::from_millis(250);
        let mut span = SPAN;
        loop {
            let before = meter::process_time(self.session.jvm_pid);
            self.pause(span)?;
            let is_busy = meter::process_time(self.session.jvm_pid).saturating_sub(before) >= span.mul_f64(MIN_LOAD);
            if is_busy && limits::free_megabytes() >= MIN_FREE_MEGABYTES {
                return Ok(());
            }
            self.session.ledger().activity = if is_busy { Activity::ShortOfMemory } else { Activity::Resting };
            span = 2 * TICK;
        }
    }

    /// Until no method is left to try.
    fn rounds(&mut self) -> Step {
        let (start, mut before) = (Instant::now(), Window::default());
        while before.samples.total() < GLANCE_SAMPLES && start.elapsed() < MAX_GLANCE {
            self.pause(TICK / 4)?;
            before.samples.extend(self.jvm.collect()?);
        }
        let mut heat = self.heat(&before.samples)?;
        if !heat.is_worth_a_trial() {
            return Ok(());
        }
        let counters = heat.counters;
        self.measure(&counters, &mut before)?;
        loop {
            heat = self.heat(&before.samples)?;
            if !heat.is_worth_a_trial() || limits::free_megabytes() < MIN_FREE_MEGABYTES {
                return Ok(());
            }
            let batch = self.take_batch(heat.roots)?;
            if !batch.is_empty() {
                before = self.try_out(batch, &counters, &before)?;
            }
        }
    }

    fn heat(&mut self, samples: &heat::Samples) -> Step<heat::Heat> {
        let names = samples.busiest();
        let states: HashMap<_, _> = names.iter().cloned().zip(self.jvm.inspect(&names)?).collect();
        let mut heat = heat::Heat::new(samples, &states, |name| self.may_try(name));
        let earlier = std::mem::replace(&mut self.calls, states.into_iter().map(|it| (it.0, it.1.calls)).collect());
        for root in &mut heat.roots {
            root.is_called = earlier.get(&root.name).map(|&calls| calls != root.state.calls);
        }
        Ok(heat)
    }

    /// For the differential tests.
    fn force(&mut self) -> Step<Infallible> {
        loop {
            let mut names = self.jvm.survey()?;
            names.retain(|name| self.may_try(name));
            self.session.ledger().activity = if names.is_empty() { Activity::Resting } else { Activity::Working };
            for (name, state) in names.iter().zip(self.jvm.inspect(&names)?) {
                if let Some(taken) = self.take(heat::Root { name: name.clone(), state, ..Default::default() }, None)? {
                    self.settle(taken.index, State::Unverified, "nothing is measured".into());
                }
            }
            self.pause(Duration::from_millis(5))?;
        }
    }

    fn rest(&mut self, activity: Activity) -> io::Result<()> {
        self.jvm.command(Order::Rest)?;
        self.jvm.0.worker.discard();
        self.session.ledger().activity = activity;
        Ok(())
    }

    /// Notices lost code, cached code that is ready, and the user's wish, meanwhile.
    fn pause(&mut self, span: Duration) -> Step {
        let start = Instant::now();
        loop {
            std::thread::sleep(TICK.min(span.saturating_sub(start.elapsed())));
            self.note_losses()?;
            self.preload()?;
            if self.session.must_give_back.load(Ordering::Relaxed) {
                return Err(Halt::Asked);
            } else if start.elapsed() >= span {
                return Ok(());
            }
        }
    }
}
