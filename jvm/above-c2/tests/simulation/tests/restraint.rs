//! When the tier must wait, and how little it may cost.

use lanner_above_c2::{Activity, Hindrance, State};

use crate::scenario::{Method, Phase, START_AFTER, Scenario, equal_methods, random_methods};

#[test]
fn sampling_waits_for_the_start() {
    let outcome = Scenario { has_cached_code: true, ..Scenario::default() }.run();
    assert_eq!(outcome.sampled_share(0.0..START_AFTER), 0.0);
    assert!(outcome.sampled_share(START_AFTER..START_AFTER + 1.0) > 0.0);
}

#[test]
fn nothing_is_compared_while_c2_is_warming_up() {
    for has_cached_code in [false, true] {
        let methods = equal_methods(&[1.5; 4]);
        let scenario = Scenario { methods, warm_at: 60.0, has_cached_code, ..Scenario::default() };
        let outcome = scenario.run();
        assert!(outcome.offer_times.iter().all(|&time| time >= 60.0), "{:?}", outcome.offer_times);
        assert!(outcome.verdict_times()[0] > 60.0, "{:?}", outcome.verdict_times());
        assert_eq!(outcome.states(), [State::Kept; 4]);
        let summary = Scenario { end_at: 55.0, ..scenario }.run().summary;
        assert_eq!((summary.hindrance, summary.speed), (Some(Hindrance::WarmingUp), None));
    }
}

#[test]
fn compiling_stays_within_its_budget_and_the_agent_still_hears_from_the_tier() {
    let methods = equal_methods(&[1.5; 40]);
    let scenario = Scenario { methods, compile_seconds: 0.5, cpu_budget_percent: 10, ..Scenario::default() };
    let outcome = scenario.run();
    let times = &outcome.offer_times;
    assert!(times.len() >= 15, "most of the budget must be used: {times:?}");
    for (first, start) in times.iter().enumerate() {
        for (earlier_offers, end) in times[first..].iter().enumerate() {
            // A second may have been saved up.
            assert!(0.5 * earlier_offers as f64 <= 1.01 + 0.1 * (end - start), "{times:?}");
        }
    }
    assert!(outcome.longest_silence < 1.5, "{}", outcome.longest_silence);
}

#[test]
fn an_idle_jvm_is_left_alone() {
    let outcome = Scenario { busy_cpus: Box::new(|_| 0.01), ..Scenario::default() }.run();
    assert_eq!((outcome.activity, outcome.summary.hindrance), (Activity::Resting, Some(Hindrance::Idle)));
    assert_eq!((outcome.sampled_share(0.0..120.0), outcome.offer_times.len()), (0.0, 0));
    assert!(outcome.longest_silence < 1.5, "{}", outcome.longest_silence);
}

#[test]
fn a_jvm_that_is_short_of_memory_is_left_alone() {
    let outcome = Scenario { free_megabytes: 100, ..Scenario::default() }.run();
    assert_eq!(outcome.activity, Activity::ShortOfMemory);
    assert_eq!((outcome.sampled_share(0.0..120.0), outcome.offer_times.len()), (0.0, 0));
}

#[test]
fn a_settled_tier_samples_little_and_holds_few_trials() {
    for seed in 0..5 {
        let methods = random_methods(seed, 1.1..1.8);
        let outcome = Scenario { seed, methods, end_at: 1000.0, ..Scenario::default() }.run();
        let settled = 120.0..1000.0;
        assert!(outcome.sampled_share(settled.clone()) < 0.25, "seed {seed}: {}", outcome.sampled_share(settled));
        let trials = outcome.verdict_times().into_iter().filter(|time| settled.contains(time));
        assert!(trials.count() <= 3, "seed {seed}: {:?}", outcome.verdict_times());
    }
}

#[test]
fn a_ruinous_method_runs_for_about_a_second() {
    let outcome = Scenario { methods: equal_methods(&[0.1]), ..Scenario::default() }.run();
    let seconds = 120.0 * outcome.lanner_share(0.0..120.0);
    assert!(seconds > 0.0 && seconds < 1.2, "{seconds}");
}

#[test]
fn a_batch_with_little_of_the_time_waits_for_more_methods() {
    let methods = equal_methods(&[1.2; 100]);
    let outcome = Scenario { methods, compile_seconds: 0.5, end_at: 60.0, ..Scenario::default() }.run();
    let first_batch = outcome.offer_times.iter().filter(|&&time| time < outcome.first_run()).count();
    assert!((18..40).contains(&first_batch), "{first_batch}");
}

#[test]
fn the_long_tail_is_not_compiled_once_much_of_the_time_has_gone_back() {
    let offers = |speed| {
        let mut methods = vec![Method { cost: 0.001, speed: 1.0 }; 300];
        methods.push(Method { cost: 0.7, speed });
        Scenario { methods, ..Scenario::default() }.run().offer_times.len()
    };
    let (after_loss, after_gain) = (offers(0.7), offers(1.3));
    assert!(after_gain > 150 && after_loss < 75, "{after_loss} and {after_gain}");
}

#[test]
fn only_roots_with_little_time_are_minor() {
    let mut methods = vec![Method { cost: 0.002, speed: 1.2 }; 200];
    methods[..3].fill(Method { cost: 0.2, speed: 1.2 });
    let outcome = Scenario { methods, ..Scenario::default() }.run();
    assert!(outcome.minor_roots.len() > outcome.offer_times.len() * 3 / 4, "{:?}", outcome.minor_roots);
    assert!(outcome.takeovers[..3].iter().all(|takeover| !outcome.minor_roots.contains(&takeover.name)));
}

#[test]
fn a_large_batch_runs_for_two_seconds_before_it_is_compared() {
    let outcome = Scenario { methods: equal_methods(&[1.2; 50]), end_at: 40.0, ..Scenario::default() }.run();
    let on_c2_again = outcome.steps.iter().find(|step| step.start > outcome.first_run() && step.lanner_share == 0.0);
    let seconds = on_c2_again.unwrap().start - outcome.first_run();
    assert!((2.0..3.0).contains(&seconds), "{seconds}");
}

#[test]
fn a_small_fall_of_the_covered_share_starts_no_more_compiling_and_a_large_one_does() {
    let later_offers = |new_cost| {
        let methods = [vec![Method { cost: 1.0, speed: 1.0 }], vec![Method { cost: 0.0, speed: 1.0 }; 4]].concat();
        let mut later = methods.clone();
        later[1..].fill(Method { cost: new_cost / 4.0, speed: 1.0 });
        let later_phases = vec![Phase { from: 60.0, methods: later }];
        let outcome = Scenario { methods, later_phases, noise: 0.01, end_at: 300.0, ..Scenario::default() }.run();
        assert_eq!(outcome.states()[0], State::Kept);
        outcome.offer_times.len() - 1
    };
    // These leave 88.5% and 77% of the time covered.
    assert_eq!(later_offers(0.13), 0);
    assert!(later_offers(0.3) >= 3);
}

#[test]
fn calls_are_seldom_counted_while_the_next_batch_is_compiled() {
    let methods = equal_methods(&[1.2; 200]);
    let outcome = Scenario { methods, compile_seconds: 0.5, ..Scenario::default() }.run();
    let first_verdict = outcome.verdict_times()[0];
    let gathering = first_verdict..first_verdict + 20.0;
    assert!(outcome.sampled_share(gathering.clone()) > 0.95);
    assert!(outcome.counted_share(gathering.clone()) < 0.3, "{}", outcome.counted_share(gathering));
}

#[test]
fn nothing_is_sampled_or_counted_while_a_half_waits_for_its_trial() {
    let outcome = Scenario { methods: equal_methods(&[0.3; 40]), end_at: 60.0, ..Scenario::default() }.run();
    assert!(outcome.states().contains(&State::OnTrial), "{:?}", outcome.states());
    assert!(outcome.sampled_share(25.0..60.0) < 0.15, "{}", outcome.sampled_share(25.0..60.0));
    assert!(outcome.counted_share(25.0..60.0) < 0.15, "{}", outcome.counted_share(25.0..60.0));
}

#[test]
fn a_look_counts_no_calls_if_no_code_is_kept() {
    let methods = equal_methods(&[0.8]);
    let outcome = Scenario { methods, ..Scenario::default() }.run();
    assert_eq!(outcome.states(), [State::GivenBack]);
    let after_verdict = outcome.verdict_times()[0] + 0.1..120.0;
    assert!(outcome.sampled_share(after_verdict.clone()) > 0.1);
    assert_eq!(outcome.counted_share(after_verdict), 0.0);
}

#[test]
fn nothing_is_tried_for_two_minutes_after_a_batch_and_its_better_half_have_lost() {
    let methods = [vec![Method { cost: 0.05, speed: 0.8 }; 12], vec![Method { cost: 0.004, speed: 0.8 }; 100]].concat();
    let outcome = Scenario { methods, noise: 0.01, compile_seconds: 0.3, end_at: 300.0, ..Scenario::default() }.run();
    assert!(outcome.lanner_share(10.0..45.0) > 0.0);
    assert_eq!(outcome.lanner_share(45.0..145.0), 0.0);
    assert!(!outcome.offer_times.iter().any(|time| (45.0..145.0).contains(time)), "{:?}", outcome.offer_times);
    assert!(outcome.lanner_share(145.0..300.0) > 0.0);
}
