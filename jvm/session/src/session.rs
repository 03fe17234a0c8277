//! What all the threads that compile for one JVM share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use hashbrown::HashMap;
use lanner_above_c2::Activity;
use lanner_client::{Client, Setup};
use lanner_driver::{Decline, Recording, Target};
use lanner_hotspot::Config;
use lanner_protocol::JvmIdentity;

use crate::context_profiles::ContextProfileTable;
use crate::explain::Mailbox;
use crate::history::History;
use crate::ledger::Ledger;
use crate::recent_samples::RecentSamples;
use crate::stats::{Compilation, Source};
use crate::{Options, Stats, Tier, allocator, status};

/// `lanner status` lists this many, unless a file needs them all.
const LISTED_COMPILATIONS: usize = 300;
/// After a compilation that took longer, it is worth handing memory back to the kernel.
const LARGE_COMPILATION_MS: f64 = 200.0;

pub struct Session {
    pub options: Options,
    pub jvm_pid: u32,
    /// The main class or jar.
    pub application: String,
    pub jvm_start: Instant,
    /// The JVM's `-XX:ErrorFile`.
    pub error_file: Option<PathBuf>,
    /// If false, the JVM waits for each compilation, and nothing changes meanwhile.
    pub compiles_in_background: bool,
    pub target: Target,
    /// This is None with neither a cache nor a server.
    pub client: Option<Client>,
    pub history: History,
    pub context_profiles: ContextProfileTable,
    pub must_give_back: AtomicBool,
    pub recent_samples: RecentSamples,
    pub explain_mailbox: Mailbox,
    /// The requests that have counted towards `--compile-limit`.
    requests: AtomicU32,
    /// `--strict` asks for this at the end, since the JVM may exit before it hears of a fault in any other way.
    first_fault: OnceLock<String>,
    ledger: Mutex<Ledger>,
    /// The file of each recorded compilation.
    recordings: Mutex<HashMap<u32, PathBuf>>,
}

impl Session {
    /// The error says why Lanner cannot work.
    pub fn new(
        options: Options,
        jvm_pid: u32,
        jvm: &JvmIdentity,
        config: &Config,
        mut ledger: Ledger,
    ) -> Result<Session> {
        let cpu = options.reuse.cpu()?;
        let config = cpu.limit(config.clone());
        let target = Target { machine: cpu.machine(&config), config };
        let client = open_client(&options, jvm, &target)?;
        if let Some(client) = &client {
            ledger.note_warmth(client.is_warm());
        }
        ledger.activity = match options.tier {
            Tier::AboveC2 => Activity::Waiting,
            Tier::ReplaceC2 => Activity::Replacing,
        };
        let now = Instant::now();
        let error_file = jvm.options.iter().rev().find_map(|option| option.strip_prefix("-XX:ErrorFile="));
        let is_batch = jvm.options.iter().any(|option| option == "-Xbatch" || option == "-XX:-BackgroundCompilation");
        Ok(Session {
            options,
            jvm_pid,
            application: jvm.application.clone(),
            jvm_start: now.checked_sub(Duration::from_millis(jvm.age_ms.into())).unwrap_or(now),
            error_file: error_file.map(PathBuf::from),
            compiles_in_background: !is_batch,
            target,
            client,
            history: History::default(),
            context_profiles: ContextProfileTable::default(),
            must_give_back: AtomicBool::new(false),
            recent_samples: RecentSamples::default(),
            explain_mailbox: Mailbox::default(),
            requests: AtomicU32::new(0),
            first_fault: OnceLock::new(),
            ledger: Mutex::new(ledger),
            recordings: Mutex::default(),
        })
    }

    /// Whether the options let a request for this method through. It counts towards `--compile-limit`.
    pub fn admits(&self, method: &str) -> bool {
        self.options.selects(method)
            && self.options.compile_limit.is_none_or(|limit| self.requests.fetch_add(1, Ordering::Relaxed) < limit)
    }

    pub fn may_preload(&self) -> bool {
        // Preloading would change the order of compilations, which these users rely on.
        let needs_exact_order = self.options.compile_limit.is_some()
            || (self.options.tier == Tier::ReplaceC2 && !self.compiles_in_background);
        !needs_exact_order && self.client.as_ref().is_some_and(Client::may_have_entries)
    }

    /// Call this before the fault shows anywhere else, so that no run both shows one and passes `--strict`.
    pub fn note_fault(&self, method: &str, fault: &Decline) {
        self.first_fault.get_or_init(|| format!("the compiler failed on {method}: {fault}"));
    }

    pub fn first_fault(&self) -> Option<String> {
        self.first_fault.get().cloned()
    }

    /// Counts and logs a compilation that has ended.
    pub fn book(&self, report: &Compilation, decline: Option<&Decline>) {
        let Compilation { name, code_bytes, compile_cpu_ms, .. } = report;
        self.ledger().compilations.push(report.clone());
        if self.options.stats.is_none() && self.options.record.is_none() {
            self.ledger().keep_latest(LISTED_COMPILATIONS);
        }
        if *compile_cpu_ms > LARGE_COMPILATION_MS {
            allocator::release_free_pages();
        }
        if *code_bytes > 0 && !report.instrumented {
            self.history.note_code(name, report.osr_bci, *code_bytes);
        }
        if let Some(decline) = decline {
            tracing::info!("declined {name}: {decline}");
            // Under --strict the agent reports a fault, as it stops the JVM.
            if matches!(decline, Decline::TimedOut(_)) || (decline.is_fault() && !self.options.strict) {
                eprintln!("lanner: {name} is not compiled: {decline}");
            }
        } else if report.instrumented {
            tracing::info!("instrumented {name}: {code_bytes} bytes in {compile_cpu_ms:.0} ms");
        } else if report.source == Source::Cache {
            tracing::info!("reused {name}: {code_bytes} bytes");
        } else {
            let miss = report.cache_miss_reason.as_ref().map(|why| format!("; not from the cache: {why}"));
            let miss = miss.unwrap_or_default();
            tracing::info!("compiled {name}: {code_bytes} bytes in {compile_cpu_ms:.0} ms{miss}");
        }
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stats(&self) -> Stats {
        let mut ledger = self.ledger().clone();
        let may_wait = self.options.tier == Tier::AboveC2 && ledger.activity != Activity::Stopped;
        if may_wait && status::agent_activity(self.jvm_pid) == Some(Activity::ShortOfMemory) {
            ledger.activity = Activity::ShortOfMemory;
        }
        ledger.into_stats()
    }

    fn recordings(&self) -> MutexGuard<'_, HashMap<u32, PathBuf>> {
        self.recordings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Replaces an earlier recording of the same compilation.
    pub fn record(&self, compilation: u32, recording: &Recording) {
        let Some(folder) = &self.options.record else { return };
        match recording.save(folder, &format!("{}-{compilation}", self.jvm_pid)) {
            Ok(path) => drop(self.recordings().insert(compilation, path)),
            Err(error) => {
                static WARNING: Once = Once::new();
                WARNING.call_once(|| eprintln!("lanner: cannot record in {}: {error:#}", folder.display()));
            }
        }
    }

    /// Adds to each recording what became of its code.
    pub fn complete_recordings(&self, ledger: &Ledger) {
        for compilation in &ledger.compilations {
            let Some(path) = self.recordings().remove(&compilation.id) else { continue };
            let takeover = ledger.takeover_of(compilation.id);
            if !compilation.deoptimized && takeover.is_none() {
                continue;
            }
            // The user may have removed the file by now.
            drop(Recording::amend(&path, |ending| {
                ending.deoptimized = compilation.deoptimized;
                ending.takeover =
                    takeover.map(|takeover| format!("{}: {}", takeover.state, takeover.reasons.join("; ")));
            }));
        }
    }
}

fn open_client(options: &Options, jvm: &JvmIdentity, target: &Target) -> Result<Option<Client>> {
    // Code with a planted fault must not outlive its run.
    #[cfg(feature = "faults")]
    if options.fault.is_some() {
        return Ok(None);
    }
    let setup = Setup {
        options: &options.reuse,
        jvm,
        tier: options.tier.to_string(),
        target,
        settings: options.settings(),
        stress_modes: options.stress.iter().map(ToString::to_string).collect(),
        reads: options.record.is_none(),
    };
    Client::open(setup, |error| {
        if options.strict {
            return Err(error);
        }
        eprintln!("lanner: {error:#}; going on without it");
        Ok(())
    })
}
