//! The file that `--stats` writes.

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

#[derive(Serialize)]
struct Stats<'a> {
    compiled: usize,
    declined: usize,
    excluded: usize,
    deoptimized: usize,
    cache_hits: usize,
    compile_cpu_ms: u64,
    methods: &'a [Compilation],
}

pub fn write_empty_stats(path: &Path) -> Result<()> {
    write(path, &[])
}

pub fn write(path: &Path, methods: &[Compilation]) -> Result<()> {
    let count = |outcome| methods.iter().filter(|it| it.outcome == outcome).count();
    let stats = Stats {
        compiled: count(Outcome::Compiled),
        declined: count(Outcome::Declined),
        excluded: count(Outcome::Excluded),
        deoptimized: methods.iter().filter(|it| it.deoptimized).count(),
        cache_hits: 0,
        compile_cpu_ms: methods.iter().map(|it| it.compile_cpu_ms).sum::<f64>().ceil() as u64,
        methods,
    };
    let json = serde_json::to_string_pretty(&stats)? + "\n";
    replace(path, json.as_bytes()).with_context(|| format!("cannot write the stats to {}", path.display()))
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
