//! `lanner opt`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lanner_driver::{Recording, TextIr, pass_names};
use lanner_optimizer::{PIPELINE, Pass};

use crate::failure::Failure;

pub const EXAMPLES: &str = "\
Examples:
  lanner replay sum.lanner --emit ir --stage parsed > sum.ir
  lanner opt sum.ir --passes simplify,hoist
  lanner opt sum.ir --passes inline --recording sum.lanner
  lanner opt sum.ir --passes none

The exit status is 2 for a bad option or bad IR, and 70 when a pass crashes or breaks the IR.";

const MAX_MEGABYTES: u64 = 16;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Text IR, or - for standard input
    file: PathBuf,

    /// The passes to run, in order, or `none` to verify and renumber [default: the whole pipeline]
    #[arg(long, value_name = "LIST", value_parser = passes)]
    passes: Option<Passes>,

    /// Where the IR's classes, methods and objects are defined. Without it, nothing is known of them
    #[arg(long, value_name = "FILE")]
    recording: Option<PathBuf>,
}

#[derive(Clone, Debug)]
struct Passes(Vec<Pass>);

fn passes(list: &str) -> Result<Passes, String> {
    let names = list.split(',').map(str::trim).filter(|&name| !name.is_empty() && name != "none");
    let known: Vec<_> = pass_names().into_iter().filter(|name| name.parse::<Pass>().is_ok()).collect();
    let unknown = |name| format!("no pass is called {name}: the passes are {}", known.join(", "));
    names.map(|name| name.parse().map_err(|_| unknown(name))).collect::<Result<_, _>>().map(Passes)
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let recording = arguments.recording.as_deref().map(Recording::load).transpose().map_err(Failure::bad_option)?;
    let ir = read(&arguments.file).and_then(|text| TextIr::read(&text, recording));
    let ir = ir.with_context(|| format!("cannot read the IR in {}", arguments.file.display()));
    let usual: Vec<_> = PIPELINE.into_iter().filter(|&pass| pass != Pass::Stress).collect();
    let text = ir.map_err(Failure::bad_option)?.run(arguments.passes.as_ref().map_or(&usual, |passes| &passes.0));
    super::print(&text.map_err(|crash| Failure::cannot_work(crash.into()))?)
}

fn read(path: &Path) -> Result<String> {
    let from: Box<dyn Read> = if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    let limit = MAX_MEGABYTES << 20;
    ensure!(
        from.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit,
        "it is over the limit of {MAX_MEGABYTES} MB"
    );
    let text = String::from_utf8(bytes).ok().context("it is not UTF-8 text")?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
