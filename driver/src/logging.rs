//! Where a compiling process's log and panics go.

use std::fs::File;
use std::path::Path;

use tracing::Level;
use tracing_subscriber::fmt::format::FmtSpan;

/// The level that `LANNER_LOG` asks for.
pub(crate) fn requested_level() -> Option<Level> {
    std::env::var("LANNER_LOG").ok()?.parse().ok()
}

/// Keeps panics off the application's stderr, since each is caught and reported. `LANNER_LOG=debug` shows them,
/// with the time of every stage.
pub fn start(path: Option<&Path>) {
    let level = requested_level();
    let spans = if level.is_some() { FmtSpan::CLOSE } else { FmtSpan::NONE };
    let log = tracing_subscriber::fmt().with_max_level(level.unwrap_or(Level::INFO)).with_span_events(spans);
    // These fail only if logging has started already.
    match path.and_then(open) {
        Some(file) => drop(log.with_target(false).with_writer(file).try_init()),
        None if level.is_some() => drop(log.with_writer(std::io::stderr).try_init()),
        None => {}
    }
    if level.is_none() {
        std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    }
}

fn open(path: &Path) -> Option<File> {
    match File::options().append(true).create(true).open(path) {
        Ok(file) => Some(file),
        Err(error) => {
            eprintln!("lanner: cannot write the log {}: {error}", path.display());
            None
        }
    }
}
