//! One Java program, to be run on either side.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::collectors::with_forced_collector;
use super::jdk::{classes, jdk_tool};
use super::process::{Output, Running, TIMEOUT, command, lanner, scratch};
use super::stats::Stats;

/// What the JVM's and the agent's own threads run.
const BYSTANDERS: [&str; 4] = [
    "java.lang.ref.Reference::*Pending*",
    "java.lang.ref.ReferenceQueue::*",
    "jdk.internal.ref.*::*",
    "lanner.agent.*::*",
];

/// For the runs that CI has no time for.
pub fn is_thorough() -> bool {
    std::env::var_os("LANNER_TEST_ALL").is_some_and(|value| !value.is_empty())
}

#[derive(Clone)]
pub struct Program {
    class_path: PathBuf,
    pub(super) main_class: String,
    options: Vec<OsString>,
    jvm: Vec<OsString>,
    args: Vec<OsString>,
    timeout: Duration,
    cache: Option<PathBuf>,
}

impl Program {
    /// `folder` holds the sources, and is relative to the repository.
    pub fn new(folder: &str, main_class: &str) -> Self {
        Self::from_classes(&classes(folder), main_class)
    }

    pub fn from_classes(class_path: &Path, main_class: &str) -> Self {
        Program {
            class_path: class_path.into(),
            main_class: main_class.into(),
            options: Vec::new(),
            jvm: Vec::new(),
            args: Vec::new(),
            timeout: TIMEOUT,
            cache: None,
        }
    }

    /// Adds options of `lanner run`.
    pub fn options(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.options.extend(words.into_iter().map(|it| it.as_ref().into()));
        self
    }

    /// Adds options of the JVM, on both sides.
    pub fn jvm(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        for word in words {
            self.jvm.push(word.as_ref().into());
            if word.as_ref() == "-Xbatch" {
                // Otherwise a long queue raises the thresholds, and what is compiled depends on the machine's load.
                let feedback = ["Tier3DelayOn", "Tier3LoadFeedback", "Tier4LoadFeedback"];
                self.jvm.extend(feedback.map(|it| format!("-XX:{it}=100000").into()));
                // HotSpot stops waiting for Lanner as soon as a compilation that any other thread waits for has ended.
                self.jvm.push("-XX:CompileCommand=quiet".into());
                self.jvm
                    .extend(BYSTANDERS.map(|it| format!("-XX:CompileCommand=BackgroundCompilation,{it},true").into()));
            }
        }
        self
    }

    /// Adds arguments of `main`.
    pub fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(words.into_iter().map(|it| it.as_ref().into()));
        self
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Program { timeout, ..self }
    }

    /// Without this it runs with no cache.
    pub fn cached(self, folder: &Path) -> Self {
        Program { cache: Some(folder.into()), ..self }
    }

    /// What follows `java`.
    pub fn java_arguments(&self) -> Vec<OsString> {
        let main = ["-cp".into(), self.class_path.clone().into(), self.main_class.clone().into()];
        [&with_forced_collector(&self.jvm), &main[..], &self.args].concat()
    }

    pub fn lanner_command(&self, stats: &Path) -> Command {
        let mut command = lanner();
        command.args(["run", "--stats"]).arg(stats).args(&self.options);
        if let Some(folder) = &self.cache {
            command.env_remove("LANNER_NO_CACHE").arg("--cache").arg(folder);
        }
        command.arg(jdk_tool("java")).args(self.java_arguments());
        command
    }

    pub fn on_plain_jvm(&self) -> Output {
        Running::start(command(jdk_tool("java")).args(self.java_arguments())).finish_within(self.timeout)
    }

    #[track_caller]
    pub fn on_lanner(&self) -> (Output, Stats) {
        let folder = scratch();
        let path = folder.path().join("stats.json");
        let output = Running::start(&mut self.lanner_command(&path)).finish_within(self.timeout);
        assert!(path.exists(), "no stats were written by {output}");
        (output, Stats::read(&path))
    }

    /// Both sides succeed with the same stdout and stderr, and the compiler does not crash.
    #[track_caller]
    pub fn assert_same_as_plain_jvm(&self) -> Stats {
        let plain = self.on_plain_jvm();
        plain.assert_success();
        let (output, stats) = self.on_lanner();
        output.assert_success().assert_prints(&plain.stdout);
        assert!(output.stderr == plain.stderr, "expected the plain JVM's stderr from {output}");
        stats
    }
}
