//! The process that compiles for one JVM, the server that compiles for many, and the workers in which both run LLVM.

mod above;
mod allocator;
mod asked;
mod caught;
mod channel;
mod decline;
mod fault;
mod history;
mod link;
mod options;
mod pattern;
mod pipeline;
mod recording;
mod redact;
mod replay;
mod reuse;
mod serve;
mod session;
mod stats;
pub mod status;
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
pub use reuse::{CacheOptions, cache_home, check_build};
pub use serve::{ServeOptions, Server};
pub use session::serve_jvm;
pub use stats::{Activity, State, Stats, Takeover, write_empty_stats};
pub use text_ir::TextIr;
use tracing_subscriber::fmt::format::FmtSpan;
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

fn log_level() -> Option<tracing::Level> {
    std::env::var("LANNER_LOG").ok()?.parse().ok()
}

/// Keeps panics off the application's stderr, since each is caught and reported. `LANNER_LOG=debug` shows them,
/// with the time of every stage.
fn start_logging(file: Option<&Path>) {
    let file = file.and_then(|path| {
        let opened = std::fs::File::options().append(true).create(true).open(path);
        opened.inspect_err(|error| eprintln!("lanner: cannot write the log {}: {error}", path.display())).ok()
    });
    let spans = if log_level().is_some() { FmtSpan::CLOSE } else { FmtSpan::NONE };
    let log =
        tracing_subscriber::fmt().with_max_level(log_level().unwrap_or(tracing::Level::INFO)).with_span_events(spans);
    match file {
        Some(file) => drop(log.with_target(false).with_writer(file).try_init()),
        None if log_level().is_some() => drop(log.with_writer(std::io::stderr).try_init()),
        None => {}
    }
    if log_level().is_none() {
        std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    }
}

fn thread_cpu_time() -> std::time::Duration {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// Zero if there is no such clock.
fn read_clock(clock: libc::clockid_t) -> std::time::Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write.
    unsafe { libc::clock_gettime(clock, &mut time) };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
