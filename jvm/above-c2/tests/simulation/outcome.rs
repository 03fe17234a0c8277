//! What the tier did, and what the application got from it. Times are in seconds since the JVM started.

use std::ops::Range;

use lanner_above_c2::{Activity, State, Summary, Takeover};
use lanner_cache::Mark;

/// A stretch of time in which nothing changed.
pub struct Step {
    pub start: f64,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The application's true speed over its speed with no Lanner, free of noise.
    pub speed: f64,
    /// The share of the methods' time that was spent in Lanner's code.
    pub lanner_share: f64,
    pub is_sampled: bool,
    pub is_counted: bool,
}

#[derive(Debug, PartialEq)]
pub enum LoopEvent {
    Banned,
    BanLifted,
    Evicted,
    CompiledWithCalls,
    CompiledWithInlining,
}

#[derive(Default)]
pub struct Outcome {
    pub steps: Vec<Step>,
    pub activity: Activity,
    pub summary: Summary,
    pub takeovers: Vec<Takeover>,
    /// The verdicts that were stored for later runs, each with its time.
    pub marks: Vec<(f64, Mark)>,
    pub offer_times: Vec<f64>,
    pub instrumented_runs: Vec<Range<f64>>,
    pub minor_roots: Vec<String>,
    pub loop_events: Vec<LoopEvent>,
    /// When samples in C2's code were last reported for the user to see.
    pub c2_last_shown_at: f64,
    pub longest_silence: f64,
}

impl Outcome {
    pub fn speed(&self, span: Range<f64>) -> f64 {
        self.mean(span, |step| step.speed, |step| step.cpu_seconds)
    }

    pub fn lanner_share(&self, span: Range<f64>) -> f64 {
        self.mean(span, |step| step.lanner_share, |step| step.cpu_seconds)
    }

    pub fn sampled_share(&self, span: Range<f64>) -> f64 {
        self.mean(span, |step| f64::from(step.is_sampled), |step| step.seconds)
    }

    pub fn counted_share(&self, span: Range<f64>) -> f64 {
        self.mean(span, |step| f64::from(step.is_counted), |step| step.seconds)
    }

    fn mean(&self, span: Range<f64>, value: fn(&Step) -> f64, weight: fn(&Step) -> f64) -> f64 {
        let steps = || self.steps.iter().filter(|step| span.contains(&step.start));
        let total: f64 = steps().map(weight).sum();
        assert!(total > 0.0, "nothing ran in {span:?}");
        steps().map(|step| value(step) * weight(step)).sum::<f64>() / total
    }

    /// Returns when Lanner's code first ran.
    pub fn first_run(&self) -> f64 {
        self.steps.iter().find(|step| step.lanner_share > 0.0).expect("Lanner's code never ran").start
    }

    /// Returns when each trial ended. Verdicts that are stored within a second are those of one trial.
    pub fn verdict_times(&self) -> Vec<f64> {
        let mut times: Vec<f64> = self.marks.iter().map(|&(time, _)| time).collect();
        times.dedup_by(|later, earlier| *later - *earlier < 1.0);
        times
    }

    pub fn states(&self) -> Vec<State> {
        self.takeovers.iter().map(|takeover| takeover.state).collect()
    }

    pub fn given_back(&self) -> Vec<&Takeover> {
        self.takeovers.iter().filter(|takeover| takeover.state == State::GivenBack).collect()
    }
}
