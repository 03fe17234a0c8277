//! The tier must tell a change in the amount of work from a change in its kind.

use lanner_above_c2::State;

use crate::scenario::{Method, Phase, Scenario, equal_methods, random_methods, times_as_costly};

/// The load is a function of the time since it began to change. It begins at each stage of the first trial, and
/// after that. The run is long enough to hold an audit.
fn assert_nothing_is_given_back(busy_cpus: fn(f64) -> f64) {
    // At a low load, the longer requests are too few for a turn.
    assert_requests_lose_nothing(1.0, busy_cpus);
    assert_requests_lose_nothing(8.0, busy_cpus);
}

fn assert_requests_lose_nothing(request_cost: f64, busy_cpus: fn(f64) -> f64) {
    for (seed, from) in (0..).zip([11.0, 12.0, 13.0, 13.5, 14.0, 15.0, 16.0, 18.0, 40.0]) {
        let busy_cpus = Box::new(move |seconds| if seconds < from { 1.0 } else { busy_cpus(seconds - from) });
        let methods = times_as_costly(request_cost, equal_methods(&[1.1; 3]));
        let outcome = Scenario { seed, methods, busy_cpus, end_at: 400.0, ..Scenario::default() }.run();
        assert_eq!(outcome.states(), [State::Kept; 3], "from {from} s: {:?}", outcome.given_back());
        assert!(outcome.lanner_share(100.0..400.0) > 0.9, "from {from} s: {}", outcome.lanner_share(100.0..400.0));
    }
}

#[test]
fn more_load_gives_nothing_back() {
    assert_nothing_is_given_back(|_| 4.0);
}

#[test]
fn less_load_gives_nothing_back() {
    assert_nothing_is_given_back(|_| 0.1);
}

#[test]
fn an_oscillating_load_gives_nothing_back() {
    assert_nothing_is_given_back(|seconds| 1.2 + seconds.sin());
    // This one has the rhythm of the turns.
    assert_nothing_is_given_back(|seconds| if seconds % 0.48 < 0.24 { 2.0 } else { 0.3 });
}

#[test]
fn a_load_that_stops_for_a_while_gives_nothing_back() {
    assert_nothing_is_given_back(|seconds| if seconds < 20.0 { 0.0 } else { 1.0 });
    assert_nothing_is_given_back(|seconds| if seconds % 13.0 < 8.0 { 0.0 } else { 1.0 });
}

/// The second phase begins at a time that depends on the seed.
fn assert_recovers_within_a_minute(seed: u64, before: Vec<Method>, after: Vec<Method>) {
    let from = 100.0 + 7.3 * seed as f64;
    let later_phases = vec![Phase { from, methods: after }];
    let outcome = Scenario { seed, methods: before, later_phases, end_at: from + 120.0, ..Scenario::default() }.run();
    assert!(outcome.speed(from - 10.0..from) > 1.1, "seed {seed}: the first phase must gain");
    assert!(outcome.steps.iter().any(|step| step.speed < 0.9), "seed {seed}: the second phase must lose");
    for start in [from + 60.0, from + 90.0] {
        let speed = outcome.speed(start..start + 30.0);
        assert!(speed > 0.97, "seed {seed}: {speed} from {start} s");
    }
}

#[test]
fn kept_code_that_turns_slow_goes_back() {
    for seed in 0..10 {
        assert_recovers_within_a_minute(seed, random_methods(seed, 1.3..1.3), random_methods(seed, 0.8..0.8));
    }
}

#[test]
fn kept_code_that_turns_from_a_small_gain_to_a_loss_goes_back() {
    for seed in 0..20 {
        assert_recovers_within_a_minute(seed, random_methods(seed, 1.15..1.15), random_methods(seed, 0.87..0.87));
    }
}

#[test]
fn kept_code_goes_back_when_the_time_moves_to_where_it_is_slow() {
    for seed in 0..10 {
        let before = vec![Method { cost: 0.8, speed: 1.3 }, Method { cost: 0.2, speed: 1.1 }];
        let after = vec![Method { cost: 0.1, speed: 1.3 }, Method { cost: 0.55, speed: 0.7 }];
        assert_recovers_within_a_minute(seed, before, after);
    }
}

#[test]
fn kept_code_goes_back_when_only_c2_would_gain_from_the_new_phase() {
    // In Lanner's code a request costs the same as before, and so does each method.
    for seed in 0..10 {
        let after = times_as_costly(0.8 / 1.3, random_methods(seed, 0.8..0.8));
        assert_recovers_within_a_minute(seed, random_methods(seed, 1.3..1.3), after);
    }
}

#[test]
fn kept_code_that_turns_slow_goes_back_while_a_long_tail_is_compiled() {
    for seed in 0..12 {
        let methods =
            |speed| [vec![Method { cost: 0.6, speed }], vec![Method { cost: 0.002, speed: 1.0 }; 200]].concat();
        let from = 25.0 + 7.0 * seed as f64;
        let later_phases = vec![Phase { from, methods: methods(0.75) }];
        let (methods, end_at) = (methods(1.3), from + 120.0);
        let outcome =
            Scenario { seed, methods, later_phases, compile_seconds: 0.5, end_at, ..Scenario::default() }.run();
        assert!(outcome.speed(from - 5.0..from) > 1.05, "seed {seed}: the first phase must gain");
        let speed = outcome.speed(from + 60.0..from + 90.0);
        assert!(speed > 0.97, "seed {seed}: {speed}");
    }
}
