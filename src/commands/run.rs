//! `lanner run`: becomes the Java command, so that its pid, stdin, signals and exit status are the JVM's own.

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};

use anyhow::{Context, Result, anyhow};
use lanner_session::Options;

use crate::failure::{Failure, say};
use crate::launch::jdk::Jdk;
use crate::launch::jvm_options::JvmOptions;
use crate::launch::launcher::Launcher;
use crate::launch::{agent_options, obstacle, outputs};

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
    let error = Command::new(program).args(ours).args(arguments).exec();
    Err(Failure::cannot_start(program.as_ref(), error))
}

/// The arguments that go ahead of the user's, or why Lanner cannot work.
fn options_to_add(options: &Options, launcher: &Launcher, arguments: &[OsString]) -> Result<Vec<String>> {
    let kind = launcher.kind()?;
    let theirs = JvmOptions::collect(kind, arguments, |name| std::env::var_os(name));
    let check = || {
        obstacle::check_platform()?;
        obstacle::check_jdk(&Jdk::of(launcher, kind)?, options.tier)?;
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
    Ok(agent_options::build(options)?.iter().map(|option| kind.pass(option)).collect())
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
