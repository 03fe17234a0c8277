//! What `--stats` writes, and `lanner status` shows.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use lanner_cache::{Cause, Valid};
use lanner_metadata::Symbols;
use lanner_protocol::{Caught, Code};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Compiled,
    Declined,
    Excluded,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Local,
    /// The local one, or the server's.
    Cache,
    Server,
}

/// Whether the application had entries when it started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Warmth {
    #[default]
    Off,
    Cold,
    Warm,
}

/// One request, or cached code that came without one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compilation {
    /// HotSpot's, as `-XX:+PrintCompilation` shows it.
    pub id: u32,
    pub name: String,
    pub outcome: Outcome,
    pub reasons: Vec<String>,
    pub osr_bci: Option<u32>,
    pub inlined: Vec<String>,
    /// The guesses that earlier code for this method got wrong.
    pub failed_speculations: Vec<String>,
    pub code_bytes: usize,
    pub compile_cpu_ms: f64,
    pub deoptimized: bool,
    pub source: Source,
    pub cache_miss: Option<Cause>,
    pub cache_miss_reason: Option<String>,
    /// To the server.
    pub round_trips: u32,
}

impl Compilation {
    pub fn new(id: u32, name: String, osr_bci: Option<u32>) -> Compilation {
        Compilation { id, name, osr_bci, ..Compilation::default() }
    }

    pub fn note_reuse(&mut self, symbols: &Symbols, valid: &Valid, code: &Code) {
        let inlined = valid.methods(code).into_iter().filter(|&it| it != valid.root);
        self.inlined = inlined.map(|it| symbols.method_name(it)).collect();
        (self.source, self.code_bytes) = (Source::Cache, code.bytes.len());
    }
}

/// What has become of a method that the tier above C2 chose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[strum(to_string = "on trial")]
    OnTrial,
    #[strum(to_string = "kept")]
    Kept,
    #[strum(to_string = "unverified")]
    Unverified,
    #[strum(to_string = "given back")]
    GivenBack,
    #[strum(to_string = "deoptimized")]
    Deoptimized,
    #[strum(to_string = "passed over")]
    PassedOver,
}

impl State {
    pub(crate) fn has_code(self) -> bool {
        matches!(self, State::OnTrial | State::Kept | State::Unverified)
    }
}

/// One attempt at one method.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Takeover {
    pub name: String,
    pub state: State,
    /// Why it was tried, and then why it is in its state.
    pub reasons: Vec<String>,
    /// Of the samples, when it was chosen.
    pub share: f64,
    /// Over C2's code, and its standard error.
    pub speed: Option<f64>,
    pub speed_error: Option<f64>,
    pub compilations: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    #[default]
    #[strum(to_string = "Lanner has not started yet")]
    Waiting,
    #[strum(to_string = "Lanner compiles in place of C2")]
    Replacing,
    #[strum(to_string = "Lanner is sampling and compiling")]
    Working,
    #[strum(to_string = "Lanner is resting")]
    Resting,
    #[strum(to_string = "Lanner is waiting for free memory")]
    ShortOfMemory,
    #[strum(to_string = "Lanner has given everything back")]
    Stopped,
}

#[derive(Clone, Default)]
struct Totals {
    compiled: usize,
    declined: usize,
    excluded: usize,
    deoptimized: usize,
    cache_hits: usize,
    cache_misses: BTreeMap<Cause, usize>,
    cpu_ms: f64,
}

impl Totals {
    fn add(&mut self, it: &Compilation) {
        self.compiled += usize::from(it.outcome == Outcome::Compiled);
        self.declined += usize::from(it.outcome == Outcome::Declined);
        self.excluded += usize::from(it.outcome == Outcome::Excluded);
        self.deoptimized += usize::from(it.deoptimized);
        self.cache_hits += usize::from(it.source == Source::Cache);
        it.cache_miss.into_iter().for_each(|cause| *self.cache_misses.entry(cause).or_default() += 1);
        self.cpu_ms += it.compile_cpu_ms;
    }
}

/// All that has happened so far.
#[derive(Clone, Default)]
pub struct Ledger {
    pub activity: Activity,
    pub methods: Vec<Compilation>,
    pub takeovers: Vec<Takeover>,
    pub cache: Warmth,
    /// Spent on cached code outside any of the methods' requests.
    pub reuse_cpu: Duration,
    pub caught: Caught,
    /// Of the compilations that are no longer among `methods`.
    forgotten: Totals,
}

impl Ledger {
    pub fn keep_latest(&mut self, count: usize) {
        self.methods.drain(..self.methods.len().saturating_sub(count)).for_each(|it| self.forgotten.add(&it));
    }

    pub fn note_warmth(&mut self, is_warm: bool) {
        self.cache = if is_warm || self.cache == Warmth::Warm { Warmth::Warm } else { Warmth::Cold };
    }

    /// Code that was given back was not deoptimized.
    pub fn mark_deoptimized(&mut self, ids: &[u32]) {
        let is_given_back =
            |id| self.takeovers.iter().any(|it| it.state == State::GivenBack && it.compilations.contains(&id));
        self.methods.iter_mut().for_each(|it| it.deoptimized = ids.contains(&it.id) && !is_given_back(it.id));
    }
}

#[derive(Serialize, Deserialize)]
pub struct Stats {
    pub activity: Activity,
    pub compiled: usize,
    pub declined: usize,
    pub excluded: usize,
    pub deoptimized: usize,
    pub cache: Warmth,
    pub cache_hits: usize,
    pub cache_misses: BTreeMap<Cause, usize>,
    pub compile_cpu_ms: u64,
    pub agent_faults: u64,
    pub agent_expected_exceptions: u64,
    pub taken_over: usize,
    pub kept: usize,
    pub unverified: usize,
    pub given_back: usize,
    pub takeovers: Vec<Takeover>,
    methods: Vec<Compilation>,
}

impl From<Ledger> for Stats {
    fn from(Ledger { activity, methods, takeovers, cache, reuse_cpu, caught, forgotten: mut totals }: Ledger) -> Stats {
        methods.iter().for_each(|it| totals.add(it));
        let Totals { compiled, declined, excluded, deoptimized, cache_hits, cache_misses, cpu_ms } = totals;
        let in_state = |state| takeovers.iter().filter(|it| it.state == state).count();
        Stats {
            activity,
            compiled,
            declined,
            excluded,
            deoptimized,
            cache,
            cache_hits,
            cache_misses,
            compile_cpu_ms: (cpu_ms + 1000.0 * reuse_cpu.as_secs_f64()).ceil() as u64,
            agent_faults: caught.faults,
            agent_expected_exceptions: caught.expected,
            taken_over: takeovers.len() - in_state(State::PassedOver),
            kept: in_state(State::Kept),
            unverified: in_state(State::Unverified),
            given_back: in_state(State::GivenBack),
            takeovers,
            methods,
        }
    }
}

impl Default for Stats {
    fn default() -> Stats {
        Ledger::default().into()
    }
}

impl Stats {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("its only map has names for keys") + "\n"
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        replace(path, self.to_json().as_bytes())
            .with_context(|| format!("cannot write the stats to {}", path.display()))
    }
}

pub fn write_empty_stats(path: &Path) -> Result<()> {
    Stats::default().write(path)
}

/// A reader never sees half a file. A device, a link, or a file in a closed folder is written in place.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let is_special = fs::symlink_metadata(path).is_ok_and(|it| !it.is_file());
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    match tempfile::Builder::new().permissions(permissions).tempfile_in(folder) {
        Ok(mut file) if !is_special => {
            file.write_all(bytes)?;
            file.persist(path)?;
        }
        _ => fs::write(path, bytes)?,
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgotten_compilations_still_count() {
        let compilation =
            |id| Compilation { id, outcome: Outcome::Compiled, compile_cpu_ms: 2.0, ..Compilation::default() };
        let mut ledger = Ledger { methods: (0..5).map(compilation).collect(), ..Ledger::default() };
        ledger.keep_latest(2);
        let stats = Stats::from(ledger);
        assert_eq!((stats.compiled, stats.compile_cpu_ms), (5, 10));
        assert_eq!(stats.methods.iter().map(|it| it.id).collect::<Vec<_>>(), [3, 4]);
    }
}
