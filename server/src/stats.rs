//! What `--stats` writes, and `lanner status` shows.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Compiled,
    Declined,
    Excluded,
}

/// One request.
#[derive(Clone, Debug, Serialize, Deserialize)]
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

/// All that has happened so far.
#[derive(Clone, Default)]
pub struct Ledger {
    pub activity: Activity,
    pub methods: Vec<Compilation>,
    pub takeovers: Vec<Takeover>,
}

impl Ledger {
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
    pub cache_hits: usize,
    pub compile_cpu_ms: u64,
    pub taken_over: usize,
    pub kept: usize,
    pub unverified: usize,
    pub given_back: usize,
    pub takeovers: Vec<Takeover>,
    methods: Vec<Compilation>,
}

impl From<Ledger> for Stats {
    fn from(Ledger { activity, methods, takeovers }: Ledger) -> Stats {
        let count = |outcome| methods.iter().filter(|it| it.outcome == outcome).count();
        let in_state = |state| takeovers.iter().filter(|it| it.state == state).count();
        Stats {
            activity,
            compiled: count(Outcome::Compiled),
            declined: count(Outcome::Declined),
            excluded: count(Outcome::Excluded),
            deoptimized: methods.iter().filter(|it| it.deoptimized).count(),
            cache_hits: 0,
            compile_cpu_ms: methods.iter().map(|it| it.compile_cpu_ms).sum::<f64>().ceil() as u64,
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
        serde_json::to_string_pretty(self).expect("it holds no map, whose keys could fail") + "\n"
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
