//! `lanner compare`: runs `lanner replay` of two builds, and reports what differs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, anyhow, ensure};

use super::replay::Report;
use super::{counted, find_recordings, print};
use crate::failure::Failure;

pub const EXAMPLES: &str = "\
Examples:
  lanner compare --old ./lanner-old recordings
  lanner compare --old ./lanner-old --new target/release/lanner snapshots/recordings --diff

The exit status is 0 whether or not the builds differ.";

/// Recordings to a turn. The builds take turns, so that a change in the machine's load falls on both.
const TURN: usize = 100;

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

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let paths = find_recordings(&arguments.recordings)?;
    let this = || std::env::current_exe().map_err(|error| Failure::cannot_work(error.into()));
    let (old, new) = (&arguments.old, &arguments.new.clone().map_or_else(this, Ok)?);
    let mut pairs = Vec::new();
    for turn in paths.chunks(TURN) {
        pairs.extend(reports(old, turn)?.into_iter().zip(reports(new, turn)?).zip(turn));
    }
    print(&totals(&pairs.iter().map(|it| &it.0).collect::<Vec<_>>()))?;

    pairs.retain(|(pair, _)| change(pair).is_some());
    // A method that only one build compiles comes first.
    pairs.sort_by_key(|((a, b), _)| std::cmp::Reverse((a.reason != b.reason, a.code_bytes.abs_diff(b.code_bytes))));
    if !pairs.is_empty() {
        print(&format!("\n{:>9} {:>9}  {:<8} method\n", "old bytes", "new bytes", "changed"))?;
    }
    for (pair @ (a, b), path) in pairs.iter().take(arguments.top) {
        let (what, name) = (change(pair).unwrap_or_default(), a.name.escape_debug());
        print(&format!("{:>9} {:>9}  {what:<8} {name}  {}\n", a.code_bytes, b.code_bytes, path.display()))?;
        for (side, reason) in [("old", &a.reason), ("new", &b.reason)] {
            reason.as_ref().map_or(Ok(()), |reason| print(&format!("{:30}{side}: {reason}\n", "")))?;
        }
        if arguments.diff && a.ir_digest != b.ir_digest {
            let ir = |build| {
                replay(build, &["--emit", "ir"], &[path]).map(|it| String::from_utf8_lossy(&it.stdout).into_owned())
            };
            print(
                &similar::TextDiff::from_lines(&ir(old)?, &ir(new)?).unified_diff().header("old", "new").to_string(),
            )?;
        }
    }
    match pairs.len().saturating_sub(arguments.top) {
        0 => Ok(()),
        more => print(&format!("and {more} more, which --top {} lists\n", pairs.len())),
    }
}

fn replay(build: &Path, options: &[&str], paths: &[impl AsRef<OsStr>]) -> Result<Output, Failure> {
    let output = Command::new(build).arg("replay").args(options).arg("--").args(paths).stdin(Stdio::null()).output();
    output.map_err(|error| Failure::cannot_start(build, error))
}

/// One for each path. A crash is a result like any other, so the exit status does not count.
fn reports(build: &Path, paths: &[PathBuf]) -> Result<Vec<Report>, Failure> {
    let output = replay(build, &["--json"], paths)?;
    let read = || {
        let reports =
            serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<Vec<Report>, _>>();
        let reports = reports.map_err(|_| anyhow!("it does not print what `lanner replay --json` does"))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let why = errors.lines().next().map_or("it printed too little", |it| it.trim_start_matches("lanner: "));
        ensure!(reports.len() == paths.len(), "{why}");
        Ok(reports)
    };
    read().with_context(|| format!("cannot replay with {}", build.display())).map_err(Failure::bad_option)
}

fn change((a, b): &(Report, Report)) -> Option<&'static str> {
    let changes = [
        ("outcome", a.reason != b.reason),
        ("IR", a.ir_digest != b.ir_digest),
        ("code", a.code_digest != b.code_digest),
    ];
    changes.into_iter().find(|it| it.1).map(|it| it.0)
}

fn totals(pairs: &[&(Report, Report)]) -> String {
    let count = |what| pairs.iter().filter(|it| change(it) == Some(what)).count();
    let mut text = format!(
        "{}: {} with another outcome, {} with changed IR, {} with only the code changed\n\n{:<16}{:>12}{:>12}{:>9}\n",
        counted(pairs.len(), "recording"),
        count("outcome"),
        count("IR"),
        count("code"),
        "",
        "old",
        "new",
        "change"
    );
    // Size and time are of the methods that both compile, or losing a method would look like a gain.
    let both: Vec<_> = pairs.iter().copied().filter(|(a, b)| a.reason.is_none() && b.reason.is_none()).collect();
    let mut row = |title: &str, pairs: &[&(Report, Report)], measure: fn(&Report) -> f64| {
        let (old, new) = pairs.iter().fold((0.0, 0.0), |(old, new), (a, b)| (old + measure(a), new + measure(b)));
        let change = if old > 0.0 { format!("{:+.1}%", 100.0 * (new / old - 1.0)) } else { "-".into() };
        text += &format!("{title:<16}{old:>12.0}{new:>12.0}{change:>9}\n");
    };
    row("compiled", pairs, |it| u8::from(it.reason.is_none()).into());
    row("code bytes", &both, |it| it.code_bytes as f64);
    row("compile CPU ms", &both, |it| it.compile_cpu_ms);
    text
}
