//! What a steady application keeps, and what the tier says of it.

use lanner_above_c2::{Hindrance, State};
use lanner_cache::Mark;

use crate::scenario::{Method, Phase, START_AFTER, Scenario, Shape, equal_methods, random_methods, times_as_costly};

fn assert_kept_and_reported_truly(request_cost: f64) {
    let mut misses = Vec::new();
    for seed in 0..10 {
        let methods = times_as_costly(request_cost, random_methods(seed, 1.1..1.8));
        let outcome = Scenario { seed, methods, collector_cost: 0.1 * request_cost, ..Scenario::default() }.run();
        assert!(outcome.given_back().is_empty(), "seed {seed}: {:?}", outcome.given_back());
        assert!(outcome.lanner_share(100.0..120.0) > 0.85, "seed {seed}: {}", outcome.lanner_share(100.0..120.0));
        let truth = outcome.speed(100.0..120.0);
        let (speed, error) = (outcome.summary.speed.unwrap(), outcome.summary.speed_error.unwrap());
        assert!(error <= 0.08 * speed, "seed {seed}: {speed} give or take {error}");
        if (speed - truth).abs() > 2.0 * error {
            misses.push((seed, speed, error, truth));
        }
    }
    assert!(misses.len() <= 1, "{misses:?}");
}

#[test]
fn faster_code_is_kept_and_its_speed_is_reported_truly() {
    assert_kept_and_reported_truly(1.0);
}

#[test]
fn requests_that_are_longer_than_a_turn_are_measured_as_truly() {
    assert_kept_and_reported_truly(300.0);
}

#[test]
fn the_turns_of_c2_s_code_are_not_shown_as_the_application_s_profile() {
    let outcome = Scenario { methods: equal_methods(&[1.5]), ..Scenario::default() }.run();
    let kept_at = outcome.verdict_times()[0];
    assert!(outcome.c2_last_shown_at > 0.0 && outcome.c2_last_shown_at <= kept_at, "{}", outcome.c2_last_shown_at);
}

#[test]
fn a_flat_profile_is_covered_in_few_trials() {
    for seed in 0..2 {
        let methods = equal_methods(&[1.2; 200]);
        let outcome = Scenario { seed, methods, end_at: 130.0, ..Scenario::default() }.run();
        assert!(outcome.lanner_share(120.0..130.0) >= 0.85, "seed {seed}: {}", outcome.lanner_share(120.0..130.0));
        assert!(outcome.verdict_times().len() <= 12, "seed {seed}: {:?}", outcome.verdict_times());
    }
}

#[test]
fn slower_code_is_soon_given_back_and_costs_little_after_that() {
    let mut misses = Vec::new();
    for seed in 0..10 {
        let methods = random_methods(seed, 0.8..0.8);
        let outcome = Scenario { seed, methods, end_at: 400.0, ..Scenario::default() }.run();
        assert!(outcome.first_run() < 30.0, "seed {seed}");
        let (soon, later) = (outcome.speed(90.0..120.0), outcome.speed(90.0..400.0));
        if soon <= 0.97 || later <= 0.98 {
            misses.push((seed, soon, later));
        }
    }
    assert!(misses.len() <= 1, "{misses:?}");
}

#[test]
fn stress_slow_costs_the_application_only_what_a_slower_batch_would() {
    let methods = equal_methods(&[1.5; 20]);
    let outcome = Scenario { methods, noise: 0.01, has_stress_slow: true, ..Scenario::default() }.run();
    let slowed = outcome.steps.iter().filter(|step| step.speed < 1.0);
    let whole_batch = slowed.max_by(|first, second| first.lanner_share.total_cmp(&second.lanner_share)).unwrap();
    // That batch has about 60% of the time.
    assert!((0.86..0.92).contains(&whole_batch.speed), "{}", whole_batch.speed);
    assert!(outcome.speed(90.0..120.0) > 0.97, "{}", outcome.speed(90.0..120.0));
}

#[test]
fn stress_slow_corrects_a_first_measurement_that_was_too_low() {
    let later_phases = vec![Phase { from: START_AFTER + 5.0, methods: equal_methods(&[2.0]) }];
    let outcome = Scenario { later_phases, noise: 0.01, has_stress_slow: true, ..Scenario::default() }.run();
    let last = outcome.takeovers.last().unwrap();
    assert!(last.state == State::GivenBack && last.reasons[0].contains("its batch"), "{:?}", outcome.takeovers);
    assert!(outcome.takeovers.iter().all(|it| it.state != State::Kept), "{:?}", outcome.takeovers);
}

#[test]
fn the_good_part_of_a_losing_batch_is_kept() {
    for seed in 0..10 {
        let mut methods = vec![Method { cost: 0.1, speed: 1.4 }; 7];
        methods[0] = Method { cost: 0.4, speed: 0.5 };
        let outcome = Scenario { seed, methods, ..Scenario::default() }.run();
        let (bad, others) = outcome.takeovers.split_first().unwrap();
        assert_eq!((bad.name.as_str(), bad.state), ("App.m0()V", State::GivenBack), "seed {seed}");
        assert!(outcome.offer_times[1] < outcome.first_run(), "the bad method must not be tried alone");
        // All six good methods would give 1.18x.
        assert!(outcome.speed(100.0..120.0) > 1.14, "seed {seed}: {}, {others:?}", outcome.speed(100.0..120.0));
    }
}

#[test]
fn nothing_is_kept_if_no_unit_of_work_is_called() {
    for has_cached_code in [false, true] {
        let outcome = Scenario { shape: Shape::EndlessCalls, has_cached_code, ..Scenario::default() }.run();
        assert_eq!(outcome.states(), [State::GivenBack]);
        assert_eq!(outcome.lanner_share(30.0..120.0), 0.0);
        assert_eq!((outcome.summary.hindrance, outcome.summary.speed), (Some(Hindrance::NoUnitOfWork), None));
    }
}

#[test]
fn cached_code_runs_at_once_and_is_judged_but_not_compiled_again() {
    let outcome = Scenario { methods: equal_methods(&[1.5; 4]), has_cached_code: true, ..Scenario::default() }.run();
    assert_eq!(outcome.lanner_share(0.1..START_AFTER), 1.0);
    assert_eq!(outcome.states(), [State::Kept; 4]);
    assert_eq!(outcome.marks.iter().map(|&(_, mark)| mark).collect::<Vec<_>>(), [Mark::Kept; 4]);
    assert_eq!(outcome.offer_times.len(), 0);
}

#[test]
fn cached_code_that_is_slow_now_goes_back() {
    for seed in 0..10 {
        let methods = random_methods(seed, 0.8..0.8);
        let outcome = Scenario { seed, methods, has_cached_code: true, ..Scenario::default() }.run();
        assert!(outcome.speed(0.0..START_AFTER) < 0.85);
        assert!(outcome.speed(60.0..120.0) > 0.97, "seed {seed}: {}", outcome.speed(60.0..120.0));
        assert!(outcome.marks.iter().any(|&(_, mark)| mark == Mark::GivenBack), "seed {seed}");
        assert_eq!(outcome.offer_times.len(), 0, "seed {seed}");
    }
}

#[test]
fn a_deoptimized_method_is_retried_a_few_times() {
    let recovers = Scenario { failing_compilations: 2, ..Scenario::default() }.run();
    assert_eq!(recovers.states(), [State::Deoptimized, State::Deoptimized, State::Kept]);
    let hopeless = Scenario { failing_compilations: usize::MAX, end_at: 600.0, ..Scenario::default() }.run();
    assert_eq!(hopeless.states(), [State::Deoptimized; 6]);
    assert_eq!(hopeless.marks, []);
}

#[test]
fn a_method_that_c2_inlines_as_its_trial_begins_is_not_kept_and_its_caller_is() {
    let inlined_from = Scenario::default().run().first_run();
    let outcome = Scenario { inlined_from, ..Scenario::default() }.run();
    assert_eq!(outcome.states(), [State::GivenBack, State::Kept], "{:?}", outcome.takeovers);
    assert_eq!(outcome.takeovers[1].name, "App.request()V");
    assert_eq!(outcome.marks.iter().map(|&(_, mark)| mark).collect::<Vec<_>>(), [Mark::Kept]);
    assert!(outcome.speed(inlined_from + 10.0..120.0) > 1.35, "{}", outcome.speed(inlined_from + 10.0..120.0));
}

#[test]
fn a_large_gain_that_c2_has_inlined_away_is_soon_missed() {
    for inlined_from in [30.0, 31.0, 32.0, 33.0, 34.0] {
        let outcome = Scenario { methods: equal_methods(&[10.0]), inlined_from, ..Scenario::default() }.run();
        assert_eq!(outcome.takeovers[1].name, "App.request()V");
        assert!(outcome.offer_times[1] < inlined_from + 3.5, "{inlined_from}: {:?}", outcome.offer_times);
    }
}

#[test]
fn a_machine_whose_speed_jumps_does_not_draw_a_trial_out() {
    let trial_seconds = |seed| {
        let outcome = Scenario { seed, noise: 0.25, end_at: 40.0, ..Scenario::default() }.run();
        outcome.verdict_times()[0] - outcome.first_run()
    };
    let mean = (0..20).map(trial_seconds).sum::<f64>() / 20.0;
    assert!(mean < 5.0, "{mean}");
}

#[test]
fn the_error_allows_for_more_luck_if_one_method_holds_the_time() {
    let error = |speeds: &[f64]| {
        let summary = Scenario { methods: equal_methods(speeds), noise: 0.0, ..Scenario::default() }.run().summary;
        summary.speed_error.unwrap() / summary.speed.unwrap()
    };
    assert!((0.066..0.07).contains(&error(&[1.5])), "{}", error(&[1.5]));
    assert!((0.03..0.034).contains(&error(&[1.5; 20])), "{}", error(&[1.5; 20]));
}

#[test]
fn a_part_of_a_flat_profile_that_loses_a_little_is_judged_with_the_rest() {
    for seed in 0..5 {
        let mut methods = vec![Method { cost: 0.007, speed: 1.15 }; 100];
        methods[..10].fill(Method { cost: 0.04, speed: 0.9 });
        let outcome = Scenario { seed, methods, compile_seconds: 0.4, end_at: 140.0, ..Scenario::default() }.run();
        assert!(outcome.lanner_share(130.0..140.0) > 0.85, "seed {seed}: {:?}", outcome.given_back());
        assert!(outcome.speed(10.0..140.0) > 0.99, "seed {seed}: {}", outcome.speed(10.0..140.0));
    }
}

/// Returns 20 callers of this speed, each with a helper of this cost.
fn callers_with_helpers(caller_speed: f64, helper_cost: f64) -> Scenario {
    let callers = [Method { cost: 0.04, speed: caller_speed }; 20];
    let helpers = [Method { cost: helper_cost, speed: 1.1 }; 20];
    Scenario { methods: [callers, helpers].concat(), helpers: 20..40, noise: 0.02, ..Scenario::default() }
}

#[test]
fn a_batch_that_loses_a_little_is_judged_with_the_callees_that_only_it_calls() {
    for seed in 0..5 {
        let outcome = Scenario { seed, compile_seconds: 0.02, ..callers_with_helpers(1.02, 0.01) }.run();
        assert!(outcome.lanner_share(110.0..120.0) > 0.85, "seed {seed}: {}", outcome.lanner_share(110.0..120.0));
        assert!(outcome.speed(10.0..120.0) > 1.0, "seed {seed}: {}", outcome.speed(10.0..120.0));
    }
}

#[test]
fn the_callees_that_only_kept_code_calls_are_soon_compiled() {
    for seed in 0..5 {
        let outcome = Scenario { seed, compile_seconds: 0.4, ..callers_with_helpers(1.3, 0.0075) }.run();
        // The first two trials keep the callers.
        let kept_at = outcome.verdict_times()[1];
        let next_offer = outcome.offer_times.iter().find(|&&time| time > kept_at).unwrap();
        assert!(next_offer - kept_at < 2.0, "seed {seed}: {kept_at}, {next_offer}");
    }
}

#[test]
fn a_level_caller_waits_for_the_callees_that_were_compiled_during_its_trial() {
    for seed in 0..5 {
        let methods = vec![Method { cost: 0.5, speed: 1.25 }, Method { cost: 0.5, speed: 3.0 }];
        let outcome =
            Scenario { seed, methods, helpers: 1..2, noise: 0.01, compile_seconds: 0.02, ..Scenario::default() }.run();
        assert!(outcome.speed(40.0..120.0) > 1.5, "seed {seed}: {}", outcome.speed(40.0..120.0));
    }
}

#[test]
fn one_slow_method_does_not_take_the_top_of_a_flat_profile_back_with_it() {
    for seed in 0..5 {
        let mut methods = vec![Method { cost: 0.004, speed: 1.1 }; 120];
        methods[..12].fill(Method { cost: 0.045, speed: 1.0 });
        methods[0].speed = 0.2;
        let outcome = Scenario { seed, methods, compile_seconds: 0.3, ..Scenario::default() }.run();
        assert!(outcome.given_back().iter().any(|takeover| takeover.name == "App.m0()V"), "seed {seed}");
        assert!(outcome.speed(100.0..120.0) > 1.0, "seed {seed}: {}", outcome.speed(100.0..120.0));
        // Without the whole first batch it would be 41%.
        assert!(outcome.lanner_share(110.0..120.0) > 0.65, "seed {seed}: {}", outcome.lanner_share(110.0..120.0));
    }
}

#[test]
fn code_stays_though_its_gain_makes_every_unit_too_frequent() {
    for (speed, has_cached_code) in [(10.0, false), (10.0, true), (40.0, false), (40.0, true)] {
        let methods = times_as_costly(0.001, equal_methods(&[speed]));
        let outcome =
            Scenario { methods, collector_cost: 0.0, has_cached_code, end_at: 700.0, ..Scenario::default() }.run();
        assert_eq!(outcome.states(), [State::Kept], "{speed} {has_cached_code}");
        assert_eq!(outcome.verdict_times().len(), 2, "{speed} {has_cached_code}");
    }
}
