//! The running program: the work that it does in the CPU time that it gets, and the samples that it leaves.
//!
//! A method is known by its position: the scenario's come first, then `request`, then `main`.

use std::collections::BTreeMap;
use std::time::Duration;

use lanner_sampler::{CodeKind, Frame, Place, Profile, Stack};

use crate::outcome::Step;
use crate::scenario::{Scenario, Shape};
use crate::stuck_loop::StuckLoop;

/// All costs are multiplied by a factor that is drawn this often.
const NOISE_PERIOD: Duration = Duration::from_millis(200);
/// The factor also drifts by this much, over about this many periods.
const DRIFT: f64 = 0.05;
const DRIFT_PERIODS: f64 = 150.0;
const C1_SPEED: f64 = 0.4;
/// A method that the stuck loop calls is this much slower than one that it has inlined.
const CALL_OVERHEAD: f64 = 1.05;
/// A helper is this much slower if Lanner's code calls it in C2's.
const MIXED_CODE_OVERHEAD: f64 = 1.3;
const WARMING_COMPILER_CPUS: f64 = 0.7;

pub struct Application<'a> {
    scenario: &'a Scenario,
    random: fastrand::Rng,
    now: Duration,
    next_noise_at: Duration,
    noise: f64,
    drift: f64,
    samples: BTreeMap<(Place, Vec<Frame>), u32>,
    /// The fraction of a sample that is left over from the last step.
    samples_due: f64,

    pub names: Vec<String>,
    pub is_switched_to_lanner: Vec<bool>,
    /// While a method's code from Lanner runs, the whole application loses this share of its time.
    pub wasted_shares: Vec<f64>,
    pub stuck_loop: Option<StuckLoop>,
    pub sample_period_seconds: Option<f64>,
    pub is_counted: bool,
    pub calls: Vec<f64>,
    /// This includes the collector's time, but not the compilers'.
    pub cpu_seconds: f64,
    pub compiler_cpu_seconds: f64,
    pub steps: Vec<Step>,
}

impl<'a> Application<'a> {
    pub fn new(scenario: &'a Scenario) -> Application<'a> {
        let mut names: Vec<String> = (0..scenario.methods.len()).map(|method| format!("App.m{method}()V")).collect();
        names.extend(["App.request()V".into(), "App.main()V".into()]);
        Application {
            scenario,
            random: fastrand::Rng::with_seed(scenario.seed),
            now: Duration::ZERO,
            next_noise_at: Duration::ZERO,
            noise: 1.0,
            drift: 0.0,
            samples: BTreeMap::new(),
            samples_due: 0.0,
            is_switched_to_lanner: vec![false; names.len()],
            wasted_shares: vec![0.0; names.len()],
            stuck_loop: (scenario.shape == Shape::StuckLoop).then(StuckLoop::default),
            sample_period_seconds: None,
            is_counted: false,
            calls: vec![0.0; names.len()],
            cpu_seconds: 0.0,
            compiler_cpu_seconds: 0.0,
            steps: Vec::new(),
            names,
        }
    }

    pub fn position(&self, name: &str) -> usize {
        self.names.iter().position(|known| known == name).expect("there is no such method")
    }

    fn request(&self) -> usize {
        self.names.len() - 2
    }

    pub fn main(&self) -> usize {
        self.names.len() - 1
    }

    fn is_warming_up(&self) -> bool {
        self.now.as_secs_f64() < self.scenario.warm_at
    }

    pub fn has_c2_code(&self, method: usize) -> bool {
        method != self.main() && (method % 2 == 1 || !self.is_warming_up())
    }

    pub fn run_until(&mut self, end: Duration) {
        while self.now < end {
            if self.now == self.next_noise_at {
                self.draw_noise();
            }
            if let Some(stuck_loop) = &mut self.stuck_loop {
                stuck_loop.recompile_if_due(self.now.as_secs_f64());
            }
            let span = end.min(self.next_noise_at) - self.now;
            self.step(span.as_secs_f64());
            self.now += span;
        }
    }

    fn draw_noise(&mut self) {
        // Twelve uniform numbers add up to nearly a normal one with a variance of 1.
        let mut normal = || (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0;
        self.drift += DRIFT * (2.0 / DRIFT_PERIODS).sqrt() * normal() - self.drift / DRIFT_PERIODS;
        self.noise = (self.drift + self.scenario.noise * normal()).exp();
        self.next_noise_at += NOISE_PERIOD;
    }

    fn step(&mut self, seconds: f64) {
        let start = self.now.as_secs_f64();
        let methods = self.scenario.methods_at(start);
        let (mut costs, mut cost_without_lanner, mut cost_in_lanner) = (Vec::new(), 0.0, 0.0);
        for (position, method) in methods.iter().enumerate() {
            let hotspot_cost = if self.has_c2_code(position) { method.cost } else { method.cost / C1_SPEED };
            let is_lanner = self.code_of(position) == CodeKind::Lanner;
            let mut cost = if is_lanner { method.cost / method.speed } else { hotspot_cost };
            if self.stuck_loop.is_some() && !self.is_inlined(position) {
                cost *= CALL_OVERHEAD;
            }
            if !is_lanner && self.caller_of_helper(position).is_some() && !self.is_inlined(position) {
                cost *= MIXED_CODE_OVERHEAD;
            }
            costs.push(cost);
            cost_without_lanner += hotspot_cost;
            if is_lanner {
                cost_in_lanner += cost;
            }
        }
        let cost_in_java: f64 = costs.iter().sum();
        let request_cost = (cost_in_java + self.scenario.collector_cost) / (1.0 - self.wasted_share());
        let cpu_seconds = seconds * (self.scenario.busy_cpus)(start);
        let compiler_cpu_seconds = if self.is_warming_up() { seconds * WARMING_COMPILER_CPUS } else { 0.0 };

        self.cpu_seconds += cpu_seconds;
        self.compiler_cpu_seconds += compiler_cpu_seconds;
        self.count_calls(1000.0 * cpu_seconds / (request_cost * self.noise));
        if let Some(period) = self.sample_period_seconds {
            let mut times: Vec<f64> = costs.iter().map(|cost| cpu_seconds * cost / request_cost).collect();
            times.extend([cpu_seconds * self.scenario.collector_cost / request_cost, compiler_cpu_seconds]);
            self.draw_samples(times, period);
        }
        self.steps.push(Step {
            start,
            seconds,
            cpu_seconds,
            speed: (cost_without_lanner + self.scenario.collector_cost) / request_cost,
            lanner_share: cost_in_lanner / cost_in_java,
            is_sampled: self.sample_period_seconds.is_some(),
            is_counted: self.is_counted,
        });
    }

    fn wasted_share(&self) -> f64 {
        let running = (0..self.names.len()).filter(|&method| self.is_switched_to_lanner[method]);
        running.map(|method| self.wasted_shares[method]).fold(0.0, f64::max)
    }

    fn count_calls(&mut self, requests: f64) {
        if self.scenario.shape == Shape::EndlessCalls {
            return;
        }
        for method in 0..self.main() {
            if !self.is_inlined(method) {
                self.calls[method] += requests;
            }
        }
    }

    fn caller_of_helper(&self, method: usize) -> Option<usize> {
        self.scenario.helpers.contains(&method).then(|| method - self.scenario.helpers.start)
    }

    fn is_inlined(&self, method: usize) -> bool {
        if let Some(caller) = self.caller_of_helper(method) {
            return !self.is_switched_to_lanner[caller];
        }
        match &self.stuck_loop {
            Some(stuck_loop) => method != self.main() && stuck_loop.inlines(method),
            None => method < self.request() && self.now.as_secs_f64() >= self.scenario.inlined_from,
        }
    }

    fn code_of(&self, method: usize) -> CodeKind {
        let has_loop_code = self.stuck_loop.as_ref().is_some_and(|stuck_loop| stuck_loop.code().is_some());
        if method == self.main() {
            if has_loop_code { CodeKind::C2Loop } else { CodeKind::Interpreter }
        } else if self.is_inlined(method) {
            if self.stuck_loop.is_some() { CodeKind::C2Loop } else { self.code_of(self.request()) }
        } else if self.is_switched_to_lanner[method] {
            CodeKind::Lanner
        } else if self.has_c2_code(method) {
            CodeKind::C2
        } else {
            CodeKind::C1
        }
    }

    /// The CPU times are those of each method, then the collector's, then the compilers'.
    fn draw_samples(&mut self, mut times: Vec<f64>, period: f64) {
        let mut total = 0.0;
        for time in &mut times {
            total += *time;
            *time = total;
        }
        self.samples_due += total / period;
        while self.samples_due >= 1.0 {
            self.samples_due -= 1.0;
            let point = self.random.f64() * total;
            let part = times.partition_point(|&end| end <= point);
            let stack = match part.checked_sub(self.scenario.methods.len()) {
                None => (Place::Java, self.frames(part)),
                Some(0) => (Place::Collector, Vec::new()),
                Some(_) => (Place::Compiler, Vec::new()),
            };
            *self.samples.entry(stack).or_default() += 1;
        }
    }

    fn frames(&self, method: usize) -> Vec<Frame> {
        let frame =
            |method| Frame { method: method as u32, is_inlined: self.is_inlined(method), code: self.code_of(method) };
        if self.stuck_loop.is_some() {
            return vec![frame(method), frame(self.main())];
        }
        let mut frames = vec![frame(method)];
        frames.extend(self.caller_of_helper(method).map(frame));
        frames.extend([frame(self.request()), frame(self.main())]);
        frames
    }

    pub fn take_samples(&mut self) -> Profile {
        let samples = std::mem::take(&mut self.samples).into_iter();
        let stacks = samples.map(|((place, frames), count)| Stack { count, place, frames }).collect();
        Profile { methods: self.names.clone(), stacks, lost: 0 }
    }
}
