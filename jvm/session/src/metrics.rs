//! The file of `--metrics-file`, for node_exporter's textfile collector. `docs/status.md` lists the names, which are
//! public.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::session::Session;
use crate::{OTHER_STATES, RUNNING_STATES, Stats, stats};

const PERIOD: Duration = Duration::from_secs(5);

/// The lock is held while the file is written, so that no write follows its removal.
static FILE: Mutex<File> = Mutex::new(File::Unwritten);

enum File {
    Unwritten,
    Written(PathBuf),
    Removed,
}

fn file() -> MutexGuard<'static, File> {
    FILE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes the file even if nothing has changed, so that its age shows that Lanner is alive.
pub fn keep_current(session: &Session, path: &Path) {
    loop {
        let text = encode(&session.stats(), session.jvm_pid, &session.application);
        let mut file = file();
        if matches!(*file, File::Removed) {
            return;
        }
        match write(path, &text) {
            Ok(()) => *file = File::Written(path.into()),
            Err(error) => {
                static WARNING: Once = Once::new();
                WARNING.call_once(|| eprintln!("lanner: cannot write --metrics-file {}: {error:#}", path.display()));
            }
        }
        drop(file);
        thread::sleep(PERIOD);
    }
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    // What is written is also removed, which must never happen to a device or a link.
    if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("it is not a regular file").into());
    }
    stats::replace(path, text.as_bytes())
}

/// Call this before the process ends, since node_exporter would serve the last figures for ever.
pub fn remove_file() {
    if let File::Written(path) = std::mem::replace(&mut *file(), File::Removed) {
        drop(fs::remove_file(path));
    }
}

/// Every metric is a gauge. The encoder names counters as OpenMetrics does, and node_exporter would lose their type.
fn encode(stats: &Stats, jvm_pid: u32, application: &str) -> String {
    // The encoder escapes nothing, and one bad label would cost the whole file.
    let application = application.replace(|c: char| c == '"' || c == '\\' || c.is_control(), "_");
    let labels = [("application", application), ("pid", jvm_pid.to_string())];
    let labels = labels.into_iter().map(|(name, value)| (Cow::from(name), Cow::from(value)));
    let mut registry = Registry::with_prefix_and_labels("lanner_jvm", labels);

    let summary = stats.summary;
    for (name, help, figure) in [
        ("speed_ratio", "The application's speed over its speed on C2's code", summary.speed),
        ("speed_error_ratio", "The standard error of that speed", summary.speed_error),
        ("share_ratio", "The share of the time in compiled Java code that is spent in Lanner's", summary.share),
        ("compiled", "Compilations whose code was installed", Some(stats.compiled as f64)),
        ("declined", "Compilations that Lanner gave up", Some(stats.declined as f64)),
        ("deoptimized", "Installed compilations that were later deoptimized", Some(stats.deoptimized as f64)),
        ("compile_cpu_seconds", "CPU time spent compiling", Some(stats.compile_cpu_ms as f64 / 1000.0)),
    ] {
        let Some(figure) = figure else { continue };
        let gauge = Gauge::<f64, AtomicU64>::default();
        gauge.set(figure);
        registry.register(name, help, gauge);
    }

    let methods = Family::<[(&str, String); 1], Gauge>::default();
    let takeovers = stats.latest_takeovers();
    for state in RUNNING_STATES.into_iter().chain(OTHER_STATES) {
        let count = takeovers.iter().filter(|takeover| takeover.state == state).count();
        methods.get_or_create(&[("state", state.to_string().replace(' ', "_"))]).set(count as i64);
    }
    registry.register("methods", "The methods that are now in each state", methods);

    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes any text");
    text
}

#[cfg(test)]
mod tests {
    use lanner_above_c2::{State, Summary};

    use super::*;
    use crate::headline::tests::{GAIN, stats};

    #[test]
    fn it_holds_the_figures_and_counts_each_method_once() {
        let attempts = [("A.f()V", State::Deoptimized), ("A.f()V", State::OnTrial)];
        let text = encode(&stats(GAIN, &attempts), 7, "a\"b");
        for line in [
            r#"lanner_jvm_speed_ratio{application="a_b",pid="7"} 1.25"#,
            r#"lanner_jvm_speed_error_ratio{application="a_b",pid="7"} 0.05"#,
            r#"lanner_jvm_share_ratio{application="a_b",pid="7"} 0.875"#,
            r#"lanner_jvm_methods{application="a_b",pid="7",state="on_trial"} 1"#,
            r#"lanner_jvm_methods{application="a_b",pid="7",state="deoptimized"} 0"#,
        ] {
            assert!(text.lines().any(|found| found == line), "{line} is not in {text}");
        }
    }

    #[test]
    fn unknown_figures_are_left_out() {
        let text = encode(&stats(Summary { share: Some(0.5), ..Summary::default() }, &[]), 7, "app");
        assert!(text.contains("lanner_jvm_share_ratio{") && !text.contains("speed"), "{text}");
    }
}
