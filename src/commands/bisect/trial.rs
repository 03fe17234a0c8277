//! Runs the application once, and compares what it did with the plain JVM.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use lanner_session::Options;
use serde::Deserialize;

use crate::commands::captured::{run_captured, scratch};
use crate::failure::say;
use crate::launch::launcher::{Kind, Launcher};

/// Without `--timeout`, a run may take this long, and `SLOWDOWN` times the plain JVM's time: it waits for each
/// compilation, and most of its methods stay in C1's code.
const GRACE: Duration = Duration::from_secs(60);
const SLOWDOWN: u32 = 30;

pub struct Trials<'a> {
    java: &'a Path,
    kind: Kind,
    arguments: &'a [OsString],
    timeout: Duration,
    expected: Behaviour,
}

pub struct Trial {
    /// How it differs from the plain JVM.
    pub symptom: Option<String>,
    compilations: Vec<Compilation>,
    message: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Compilation {
    id: u32,
    pub name: String,
    outcome: String,
    pub osr_bci: Option<u32>,
    pub inlined: Vec<String>,
}

#[derive(Deserialize)]
struct Stats {
    methods: Vec<Compilation>,
}

#[derive(PartialEq)]
struct Behaviour {
    /// None if it timed out.
    status: Option<ExitStatus>,
    stdout: Vec<u8>,
}

impl<'a> Trials<'a> {
    /// Runs the plain JVM twice, since an application that disagrees with itself would blame a method at random.
    pub fn new(launcher: &'a Launcher, arguments: &'a [OsString], timeout: Option<Duration>) -> Result<Self> {
        let kind = launcher.kind()?;
        let folder = scratch()?;
        let plain = || observe(Command::new(&launcher.path).args(arguments), timeout, folder.path());
        let start = Instant::now();
        let expected = plain()?;
        let timeout = timeout.unwrap_or(GRACE + start.elapsed() * SLOWDOWN);
        ensure!(expected.status.is_some(), "the plain JVM does not end within --timeout");
        ensure!(plain()? == expected, "the output or exit status differs between two runs on the plain JVM");
        Ok(Trials { java: &launcher.path, kind, arguments, timeout, expected })
    }

    pub fn run(&self, label: &str, options: &Options) -> Result<Trial> {
        let folder = scratch()?;
        let stats = folder.path().join("stats.json");
        let options = Options { stats: Some(stats.clone()), record: None, ..options.clone() };
        let symptom = self.symptom(&self.on_lanner(&options, folder.path())?);
        say(format_args!("{label}: {}", symptom.as_deref().unwrap_or("right")));

        let stats = fs::read(stats).ok().and_then(|json| serde_json::from_slice::<Stats>(&json).ok());
        let mut compilations = stats.map(|stats| stats.methods).unwrap_or_default();
        compilations.sort_by_key(|compilation| compilation.id);
        let stderr = fs::read(folder.path().join("stderr"))?;
        let message =
            String::from_utf8_lossy(&stderr).lines().find_map(|line| Some(line.strip_prefix("lanner: ")?.into()));
        Ok(Trial { symptom, compilations, message })
    }

    /// The one run that writes the user's `--stats` and `--record`.
    pub fn run_for_outputs(&self, options: &Options) -> Result<()> {
        self.on_lanner(options, scratch()?.path()).map(drop)
    }

    fn on_lanner(&self, options: &Options, folder: &Path) -> Result<Behaviour> {
        let mut command = Command::new(env::current_exe().context("cannot find the path of the lanner executable")?);
        command.env_remove("LANNER_RECORD").arg("run").args(options.to_arguments()).arg(self.java);
        // -Xbatch makes the order of compilations repeat.
        let crash_report = format!("-XX:ErrorFile={}", folder.join("crash.log").display());
        command.args(["-Xbatch", "-XX:-CreateCoredumpOnCrash", &crash_report].map(|option| self.kind.pass(option)));
        observe(command.args(self.arguments), Some(self.timeout), folder)
    }

    fn symptom(&self, actual: &Behaviour) -> Option<String> {
        let Some(status) = actual.status else {
            return Some(format!("it still runs after {} s", self.timeout.as_secs()));
        };
        if actual.status != self.expected.status {
            let by_signal = || format!("it is ended by signal {}", status.signal().unwrap_or_default());
            return Some(status.code().map_or_else(by_signal, |code| format!("it exits with status {code}")));
        }
        let same = actual.stdout.iter().zip(&self.expected.stdout).take_while(|(a, b)| a == b);
        let line = 1 + same.filter(|&(&byte, _)| byte == b'\n').count();
        (actual.stdout != self.expected.stdout).then(|| format!("the output differs at line {line}"))
    }
}

impl Trial {
    /// The requests that count towards `--compile-limit`, and were within it.
    pub fn attempted(&self) -> impl Iterator<Item = &Compilation> {
        self.compilations.iter().filter(|compilation| compilation.outcome != "excluded")
    }

    pub fn beyond_limit(&self, options: &Options) -> impl Iterator<Item = &Compilation> {
        self.compilations.iter().filter(|compilation| {
            compilation.outcome == "excluded"
                && (options.only.is_empty() || options.only.iter().any(|pattern| pattern.matches(&compilation.name)))
                && !options.exclude.iter().any(|pattern| pattern.matches(&compilation.name))
        })
    }

    pub fn has_compiled(&self, method: &str) -> bool {
        self.attempted().any(|compilation| compilation.name == method && compilation.outcome == "compiled")
    }

    /// Tells a run in which Lanner stepped aside from one that it got right.
    pub fn summary(&self) -> String {
        let compiled = self.attempted().filter(|compilation| compilation.outcome == "compiled").count();
        self.message.clone().unwrap_or_else(|| format!("compilations: {compiled}"))
    }
}

fn observe(command: &mut Command, timeout: Option<Duration>, folder: &Path) -> Result<Behaviour> {
    let status = run_captured(command, timeout, folder)?;
    Ok(Behaviour { status, stdout: fs::read(folder.join("stdout"))? })
}
