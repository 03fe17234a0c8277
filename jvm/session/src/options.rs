//! The options that `lanner run` and `lanner flags` hand to the compiler process.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use lanner_client::{ReuseOptions, argument};
use lanner_driver::{BUILD, INSTRUMENTATION, Pattern, Settings, pass_names};

#[cfg(feature = "faults")]
use crate::faults::{Fault, FaultKind};

/// The tier above C2 compiles only methods that hold some of the time, so each may cost more.
const INLINE_SCALE_ABOVE_C2: f32 = 1.25;
/// Above C2 the compiler has a low priority, so a busy machine leaves it about a tenth of a CPU.
const DEADLINE_SCALE_ABOVE_C2: u32 = 10;

const FOR_DEVELOPERS: &str = "Options for compiler developers";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Stress {
    /// Leave for the interpreter at random guards
    Deopt,
    /// Discard installed code at random times
    Invalidate,
    /// Instrument some code, and make up wrong profiles by context for all
    Profiles,
    /// Check the costly rules too, after every pass
    Verify,
    /// Above C2: take over all that C2 compiles outside the JDK, at once and for good
    Takeover,
    /// With takeover: keep switching between Lanner's code and C2's
    Switch,
    /// Above C2: make the code 20% slower than C2's, so that it is given back
    Slow,
}

/// Where Lanner's code goes in HotSpot's tiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Tier {
    /// Recompile the methods that hold the time, and keep what is measured to be as fast
    #[value(name = "above-c2")]
    #[strum(serialize = "above-c2")]
    AboveC2,
    /// Compile every method that HotSpot would give to C2
    #[value(name = "replace-c2")]
    #[strum(serialize = "replace-c2")]
    ReplaceC2,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Which of HotSpot's tiers Lanner is
    #[arg(long, env = "LANNER_TIER", value_enum, default_value = "above-c2")]
    pub tier: Tier,

    /// Above C2: leave the JVM alone for this long
    #[arg(long, env = "LANNER_START_AFTER", value_name = "SECONDS", default_value_t = 10)]
    pub start_after: u32,

    /// Above C2: compile with at most this share of one CPU [default: 10 with one CPU, else 25 for each, up to 100]
    #[arg(long, env = "LANNER_CPU_BUDGET", value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(1..=100))]
    pub cpu_budget: Option<u32>,

    /// Append a line for each compilation and decision (%p is the process id)
    #[arg(long, env = "LANNER_LOG_FILE", value_name = "FILE")]
    pub log_file: Option<PathBuf>,

    /// Write what was compiled and declined as JSON (%p is the process id)
    #[arg(long, env = "LANNER_STATS", value_name = "FILE")]
    pub stats: Option<PathBuf>,

    /// Keep the gain and a few counts in a Prometheus text file, while the JVM runs (%p is the process id)
    #[arg(long, env = "LANNER_METRICS_FILE", value_name = "FILE")]
    pub metrics_file: Option<PathBuf>,

    /// Write one recording per compilation (%p is the process id)
    #[arg(long, env = "LANNER_RECORD", value_name = "DIR")]
    pub record: Option<PathBuf>,

    #[command(flatten)]
    pub reuse: ReuseOptions,

    /// Exit with an error where Lanner cannot work, or its compiler crashes
    #[arg(long, env = "LANNER_STRICT", value_parser = BoolishValueParser::new())]
    pub strict: bool,

    /// Compile only these methods: pkg.Class, pkg.Class.method or pkg.Class.method(int), with * for any text
    #[arg(long, env = "LANNER_ONLY", value_name = "PATTERN")]
    pub only: Vec<Pattern>,

    /// Neither compile nor inline these methods
    #[arg(long, env = "LANNER_EXCLUDE", value_name = "PATTERN")]
    pub exclude: Vec<Pattern>,

    /// Decline a method that takes longer than this to compile
    #[arg(long, env = "LANNER_COMPILE_TIMEOUT", value_name = "SECONDS", default_value_t = 10,
        value_parser = clap::value_parser!(u32).range(1..=3600))]
    pub compile_timeout: u32,

    /// Decline a method for which LLVM needs more memory than this
    #[arg(long, env = "LANNER_COMPILE_MEMORY", value_name = "MB", default_value_t = 512,
        value_parser = clap::value_parser!(u32).range(1..))]
    pub compile_memory: u32,

    /// How much of LLVM to run: 1 is scalar clean-up, 2 adds loop passes, 3 runs both twice [default: 1 or 2, by method]
    #[arg(long, env = "LANNER_OPT_LEVEL", value_name = "1|2|3", value_parser = clap::value_parser!(u8).range(1..=3),
        help_heading = FOR_DEVELOPERS)]
    pub opt_level: Option<u8>,

    /// Make rare events frequent, to find miscompiles
    #[arg(long, env = "LANNER_STRESS", value_enum, value_name = "KIND", value_delimiter = ',',
        help_heading = FOR_DEVELOPERS)]
    pub stress: Vec<Stress>,

    /// The seed of --stress's choices
    #[arg(long, env = "LANNER_STRESS_SEED", value_name = "N", default_value_t = 0, help_heading = FOR_DEVELOPERS)]
    pub stress_seed: u32,

    /// Skip these passes
    #[arg(long, env = "LANNER_DISABLE_PASS", value_name = "PASS", value_delimiter = ',',
        value_parser = clap::builder::PossibleValuesParser::new([vec![INSTRUMENTATION], pass_names()].concat()),
        help_heading = FOR_DEVELOPERS)]
    pub disable_pass: Vec<String>,

    /// Compile only the first N requests
    #[arg(long, env = "LANNER_COMPILE_LIMIT", value_name = "N", help_heading = FOR_DEVELOPERS)]
    pub compile_limit: Option<u32>,

    /// Internal: tells the agent what to call installed code
    #[arg(long, hide = true, default_value = BUILD)]
    pub build: String,

    /// Internal: make the compiler fail on purpose, as KIND=PATTERN
    #[cfg(feature = "faults")]
    #[arg(long, env = "LANNER_FAULT", hide = true)]
    pub fault: Option<Fault>,
}

impl Options {
    /// Returns the arguments that parse back to these options, each as one `--name=value` word.
    pub fn to_arguments(&self) -> Vec<OsString> {
        let mut words = vec![
            argument("tier", self.tier.to_string()),
            argument("compile-timeout", self.compile_timeout.to_string()),
            argument("compile-memory", self.compile_memory.to_string()),
            argument("build", &self.build),
            argument("start-after", self.start_after.to_string()),
        ];
        words.extend(self.reuse.to_arguments());
        words.extend(self.cpu_budget.map(|percent| argument("cpu-budget", percent.to_string())));
        words.extend(self.log_file.iter().map(|path| argument("log-file", path)));
        words.extend(self.stats.iter().map(|path| argument("stats", path)));
        words.extend(self.metrics_file.iter().map(|path| argument("metrics-file", path)));
        words.extend(self.record.iter().map(|path| argument("record", path)));
        if self.strict {
            words.push("--strict".into());
        }
        words.extend(self.only.iter().map(|pattern| argument("only", pattern.to_string())));
        words.extend(self.exclude.iter().map(|pattern| argument("exclude", pattern.to_string())));
        words.extend(self.opt_level.map(|level| argument("opt-level", level.to_string())));
        words.extend(self.stress.iter().map(|mode| argument("stress", mode.to_string())));
        if self.stress_seed != 0 {
            words.push(argument("stress-seed", self.stress_seed.to_string()));
        }
        words.extend(self.disable_pass.iter().map(|pass| argument("disable-pass", pass)));
        words.extend(self.compile_limit.map(|limit| argument("compile-limit", limit.to_string())));
        #[cfg(feature = "faults")]
        words.extend(self.fault.iter().map(|fault| argument("fault", fault.to_string())));
        words
    }

    /// Returns the files and folders that Lanner reads and writes.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let own = [&mut self.stats, &mut self.metrics_file, &mut self.record, &mut self.log_file];
        own.into_iter().chain(self.reuse.paths_mut()).flatten()
    }

    pub(crate) fn deadline_seconds(&self) -> u32 {
        match self.tier {
            Tier::AboveC2 => self.compile_timeout * DEADLINE_SCALE_ABOVE_C2,
            Tier::ReplaceC2 => self.compile_timeout,
        }
    }

    /// `method` is a full name.
    pub(crate) fn selects(&self, method: &str) -> bool {
        let matches = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(method));
        (self.only.is_empty() || matches(&self.only)) && !matches(&self.exclude)
    }

    #[cfg(feature = "faults")]
    pub(crate) fn fault_in(&self, method: &str) -> Option<FaultKind> {
        self.fault.as_ref().filter(|fault| fault.methods.matches(method)).map(|fault| fault.kind)
    }

    /// Returns what all compilations share.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings =
            Settings { excluded: self.exclude.clone(), opt_level: self.opt_level, ..Settings::default() };
        settings.disable_passes(&self.disable_pass);
        if self.tier == Tier::AboveC2 {
            settings.switches.inline_scale = Some(INLINE_SCALE_ABOVE_C2);
        }
        if self.stress.contains(&Stress::Deopt) {
            settings.switches.stress_exits = Some(self.stress_seed.into());
        }
        settings.switches.verify_all = self.stress.contains(&Stress::Verify);
        settings
    }
}

/// In place of C2, the JVM has this many compiler threads, and each has a channel of its own.
pub fn compiler_threads() -> usize {
    std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8))
}

/// Replaces each `%p`.
pub fn expand_pid(path: &Path, pid: u32) -> PathBuf {
    let mut rest = path.as_os_str().as_bytes();
    let mut expanded = Vec::new();
    while let Some(position) = rest.windows(2).position(|pair| pair == b"%p") {
        expanded.extend(&rest[..position]);
        expanded.extend(pid.to_string().bytes());
        rest = &rest[position + 2..];
    }
    expanded.extend(rest);
    OsString::from_vec(expanded).into()
}
