//! A thread that never leaves C2's code for a loop, which has inlined the hot method.

use lanner_above_c2::State;

use crate::outcome::LoopEvent::{self, BanLifted, Banned, CompiledWithCalls, CompiledWithInlining, Evicted};
use crate::scenario::{Scenario, Shape, equal_methods};

const OPENED: [LoopEvent; 4] = [Banned, Evicted, CompiledWithCalls, BanLifted];
const OPENED_AND_CLOSED: [LoopEvent; 6] =
    [Banned, Evicted, CompiledWithCalls, BanLifted, Evicted, CompiledWithInlining];

fn stuck_loop(seed: u64, speed: f64) -> Scenario {
    Scenario { seed, shape: Shape::StuckLoop, methods: equal_methods(&[speed]), ..Scenario::default() }
}

#[test]
fn a_loop_calls_code_that_pays() {
    for (seed, has_cached_code) in (0..6).zip([false, true].into_iter().cycle()) {
        let outcome = Scenario { has_cached_code, ..stuck_loop(seed, 2.0) }.run();
        assert_eq!(outcome.loop_events, OPENED, "seed {seed}");
        assert_eq!(outcome.states(), [State::Kept], "seed {seed}");
        assert!(outcome.speed(60.0..120.0) > 1.7, "seed {seed}: {}", outcome.speed(60.0..120.0));
    }
}

#[test]
fn a_loop_inlines_again_if_the_code_does_not_pay() {
    // The second is fast enough to be kept, but does not make up for the calls.
    for speed in [0.8, 1.02] {
        for seed in 0..5 {
            let outcome = Scenario { end_at: 400.0, ..stuck_loop(seed, speed) }.run();
            assert_eq!(outcome.loop_events, OPENED_AND_CLOSED, "seed {seed} at {speed}x");
            assert_eq!(outcome.speed(60.0..400.0), 1.0, "seed {seed} at {speed}x");
            // The user must not be told of a gain that the application no longer has.
            assert_eq!((outcome.summary.share, outcome.summary.speed), (Some(0.0), Some(1.0)), "seed {seed}");
        }
    }
}

#[test]
fn noise_in_one_of_several_callees_does_not_keep_a_loop_calling() {
    for seed in 0..10 {
        let outcome = Scenario { methods: equal_methods(&[1.02; 3]), ..stuck_loop(seed, 1.02) }.run();
        assert_eq!(outcome.loop_events.last(), Some(&CompiledWithInlining), "seed {seed}");
        assert_eq!(outcome.speed(90.0..120.0), 1.0, "seed {seed}");
    }
}

#[test]
fn a_request_to_give_back_lets_the_loop_inline_again() {
    let outcome = Scenario { give_back_during: 60.0..f64::INFINITY, ..stuck_loop(0, 2.0) }.run();
    assert_eq!(outcome.loop_events, OPENED_AND_CLOSED);
    assert_eq!(outcome.speed(65.0..120.0), 1.0);
}

#[test]
fn a_loop_calls_the_same_code_again_once_the_request_is_withdrawn() {
    let outcome = Scenario { give_back_during: 40.0..60.0, ..stuck_loop(0, 2.0) }.run();
    assert!(outcome.speed(70.0..120.0) > 1.7, "{}", outcome.speed(70.0..120.0));
    assert_eq!((outcome.states(), outcome.offer_times.len()), (vec![State::Kept], 1));
}
