//! The process that compiles for one JVM, and the workers in which it runs LLVM.

mod channel;
mod decline;
mod fault;
mod history;
mod options;
mod pattern;
mod pipeline;
mod recording;
mod replay;
mod session;
mod stats;
mod text_ir;
mod worker;

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

pub use decline::Decline;
pub use options::{BUILD, Options, Stress, Tier, pass_names};
pub use pattern::Pattern;
pub use pipeline::{Step, Target};
pub use recording::{Ending, Recording};
pub use replay::{Limits, Replay, Replayer, Trace, code_digest, digest};
pub use session::serve_jvm;
pub use stats::write_empty_stats;
pub use text_ir::TextIr;
pub use worker::run_worker;

/// Of the threads that run the front end and the optimizer.
const STACK_SIZE: usize = 32 << 20;

/// Replaces each `%p`.
pub fn expand_pid(path: &Path, pid: u32) -> PathBuf {
    let mut rest = path.as_os_str().as_bytes();
    let mut expanded = Vec::new();
    while let Some(at) = rest.windows(2).position(|pair| pair == b"%p") {
        expanded.extend([&rest[..at], pid.to_string().as_bytes()].concat());
        rest = &rest[at + 2..];
    }
    expanded.extend(rest);
    OsString::from_vec(expanded).into()
}

/// Keeps panics off the application's stderr, since each is caught and reported. `LANNER_LOG=debug` shows them,
/// with the time of every stage.
fn start_logging() {
    match std::env::var("LANNER_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok()) {
        Some(level) => drop(
            tracing_subscriber::fmt()
                .with_max_level(level)
                .with_span_events(tracing_subscriber::fmt::format::FmtSpan::CLOSE)
                .with_writer(std::io::stderr)
                .try_init(),
        ),
        None => std::panic::set_hook(Box::new(|_| ())),
    }
}

fn thread_cpu_time() -> std::time::Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
