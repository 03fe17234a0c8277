//! Logs the exceptions that the agent caught, without flooding the log.

use lanner_protocol::Caught;

/// Logs each kind when it first appears, and again when its count reaches 10, 100, 1,000 and so on.
pub fn log_news(before: &Caught, now: &Caught) {
    for (index, kind) in now.kinds.iter().enumerate() {
        let count_before = before.kinds.get(index).map_or(0, |earlier| earlier.count);
        if !is_worth_logging(count_before, kind.count) {
            continue;
        }
        let details = format!("while {} ({} so far): {}", kind.activity, kind.count, kind.description);
        let details = details.replace('\n', " ");
        if kind.is_expected {
            tracing::info!("the agent caught an expected exception {details}");
        } else {
            tracing::warn!("the agent caught a fault {details}");
        }
    }
}

fn is_worth_logging(count_before: u64, count_now: u64) -> bool {
    count_now.checked_ilog10() != count_before.checked_ilog10()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns those of a kind's reported counts that get a line in the log.
    fn logged(reported_counts: impl IntoIterator<Item = u64>) -> Vec<u64> {
        let mut logged = Vec::new();
        let mut count_before = 0;
        for count in reported_counts {
            if is_worth_logging(count_before, count) {
                logged.push(count);
            }
            count_before = count;
        }
        logged
    }

    #[test]
    fn a_kind_is_logged_when_it_appears_and_at_each_power_of_ten() {
        assert_eq!(logged(1..=5000), [1, 10, 100, 1000]);
    }

    #[test]
    fn the_lines_depend_on_when_the_agent_reports() {
        assert_eq!(logged([50, 100, 150]), [50, 100]);
        assert_eq!(logged([1, 14, 50, 50, 100, 150]), [1, 14, 100]);
    }
}
