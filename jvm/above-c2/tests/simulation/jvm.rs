//! A JVM on a simulated clock. Its `main` repeats one unit of work, which calls `hot` and then `other`.

use std::cell::Cell;
use std::io;
use std::time::Duration;

use lanner_above_c2::{Activity, Clock, CounterReading, Jvm, Offer, Offered, Policy, Preloaded, Samples, Takeover};
use lanner_cache::Mark;
use lanner_protocol::{LoopCode, MethodState};
use lanner_sampler::{Frame, Place, Profile, Stack};

/// In C2's code, `hot` and `other` each take this long in a unit of work.
const C2_SECONDS: f64 = 0.001;

#[derive(Default)]
pub struct SimulatedClock(Cell<Duration>);

impl Clock for SimulatedClock {
    fn now(&self) -> Duration {
        self.0.get()
    }

    fn sleep(&self, span: Duration) {
        self.0.set(self.0.get() + span);
    }
}

/// Times are in seconds since the JVM started.
pub struct Scenario {
    /// How fast `hot` is in Lanner's code, beside C2's. Only `hot` may be compiled.
    pub speed: f64,
    pub busy_cpus: fn(f64) -> f64,
    pub free_megabytes: u32,
    /// This many of the first compilations deoptimize at once.
    pub failing_compilations: u32,
    pub compile_seconds: f64,
    pub cpu_budget_percent: u32,
    pub has_cached_code: bool,
    pub give_back_at: f64,
    pub end_at: f64,
}

impl Default for Scenario {
    fn default() -> Scenario {
        Scenario {
            speed: 2.0,
            busy_cpus: |_| 1.0,
            free_megabytes: 1024,
            failing_compilations: 0,
            compile_seconds: 0.1,
            cpu_budget_percent: 100,
            has_cached_code: false,
            give_back_at: f64::INFINITY,
            end_at: 300.0,
        }
    }
}

/// What the tier did.
#[derive(Default)]
pub struct Outcome {
    pub activity: Activity,
    pub takeovers: Vec<Takeover>,
    pub marks: Vec<Mark>,
    /// The compilation whose code `hot` runs in, if it is not C2's.
    pub installed: Option<u32>,
    pub sampling_starts: Vec<f64>,
    pub offer_times: Vec<f64>,
    pub longest_silence: Duration,
}

impl Scenario {
    pub fn run(self) -> Outcome {
        let policy = Policy {
            start_after: Duration::from_secs(10),
            cpu_budget_percent: self.cpu_budget_percent,
            takes_everything: false,
            slows_code: false,
        };
        let clock = SimulatedClock::default();
        let mut jvm =
            SimulatedJvm { scenario: self, clock: &clock, work: Work::default(), outcome: Outcome::default() };
        let Err(error) = lanner_above_c2::run(&mut jvm, &clock, policy);
        assert_eq!(error.kind(), io::ErrorKind::BrokenPipe);
        jvm.outcome
    }
}

#[derive(Default)]
struct Work {
    simulated_until: Duration,
    last_message: Duration,
    cpu_seconds: f64,
    units: f64,
    sample_period_seconds: Option<f64>,
    /// The samples in `hot` and in `other` that were not collected yet.
    samples: [f64; 2],
    compilations: u32,
    invalidated: Vec<u32>,
}

struct SimulatedJvm<'a> {
    scenario: Scenario,
    clock: &'a SimulatedClock,
    work: Work,
    outcome: Outcome,
}

impl SimulatedJvm<'_> {
    fn seconds(&self) -> f64 {
        self.clock.now().as_secs_f64()
    }

    /// Does the application's work up to the present.
    fn catch_up(&mut self) {
        let elapsed = self.clock.now() - self.work.simulated_until;
        self.work.simulated_until = self.clock.now();
        let cpu_seconds = elapsed.as_secs_f64() * (self.scenario.busy_cpus)(self.seconds());
        let speed = if self.outcome.installed.is_some() { self.scenario.speed } else { 1.0 };
        let hot_seconds = C2_SECONDS / speed;
        let units = cpu_seconds / (hot_seconds + C2_SECONDS);
        self.work.cpu_seconds += cpu_seconds;
        self.work.units += units;
        if let Some(period) = self.work.sample_period_seconds {
            self.work.samples[0] += units * hot_seconds / period;
            self.work.samples[1] += units * C2_SECONDS / period;
        }
    }

    /// Stands for a message to the agent.
    fn exchange(&mut self) -> io::Result<()> {
        if self.seconds() >= self.scenario.end_at {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        self.catch_up();
        self.outcome.longest_silence = self.outcome.longest_silence.max(self.clock.now() - self.work.last_message);
        self.work.last_message = self.clock.now();
        Ok(())
    }

    fn install(&mut self) -> u32 {
        self.work.compilations += 1;
        let compilation = self.work.compilations;
        if compilation <= self.scenario.failing_compilations {
            self.work.invalidated.push(compilation);
        } else {
            self.outcome.installed = Some(compilation);
        }
        compilation
    }
}

impl Jvm for SimulatedJvm<'_> {
    fn start_sampling(&mut self, period_ms: u32) -> io::Result<()> {
        self.exchange()?;
        self.work.sample_period_seconds = Some(f64::from(period_ms) / 1000.0);
        self.outcome.sampling_starts.push(self.seconds());
        Ok(())
    }

    fn collect_samples(&mut self) -> io::Result<Samples> {
        self.exchange()?;
        let methods = ["hot", "other", "main"].map(String::from);
        let frame = |method| Frame { method, is_inlined: false, code: lanner_sampler::CodeKind::C2 };
        let stack = |(method, count): (u32, f64)| Stack {
            count: count as u32,
            place: Place::Java,
            frames: vec![frame(method), frame(2)],
        };
        let stacks = (0..).zip(std::mem::take(&mut self.work.samples)).map(stack).collect();
        Ok(Samples::new(Profile { methods: methods.into(), stacks, lost: 0 }))
    }

    fn rest(&mut self) -> io::Result<()> {
        self.exchange()?;
        self.work.sample_period_seconds = None;
        self.work.samples = [0.0; 2];
        Ok(())
    }

    fn optimized_methods(&mut self) -> io::Result<Vec<String>> {
        self.exchange()?;
        Ok(vec!["hot".into(), "other".into()])
    }

    fn inspect(&mut self, methods: &[String]) -> io::Result<Vec<MethodState>> {
        self.exchange()?;
        let state = |method: &String| MethodState {
            code_size: 100,
            is_optimized: method != "main",
            calls: 5000,
            ..MethodState::default()
        };
        Ok(methods.iter().map(state).collect())
    }

    fn start_counting(&mut self) {}

    fn read_counters(&mut self, methods: &[String]) -> io::Result<CounterReading> {
        self.exchange()?;
        assert_eq!(methods, ["main"]);
        Ok(CounterReading { cpu_time: self.cpu_time(), counts: vec![self.work.units as u64] })
    }

    fn cpu_time(&mut self) -> Duration {
        self.catch_up();
        Duration::from_secs_f64(self.work.cpu_seconds)
    }

    fn free_megabytes(&mut self) -> u32 {
        self.scenario.free_megabytes
    }

    fn offer(&mut self, offer: &Offer) -> io::Result<Option<Offered>> {
        assert_eq!((offer.method, offer.osr_bci), ("hot", None));
        self.outcome.offer_times.push(self.seconds());
        let cpu_time = Duration::from_secs_f64(self.scenario.compile_seconds);
        self.clock.sleep(cpu_time);
        self.exchange()?;
        let compilation = self.install();
        Ok(Some(Offered { compilation, cpu_time, decline: None, inlined: Vec::new(), expected_gains: Vec::new() }))
    }

    fn evict(&mut self, code: LoopCode) -> io::Result<()> {
        panic!("C2 compiled no loop, so there is no {code:?}")
    }

    fn release(&mut self, compilations: &[u32]) -> io::Result<()> {
        self.exchange()?;
        self.outcome.installed.take_if(|installed| compilations.contains(installed));
        self.work.invalidated.extend(compilations);
        Ok(())
    }

    fn invalidated_compilations(&mut self) -> io::Result<Vec<u32>> {
        self.exchange()?;
        Ok(self.work.invalidated.clone())
    }

    fn preload(&mut self) -> io::Result<Vec<Preloaded>> {
        if !std::mem::take(&mut self.scenario.has_cached_code) {
            return Ok(Vec::new());
        }
        self.exchange()?;
        Ok(vec![Preloaded { method: "hot".into(), compilation: self.install(), was_kept: true }])
    }

    fn preload_pause(&self) -> Option<Duration> {
        None
    }

    fn stop_preloading(&mut self) -> io::Result<()> {
        self.scenario.has_cached_code = false;
        Ok(())
    }

    fn remember(&mut self, _compilation: u32, verdict: Mark) {
        self.outcome.marks.push(verdict);
    }

    fn is_selected(&self, method: &str) -> bool {
        method == "hot"
    }

    fn must_give_back(&self) -> bool {
        self.seconds() >= self.scenario.give_back_at
    }

    fn report_activity(&mut self, activity: Activity) {
        self.outcome.activity = activity;
    }

    fn report_takeover(&mut self, index: usize, takeover: &Takeover) {
        match self.outcome.takeovers.get_mut(index) {
            Some(earlier) => *earlier = takeover.clone(),
            None => self.outcome.takeovers.push(takeover.clone()),
        }
    }
}
