//! What a test chooses: the program, its load, and what happens to it. Times are in seconds since the JVM started.

use std::io;
use std::ops::Range;
use std::time::Duration;

use lanner_above_c2::Policy;

use crate::jvm::{SimulatedClock, SimulatedJvm};
use crate::outcome::Outcome;

pub const START_AFTER: f64 = 10.0;

/// A method that each request calls once.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// Its time in C2's code, in milliseconds.
    pub cost: f64,
    /// Its speed in Lanner's code over that in C2's.
    pub speed: f64,
}

/// Returns methods that share a millisecond equally.
pub fn equal_methods(speeds: &[f64]) -> Vec<Method> {
    speeds.iter().map(|&speed| Method { cost: 1.0 / speeds.len() as f64, speed }).collect()
}

/// Returns 1 to 30 methods that share a millisecond unequally, each with a speed in this range.
pub fn random_methods(seed: u64, speeds: Range<f64>) -> Vec<Method> {
    let mut random = fastrand::Rng::with_seed(seed);
    let steepness = 0.5 + random.f64();
    let weights: Vec<f64> = (1..=random.u32(1..=30)).map(|rank| f64::from(rank).powf(-steepness)).collect();
    let total: f64 = weights.iter().sum();
    let mut methods = Vec::new();
    for weight in weights {
        methods.push(Method { cost: weight / total, speed: speeds.start + random.f64() * (speeds.end - speeds.start) });
    }
    methods
}

pub fn times_as_costly(factor: f64, methods: Vec<Method>) -> Vec<Method> {
    methods.into_iter().map(|method| Method { cost: factor * method.cost, ..method }).collect()
}

/// From this time on, the same methods have other costs and speeds.
pub struct Phase {
    pub from: f64,
    pub methods: Vec<Method>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `main` calls `request`, which calls the methods.
    Requests,
    /// The stacks are the same, but no call ever ends, so none is counted.
    EndlessCalls,
    /// `main` never leaves C2's code for its loop, which has inlined the methods.
    StuckLoop,
}

pub struct Scenario {
    pub seed: u64,
    pub shape: Shape,
    pub methods: Vec<Method>,
    /// Each of these is a callee of one of the first methods. C2's code inlines it, and Lanner's calls it.
    pub helpers: Range<usize>,
    pub later_phases: Vec<Phase>,
    /// The collector's time for each request, in milliseconds.
    pub collector_cost: f64,
    pub busy_cpus: Box<dyn Fn(f64) -> f64>,
    /// Until then HotSpot's compilers are busy, and every second method is in C1's code.
    pub warm_at: f64,
    /// From then on C2's code for `request` has the methods inlined, and so has Lanner's.
    pub inlined_from: f64,
    /// The standard deviation of the machine's speed from one moment to the next.
    pub noise: f64,
    pub free_megabytes: u32,
    /// This many of the first compilations deoptimize as soon as they run.
    pub failing_compilations: usize,
    /// How many rounds of instrumented code find something to count in each root.
    pub useful_rounds: usize,
    /// Any root with more inlined into it is declined as too large.
    pub only_minor_roots_fit: bool,
    pub compile_seconds: f64,
    pub cpu_budget_percent: u32,
    /// Whether an earlier run has kept code for every method.
    pub has_cached_code: bool,
    pub has_stress_slow: bool,
    pub give_back_during: Range<f64>,
    pub end_at: f64,
}

impl Default for Scenario {
    fn default() -> Scenario {
        Scenario {
            seed: 0,
            shape: Shape::Requests,
            methods: equal_methods(&[1.5]),
            helpers: 0..0,
            later_phases: Vec::new(),
            collector_cost: 0.1,
            busy_cpus: Box::new(|_| 1.0),
            warm_at: 0.0,
            inlined_from: f64::INFINITY,
            noise: 0.05,
            free_megabytes: 1024,
            failing_compilations: 0,
            useful_rounds: 0,
            only_minor_roots_fit: false,
            compile_seconds: 0.1,
            cpu_budget_percent: 50,
            has_cached_code: false,
            has_stress_slow: false,
            give_back_during: 0.0..0.0,
            end_at: 120.0,
        }
    }
}

impl Scenario {
    pub fn methods_at(&self, seconds: f64) -> &[Method] {
        let phase = self.later_phases.iter().rfind(|phase| phase.from <= seconds);
        phase.map_or(&self.methods, |phase| &phase.methods)
    }

    pub fn run(&self) -> Outcome {
        let policy = Policy {
            start_after: Duration::from_secs_f64(START_AFTER),
            cpu_budget_percent: self.cpu_budget_percent,
            slows_code: self.has_stress_slow,
            ..Policy::default()
        };
        let clock = SimulatedClock::default();
        let mut jvm = SimulatedJvm::new(self, &clock);
        let Err(error) = lanner_above_c2::run(&mut jvm, &clock, policy);
        assert_eq!(error.kind(), io::ErrorKind::BrokenPipe);
        jvm.into_outcome()
    }
}
