//! `lanner bench`: runs the user's command on C2 and on Lanner in pairs, and compares them.

mod figure;
mod report;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{self, Command};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lanner_session::{Options, Tier, expand_pid};

use self::figure::Figure;
use self::report::{Pair, Report};
use crate::commands::captured::{run_captured, scratch};
use crate::failure::{Failure, say};
use crate::launch::jdk::Jdk;
use crate::launch::launcher::Launcher;
use crate::launch::{agent_options, jvm_options, obstacle, outputs};

const EXAMPLES: &str = "\
Examples:
  lanner bench java -jar app.jar
  lanner bench --pairs 20 --json java -cp classes com.example.Main
  lanner bench --figure 'steady_ms' java -cp classes Fft 10
  lanner bench --figure '([0-9.]+) requests/s' --higher-is-better java -jar load-test.jar

The command runs many times, with no input and its output hidden. Without --figure its whole time
counts, start-up and compiling included. The exit status is 70 if a run fails or Lanner cannot work.";

/// How much of a failed run's output is shown.
const LAST_LINES: usize = 20;

/// Compare a Java command's speed on C2 and on Lanner
#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES, override_usage = "lanner bench [OPTIONS] <JAVA> [JAVA_ARGS]...")]
pub struct Arguments {
    /// How many times to measure each side
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(2..))]
    pairs: u32,

    /// Pairs to run first and not count, which fill the file cache
    #[arg(long, value_name = "N", default_value_t = 1)]
    warm_up: u32,

    /// Let Lanner's runs share a private code cache, which the warm-up fills [default: each has an empty one]
    #[arg(long)]
    warm_cache: bool,

    /// Compare a figure from the output: the group in REGEX's last match, or with no group the next number on that line
    #[arg(long, value_name = "REGEX")]
    figure: Option<Figure>,

    /// The figure is a rate or a score, not a time
    #[arg(long, requires = "figure")]
    higher_is_better: bool,

    /// Print JSON, with each run's figure
    #[arg(long)]
    json: bool,

    /// Fail if a run takes longer
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,

    /// `java`, or a JDK tool such as `javac`, and its arguments
    #[arg(value_name = "JAVA", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,

    #[command(flatten, next_help_heading = "Options for Lanner's side")]
    options: Options,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let (program, words) = arguments.command.split_first().context("JAVA is missing").map_err(Failure::bad_option)?;
    let launcher = Launcher::find(program.as_ref())?;
    outputs::check(&arguments.options).map_err(Failure::bad_option)?;
    check_sides_differ(&launcher, words, arguments.options.tier)
        .context("there is nothing to compare")
        .map_err(Failure::cannot_work)?;
    compare(&arguments).map_err(Failure::cannot_work)
}

fn check_sides_differ(launcher: &Launcher, words: &[OsString], tier: Tier) -> Result<()> {
    let kind = launcher.kind()?;
    let jvm = jvm_options::collect(kind, words, |name| env::var_os(name));
    let is_loaded = agent_options::loaded_arguments(&jvm).is_some();
    ensure!(!is_loaded, "the JVM options already load Lanner, so neither side would run C2");
    obstacle::check_platform()?;
    obstacle::check_jdk(&Jdk::of(launcher, kind)?)?;
    obstacle::check_options(&jvm, tier)
}

fn compare(arguments: &Arguments) -> Result<()> {
    let total = u64::from(arguments.warm_up) + u64::from(arguments.pairs);
    let style = ProgressStyle::with_template("{msg:7} [{wide_bar}] {pos}/{len} runs, {eta} left")?;
    let bar = ProgressBar::new(2 * total).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    let mut pairs = Vec::new();
    let kept = scratch()?;
    let cache = arguments.options.reuse.local.cache.clone().or(arguments.warm_cache.then(|| kept.path().join("cache")));
    for number in 0..total {
        let trial = Trial { arguments, bar: &bar, cache: cache.as_deref() };
        // Each side goes first in turn, so that a machine that drifts favours neither.
        let early = (number % 2 == 0).then(|| trial.on_c2()).transpose()?;
        let (lanner, compiled, cache) = trial.on_lanner()?;
        let c2 = early.map_or_else(|| trial.on_c2(), Ok)?;
        if number >= arguments.warm_up.into() {
            pairs.push(Pair { c2, lanner, compiled, cache });
        }
    }
    drop(bar);

    let report = Report::new(pairs, arguments.figure.as_ref().map(Figure::to_string), arguments.higher_is_better);
    if report.compiled_nothing() {
        say("Lanner compiled nothing, so this says nothing of its code; run for longer, or check --only and --exclude");
    }
    let text = if arguments.json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
    writeln!(io::stdout(), "{text}").context("cannot print the result")
}

struct Trial<'a> {
    arguments: &'a Arguments,
    bar: &'a ProgressBar,
    /// With none, each run has an empty one.
    cache: Option<&'a Path>,
}

impl Trial<'_> {
    fn on_c2(&self) -> Result<f64> {
        let words = &self.arguments.command;
        self.measure("C2", Command::new(&words[0]).args(&words[1..]), scratch()?.path())
    }

    /// Also returns how many compilations were installed, and how it found the cache.
    fn on_lanner(&self) -> Result<(f64, u64, String)> {
        let folder = scratch()?;
        let path = folder.path().join("stats.json");
        // Without --strict, a Lanner that stepped aside would be measured as if it had worked.
        let mut options = Options { stats: Some(path.clone()), strict: true, ..self.arguments.options.clone() };
        options.reuse.local.cache = Some(self.cache.map_or_else(|| folder.path().join("cache"), Into::into));
        let mut command = Command::new(env::current_exe().context("cannot find the path of the lanner executable")?);
        command.arg("run").args(options.to_arguments()).arg("--").args(&self.arguments.command);
        let figure = self.measure("Lanner", &mut command, folder.path())?;

        let stats = fs::read(path).context("the run on Lanner wrote no stats")?;
        if let Some(theirs) = &self.arguments.options.stats {
            let theirs = expand_pid(theirs, process::id());
            fs::write(&theirs, &stats).with_context(|| format!("cannot write --stats {}", theirs.display()))?;
        }
        let stats: serde_json::Value = serde_json::from_slice(&stats)?;
        let compiled = stats["compiled"].as_u64().context("the stats have no count of compilations")?;
        Ok((figure, compiled, stats["cache"].as_str().unwrap_or("off").into()))
    }

    fn measure(&self, side: &'static str, command: &mut Command, folder: &Path) -> Result<f64> {
        self.bar.set_message(side);
        let timeout = self.arguments.timeout.map(|seconds| Duration::from_secs(seconds.into()));
        let start = Instant::now();
        let status = run_captured(command, timeout, folder)?;
        let seconds = start.elapsed().as_secs_f64();
        self.bar.inc(1);

        let read = |stream| fs::read(folder.join(stream)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let output = || Ok::<_, io::Error>([read("stdout")?, read("stderr")?]);
        let outcome = || match (status, &self.arguments.figure) {
            (None, _) => bail!("it did not end within --timeout"),
            (Some(status), _) if !status.success() => bail!("it ended with {status}"),
            (_, Some(figure)) => figure.read(&output()?),
            (_, None) => Ok(seconds),
        };
        outcome().with_context(|| format!("a run on {side} failed")).inspect_err(|_| {
            self.bar.finish_and_clear();
            output().iter().flatten().for_each(|text| show_end(text));
        })
    }
}

fn show_end(output: &str) {
    let last: Vec<_> = output.lines().rev().take(LAST_LINES).collect();
    for line in last.iter().rev() {
        let _ = writeln!(io::stderr(), "{line}");
    }
}
