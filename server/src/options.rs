//! The options that `lanner run` and `lanner flags` hand to the compiler process.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;

use crate::fault::Fault;
use crate::pattern::Pattern;

/// Where Lanner's code goes in HotSpot's tiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Tier {
    /// Compile every method that HotSpot would give to C2
    #[value(name = "replace-c2")]
    #[strum(serialize = "replace-c2")]
    ReplaceC2,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Which of HotSpot's tiers Lanner is
    #[arg(long, env = "LANNER_TIER", value_enum, default_value = "replace-c2")]
    pub tier: Tier,

    /// Write what was compiled and declined as JSON (%p is the process id)
    #[arg(long, env = "LANNER_STATS", value_name = "FILE")]
    pub stats: Option<PathBuf>,

    /// Write one recording per compilation (%p is the process id)
    #[arg(long, env = "LANNER_RECORD", value_name = "DIR")]
    pub record: Option<PathBuf>,

    /// Exit with an error where Lanner cannot work, or its compiler crashes
    #[arg(long, env = "LANNER_STRICT", value_parser = BoolishValueParser::new())]
    pub strict: bool,

    /// Compile only these methods: pkg.Class.method or pkg.Class, with * for any text
    #[arg(long, env = "LANNER_ONLY", value_name = "PATTERN", value_delimiter = ',')]
    pub only: Vec<Pattern>,

    /// Neither compile nor inline these methods
    #[arg(long, env = "LANNER_EXCLUDE", value_name = "PATTERN", value_delimiter = ',')]
    pub exclude: Vec<Pattern>,

    /// Decline a method that takes longer than this to compile
    #[arg(long, env = "LANNER_COMPILE_TIMEOUT", value_name = "SECONDS", default_value_t = 10,
        value_parser = clap::value_parser!(u32).range(1..=3600))]
    pub compile_timeout: u32,

    /// Internal: make the compiler fail on purpose, as KIND=PATTERN
    #[arg(long, env = "LANNER_FAULT", hide = true)]
    pub fault: Option<Fault>,
}

impl Options {
    /// The arguments that parse back to these options, each as one `--name=value` word.
    pub fn to_arguments(&self) -> Vec<OsString> {
        let word = |name: &str, value: &dyn AsRef<std::ffi::OsStr>| {
            let mut word = OsString::from(format!("--{name}="));
            word.push(value);
            word
        };
        let mut words =
            vec![word("tier", &self.tier.to_string()), word("compile-timeout", &self.compile_timeout.to_string())];
        words.extend(self.stats.iter().map(|path| word("stats", path)));
        words.extend(self.record.iter().map(|path| word("record", path)));
        words.extend(self.strict.then(|| "--strict".into()));
        words.extend(self.only.iter().map(|it| word("only", &it.to_string())));
        words.extend(self.exclude.iter().map(|it| word("exclude", &it.to_string())));
        words.extend(self.fault.iter().map(|it| word("fault", &it.to_string())));
        words
    }
}
