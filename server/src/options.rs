//! The options that `lanner run` and `lanner flags` hand to the compiler process.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;

use lanner_optimizer::{Pass, Switches};
use strum::VariantNames;

use crate::fault::{Fault, Sabotage};
use crate::pattern::Pattern;
use crate::pipeline::Settings;
use crate::reuse::ReuseOptions;

/// The version and the commit.
pub const BUILD: &str = env!("LANNER_BUILD");
/// It compiles few methods, so each may cost more.
const INLINE_SCALE_ABOVE_C2: f32 = 1.25;
const LLVM_PASSES: &str = "llvm";

/// What `--disable-pass` takes, in the order in which they run.
pub fn pass_names() -> Vec<&'static str> {
    Pass::VARIANTS.iter().copied().filter(|&name| name != "stress").chain([LLVM_PASSES]).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Stress {
    /// Leave for the interpreter at random guards
    Deopt,
    /// Discard installed code at random times
    Invalidate,
    /// Check the costly rules too, after every pass
    Verify,
    /// Above C2: take over all that C2 compiles outside the JDK, at once and for good
    Takeover,
    /// Above C2: make the code 20% slower than C2's, so that it is given back
    Slow,
}

/// Where Lanner's code goes in HotSpot's tiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Tier {
    /// Recompile the methods that hold the time, and keep only gains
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

    /// Write one recording per compilation (%p is the process id)
    #[arg(long, env = "LANNER_RECORD", value_name = "DIR")]
    pub record: Option<PathBuf>,

    #[command(flatten)]
    pub reuse: ReuseOptions,

    /// Exit with an error where Lanner cannot work, or its compiler crashes
    #[arg(long, env = "LANNER_STRICT", value_parser = BoolishValueParser::new())]
    pub strict: bool,

    /// Compile only these methods: pkg.Class.method or pkg.Class, with * for any text
    #[arg(long, env = "LANNER_ONLY", value_name = "PATTERN", value_delimiter = ',')]
    pub only: Vec<Pattern>,

    /// Neither compile nor inline these methods
    #[arg(long, env = "LANNER_EXCLUDE", value_name = "PATTERN", value_delimiter = ',')]
    pub exclude: Vec<Pattern>,

    /// How much of LLVM to run: 1 is scalar clean-up, 2 adds loop passes, 3 runs both twice [default: 1 or 2, by method]
    #[arg(long, env = "LANNER_OPT_LEVEL", value_name = "1|2|3", value_parser = clap::value_parser!(u8).range(1..=3))]
    pub opt_level: Option<u8>,

    /// Decline a method that takes longer than this to compile
    #[arg(long, env = "LANNER_COMPILE_TIMEOUT", value_name = "SECONDS", default_value_t = 10,
        value_parser = clap::value_parser!(u32).range(1..=3600))]
    pub compile_timeout: u32,

    /// Decline a method for which LLVM needs more memory than this
    #[arg(long, env = "LANNER_COMPILE_MEMORY", value_name = "MB", default_value_t = 512,
        value_parser = clap::value_parser!(u32).range(1..))]
    pub compile_memory: u32,

    /// Make rare events frequent, to find miscompiles
    #[arg(long, env = "LANNER_STRESS", value_enum, value_name = "KIND", value_delimiter = ',')]
    pub stress: Vec<Stress>,

    /// The seed of --stress's choices
    #[arg(long, env = "LANNER_STRESS_SEED", value_name = "N", default_value_t = 0)]
    pub stress_seed: u32,

    /// Skip these passes
    #[arg(long, env = "LANNER_DISABLE_PASS", value_name = "PASS", value_delimiter = ',',
        value_parser = clap::builder::PossibleValuesParser::new(pass_names()))]
    pub disable_pass: Vec<String>,

    /// Compile only the first N requests
    #[arg(long, env = "LANNER_COMPILE_LIMIT", value_name = "N")]
    pub compile_limit: Option<u32>,

    /// Internal: tells the agent what to call installed code
    #[arg(long, hide = true, default_value = BUILD)]
    pub build: String,

    /// Internal: make the compiler fail on purpose, as KIND=PATTERN
    #[arg(long, env = "LANNER_FAULT", hide = true)]
    pub fault: Option<Fault>,
}

pub fn word(name: &str, value: &dyn AsRef<std::ffi::OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    word
}

impl Options {
    /// The arguments that parse back to these options, each as one `--name=value` word.
    pub fn to_arguments(&self) -> Vec<OsString> {
        let mut words = vec![
            word("tier", &self.tier.to_string()),
            word("compile-timeout", &self.compile_timeout.to_string()),
            word("compile-memory", &self.compile_memory.to_string()),
            word("build", &self.build),
            word("start-after", &self.start_after.to_string()),
        ];
        words.extend(self.reuse.to_arguments());
        words.extend(self.cpu_budget.iter().map(|it| word("cpu-budget", &it.to_string())));
        words.extend(self.log_file.iter().map(|path| word("log-file", path)));
        words.extend(self.stats.iter().map(|path| word("stats", path)));
        words.extend(self.record.iter().map(|path| word("record", path)));
        words.extend(self.strict.then(|| "--strict".into()));
        words.extend(self.only.iter().map(|it| word("only", &it.to_string())));
        words.extend(self.exclude.iter().map(|it| word("exclude", &it.to_string())));
        words.extend(self.opt_level.iter().map(|it| word("opt-level", &it.to_string())));
        words.extend(self.stress.iter().map(|it| word("stress", &it.to_string())));
        words.extend((self.stress_seed != 0).then(|| word("stress-seed", &self.stress_seed.to_string())));
        words.extend(self.disable_pass.iter().map(|it| word("disable-pass", it)));
        words.extend(self.compile_limit.iter().map(|it| word("compile-limit", &it.to_string())));
        words.extend(self.fault.iter().map(|it| word("fault", &it.to_string())));
        words
    }

    /// The files and folders that Lanner reads and writes.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.stats, &mut self.record, &mut self.log_file].into_iter().chain(self.reuse.paths_mut()).flatten()
    }

    /// In seconds. At low priority, a busy machine leaves the compiler about a tenth of a CPU.
    pub(crate) fn deadline(&self) -> u32 {
        self.compile_timeout * if self.tier == Tier::AboveC2 { 10 } else { 1 }
    }

    /// `method` is a full name.
    pub(crate) fn selects(&self, method: &str) -> bool {
        let matches = |patterns: &[Pattern]| patterns.iter().any(|it| it.matches(method));
        (self.only.is_empty() || matches(&self.only)) && !matches(&self.exclude)
    }

    pub(crate) fn sabotage(&self, method: &str) -> Option<Sabotage> {
        self.fault.as_ref().filter(|it| it.methods.matches(method)).map(|it| it.kind)
    }

    pub(crate) fn settings(&self, method: &str) -> Settings {
        let switches = Switches {
            inline_scale: (self.tier == Tier::AboveC2).then_some(INLINE_SCALE_ABOVE_C2),
            wasted_share: None,
            unfolded: Vec::new(),
            distrust_call_sites: false,
            disabled: self.disable_pass.iter().filter_map(|name| name.parse().ok()).collect(),
            stress_exits: self.stress.contains(&Stress::Deopt).then_some(self.stress_seed.into()),
            verify_all: self.stress.contains(&Stress::Verify),
            plant: if let Some(Sabotage::Code(plant)) = self.sabotage(method) { Some(plant) } else { None },
        };
        let skip_llvm_passes = self.disable_pass.iter().any(|name| name == LLVM_PASSES);
        Settings { excluded: self.exclude.clone(), switches, skip_llvm_passes, opt_level: self.opt_level }
    }
}
