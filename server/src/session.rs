//! The life of the compiler process: the handshake with one JVM's agent, a thread for each channel, and the farewell.

use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use hashbrown::HashMap;
use lanner_hotspot::Config;
use lanner_protocol::{Channel, FromAgent, FromCompiler, JvmIdentity, receive, send};

use crate::history::History;
use crate::link::Link;
use crate::reuse::Library;
use crate::stats::{Compilation, Ledger, Source};
use crate::{
    Activity, Decline, Options, Recording, STACK_SIZE, Stats, Target, Tier, above, caught, channel, expand_pid, status,
    worker,
};

/// What the agent allows beyond the deadline, so that a worker's is met first.
const GRACE_MS: u32 = 5000;
const STATS_PERIOD: Duration = Duration::from_secs(1);
/// For `lanner status`, where no file needs them all.
const LISTED_COMPILATIONS: usize = 300;
const LARGE_COMPILATION_MS: f64 = 200.0;

/// Held while the stats are written, and for good after the last time.
static WRITING: Mutex<()> = Mutex::new(());

pub struct Session {
    pub options: Options,
    pub jvm_pid: u32,
    pub jvm_start: Instant,
    pub target: Target,
    /// None with neither a cache nor a server.
    pub library: Option<Library>,
    /// Those that count towards `--compile-limit`.
    pub requests: AtomicU32,
    pub history: History,
    pub must_give_back: AtomicBool,
    /// For `--strict`, since the JVM may end before it hears of this in any other way.
    first_fault: OnceLock<String>,
    ledger: Mutex<Ledger>,
    /// By the number of their compilation.
    recordings: Mutex<HashMap<u32, PathBuf>>,
}

impl Session {
    /// The error says why Lanner cannot work.
    fn new(options: Options, jvm_pid: u32, jvm: &JvmIdentity, config: &Config, mut ledger: Ledger) -> Result<Session> {
        let cpu = options.reuse.cpu()?;
        let config = cpu.limit(config.clone());
        let target = Target { machine: cpu.machine(&config), config };
        let library = Library::open(&options, jvm, &target, |error| {
            if options.strict {
                return Err(error);
            }
            eprintln!("lanner: {error:#}; going on without it");
            Ok(())
        })?;
        library.iter().for_each(|it| ledger.note_warmth(it.is_warm()));
        ledger.activity = if options.tier == Tier::AboveC2 { Activity::Waiting } else { Activity::Replacing };
        let now = Instant::now();
        Ok(Session {
            options,
            jvm_pid,
            jvm_start: now.checked_sub(Duration::from_millis(jvm.age_ms.into())).unwrap_or(now),
            target,
            library,
            requests: AtomicU32::new(0),
            history: History::default(),
            must_give_back: AtomicBool::new(false),
            first_fault: OnceLock::new(),
            ledger: Mutex::new(ledger),
            recordings: Mutex::default(),
        })
    }

    /// Must come before the fault shows anywhere else, so that no run both shows one and passes `--strict`.
    pub fn note_fault(&self, method: &str, fault: &Decline) {
        self.first_fault.get_or_init(|| format!("the compiler failed on {method}: {fault}"));
    }

    /// Books and logs a compilation that has ended.
    pub fn enter(&self, report: &Compilation, declined: Option<&Decline>) {
        let Compilation { name, code_bytes, compile_cpu_ms, .. } = report;
        self.ledger().methods.push(report.clone());
        if self.options.stats.is_none() && self.options.record.is_none() {
            self.ledger().keep_latest(LISTED_COMPILATIONS);
        }
        if *compile_cpu_ms > LARGE_COMPILATION_MS {
            crate::allocator::release_free_pages();
        }
        if *code_bytes > 0 {
            self.history.note_code(name, report.osr_bci, *code_bytes);
        }
        let miss =
            report.cache_miss_reason.as_ref().map(|it| format!("; not from the cache: {it}")).unwrap_or_default();
        match declined {
            None if report.source == Source::Cache => tracing::info!("reused {name}: {code_bytes} bytes"),
            None => tracing::info!("compiled {name}: {code_bytes} bytes in {compile_cpu_ms:.0} ms{miss}"),
            Some(decline) => tracing::info!("declined {name}: {decline}"),
        }
        // Under --strict the agent reports a crash, as it stops the JVM.
        let is_news = |it: &&Decline| matches!(it, Decline::TimedOut(_)) || (it.is_fault() && !self.options.strict);
        if let Some(decline) = declined.filter(is_news) {
            eprintln!("lanner: {name} is not compiled: {decline}");
        }
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stats(&self) -> Stats {
        let ledger = self.ledger().clone();
        ledger.into()
    }

    /// A pipe or a device gets only the last.
    fn keep_stats_current(&self, path: &Path) {
        let mut written = Stats::default().to_json();
        while path.is_file() {
            std::thread::sleep(STATS_PERIOD);
            let (_writing, stats) = (WRITING.lock(), self.stats());
            let json = stats.to_json();
            if json != written && stats.write(path).is_ok() {
                written = json;
            }
        }
    }

    /// Adds to each recording what became of its code.
    fn complete_recordings(&self, ledger: &Ledger) {
        for it in &ledger.methods {
            let takeover = ledger.takeovers.iter().find(|takeover| takeover.compilations.contains(&it.id));
            let verdict = takeover.map(|it| format!("{}: {}", it.state, it.reasons.join("; ")));
            if let Some(path) = self.recordings().remove(&it.id).filter(|_| it.deoptimized || verdict.is_some()) {
                // The user may have removed it by now.
                drop(Recording::amend(&path, |ending| {
                    (ending.deoptimized, ending.takeover) = (it.deoptimized, verdict)
                }));
            }
        }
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
    crate::allocator::limit_spare_memory();
    options.paths_mut().for_each(|path| *path = expand_pid(path, jvm_pid));
    crate::start_logging(options.log_file.as_deref());
    if options.tier == Tier::AboveC2 {
        above::limits::step_back();
    }
    let stats_path = options.stats.clone();
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let greeting = FromCompiler::Greeting { names: Config::NAMES.iter().map(|&name| name.into()).collect() };
    let (mut ledger, mut finished) = (Ledger::default(), None);
    if let Ok(FromAgent::Welcome { values, outcomes, jvm }) =
        send(&mut output, &greeting).and_then(|()| receive(&mut input))
    {
        ledger.methods.extend(outcomes.iter().filter_map(|bytes| postcard::from_bytes(bytes).ok()));
        let opened = Config::new(&values).map_err(anyhow::Error::msg).and_then(|config| {
            Session::new(options, jvm_pid, &jvm, &config, ledger.clone()).map(|session| (session, config))
        });
        match opened {
            Ok((session, config)) => {
                ledger = run(finished.insert(Arc::new(session)), &config, &mut input, &mut output)?
            }
            Err(why) => send(&mut output, &FromCompiler::Unfit { why: format!("{why:#}") })?,
        }
    }
    std::mem::forget(WRITING.lock());
    let written = stats_path.map_or(Ok(()), |path| Stats::from(ledger.clone()).write(&path));
    // Last, since the agent does not wait for ever.
    finished.inspect(|session| session.complete_recordings(&ledger));
    written
}

fn run(
    session: &Arc<Session>,
    config: &Config,
    input: &mut impl io::Read,
    output: &mut impl io::Write,
) -> Result<Ledger> {
    if let Err(error) = status::listen(session.clone()) {
        tracing::warn!("`lanner status` will not work: {error}");
    }
    if let Some((path, session)) = session.options.stats.clone().zip(Some(session.clone())) {
        std::thread::Builder::new().spawn(move || session.keep_stats_current(&path))?;
    }
    let cores = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
    let (library, is_above) = (session.library.as_ref(), session.options.tier == Tier::AboveC2);
    let preloads = !is_above && library.is_some_and(|it| it.may_preload(&session.options));
    let threads = if is_above { 1 } else { cores + usize::from(preloads) };
    let path = |end: &OwnedFd| format!("/proc/{}/fd/{}", std::process::id(), end.as_raw_fd());
    let (mut channels, mut agent_ends) = (Vec::new(), Vec::new());
    for _ in 0..threads {
        let ((requests, to_compiler), (from_compiler, replies)) = (io::pipe()?, io::pipe()?);
        let ends: [OwnedFd; 2] = [to_compiler.into(), from_compiler.into()];
        channels.push(Channel { to_compiler: path(&ends[0]), from_compiler: path(&ends[1]) });
        agent_ends.push(ends);
        let (session, link) = (
            session.clone(),
            Link {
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
    let (stubs, patience_ms) = (lanner_hotspot::stubs(config), 1000 * session.options.deadline() + GRACE_MS);
    send(output, &FromCompiler::Ready { stubs, channels, preloads, patience_ms })?;

    let invalidated = await_farewell(session, input)?;
    library.inspect(|it| it.close());
    let worker_fault = worker::end_all();
    // Closing them would end the channels, and with them the process, before the stats are written.
    std::mem::forget(agent_ends);
    let mut ledger = session.ledger().clone();
    ledger.mark_deoptimized(&invalidated);
    let fault = session.first_fault.get().cloned().or(worker_fault.map(|fault| fault.to_string()));
    // The stats are still wanted if the JVM is gone.
    drop(send(output, &FromCompiler::Goodbye { fault }));
    Ok(ledger)
}

/// Returns the compilations whose code is no longer in use.
fn await_farewell(session: &Session, input: &mut impl io::Read) -> Result<Vec<u32>> {
    loop {
        match receive(input) {
            Ok(FromAgent::Caught(now)) => {
                let before = std::mem::replace(&mut session.ledger().caught, now.clone());
                caught::log_news(&before, &now);
            }
            Ok(FromAgent::Farewell { invalidated }) => return Ok(invalidated),
            Ok(other) => bail!("the agent sent {other:?} out of turn"),
            Err(_) => {
                if let Some(library) = &session.library {
                    library.blame_crash(session.jvm_pid);
                }
                return Ok(Vec::new());
            }
        }
    }
}
