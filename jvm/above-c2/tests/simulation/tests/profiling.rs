//! When instrumented code runs, and for how long.

use lanner_above_c2::State;

use crate::scenario::{Method, Scenario, equal_methods};

#[test]
fn instrumented_code_runs_briefly_and_for_one_root_at_a_time() {
    let outcome = Scenario { methods: equal_methods(&[1.5; 10]), useful_rounds: 2, ..Scenario::default() }.run();
    assert_eq!(outcome.states(), [State::Kept; 10]);
    assert_eq!(outcome.instrumented_runs.len(), 20);
    for run in &outcome.instrumented_runs {
        assert!((0.2..0.5).contains(&(run.end - run.start)), "{run:?}");
    }
    assert!(outcome.instrumented_runs.is_sorted_by(|earlier, later| earlier.end <= later.start));
}

#[test]
fn a_root_gets_more_rounds_the_more_time_it_holds() {
    let rounds = |share: f64| {
        let methods = vec![Method { cost: share, speed: 1.5 }; (1.0 / share) as usize];
        let scenario = Scenario { methods, useful_rounds: usize::MAX, compile_seconds: 0.01, ..Scenario::default() };
        let outcome = scenario.run();
        outcome.instrumented_runs.len() as f64 / outcome.takeovers.len() as f64
    };
    assert_eq!(rounds(0.25), 4.0);
    assert!((1.5..2.5).contains(&rounds(0.02)), "{}", rounds(0.02));
    assert!(rounds(0.001) < 0.5, "{}", rounds(0.001));
}

#[test]
fn the_many_small_roots_of_a_flat_profile_are_counted_more_briefly() {
    let methods = equal_methods(&[1.5; 400]);
    let outcome = Scenario { methods, useful_rounds: 1, compile_seconds: 0.01, ..Scenario::default() }.run();
    let brief_runs = outcome.instrumented_runs.iter().filter(|run| run.end - run.start < 0.2).count();
    assert!(2 * brief_runs > outcome.takeovers.len(), "{brief_runs} of {}", outcome.takeovers.len());
}

#[test]
fn cached_code_needs_no_counts() {
    let outcome = Scenario { has_cached_code: true, useful_rounds: 1, ..Scenario::default() }.run();
    assert_eq!((outcome.states(), outcome.instrumented_runs.len()), (vec![State::Kept], 0));
}

#[test]
fn a_root_that_is_too_large_is_compiled_with_less() {
    let outcome = Scenario { only_minor_roots_fit: true, ..Scenario::default() }.run();
    assert_eq!((outcome.states(), outcome.minor_roots.len()), (vec![State::Kept], 1));
}

#[test]
fn profiling_does_not_prolong_the_first_run_of_code_that_may_be_slow() {
    let methods = equal_methods(&[0.3; 10]);
    let outcome = Scenario { methods, useful_rounds: 4, compile_seconds: 0.5, ..Scenario::default() }.run();
    let mut longest = 0.0_f64;
    let mut stretch = 0.0;
    for step in &outcome.steps {
        stretch = if step.lanner_share > 0.0 { stretch + step.seconds } else { 0.0 };
        longest = longest.max(stretch);
    }
    assert!((0.3..2.0).contains(&longest), "{longest}");
}
