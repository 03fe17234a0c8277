//! `lanner compare`: runs `lanner replay` of two builds, and reports what differs.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use super::replay::Report;
use super::{counted, find_recordings, print};
use crate::failure::Failure;

pub const EXAMPLES: &str = "\
Examples:
  lanner compare --old ./lanner-old recordings
  lanner compare --old ./lanner-old --new target/release/lanner snapshots/recordings --diff

The exit status is 0 whether or not the builds differ.";

/// The builds take turns, so that a change in the machine's load falls on both.
const RECORDINGS_PER_TURN: usize = 100;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files that `lanner run --record` wrote, or folders of them
    #[arg(value_name = "RECORDING_OR_DIR", required = true)]
    recordings: Vec<PathBuf>,

    /// The build to compare with
    #[arg(long, value_name = "LANNER")]
    old: PathBuf,

    /// The build under review [default: this one]
    #[arg(long, value_name = "LANNER")]
    new: Option<PathBuf>,

    /// How many changed methods to list, the largest change in size first
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,

    /// Also print how the IR of each listed method changed
    #[arg(long)]
    diff: bool,
}

/// What the two builds make of one recording.
struct Pair<'a> {
    path: &'a Path,
    old: Report,
    new: Report,
}

/// The earliest stage at which two builds differ.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Outcome,
    Ir,
    Code,
}

impl Pair<'_> {
    fn change(&self) -> Option<Change> {
        if self.old.reason != self.new.reason {
            Some(Change::Outcome)
        } else if self.old.ir_digest != self.new.ir_digest {
            Some(Change::Ir)
        } else if self.old.code_digest != self.new.code_digest {
            Some(Change::Code)
        } else {
            None
        }
    }

    fn describe(&self) -> String {
        let Pair { path, old, new } = self;
        let changed = match self.change() {
            Some(Change::Outcome) => "outcome",
            Some(Change::Ir) => "IR",
            Some(Change::Code) => "code",
            None => "nothing",
        };
        let name = old.name.escape_debug();
        let mut text =
            format!("{:>9} {:>9}  {changed:<8} {name}  {}\n", old.code_bytes, new.code_bytes, path.display());
        for (side, report) in [("old", old), ("new", new)] {
            if let Some(reason) = &report.reason {
                text += &format!("{:30}{side}: {reason}\n", "");
            }
        }
        text
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let paths = find_recordings(&arguments.recordings)?;
    let old_build = &arguments.old;
    let new_build = &match &arguments.new {
        Some(path) => path.clone(),
        None => std::env::current_exe().map_err(|error| Failure::cannot_work(error.into()))?,
    };
    let mut pairs = Vec::new();
    // Each build's replay already uses every core.
    for turn in paths.chunks(RECORDINGS_PER_TURN) {
        let old_reports = reports(old_build, turn)?;
        let new_reports = reports(new_build, turn)?;
        for (path, (old, new)) in turn.iter().zip(old_reports.into_iter().zip(new_reports)) {
            pairs.push(Pair { path, old, new });
        }
    }
    print(&totals(&pairs))?;

    pairs.retain(|pair| pair.change().is_some());
    if pairs.is_empty() {
        return Ok(());
    }
    // A method that only one build compiles comes first.
    pairs.sort_by_key(|pair| {
        Reverse((pair.change() == Some(Change::Outcome), pair.old.code_bytes.abs_diff(pair.new.code_bytes)))
    });
    let (listed, unlisted) = pairs.split_at(arguments.top.min(pairs.len()));
    let rows = listed.par_iter().map(|pair| {
        let mut row = pair.describe();
        if arguments.diff && pair.old.ir_digest != pair.new.ir_digest {
            row += &diff_ir(old_build, new_build, pair.path)?;
        }
        Ok(row)
    });
    let rows = rows.collect::<Result<String, Failure>>()?;
    print(&format!("\n{:>9} {:>9}  {:<8} method\n{rows}", "old bytes", "new bytes", "changed"))?;
    if !unlisted.is_empty() {
        print(&format!("and {} more, which --top {} lists\n", unlisted.len(), pairs.len()))?;
    }
    Ok(())
}

fn diff_ir(old_build: &Path, new_build: &Path, recording: &Path) -> Result<String, Failure> {
    let old = replay(old_build, &["--emit", "ir"], &[recording])?.stdout;
    let new = replay(new_build, &["--emit", "ir"], &[recording])?.stdout;
    let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
    Ok(similar::TextDiff::from_lines(&*old, &*new).unified_diff().header("old", "new").to_string())
}

fn replay(build: &Path, options: &[&str], paths: &[impl AsRef<OsStr>]) -> Result<Output, Failure> {
    let output = Command::new(build).arg("replay").args(options).arg("--").args(paths).stdin(Stdio::null()).output();
    output.map_err(|error| Failure::cannot_start(build, error))
}

/// Returns one report for each path. A crash is a result like any other, so the exit status does not count.
fn reports(build: &Path, paths: &[PathBuf]) -> Result<Vec<Report>, Failure> {
    let output = replay(build, &["--json"], paths)?;
    let read = || {
        let reports =
            serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<Vec<Report>, _>>();
        let reports = reports.map_err(|_| anyhow!("it does not print what `lanner replay --json` does"))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let why = errors.lines().next().map_or("it printed too little", |line| line.trim_start_matches("lanner: "));
        ensure!(reports.len() == paths.len(), "{why}");
        Ok(reports)
    };
    read().with_context(|| format!("cannot replay with {}", build.display())).map_err(Failure::bad_option)
}

fn totals(pairs: &[Pair]) -> String {
    let count = |change| pairs.iter().filter(|pair| pair.change() == Some(change)).count();
    let mut text = format!(
        "{}: {} with another outcome, {} with changed IR, {} with only the code changed\n\n{:<16}{:>12}{:>12}{:>9}\n",
        counted(pairs.len(), "recording"),
        count(Change::Outcome),
        count(Change::Ir),
        count(Change::Code),
        "",
        "old",
        "new",
        "change"
    );
    // Size and time are of the methods that both compile, or losing a method would look like a gain.
    let compiled_by_both = || pairs.iter().filter(|pair| pair.old.reason.is_none() && pair.new.reason.is_none());
    text += &total_row("compiled", pairs.iter(), |report| if report.reason.is_none() { 1.0 } else { 0.0 });
    text += &total_row("code bytes", compiled_by_both(), |report| report.code_bytes as f64);
    text += &total_row("compile CPU ms", compiled_by_both(), |report| report.compile_cpu_ms);
    text
}

fn total_row<'a>(title: &str, pairs: impl Iterator<Item = &'a Pair<'a>>, measure: fn(&Report) -> f64) -> String {
    let mut old = 0.0;
    let mut new = 0.0;
    for pair in pairs {
        old += measure(&pair.old);
        new += measure(&pair.new);
    }
    let change = if old > 0.0 { format!("{:+.1}%", 100.0 * (new / old - 1.0)) } else { "-".into() };
    format!("{title:<16}{old:>12.0}{new:>12.0}{change:>9}\n")
}
