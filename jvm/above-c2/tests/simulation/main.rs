//! The whole tier, for five minutes of a simulated JVM's life in each test.

mod jvm;

use std::time::Duration;

use jvm::{Outcome, Scenario};
use lanner_above_c2::{Activity, State};
use lanner_cache::Mark;

fn states(outcome: &Outcome) -> Vec<State> {
    outcome.takeovers.iter().map(|takeover| takeover.state).collect()
}

#[test]
fn faster_code_is_kept_with_its_speed() {
    let outcome = Scenario { speed: 2.0, ..Scenario::default() }.run();
    assert_eq!(states(&outcome), [State::Kept]);
    assert_eq!(outcome.marks, [Mark::Kept]);
    assert!(outcome.installed.is_some());
    let speed = outcome.takeovers[0].speed.unwrap();
    assert!((speed - 2.0).abs() < 0.05, "{speed}");
}

#[test]
fn slower_code_is_given_back_for_good() {
    let outcome = Scenario { speed: 0.8, ..Scenario::default() }.run();
    assert_eq!(states(&outcome), [State::GivenBack]);
    assert_eq!(outcome.marks, [Mark::GivenBack]);
    assert_eq!(outcome.installed, None);
}

#[test]
fn a_change_of_load_gives_nothing_back() {
    let busy_cpus = |seconds| if seconds < 14.0 { 2.0 } else { 6.0 };
    let outcome = Scenario { speed: 1.0, busy_cpus, ..Scenario::default() }.run();
    assert!(outcome.offer_times[0] < 14.0, "the load must change during the trial");
    assert_eq!(states(&outcome), [State::Kept]);
}

#[test]
fn a_deoptimized_method_is_retried_a_few_times() {
    let recovers = Scenario { failing_compilations: 2, ..Scenario::default() }.run();
    assert_eq!(states(&recovers), [State::Deoptimized, State::Deoptimized, State::Kept]);
    let hopeless = Scenario { failing_compilations: u32::MAX, ..Scenario::default() }.run();
    assert_eq!(states(&hopeless), [State::Deoptimized; 6]);
}

#[test]
fn compiling_stays_within_its_budget_and_the_agent_still_hears_from_it() {
    let scenario =
        Scenario { failing_compilations: 1, compile_seconds: 1.0, cpu_budget_percent: 10, ..Scenario::default() };
    let outcome = scenario.run();
    assert!(outcome.offer_times[1] - outcome.offer_times[0] >= 10.0, "{:?}", outcome.offer_times);
    assert!(outcome.longest_silence <= Duration::from_secs(1), "{:?}", outcome.longest_silence);
}

#[test]
fn sampling_waits_for_the_start_and_then_grows_rarer() {
    let starts = Scenario::default().run().sampling_starts;
    assert!((10.0..11.0).contains(&starts[0]), "{starts:?}");
    assert!(starts[starts.len() - 1] - starts[starts.len() - 2] >= 24.0, "{starts:?}");
}

#[test]
fn a_jvm_that_is_idle_or_short_of_memory_is_left_alone() {
    let idle = Scenario { busy_cpus: |_| 0.01, ..Scenario::default() }.run();
    assert_eq!((idle.activity, idle.sampling_starts.len()), (Activity::Resting, 0));
    let tight = Scenario { free_megabytes: 100, ..Scenario::default() }.run();
    assert_eq!((tight.activity, tight.sampling_starts.len()), (Activity::ShortOfMemory, 0));
}

#[test]
fn cached_code_is_adopted_and_not_compiled_again() {
    let outcome = Scenario { has_cached_code: true, ..Scenario::default() }.run();
    assert_eq!(states(&outcome), [State::Kept]);
    assert!(outcome.offer_times.is_empty());
}

#[test]
fn a_request_to_give_back_is_heard_in_the_middle_of_a_trial() {
    let outcome = Scenario { give_back_at: 16.0, ..Scenario::default() }.run();
    assert_eq!(states(&outcome), [State::GivenBack]);
    assert_eq!((outcome.activity, outcome.installed), (Activity::Stopped, None));
    assert_eq!(outcome.marks, [], "the user's wish is no verdict on the code");
}
