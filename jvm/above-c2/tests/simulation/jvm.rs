//! The agent, the compiler and the cache around the simulated application. It promises no more than [`Jvm`] does.

use std::cell::Cell;
use std::io;
use std::time::Duration;

use lanner_above_c2::{
    Activity, Clock, CounterReading, Instrumentation, Jvm, Offer, Offered, Preloaded, Summary, Takeover, Weight,
};
use lanner_cache::Mark;
use lanner_driver::Decline;
use lanner_protocol::{LoopCode, MethodState};
use lanner_sampler::Profile;

use crate::application::Application;
use crate::outcome::Outcome;
use crate::scenario::Scenario;
use crate::stuck_loop::StuckLoop;

/// A message takes this long, so that a tier that never sleeps still comes to the end.
const MESSAGE_TIME: Duration = Duration::from_micros(200);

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

#[derive(Clone, Copy, PartialEq)]
enum CodeState {
    Parked,
    Running,
    Gone,
}

struct Code {
    method: usize,
    state: CodeState,
    is_instrumented: bool,
}

pub struct SimulatedJvm<'a> {
    scenario: &'a Scenario,
    clock: &'a SimulatedClock,
    application: Application<'a>,
    /// A compilation's number is its position here.
    code: Vec<Code>,
    counted: Vec<usize>,
    timed_from_cpu_seconds: f64,
    has_code_to_preload: bool,
    last_message_at: f64,
    outcome: Outcome,
}

impl<'a> SimulatedJvm<'a> {
    pub fn new(scenario: &'a Scenario, clock: &'a SimulatedClock) -> SimulatedJvm<'a> {
        SimulatedJvm {
            scenario,
            clock,
            application: Application::new(scenario),
            code: Vec::new(),
            counted: Vec::new(),
            timed_from_cpu_seconds: 0.0,
            has_code_to_preload: scenario.has_cached_code,
            last_message_at: 0.0,
            outcome: Outcome::default(),
        }
    }

    pub fn into_outcome(self) -> Outcome {
        let loop_events = self.application.stuck_loop.unwrap_or_default().events;
        Outcome { steps: self.application.steps, loop_events, ..self.outcome }
    }

    fn seconds(&self) -> f64 {
        self.clock.now().as_secs_f64()
    }

    /// Stands for a message to the agent.
    fn exchange(&mut self) -> io::Result<()> {
        self.clock.sleep(MESSAGE_TIME);
        self.application.run_until(self.clock.now());
        self.outcome.longest_silence = self.outcome.longest_silence.max(self.seconds() - self.last_message_at);
        self.last_message_at = self.seconds();
        if self.seconds() >= self.scenario.end_at {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        Ok(())
    }

    fn install(&mut self, method: usize) -> u32 {
        self.code.push(Code { method, state: CodeState::Parked, is_instrumented: false });
        self.code.len() as u32 - 1
    }

    fn change_state(&mut self, compilation: usize, state: CodeState) {
        let now = self.seconds();
        let code = &mut self.code[compilation];
        if code.state == CodeState::Gone || code.state == state {
            return;
        }
        if code.state == CodeState::Running || state == CodeState::Running {
            self.application.is_switched_to_lanner[code.method] = state == CodeState::Running;
        }
        if code.is_instrumented && state == CodeState::Running {
            self.outcome.instrumented_runs.push(now..f64::INFINITY);
        } else if code.is_instrumented && code.state == CodeState::Running {
            self.outcome.instrumented_runs.last_mut().unwrap().end = now;
        }
        code.state = state;
    }

    fn compilations_in(&self, state: CodeState) -> Vec<u32> {
        (0..).zip(&self.code).filter(|(_, code)| code.state == state).map(|(compilation, _)| compilation).collect()
    }

    /// Readings must not be compared across a switch or a release, and this spoils any that are.
    fn reset_counters(&mut self) {
        self.application.calls.fill(0.0);
        self.application.is_counted = false;
    }

    fn stuck_loop(&mut self) -> &mut StuckLoop {
        self.application.stuck_loop.as_mut().expect("no loop is stuck")
    }
}

impl Jvm for SimulatedJvm<'_> {
    fn start_sampling(&mut self, period_ms: u32) -> io::Result<()> {
        self.exchange()?;
        self.application.sample_period_seconds = Some(f64::from(period_ms) / 1000.0);
        Ok(())
    }

    fn collect_samples(&mut self) -> io::Result<Profile> {
        self.exchange()?;
        Ok(self.application.take_samples())
    }

    fn rest(&mut self) -> io::Result<()> {
        self.exchange()?;
        self.application.sample_period_seconds = None;
        self.application.take_samples();
        self.counted.clear();
        self.application.is_counted = false;
        Ok(())
    }

    fn optimized_methods(&mut self) -> io::Result<Vec<String>> {
        panic!("only a stress mode asks for these")
    }

    fn inspect(&mut self, methods: &[String]) -> io::Result<Vec<MethodState>> {
        self.exchange()?;
        let mut states = Vec::new();
        for name in methods {
            let method = self.application.position(name);
            let is_optimized = self.application.has_c2_code(method);
            let mut state = MethodState { code_size: 500, is_optimized, ..MethodState::default() };
            if method == self.application.main() {
                state.loops.extend(self.application.stuck_loop.as_ref().and_then(StuckLoop::code));
            }
            states.push(state);
        }
        Ok(states)
    }

    fn count_calls(&mut self, methods: &[String]) -> io::Result<()> {
        self.exchange()?;
        self.counted = methods.iter().map(|name| self.application.position(name)).collect();
        Ok(())
    }

    fn start_timing(&mut self) {
        self.application.run_until(self.clock.now());
        self.timed_from_cpu_seconds = self.application.cpu_seconds;
    }

    fn read_counters(&mut self) -> io::Result<CounterReading> {
        self.exchange()?;
        self.application.is_counted = !self.counted.is_empty();
        Ok(CounterReading {
            cpu_time: Duration::from_secs_f64(self.application.cpu_seconds - self.timed_from_cpu_seconds),
            counts: self.counted.iter().map(|&method| self.application.calls[method] as u64).collect(),
        })
    }

    fn stop_counting(&mut self) -> io::Result<()> {
        self.exchange()?;
        self.application.is_counted = false;
        Ok(())
    }

    fn cpu_time(&mut self) -> Duration {
        self.application.run_until(self.clock.now());
        Duration::from_secs_f64(self.application.cpu_seconds + self.application.compiler_cpu_seconds)
    }

    fn free_megabytes(&mut self) -> u32 {
        self.scenario.free_megabytes
    }

    fn offer(&mut self, offer: &Offer) -> io::Result<Option<Offered>> {
        self.exchange()?;
        self.outcome.offer_times.push(self.seconds());
        if offer.weight == Weight::Minor {
            self.outcome.minor_roots.push(offer.method.into());
        }
        let cpu_time = Duration::from_secs_f64(self.scenario.compile_seconds);
        self.clock.sleep(cpu_time);
        self.exchange()?;
        let method = self.application.position(offer.method);
        let (inlined, expected_gains) = Default::default();
        let mut offered =
            Offered { compilation: 0, cpu_time, decline: None, is_instrumented: false, inlined, expected_gains };
        if self.scenario.only_minor_roots_fit && offer.weight != Weight::Minor {
            offered.decline = Some(Decline::TooLarge("it is too large".into()));
            return Ok(Some(offered));
        }
        let rounds = self.code.iter().filter(|code| code.method == method && code.is_instrumented).count();
        offered.is_instrumented =
            offer.instrumentation != Instrumentation::Never && rounds < self.scenario.useful_rounds;
        self.application.wasted_shares[method] = offer.wasted_share.map_or(0.0, f64::from);
        offered.compilation = self.install(method);
        self.code[offered.compilation as usize].is_instrumented = offered.is_instrumented;
        Ok(Some(offered))
    }

    fn collect_profile(&mut self, _root: &str) -> io::Result<()> {
        self.exchange()
    }

    fn switch_to(&mut self, compilations: &[u32]) -> io::Result<Vec<u32>> {
        self.exchange()?;
        self.reset_counters();
        for compilation in self.compilations_in(CodeState::Running) {
            self.change_state(compilation as usize, CodeState::Parked);
        }
        for compilation in compilations.iter().map(|&compilation| compilation as usize) {
            if compilation < self.scenario.failing_compilations {
                self.change_state(compilation, CodeState::Gone);
            } else if self.application.has_c2_code(self.code[compilation].method) {
                self.change_state(compilation, CodeState::Running);
            }
        }
        Ok(self.compilations_in(CodeState::Running))
    }

    fn ban_inlining(&mut self, method: &str, is_banned: bool) -> io::Result<()> {
        self.exchange()?;
        let method = self.application.position(method);
        self.stuck_loop().ban_inlining(method, is_banned);
        Ok(())
    }

    fn evict(&mut self, code: LoopCode) -> io::Result<()> {
        self.exchange()?;
        let now = self.seconds();
        self.stuck_loop().evict(code, now);
        Ok(())
    }

    fn release(&mut self, compilations: &[u32]) -> io::Result<()> {
        self.exchange()?;
        self.reset_counters();
        for &compilation in compilations {
            self.change_state(compilation as usize, CodeState::Gone);
        }
        Ok(())
    }

    fn invalidated_compilations(&mut self) -> io::Result<Vec<u32>> {
        self.exchange()?;
        Ok(self.compilations_in(CodeState::Gone))
    }

    fn preload(&mut self) -> io::Result<Vec<Preloaded>> {
        if !std::mem::take(&mut self.has_code_to_preload) {
            return Ok(Vec::new());
        }
        self.exchange()?;
        let mut preloaded = Vec::new();
        for method in 0..self.scenario.methods.len() {
            let name = self.application.names[method].clone();
            preloaded.push(Preloaded { method: name, compilation: self.install(method), inlined: Vec::new() });
        }
        Ok(preloaded)
    }

    fn preload_pause(&self) -> Option<Duration> {
        None
    }

    fn remember(&mut self, _compilation: u32, verdict: Mark) {
        self.outcome.marks.push((self.seconds(), verdict));
    }

    fn is_selected(&self, _method: &str) -> bool {
        true
    }

    fn must_give_back(&self) -> bool {
        self.scenario.give_back_during.contains(&self.seconds())
    }

    fn report_activity(&mut self, activity: Activity) {
        self.outcome.activity = activity;
    }

    fn report_samples(&mut self, samples: &Profile) {
        let is_in_c2 = |stack: &lanner_sampler::Stack| {
            stack.frames.first().is_some_and(|frame| frame.code == lanner_sampler::CodeKind::C2)
        };
        if samples.stacks.iter().any(is_in_c2) {
            self.outcome.c2_last_shown_at = self.seconds();
        }
    }

    fn report_summary(&mut self, summary: Summary) {
        self.outcome.summary = summary;
    }

    fn report_takeover(&mut self, index: usize, takeover: &Takeover) {
        if index == self.outcome.takeovers.len() {
            self.outcome.takeovers.push(takeover.clone());
        } else {
            self.outcome.takeovers[index] = takeover.clone();
        }
    }
}
