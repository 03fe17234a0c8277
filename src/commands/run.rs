//! `lanner run`: becomes the Java command, so that its pid, stdin, signals and exit status are the JVM's own.

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};

use anyhow::{Context, Result, anyhow};
use lanner_session::Options;

use crate::failure::{Failure, say};
use crate::launch::agent_options::Reach;
use crate::launch::jdk::Jdk;
use crate::launch::launcher::{Kind, Launcher};
use crate::launch::{agent_options, jvm_options, obstacle, outputs};

/// Every JVM reads this variable, however it is started.
const FOR_EVERY_JVM: &str = "JAVA_TOOL_OPTIONS";

pub fn run(mut options: Options, command: &[OsString]) -> Result<Infallible, Failure> {
    let (program, arguments) = command.split_first().context("JAVA is missing").map_err(Failure::bad_option)?;
    let launcher = Launcher::find(program.as_ref())?;
    outputs::make_absolute(&mut options).and_then(|()| outputs::check(&options)).map_err(Failure::bad_option)?;
    // The compiler process does this too, but a short run never starts one.
    options.reuse.remove_unredacted();

    let ours = match options_to_add(&options, &launcher, arguments) {
        Ok(ours) => ours,
        Err(why) => {
            step_aside(&options, why)?;
            Vec::new()
        }
    };
    let mut command = Command::new(program);
    if let Ok(kind) = launcher.kind() {
        command.args(ours.iter().map(|option| kind.pass(option)));
    } else if !ours.is_empty() {
        let mut variable = OsString::from(ours.join(" "));
        if let Some(theirs) = env::var_os(FOR_EVERY_JVM) {
            variable.extend([" ".into(), theirs]);
        }
        command.env(FOR_EVERY_JVM, variable);
    }
    Err(Failure::cannot_start(program.as_ref(), command.args(arguments).exec()))
}

/// The JVM options that go ahead of the user's, or why Lanner cannot work.
fn options_to_add(options: &Options, launcher: &Launcher, arguments: &[OsString]) -> Result<Vec<String>> {
    // Of a script's JVMs, only the variables are known. The starter checks the rest in each.
    let kind = launcher.kind().ok();
    let arguments = if kind.is_some() { arguments } else { &[] };
    let theirs = jvm_options::collect(kind.unwrap_or(Kind::Tool), arguments, |name| env::var_os(name));
    let check = || {
        obstacle::check_platform()?;
        if let Some(kind) = kind {
            obstacle::check_jdk(&Jdk::of(launcher, kind)?)?;
        }
        obstacle::check_options(&theirs, options.tier)
    };

    if let Some(loaded) = agent_options::loaded_arguments(&theirs) {
        // That agent reports an obstacle itself, but it may not be strict.
        if options.strict {
            check()?;
        }
        if agent_options::asks_for_more(options, &loaded) {
            say(
                "the JVM options already load Lanner, so the options of `lanner flags` apply and those of `run` do not",
            );
        }
        return Ok(Vec::new());
    }

    check()?;
    agent_options::build(options, if kind.is_some() { Reach::OneJvm } else { Reach::AnyJvm })
}

fn step_aside(options: &Options, why: anyhow::Error) -> Result<(), Failure> {
    if let Some(path) = &options.stats {
        lanner_session::write_empty_stats(&lanner_session::expand_pid(path, process::id()))
            .map_err(Failure::bad_option)?;
    }
    if options.strict {
        return Err(Failure::cannot_work(anyhow!("{why:#}; stopping because of --strict")));
    }
    say(format_args!("{why:#}; running without Lanner"));
    Ok(())
}
