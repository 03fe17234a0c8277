//! The life of the compiler process: the handshake with one JVM's agent, a thread for each channel, and the farewell.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use lanner_driver::{STACK_BYTES, logging, worker};
use lanner_hotspot::Config;
use lanner_protocol::{Channel, FromAgent, FromCompiler, receive, send};

use crate::ledger::Ledger;
use crate::link::Link;
use crate::session::Session;
use crate::{
    Options, Stats, Tier, above_c2, allocator, caught, channel, compiler_threads, crash, expand_pid, memory_guard,
    metrics, status,
};

/// The agent waits this much longer than the deadline, so that a worker's deadline comes first.
const GRACE_MS: u32 = 5000;
const STATS_PERIOD: Duration = Duration::from_secs(1);

/// This is held while the stats are written, and for good after the last time.
static WRITING_STATS: Mutex<()> = Mutex::new(());

/// Talks to the agent on standard input and output until it says farewell, or its JVM is gone.
pub fn serve_jvm(mut options: Options, jvm_pid: u32) -> Result<()> {
    // A service manager sends SIGTERM to all of an application's processes, and this one ends with the JVM anyway.
    // SIGXFSZ would make a crash of a file that cannot be written.
    for signal in [libc::SIGTERM, libc::SIGXFSZ] {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    allocator::limit_spare_memory();
    for path in options.paths_mut() {
        *path = expand_pid(path, jvm_pid);
    }
    logging::start(options.log_file.as_deref());
    if options.tier == Tier::AboveC2 {
        above_c2::limits::yield_to_application();
    }
    let stats_path = options.stats.clone();
    let mut input = io::stdin().lock();
    let mut output = io::stdout().lock();

    let greeting = FromCompiler::Greeting { names: Config::NAMES.iter().map(|&name| name.into()).collect() };
    let welcome = send(&mut output, &greeting).and_then(|()| receive(&mut input));
    let mut ledger = Ledger::default();
    let Ok(FromAgent::Welcome { values, outcomes, jvm }) = welcome else {
        return write_last_stats(ledger, stats_path.as_deref());
    };
    ledger.compilations.extend(outcomes.iter().filter_map(|bytes| postcard::from_bytes(bytes).ok()));
    let open = || -> Result<(Session, Config)> {
        let config = Config::new(&values).map_err(|why| anyhow!(why))?;
        Ok((Session::new(options, jvm_pid, &jvm, &config, ledger.clone())?, config))
    };
    let (session, config) = match open() {
        Ok((session, config)) => (Arc::new(session), config),
        Err(why) => {
            send(&mut output, &FromCompiler::Unfit { why: format!("{why:#}") })?;
            return write_last_stats(ledger, stats_path.as_deref());
        }
    };

    let invalidated = start_threads(&session, &config, &mut output).and_then(|()| await_farewell(&session, &mut input));
    metrics::remove_file();
    let ledger = say_goodbye(&session, &invalidated?, &mut output);
    let written = write_last_stats(ledger.clone(), stats_path.as_deref());
    // This comes last, since the agent does not wait for ever.
    session.complete_recordings(&ledger);
    written
}

fn start_threads(session: &Arc<Session>, config: &Config, output: &mut impl Write) -> Result<()> {
    if let Err(error) = status::listen(session.clone()) {
        tracing::warn!("`lanner status` will not work: {error}");
    }
    let tier = session.options.tier;
    thread::Builder::new().spawn(move || memory_guard::watch(tier))?;
    if let Some(path) = session.options.stats.clone() {
        let session = session.clone();
        thread::Builder::new().spawn(move || keep_stats_current(&session, &path))?;
    }
    if let Some(path) = session.options.metrics_file.clone() {
        let session = session.clone();
        thread::Builder::new().spawn(move || metrics::keep_current(&session, &path))?;
    }
    // Above C2, the one channel also preloads.
    let preloads = session.options.tier == Tier::ReplaceC2 && session.may_preload();
    let channel_count = match session.options.tier {
        Tier::AboveC2 => 1,
        Tier::ReplaceC2 => compiler_threads() + usize::from(preloads),
    };
    let channels = (0..channel_count).map(|_| start_channel(session.clone())).collect::<io::Result<_>>()?;
    let patience_ms = 1000 * session.options.deadline_seconds() + GRACE_MS;
    Ok(send(output, &FromCompiler::Ready { stubs: lanner_hotspot::stubs(config), channels, preloads, patience_ms })?)
}

/// Returns the paths at which the agent opens its ends of the pipes.
fn start_channel(session: Arc<Session>) -> io::Result<Channel> {
    let (requests, to_compiler) = io::pipe()?;
    let (from_compiler, replies) = io::pipe()?;
    let link = Link::new(File::from(OwnedFd::from(requests)), replies);
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // The agent waits on this channel, and only the end of the process tells it to stop.
        drop(catch_unwind(AssertUnwindSafe(|| channel::serve(&session, link))));
        metrics::remove_file();
        std::process::exit(1);
    })?;
    Ok(Channel { to_compiler: keep_open(to_compiler.into()), from_compiler: keep_open(from_compiler.into()) })
}

/// Closing the agent's end would end the channel, and with it the process, before the stats are written.
fn keep_open(pipe: OwnedFd) -> String {
    let path = format!("/proc/{}/fd/{}", std::process::id(), pipe.as_raw_fd());
    std::mem::forget(pipe);
    path
}

/// Returns the compilations whose code is no longer in use.
fn await_farewell(session: &Session, input: &mut impl Read) -> Result<Vec<u32>> {
    loop {
        match receive(input) {
            Ok(FromAgent::Caught(now)) => {
                let before = std::mem::replace(&mut session.ledger().caught, now.clone());
                caught::log_news(&before, &now);
            }
            Ok(FromAgent::Farewell { invalidated }) => return Ok(invalidated),
            Ok(other) => bail!("the agent sent {other:?} out of turn"),
            Err(_) => {
                crash::blame(session);
                return Ok(Vec::new());
            }
        }
    }
}

/// Returns the ledger as it stands at the end.
fn say_goodbye(session: &Session, invalidated: &[u32], output: &mut impl Write) -> Ledger {
    if let Some(client) = &session.client {
        client.close();
    }
    let worker_fault = worker::end_all();
    let mut ledger = session.ledger().clone();
    ledger.mark_deoptimized(invalidated);
    let fault = session.first_fault().or(worker_fault.map(|fault| fault.to_string()));
    // The stats are still wanted if the JVM is gone.
    drop(send(output, &FromCompiler::Goodbye { fault }));
    ledger
}

/// A pipe or a device gets only the last stats.
fn keep_stats_current(session: &Session, path: &Path) {
    let mut written = Stats::default().to_json();
    while path.is_file() {
        thread::sleep(STATS_PERIOD);
        let _writing = WRITING_STATS.lock();
        let stats = session.stats();
        let json = stats.to_json();
        if json != written && stats.write(path).is_ok() {
            written = json;
        }
    }
}

fn write_last_stats(ledger: Ledger, path: Option<&Path>) -> Result<()> {
    std::mem::forget(WRITING_STATS.lock());
    match path {
        Some(path) => ledger.into_stats().write(path),
        None => Ok(()),
    }
}
