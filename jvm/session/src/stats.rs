//! What `--stats` writes, and `lanner status` shows.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use lanner_above_c2::{Activity, Summary, Takeover};
use lanner_cache::Cause;
use lanner_client::Reused;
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
    /// This stands for the local cache and for the server's.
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
    /// HotSpot's number for it, as `-XX:+PrintCompilation` shows it.
    pub id: u32,
    pub name: String,
    pub outcome: Outcome,
    pub reasons: Vec<String>,
    pub osr_bci: Option<u32>,
    /// The code ran only briefly, to count its branches and classes for the next compilation.
    #[serde(default)]
    pub instrumented: bool,
    pub inlined: Vec<String>,
    /// The speculations that earlier code for this method got wrong.
    pub failed_speculations: Vec<String>,
    pub code_bytes: usize,
    pub compile_cpu_ms: f64,
    pub deoptimized: bool,
    pub source: Source,
    pub cache_miss: Option<Cause>,
    pub cache_miss_reason: Option<String>,
    /// The calls to the server.
    pub round_trips: u32,
}

impl Compilation {
    pub fn new(id: u32, name: String, osr_bci: Option<u32>) -> Compilation {
        Compilation { id, name, osr_bci, ..Compilation::default() }
    }

    pub fn note_reuse(&mut self, reused: &Reused) {
        self.source = Source::Cache;
        self.inlined = reused.inlined.clone();
        self.code_bytes = reused.code_bytes;
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stats {
    pub activity: Activity,
    #[serde(flatten)]
    pub summary: Summary,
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
    pub(crate) methods: Vec<Compilation>,
    /// Instrumented code is in no count but that of the CPU time.
    #[serde(default)]
    pub(crate) instrumented: Vec<Compilation>,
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
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let is_special = fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file());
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
