//! The sequential test that ends a trial. It asks for much evidence after a few rounds, and for less after many.

use crate::speed::Speed;

/// Only a loss so large that no noise explains it ends a trial before it has the usual rounds.
pub const MIN_ROUNDS_TO_FAIL: usize = 2;
const RUINOUS_SPEED: f64 = 0.4;
pub const MIN_ROUNDS: usize = 5;
pub const MAX_ROUNDS: usize = 36;
/// A gain that needs more rounds than this is not worth holding up the next batch.
const MAX_ROUNDS_OF_SUSPECT: usize = 12;
/// While more code is coming, a batch that is this close to the accepted code gets only this many rounds.
const MAX_CLOSE_DIFFERENCE: f64 = 0.08;
const MAX_ROUNDS_OF_PART: usize = 10;
/// No number of rounds tells code that is as fast from code that is this much slower.
const TOLERANCE: f64 = 0.025;
/// Code is not accepted while its best estimate is more than this below C2's.
const MAX_ESTIMATED_LOSS: f64 = 0.01;
/// A trial goes on until the speed that it reports is this precise.
const MAX_ERROR: f64 = 0.04;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    AtLeastAsFast,
    Slower,
    /// Neither has been shown, and the rounds are used up or would not help.
    Unproven,
}

/// What is known of a batch before its trial.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    New,
    /// It is part of a batch that lost, so it must show a gain.
    Suspect,
    /// It has passed before, so noise alone must not send it back.
    Accepted,
}

/// The application's speed with the batch and with all that was accepted before.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub over_c2: Speed,
    pub over_accepted: Speed,
    pub rounds: usize,
}

/// Returns None while the trial must go on.
pub fn verdict(evidence: Evidence, standing: Standing) -> Option<Verdict> {
    let Evidence { over_c2, over_accepted, rounds } = evidence;
    if rounds < MIN_ROUNDS {
        let is_ruinous = over_c2.ratio() < RUINOUS_SPEED && over_accepted.ratio() < RUINOUS_SPEED;
        return (is_ruinous && standing != Standing::Accepted).then_some(Verdict::Slower);
    }
    let is_last = rounds >= if standing == Standing::Suspect { MAX_ROUNDS_OF_SUSPECT } else { MAX_ROUNDS };
    if is_clear_loss(over_accepted, rounds) || is_clear_loss(over_c2, rounds) {
        return Some(Verdict::Slower);
    }

    // This falls from 3.4 standard errors to 1, so that the many looks do not add up to a false pass.
    let errors = 0.6 + 14.0 / rounds as f64;
    let matches_c2 = over_c2.bound(-errors) > -TOLERANCE && over_c2.log_ratio > -MAX_ESTIMATED_LOSS;
    // A mistake here only gives up a little of the gain.
    let does_no_harm = match standing {
        Standing::Suspect => over_accepted.bound(-errors) > 0.0,
        _ => over_accepted.bound(-errors / 2.0) > -TOLERANCE,
    };
    if matches_c2 && does_no_harm && (over_c2.error <= MAX_ERROR || is_last) {
        return Some(Verdict::AtLeastAsFast);
    }
    let cannot_show_gain = standing == Standing::Suspect && over_accepted.bound(errors / 2.0) < 0.0;
    if !is_last && !cannot_show_gain {
        return None;
    }
    Some(match standing {
        Standing::Accepted if over_c2.bound(1.0) > -TOLERANCE / 2.0 => Verdict::AtLeastAsFast,
        _ if over_accepted.log_ratio < -TOLERANCE => Verdict::Slower,
        _ => Verdict::Unproven,
    })
}

/// A part of a flat profile can lose a little where the whole does not, probably since the callees that it inlines are
/// then in the processor's caches twice. So only a pass or a larger loss is final while more code is coming.
pub fn is_better_judged_with_more(evidence: Evidence, verdict: Option<Verdict>) -> bool {
    let is_close = evidence.over_accepted.log_ratio.abs() < MAX_CLOSE_DIFFERENCE;
    match verdict {
        Some(Verdict::AtLeastAsFast) => false,
        Some(_) => is_close,
        None => is_close && evidence.rounds >= MAX_ROUNDS_OF_PART,
    }
}

pub fn is_clear_loss(speed: Speed, rounds: usize) -> bool {
    speed.bound(2.0 + 10.0 / rounds as f64) < -MAX_ESTIMATED_LOSS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(over_c2: f64, over_accepted: f64, error: f64, rounds: usize, standing: Standing) -> Option<Verdict> {
        let speed = |ratio: f64| Speed { log_ratio: ratio.ln(), error };
        verdict(Evidence { over_c2: speed(over_c2), over_accepted: speed(over_accepted), rounds }, standing)
    }

    #[test]
    fn a_clear_case_ends_early_but_not_at_once() {
        assert_eq!(judge(2.0, 2.0, 0.03, 4, Standing::New), None);
        assert_eq!(judge(2.0, 2.0, 0.03, 5, Standing::New), Some(Verdict::AtLeastAsFast));
        assert_eq!(judge(0.8, 0.8, 0.03, 5, Standing::New), Some(Verdict::Slower));
    }

    #[test]
    fn a_clear_gain_waits_only_for_a_figure_that_is_worth_reporting() {
        assert_eq!(judge(9.0, 9.0, 0.05, MIN_ROUNDS, Standing::New), None);
        assert_eq!(judge(9.0, 9.0, 0.035, MIN_ROUNDS, Standing::New), Some(Verdict::AtLeastAsFast));
    }

    #[test]
    fn ruinous_new_code_gets_no_more_rounds() {
        assert_eq!(judge(0.1, 0.1, 0.3, MIN_ROUNDS_TO_FAIL, Standing::New), Some(Verdict::Slower));
        assert_eq!(judge(0.7, 0.7, 0.01, MIN_ROUNDS_TO_FAIL, Standing::New), None);
        assert_eq!(judge(0.1, 0.1, 0.3, MIN_ROUNDS_TO_FAIL, Standing::Accepted), None);
    }

    #[test]
    fn earlier_gains_do_not_carry_a_loss() {
        assert_eq!(judge(1.6, 0.8, 0.03, 5, Standing::New), Some(Verdict::Slower));
    }

    #[test]
    fn what_noise_hides_is_not_accepted_and_not_taken_away() {
        assert_eq!(judge(0.99, 0.99, 0.05, 20, Standing::New), None);
        assert_eq!(judge(0.99, 0.99, 0.05, MAX_ROUNDS, Standing::New), Some(Verdict::Unproven));
        assert_eq!(judge(0.99, 0.99, 0.05, MAX_ROUNDS, Standing::Accepted), Some(Verdict::AtLeastAsFast));
    }

    #[test]
    fn a_suspect_must_gain() {
        assert_eq!(judge(1.0, 1.0, 0.01, MAX_ROUNDS, Standing::New), Some(Verdict::AtLeastAsFast));
        assert_eq!(judge(1.0, 1.0, 0.01, MAX_ROUNDS, Standing::Suspect), Some(Verdict::Unproven));
    }

    #[test]
    fn a_suspect_that_will_not_gain_gets_no_more_rounds() {
        assert_eq!(judge(0.98, 0.98, 0.01, 8, Standing::Suspect), Some(Verdict::Unproven));
        assert_eq!(judge(0.98, 0.98, 0.03, 8, Standing::Suspect), None);
        assert_eq!(judge(1.0, 1.0, 0.03, MAX_ROUNDS_OF_SUSPECT, Standing::Suspect), Some(Verdict::Unproven));
    }
}
