//! The life of the compiler process: the handshake with one JVM's agent, a thread for each channel, and the farewell.

use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use anyhow::{Result, bail};
use hashbrown::HashMap;
use lanner_hotspot::Config;
use lanner_protocol::{Channel, FromAgent, FromCompiler, receive, send};

use crate::history::History;
use crate::stats::Compilation;
use crate::{Options, Recording, STACK_SIZE, Target, channel, expand_pid, stats, worker};

/// What the agent allows beyond the deadline, so that a worker's is met first.
const GRACE_MS: u32 = 5000;

pub struct Session {
    pub options: Options,
    pub jvm_pid: u32,
    pub target: Target,
    /// Those that count towards `--compile-limit`.
    pub requests: AtomicU32,
    pub history: History,
    compilations: Mutex<Vec<Compilation>>,
    /// By the number of their compilation.
    recordings: Mutex<HashMap<u32, PathBuf>>,
}

impl Session {
    pub fn compilations(&self) -> MutexGuard<'_, Vec<Compilation>> {
        self.compilations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn recordings(&self) -> MutexGuard<'_, HashMap<u32, PathBuf>> {
        self.recordings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Replaces an earlier recording of the same compilation.
    pub fn record(&self, id: u32, recording: &Recording) {
        let Some(folder) = &self.options.record else { return };
        match recording.save(folder, &format!("{}-{id}", self.jvm_pid)) {
            Ok(path) => drop(self.recordings().insert(id, path)),
            Err(error) => {
                static WARNING: Once = Once::new();
                WARNING.call_once(|| eprintln!("lanner: cannot record in {}: {error:#}", folder.display()));
            }
        }
    }
}

/// Talks to the agent on standard input and output until it says farewell, or its JVM is gone.
pub fn serve_jvm(mut options: Options, jvm_pid: u32) -> Result<()> {
    // SAFETY: it touches no memory. Signals from the terminal are the JVM's to handle, which then ends this process.
    unsafe { libc::setsid() };
    crate::start_logging();
    for path in options.stats.iter_mut().chain(&mut options.record) {
        *path = expand_pid(path, jvm_pid);
    }
    let stats_path = options.stats.clone();
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let greeting = FromCompiler::Greeting { names: Config::NAMES.iter().map(|&name| name.into()).collect() };
    let (mut compilations, mut deoptimized) = (Vec::new(), Vec::new());
    if let Ok(FromAgent::Welcome { values, outcomes }) = send(&mut output, &greeting).and_then(|()| receive(&mut input))
    {
        compilations.extend(outcomes.iter().filter_map(|bytes| postcard::from_bytes(bytes).ok()));
        match Config::new(&values) {
            Ok(config) => {
                let target = Target { machine: lanner_hotspot::host_machine(&config), config };
                let session = Session {
                    options,
                    jvm_pid,
                    target,
                    requests: AtomicU32::new(0),
                    history: History::default(),
                    compilations: Mutex::new(compilations),
                    recordings: Mutex::default(),
                };
                (compilations, deoptimized) = run(&Arc::new(session), &mut input, &mut output)?;
            }
            Err(why) => send(&mut output, &FromCompiler::Unfit { why })?,
        }
    }
    let written = stats_path.map_or(Ok(()), |path| stats::write(&path, &compilations));
    // Last, since the agent does not wait for ever. The user may have removed some by now.
    deoptimized.iter().for_each(|path| drop(Recording::mark_deoptimized(path)));
    written
}

/// Returns the stats, and the recordings whose code was deoptimized.
fn run(
    session: &Arc<Session>,
    input: &mut impl io::Read,
    output: &mut impl io::Write,
) -> Result<(Vec<Compilation>, Vec<PathBuf>)> {
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
    let path = |end: &OwnedFd| format!("/proc/{}/fd/{}", std::process::id(), end.as_raw_fd());
    let (mut channels, mut agent_ends) = (Vec::new(), Vec::new());
    for _ in 0..threads {
        let ((requests, to_compiler), (from_compiler, replies)) = (io::pipe()?, io::pipe()?);
        let ends: [OwnedFd; 2] = [to_compiler.into(), from_compiler.into()];
        channels.push(Channel { to_compiler: path(&ends[0]), from_compiler: path(&ends[1]) });
        agent_ends.push(ends);
        let (session, link) = (
            session.clone(),
            channel::Link {
                input: BufReader::new(File::from(OwnedFd::from(requests))),
                output: replies,
                waited: Default::default(),
            },
        );
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
            // The agent waits on this channel, and only the end of the process tells it to stop.
            drop(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| channel::serve(&session, link))));
            std::process::exit(1);
        })?;
    }
    let (stubs, patience_ms) =
        (lanner_hotspot::stubs(&session.target.config), 1000 * session.options.compile_timeout + GRACE_MS);
    send(output, &FromCompiler::Ready { stubs, channels, patience_ms })?;

    let invalidated = match receive(input) {
        Ok(FromAgent::Farewell { invalidated }) => invalidated,
        Ok(other) => bail!("the agent sent {other:?} out of turn"),
        Err(_) => Vec::new(),
    };
    worker::end_all();
    // Closing them would end the channels, and with them the process, before the stats are written.
    std::mem::forget(agent_ends);
    let mut compilations = session.compilations().clone();
    compilations.iter_mut().for_each(|it| it.deoptimized = invalidated.contains(&it.id));
    Ok((compilations, invalidated.iter().filter_map(|id| session.recordings().remove(id)).collect()))
}
