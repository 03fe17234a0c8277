//! `lanner replay`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::builder::PossibleValuesParser;
use lanner_driver::{BUILD, Decline, Recording, Replayer, Trace, code_digest, digest, pass_names};
use lanner_hotspot::Stage;
use lanner_ir::text;
use lanner_optimizer::PIPELINE;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Unreadable, counted, find_recordings, print};
use crate::failure::{Failure, say};

pub const EXAMPLES: &str = "\
Examples:
  lanner run --record recordings java -jar app.jar
  lanner replay --check recordings
  lanner replay recordings/*-com.example.Main.sum.lanner --emit asm
  lanner replay sum.lanner --emit ir --stage inline

The exit status is 2 for a bad option or recording, and 70 when the compiler crashes, --check
fails, or there is nothing to emit.";

const LLVM_STAGES: [(&str, Stage); 3] =
    [("lowered", Stage::Lowered), ("optimized", Stage::Optimized), ("final", Stage::Final)];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Emit {
    /// Lanner's IR, after the last pass
    Ir,
    /// LLVM IR, optimized
    Llvm,
    /// The patched code, as the VM gets it
    Asm,
}

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files that `lanner run --record` wrote, or folders of them
    #[arg(value_name = "RECORDING", required = true)]
    recordings: Vec<PathBuf>,

    /// Print this, and not a line for each recording
    #[arg(long, value_enum, conflicts_with_all = ["json", "check"])]
    emit: Option<Emit>,

    /// What to emit: `all`; for IR `parsed` or a pass; for LLVM IR `lowered`, `optimized` or `final`
    #[arg(long, requires = "emit")]
    stage: Option<String>,

    /// Print a line of JSON for each recording
    #[arg(long)]
    json: bool,

    /// Fail unless the code is what was installed; with changed settings, unless it still compiles
    #[arg(long)]
    check: bool,

    /// Multiply the inlining budget
    #[arg(long, value_name = "FACTOR", value_parser = factor, help_heading = "Options for compiler developers")]
    inline_scale: Option<f32>,

    /// Skip these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = PossibleValuesParser::new(pass_names()),
        help_heading = "Options for compiler developers")]
    disable_pass: Vec<String>,

    #[command(flatten)]
    limits: LimitOptions,
}

fn factor(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|factor| (0.0..=100.0).contains(factor)).ok_or("expected a number from 0 to 100")
}

/// How the result stands to what the JVM was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Same,
    Differs,
    /// There was code then, and is none now.
    Lost,
    /// There was none then either, or the recording does not say.
    Declined,
    /// The recording has no digest, or the settings were changed.
    Compiled,
    Crashed,
}

impl Verdict {
    fn words(self) -> &'static str {
        match self {
            Verdict::Same => "same as installed",
            Verdict::Differs => "not as installed",
            Verdict::Lost => "no longer compiled",
            Verdict::Declined => "declined",
            Verdict::Compiled => "compiled",
            Verdict::Crashed => "crashed",
        }
    }
}

/// A line of `--json`. `lanner compare` reads other builds' lines, so fields stay.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub recording: String,
    pub name: String,
    verdict: Verdict,
    pub reason: Option<String>,
    pub ir_digest: Option<String>,
    pub code_digest: Option<String>,
    pub code_bytes: usize,
    pub compile_cpu_ms: f64,
    recorded_by: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let paths = find_recordings(&arguments.recordings)?;
    let mut unreadable = Unreadable::default();
    let result = match arguments.emit {
        Some(emit) => emit_all(arguments, emit, &paths, &mut unreadable),
        None => report_all(arguments, &paths, &mut unreadable),
    };
    unreadable.report().and(result)
}

impl Arguments {
    fn load(&self, path: &Path) -> Result<Recording> {
        let mut recording = Recording::load(path)?;
        let settings = &mut recording.settings;
        settings.switches.inline_scale = self.inline_scale.or(settings.switches.inline_scale);
        settings.disable_passes(&self.disable_pass);
        Ok(recording)
    }

    fn changes_settings(&self) -> bool {
        self.inline_scale.is_some() || !self.disable_pass.is_empty()
    }

    fn wants(&self, stage: &str) -> bool {
        self.stage.as_ref().is_some_and(|wanted| wanted == stage || wanted == "all")
    }
}

fn report_all(arguments: &Arguments, paths: &[PathBuf], unreadable: &mut Unreadable) -> Result<(), Failure> {
    let mut counts = BTreeMap::<Verdict, usize>::new();
    let work = |replayer: &mut Replayer, path: &PathBuf| report(arguments, replayer, path);
    Replayer::each(arguments.limits.into(), paths, work, |report| {
        let Some(report) = unreadable.keep(report) else { return Ok(()) };
        *counts.entry(report.verdict).or_default() += 1;
        print(&(if arguments.json { serde_json::json!(report).to_string() } else { describe(&report) } + "\n"))
    })?;
    let count = |verdict| counts.get(&verdict).copied().unwrap_or(0);
    if paths.len() > 1 && !counts.is_empty() && !arguments.json {
        let parts: Vec<_> = counts.iter().map(|(verdict, count)| format!("{count} {}", verdict.words())).collect();
        print(&format!("{}: {}\n", counted(counts.values().sum(), "recording"), parts.join(", ")))?;
    }
    let problem = match (count(Verdict::Crashed), count(Verdict::Differs) + count(Verdict::Lost)) {
        (crashed @ 1.., _) => format!("the compiler crashed on {}", counted(crashed, "recording")),
        (_, failed @ 1..) if arguments.check => format!("{} failed the check", counted(failed, "recording")),
        _ if arguments.check && !arguments.changes_settings() && count(Verdict::Same) == 0 => {
            "nothing was checked: no recording says what was installed".into()
        }
        _ => return Ok(()),
    };
    Err(Failure::cannot_work(anyhow!(problem)))
}

fn report(arguments: &Arguments, replayer: &mut Replayer, path: &Path) -> Result<Report> {
    let recording = arguments.load(path)?;
    let trace = Trace::new(&recording, false);
    let replay = replayer.compile(&recording, &trace, &[]);
    let code_digest = replay.code.as_ref().ok().map(code_digest);
    let verdict = match (&replay.code, recording.ending.as_ref().and_then(|ending| ending.code_digest.as_ref())) {
        (Err(decline), _) if decline.is_fault() => Verdict::Crashed,
        (Err(_), Some(_)) => Verdict::Lost,
        (Err(_), None) => Verdict::Declined,
        (Ok(_), installed) if installed.is_none() || arguments.changes_settings() => Verdict::Compiled,
        (Ok(_), installed) if installed == code_digest.as_ref() => Verdict::Same,
        (Ok(_), _) => Verdict::Differs,
    };
    Ok(Report {
        recording: path.to_string_lossy().into(),
        name: recording.name(),
        verdict,
        reason: replay.code.as_ref().err().map(Decline::to_string),
        ir_digest: trace.unit().ok().map(|unit| digest(text::print(&unit.function, &unit.symbols).as_bytes())),
        code_digest,
        code_bytes: replay.code.as_ref().map_or(0, |code| code.bytes.len()),
        compile_cpu_ms: replay.cpu_time.as_micros() as f64 / 1000.0,
        recorded_by: recording.ending.map(|ending| ending.build),
    })
}

/// It holds no time, so the same code gives the same line.
fn describe(report: &Report) -> String {
    let code = || format!("{} bytes, digest {}", report.code_bytes, report.code_digest.as_deref().unwrap_or_default());
    let other_build = report.recorded_by.as_ref().filter(|&build| build != BUILD && report.verdict == Verdict::Differs);
    let hint = other_build.map(|build| format!(", recorded by Lanner {}", build.escape_debug())).unwrap_or_default();
    format!("{}: {} ({}{hint})", report.recording, report.verdict.words(), report.reason.clone().unwrap_or_else(code))
}

fn emit_all(arguments: &Arguments, emit: Emit, paths: &[PathBuf], unreadable: &mut Unreadable) -> Result<(), Failure> {
    let mut stages: Vec<String> = match emit {
        Emit::Ir => ["parsed".into()].into_iter().chain(PIPELINE.map(|pass| pass.to_string())).collect(),
        Emit::Llvm => LLVM_STAGES.map(|(name, _)| name.into()).into(),
        Emit::Asm => Vec::new(),
    };
    stages.push("all".into());
    if let Some(stage) = arguments.stage.as_ref().filter(|stage| !stages.contains(stage)) {
        return Err(Failure::bad_option(anyhow!("--stage {stage} is none of: {}", stages.join(", "))));
    }
    let work = |replayer: &mut Replayer, path: &PathBuf| {
        let recording = arguments.load(path)?;
        let (sections, decline) = sections(arguments, emit, replayer, &recording);
        let name = recording.name().escape_debug().to_string();
        let text: String = sections.iter().map(|(stage, text)| format!("; {name}{stage}\n{text}")).collect();
        let problem = decline.map(|decline| format!("{name} is not compiled: {decline}"));
        Ok((problem.or_else(|| text.is_empty().then(|| format!("that pass did not run on {name}"))), text))
    };
    let mut problems = Vec::new();
    Replayer::each(arguments.limits.into(), paths, work, |result| {
        let Some((problem, text)) = unreadable.keep(result) else { return Ok(()) };
        problems.extend(problem);
        print(&text)
    })?;
    let last = problems.pop();
    problems.iter().for_each(say);
    last.map_or(Ok(()), |problem| Err(Failure::cannot_work(anyhow!(problem))))
}

/// The stages that were reached are worth having, even if a later one failed.
fn sections(
    arguments: &Arguments,
    emit: Emit,
    replayer: &mut Replayer,
    recording: &Recording,
) -> (Vec<(String, String)>, Option<Decline>) {
    let symbols = &recording.transcript.symbols;
    let wants_all = arguments.wants("all");
    let trace = Trace::new(recording, emit == Emit::Ir && arguments.stage.is_some());
    let (sections, decline) = match emit {
        Emit::Ir if arguments.stage.is_none() => {
            let sections = trace.unit().map(|unit| (String::new(), text::print(&unit.function, symbols)));
            (sections.into_iter().collect(), trace.unit().err().cloned())
        }
        Emit::Ir => {
            // A pass that runs twice is shown after its first run.
            let steps = trace.steps.iter().filter(|(step, _)| arguments.wants(&step.to_string()));
            let steps = steps.take(if wants_all { usize::MAX } else { 1 });
            (
                steps.map(|(step, f)| (format!(": {step}"), text::print(f, symbols))).collect(),
                trace.unit().err().cloned(),
            )
        }
        Emit::Llvm => {
            let is_wanted = |(name, stage): &(&str, Stage)| {
                arguments.wants(name) || (arguments.stage.is_none() && *stage == Stage::Optimized)
            };
            let (names, stages): (Vec<_>, Vec<_>) = LLVM_STAGES.into_iter().filter(is_wanted).unzip();
            let replay = replayer.compile(recording, &trace, &stages);
            let sections = names.iter().zip(replay.modules).map(|(name, (_, text))| (format!(": {name}"), text));
            (sections.collect(), replay.code.err())
        }
        Emit::Asm => match replayer.compile(recording, &trace, &[]).code {
            Ok(code) => (vec![(String::new(), lanner_explain::assembly_text(&code, symbols))], None),
            Err(decline) => (Vec::new(), Some(decline)),
        },
    };
    let is_missed = wants_all || sections.is_empty();
    (sections, decline.filter(|decline| is_missed || decline.is_fault()))
}
