//! The JSON of `--stats`, as a script would read it.

use std::path::Path;
use std::{fmt, fs};

use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub struct Stats {
    pub compiled: usize,
    pub declined: usize,
    pub excluded: usize,
    pub deoptimized: usize,
    pub cache: String,
    pub cache_hits: usize,
    pub compile_cpu_ms: f64,
    pub agent_faults: u64,
    pub agent_expected_exceptions: u64,
    pub methods: Vec<Compilation>,
    pub instrumented: Vec<Compilation>,
}

#[derive(Debug, Deserialize)]
pub struct Compilation {
    pub name: String,
    pub outcome: Outcome,
    pub reasons: Vec<String>,
    pub osr_bci: Option<u32>,
    pub inlined: Vec<String>,
    pub failed_speculations: Vec<String>,
    pub deoptimized: bool,
    pub source: String,
    pub cache_miss: Option<String>,
    pub cache_miss_reason: Option<String>,
    pub round_trips: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Compiled,
    Declined,
    Excluded,
}

impl Stats {
    /// Also checks that the counts agree with the list.
    #[track_caller]
    pub fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let stats: Stats = serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
        let listed = [Outcome::Compiled, Outcome::Declined, Outcome::Excluded].map(|it| stats.with(it).count());
        assert_eq!([stats.compiled, stats.declined, stats.excluded], listed, "{stats}");
        stats
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Compilation> {
        self.methods.iter().filter(move |it| it.outcome == outcome)
    }

    /// The compilations of `pkg.Class.method`, which may have a descriptor.
    pub fn of(&self, method: &str) -> impl Iterator<Item = &Compilation> {
        self.methods.iter().filter(move |it| it.name == method || it.name.split('(').next() == Some(method))
    }

    pub fn has(&self, method: &str, outcome: Outcome) -> bool {
        self.of(method).any(|it| it.outcome == outcome)
    }

    #[track_caller]
    pub fn assert_few_declined(&self) {
        assert!(self.compiled * 100 >= (self.compiled + self.declined) * 95, "under 95% compiled: {self}");
    }
}

#[track_caller]
pub fn assert_compiled(stats: &Stats, method: &str) {
    assert!(stats.has(method, Outcome::Compiled), "{method} was not compiled: {stats}");
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} compiled, {} declined, {} excluded", self.compiled, self.declined, self.excluded)?;
        let declined_first = [Outcome::Declined, Outcome::Compiled].into_iter().flat_map(|it| self.with(it));
        declined_first
            .take(100)
            .try_for_each(|it| writeln!(f, "  {:?} {} {}", it.outcome, it.name, it.reasons.join("; ")))
    }
}
