//! Logs the exceptions that the agent caught, without flooding the log.

use lanner_protocol::Caught;

/// Logs each kind when it first appears, and again when its count reaches 10, 100, 1,000 and so on.
pub fn log_news(before: &Caught, now: &Caught) {
    for (index, kind) in now.kinds.iter().enumerate() {
        let count_before = before.kinds.get(index).map_or(0, |earlier| earlier.count);
        if kind.count.checked_ilog10() == count_before.checked_ilog10() {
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
