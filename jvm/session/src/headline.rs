//! The stats in a sentence or two, as `lanner status` and `lanner explain` open with them.

use hashbrown::HashMap;
use lanner_above_c2::{Activity, State, Takeover};

use crate::Stats;

/// A 95% interval reaches this many standard errors to each side.
const INTERVAL_ERRORS: f64 = 1.96;

/// The states in which a method runs in Lanner's code.
pub const RUNNING_STATES: [State; 2] = [State::Kept, State::Unverified];
/// The states in which it does not. Code on trial runs only in its turns.
pub const OTHER_STATES: [State; 4] = [State::OnTrial, State::GivenBack, State::Deoptimized, State::PassedOver];

impl Stats {
    /// Returns the last attempt at each method. The method with the most time comes first.
    pub fn latest_takeovers(&self) -> Vec<&Takeover> {
        let mut latest = HashMap::new();
        for takeover in &self.takeovers {
            latest.insert(&takeover.name, takeover);
        }
        let mut latest: Vec<_> = latest.into_values().collect();
        latest.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.name.cmp(&b.name)));
        latest
    }

    /// Whether the tier above C2 has any code in use.
    pub fn has_running_code(&self) -> bool {
        self.latest_takeovers().iter().any(|takeover| RUNNING_STATES.contains(&takeover.state))
    }

    /// Returns the 95% interval of the application's speed.
    pub fn speed_interval(&self) -> Option<(f64, f64)> {
        let speed = self.summary.speed?;
        let reach = INTERVAL_ERRORS * self.summary.speed_error?;
        Some(((speed - reach).max(0.0), speed + reach))
    }

    /// Says what Lanner has gained, or why it does nothing.
    pub fn headline(&self) -> String {
        if !self.has_running_code() {
            return self.activity_sentence();
        }
        let speed = match (self.summary.speed, self.speed_interval()) {
            (Some(speed), Some((low, high))) => format!("{speed:.2}x C2's speed (95% interval {low:.2}-{high:.2})"),
            (Some(speed), None) => format!("{speed:.2}x C2's speed"),
            (None, _) => "Speed not measured yet".into(),
        };
        match self.summary.share {
            Some(share) => format!("{speed}; {:.0}% of compiled time in Lanner's code.", 100.0 * share),
            None => format!("{speed}; the share of time in Lanner's code is not known yet."),
        }
    }

    /// Says what Lanner is doing, and what keeps it from doing more.
    pub fn activity_sentence(&self) -> String {
        let activity = self.activity;
        match (activity, self.summary.hindrance) {
            (Activity::Waiting, _) => format!("{activity}: it lets the JVM warm up first (see --start-after)."),
            (Activity::Replacing, _) => format!("{activity}, so it has no C2 to compare with."),
            (Activity::ShortOfMemory, _) => format!("{activity}: the heap, metaspace or container is short."),
            (Activity::Stopped, _) => format!("{activity}, as asked. --take-over resumes its work."),
            (_, Some(hindrance)) => format!("{activity}: {hindrance}."),
            (_, None) if self.has_running_code() => format!("{activity}."),
            (_, None) => format!("{activity}, and no method runs in its code."),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use lanner_above_c2::{Hindrance, Summary};

    use super::*;

    pub fn stats(summary: Summary, attempts: &[(&str, State)]) -> Stats {
        let takeover = |&(name, state): &(&str, State)| Takeover {
            name: name.into(),
            state,
            reasons: Vec::new(),
            share: 0.1,
            speed: None,
            speed_error: None,
            compilations: Vec::new(),
        };
        let takeovers = attempts.iter().map(takeover).collect();
        Stats { activity: Activity::Resting, summary, takeovers, ..Stats::default() }
    }

    pub const GAIN: Summary =
        Summary { speed: Some(1.25), speed_error: Some(0.05), share: Some(0.875), hindrance: None };

    #[test]
    fn it_gives_the_figures_that_are_known() {
        let headline = |summary| stats(summary, &[("A.f()V", State::Kept)]).headline();
        assert_eq!(headline(GAIN), "1.25x C2's speed (95% interval 1.15-1.35); 88% of compiled time in Lanner's code.");
        assert!(headline(Summary { speed: None, ..GAIN }).starts_with("Speed not measured yet; 88% of"));
        assert!(headline(Summary { share: None, ..GAIN }).ends_with("is not known yet."));
        assert!(headline(Summary { speed_error: Some(1.0), ..GAIN }).contains("interval 0.00-3.21"));
    }

    #[test]
    fn it_claims_no_gain_once_no_code_runs() {
        let mut stats = stats(GAIN, &[("A.f()V", State::Kept), ("A.f()V", State::GivenBack)]);
        assert_eq!(stats.headline(), "Lanner is resting, and no method runs in its code.");
        stats.summary.hindrance = Some(Hindrance::Idle);
        assert_eq!(stats.headline(), format!("Lanner is resting: {}.", Hindrance::Idle));
        stats.activity = Activity::Stopped;
        assert!(stats.headline().contains("--take-over"));
    }
}
