//! The tier's life: it waits for load, looks, compiles a batch, judges it, and rests when nothing is left to do.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use hashbrown::HashMap;
use lanner_conditions::memory::MEGABYTES_TO_WORK;
use lanner_sampler::{CodeKind, Profile};

use crate::attempts::{Attempt, Record};
use crate::compiling::Budget;
use crate::judge::Standing;
use crate::methods::{Method, MethodTable};
use crate::samples::{Samples, share};
use crate::stuck_loops::StuckLoops;
use crate::watch::Watch;
use crate::{Activity, Clock, Hindrance, Jvm, State, Summary};

pub const SAMPLE_PERIOD_MS: u32 = 4;
/// The JVM hears from the tier at least this often, since the agent takes silence for a hang.
pub const TICK: Duration = Duration::from_millis(400);
/// A JVM that is idler than this has nothing to gain.
pub const MIN_BUSY_CPUS: f64 = 0.05;
const REST: Duration = Duration::from_secs(4);
/// The roots are chosen from this many of the latest samples. A rest keeps fewer, so that new work shows soon.
const MIN_PROFILE_SAMPLES: u32 = 100;
const MAX_PROFILE_SAMPLES: u32 = 8000;
const RESTING_PROFILE_SAMPLES: u32 = 2000;
/// The shares that are reported come from this many.
const RECENT_SAMPLES: u32 = 1200;
/// C2 is warming up while HotSpot's compilers, and the code that they have yet to optimize, have these shares.
const WARMING_COMPILERS_SHARE: f64 = 0.15;
const WARMING_CODE_SHARE: f64 = 0.25;
const MIN_OPTIMIZED_SHARE: f64 = 0.1;

/// The user's choices.
#[derive(Clone, Copy, Default)]
pub struct Policy {
    pub start_after: Duration,
    /// Compiling may take this much of one CPU.
    pub cpu_budget_percent: u32,
    /// With `--stress takeover`, all that C2 compiles outside the JDK is taken over, and never judged.
    pub takes_everything: bool,
    /// With `--stress switch` as well, all of that keeps being switched.
    pub keeps_switching: bool,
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
    pub random: fastrand::Rng,
    pub methods: MethodTable,

    pub attempts: Vec<Attempt>,
    pub records: HashMap<Method, Record>,
    /// The sizes of the methods that the agent has found since the last rest.
    pub code_sizes: HashMap<Method, u32>,
    pub budget: Budget,
    /// Whether the tier has found enough of the time covered, and has not compiled since.
    pub has_reached_goal: bool,

    /// The latest samples, whatever code ran.
    pub profile: Samples,
    /// The latest samples with just the accepted code running.
    pub recent: Samples,
    pub summary: Summary,
    pub watch: Watch,
    pub stuck_loops: StuckLoops,

    /// The batch that runs beside the accepted code just before its turns.
    pub breaking_in: Vec<usize>,
    /// How many methods waited when the present trial began. Any more are the start of the next batch.
    pub judged_batch_size: usize,
    /// Whether a batch is being gathered, and has only been left for a look.
    pub is_gathering: bool,
    /// When a trial last left its batch to be judged with the next.
    pub put_off_at: Option<Duration>,
    /// How many trials in a row have found no work to count.
    pub uncounted_trials: u32,
    /// When the time that slow code on trial has cost is within its allowance again.
    pub loss_repaid_at: Duration,
}

/// Runs the tier. It returns only when the JVM is gone.
pub fn run(jvm: &mut dyn Jvm, clock: &dyn Clock, policy: Policy) -> io::Result<Infallible> {
    let mut controller = Controller {
        jvm,
        clock,
        policy,
        random: fastrand::Rng::with_seed(0),
        methods: MethodTable::default(),
        attempts: Vec::new(),
        records: HashMap::new(),
        code_sizes: HashMap::new(),
        budget: Budget::default(),
        has_reached_goal: false,
        profile: Samples::default(),
        recent: Samples::default(),
        summary: Summary::default(),
        watch: Watch::default(),
        stuck_loops: StuckLoops::default(),
        breaking_in: Vec::new(),
        judged_batch_size: 0,
        is_gathering: false,
        put_off_at: None,
        uncounted_trials: 0,
        loss_repaid_at: Duration::ZERO,
    };
    loop {
        let Err(stop) = if policy.takes_everything { controller.take_everything() } else { controller.work() };
        match stop {
            Stop::JvmGone(error) => return Err(error),
            Stop::GiveBackRequested => controller.stand_aside()?,
        }
    }
}

impl Controller<'_> {
    fn work(&mut self) -> Result<Infallible, Stop> {
        self.await_start()?;
        loop {
            self.await_load()?;
            self.jvm.start_sampling(SAMPLE_PERIOD_MS)?;
            while self.work_once()? {}
            self.stop_sampling()?;
            self.jvm.report_activity(Activity::Resting);
            // C2 may inline a kept method at any time. With a gain of over 100%, it pays to notice that sooner.
            let gain = self.summary.speed.map_or(0.0, |speed| speed - 1.0);
            let rest = REST.div_f64(gain.max(1.0));
            // A deoptimization ends the rest.
            let (next_look, accepted) = (self.clock.now() + rest, self.accepted());
            while self.clock.now() < next_look && accepted.iter().all(|&index| self.has_code(index)) {
                self.pause(TICK)?;
            }
        }
    }

    /// Takes a look, and does what it calls for. Returns false if that is nothing.
    fn work_once(&mut self) -> Result<bool, Stop> {
        let samples = self.look()?;
        if samples.in_java() >= MIN_PROFILE_SAMPLES && self.has_lost_cover(&samples) {
            // The earlier samples would hide that for several looks.
            self.profile = samples.clone();
            self.recent = samples.clone();
        }
        self.report_shares();
        if is_warming_up(&samples) {
            self.change_summary(|summary| summary.hindrance = Some(Hindrance::WarmingUp));
            self.profile = samples;
            return Ok(false);
        }
        self.review_opened_loops()?;
        if self.open_stuck_loops(&samples)? {
            return Ok(true);
        }
        self.spot_check()?;
        if self.is_audit_due() {
            self.report_working();
            self.note_audit_begun();
            let running = self.accepted().into_iter().filter(|&index| self.attempts[index].is_running).collect();
            self.try_out(running, Standing::Accepted)?;
            return Ok(true);
        }
        if !self.has_allowance() || self.jvm.free_megabytes() < MEGABYTES_TO_WORK {
            return Ok(false);
        }

        let is_gathering = self.put_off_at.is_some() || self.is_gathering;
        if self.profile.in_java() >= MIN_PROFILE_SAMPLES && (is_gathering || self.is_worth_compiling()) {
            self.report_working();
            self.has_reached_goal = false;
            self.is_gathering = !self.gather_batch()?;
            if self.is_gathering {
                return Ok(true);
            }
        }
        self.put_off_at = None;
        let mut batch = self.in_states(&[State::OnTrial]);
        if batch.is_empty() {
            self.has_reached_goal = self.is_covered();
            self.report_hindrance();
            return Ok(false);
        }
        self.report_working();
        if self.policy.slows_code {
            batch = self.slow_down(batch)?;
        }
        self.try_out(batch, Standing::New)?;
        Ok(true)
    }

    fn report_working(&mut self) {
        self.jvm.report_activity(Activity::Working);
        self.change_summary(|summary| summary.hindrance = None);
    }

    fn report_hindrance(&mut self) {
        let optimized = self.recent.running(&[CodeKind::C2, CodeKind::C2Loop, CodeKind::Lanner]);
        let hindrance = if self.has_reached_goal {
            None
        } else if share(optimized, self.recent.outside_compilers()) < MIN_OPTIMIZED_SHARE {
            Some(Hindrance::NoOptimizedCode)
        } else if self.summary.hindrance == Some(Hindrance::NoUnitOfWork) {
            Some(Hindrance::NoUnitOfWork)
        } else {
            Some(Hindrance::NothingLeftToTry)
        };
        self.change_summary(|summary| summary.hindrance = hindrance);
    }

    /// The agent starts early when there may be cached code, but the sampling must not.
    fn await_start(&mut self) -> Result<(), Stop> {
        self.pause(Duration::ZERO)?;
        while self.clock.now() < self.policy.start_after {
            let time_left = self.policy.start_after.saturating_sub(self.clock.now());
            self.pause(time_left.min(self.jvm.preload_pause().unwrap_or(TICK)))?;
        }
        Ok(())
    }

    /// Waits until the JVM is busy, and there is memory to work with.
    pub fn await_load(&mut self) -> Result<(), Stop> {
        let mut span = TICK / 2;
        loop {
            let cpu_time_before = self.jvm.cpu_time();
            self.pause(span)?;
            let busy_cpus = self.jvm.cpu_time().saturating_sub(cpu_time_before).div_duration_f64(span);
            if busy_cpus < MIN_BUSY_CPUS {
                self.jvm.report_activity(Activity::Resting);
                self.change_summary(|summary| summary.hindrance = Some(Hindrance::Idle));
            } else if self.jvm.free_megabytes() < MEGABYTES_TO_WORK {
                self.jvm.report_activity(Activity::ShortOfMemory);
            } else {
                return Ok(());
            }
            span = REST / 2;
        }
    }

    /// Returns the samples since the last call, which join the profile.
    pub fn take_samples(&mut self) -> io::Result<Samples> {
        let taken = self.jvm.collect_samples()?;
        Ok(self.add_to_profile(taken))
    }

    /// Like `take_samples`, for a time in which just the accepted code ran.
    pub fn collect_samples(&mut self) -> io::Result<Samples> {
        let taken = self.jvm.collect_samples()?;
        self.jvm.report_samples(&taken);
        let samples = self.add_to_profile(taken);
        self.recent.extend(&samples);
        self.recent.keep_latest(RECENT_SAMPLES);
        Ok(samples)
    }

    fn add_to_profile(&mut self, taken: Profile) -> Samples {
        let samples = Samples::new(taken, &mut self.methods);
        self.profile.extend(&samples);
        self.profile.keep_latest(MAX_PROFILE_SAMPLES);
        samples
    }

    pub fn stop_sampling(&mut self) -> io::Result<()> {
        self.profile.keep_latest(RESTING_PROFILE_SAMPLES);
        self.code_sizes.clear();
        self.methods.forget_unused();
        self.jvm.rest()
    }

    /// Sleeps, but notices deoptimizations, cached code that is ready, and a request to give back.
    pub fn pause(&mut self, span: Duration) -> Result<(), Stop> {
        let end = self.clock.now() + span;
        loop {
            self.note_deoptimizations()?;
            self.adopt_preloaded()?;
            if self.jvm.must_give_back() {
                return Err(Stop::GiveBackRequested);
            }
            if !self.policy.takes_everything {
                self.run_accepted()?;
            }
            if self.clock.now() >= end {
                return Ok(());
            }
            self.clock.sleep(TICK.min(end.saturating_sub(self.clock.now())));
        }
    }
}

/// A comparison with code that C2 is about to replace would flatter Lanner's.
fn is_warming_up(samples: &Samples) -> bool {
    let unoptimized = samples.running(&[CodeKind::Interpreter, CodeKind::C1]);
    samples.share_of_compilers() > WARMING_COMPILERS_SHARE && share(unoptimized, samples.in_java()) > WARMING_CODE_SHARE
}
