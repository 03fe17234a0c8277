//! The user's request to return every method to C2, and its withdrawal.

use lanner_above_c2::{Activity, State};

use crate::scenario::{Scenario, equal_methods};

/// Lanner's code must stop within this many seconds.
const DELAY: f64 = 1.5;

fn one_batch() -> Scenario {
    Scenario { methods: equal_methods(&[1.5]), ..Scenario::default() }
}

/// Returns moments all through the first trial.
fn moments_in_trial() -> Vec<f64> {
    let undisturbed = one_batch().run();
    let (start, end) = (undisturbed.first_run(), undisturbed.verdict_times()[0]);
    (0..10).map(|tenth| start + (end - start) * f64::from(tenth) / 10.0).collect()
}

#[test]
fn a_request_in_the_middle_of_a_trial_stops_all_code_and_is_no_verdict() {
    for moment in moments_in_trial() {
        let outcome = Scenario { give_back_during: moment..f64::INFINITY, ..one_batch() }.run();
        assert_eq!(outcome.lanner_share(moment + DELAY..120.0), 0.0, "at {moment} s");
        assert_eq!(outcome.sampled_share(moment + 5.0..120.0), 0.0, "at {moment} s");
        assert_eq!((outcome.activity, outcome.states()), (Activity::Stopped, vec![State::GivenBack]));
        assert_eq!(outcome.marks, [], "at {moment} s");
        assert!(outcome.longest_silence < 1.5, "at {moment} s: {}", outcome.longest_silence);
    }
}

#[test]
fn a_trial_goes_on_with_the_same_code_once_the_request_is_withdrawn() {
    for moment in moments_in_trial() {
        let outcome = Scenario { give_back_during: moment..60.0, ..one_batch() }.run();
        assert_eq!(outcome.lanner_share(moment + DELAY..60.0), 0.0, "at {moment} s");
        assert!(outcome.lanner_share(80.0..120.0) > 0.95, "at {moment} s");
        assert_eq!((outcome.states(), outcome.offer_times.len()), (vec![State::Kept], 1), "at {moment} s");
    }
}

#[test]
fn kept_code_runs_again_as_soon_as_the_request_is_withdrawn() {
    let outcome = Scenario { give_back_during: 40.0..60.0, ..one_batch() }.run();
    assert_eq!(outcome.lanner_share(40.0 + DELAY..60.0), 0.0);
    assert!(outcome.lanner_share(60.0 + DELAY..120.0) > 0.95);
    assert!(outcome.lanner_share(60.0..60.0 + DELAY) > 0.0);
    assert_eq!((outcome.states(), outcome.offer_times.len()), (vec![State::Kept], 1));
    assert!(outcome.summary.speed.is_some());
}
