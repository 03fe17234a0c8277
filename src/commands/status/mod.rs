//! `lanner status`: what Lanner has gained in a running JVM, or in all of them.

mod jvms;
mod methods;
mod table;

use std::io::{self, Write};

use anyhow::Context;
use lanner_session::status::{self, Request};

use self::table::Screen;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  lanner status
  lanner status 4711
  lanner status 4711 --json
  lanner status 4711 --give-back
  lanner status 4711 --take-over";

/// Show what Lanner has gained in a running JVM, or list the JVMs that have Lanner
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The JVM's process id [default: list your JVMs]
    pid: Option<u32>,

    /// Print what --stats would write, or the list as JSON
    #[arg(long)]
    json: bool,

    /// Show every method, even if the terminal has too few lines
    #[arg(long, requires = "pid")]
    all: bool,

    /// First give every method back to C2, and take no more
    #[arg(long, requires = "pid")]
    give_back: bool,

    /// First undo --give-back, so that Lanner takes methods over again
    #[arg(long, requires = "pid", conflicts_with = "give_back")]
    take_over: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let text = describe(&arguments).map_err(Failure::cannot_work)?;
    match io::stdout().write_all(text.as_bytes()) {
        // `| head -1` has got what it wanted.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot print the status").map_err(Failure::cannot_work),
    }
}

fn describe(arguments: &Arguments) -> anyhow::Result<String> {
    let mut screen = Screen::of_stdout();
    let Some(pid) = arguments.pid else {
        let jvms = jvms::find()?;
        return Ok(if arguments.json { jvms::to_json(&jvms) } else { jvms::describe(&jvms, screen) });
    };
    let request = match (arguments.give_back, arguments.take_over) {
        (true, _) => Request::GiveBack,
        (_, true) => Request::TakeOver,
        _ => Request::Show,
    };
    let stats = status::ask(pid, request)?;
    if arguments.all {
        screen.lines = None;
    }
    Ok(if arguments.json { stats.to_json() } else { methods::describe(&stats, screen) })
}
