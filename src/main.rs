//! The `lanner` command.

mod cli;
mod commands;
mod failure;
#[cfg(test)]
mod help_examples;
mod input;
mod launch;

use std::process::ExitCode;

use clap::Parser;
use lanner_driver::worker::run_worker;

use crate::cli::{Cli, Command};
use crate::commands::{attach, bench, bisect, cache, completions, flags, kernel, run, serve, status};
use crate::failure::Failure;
use crate::launch::agent_options;

fn main() -> ExitCode {
    // SAFETY: no other thread has started yet.
    unsafe { input::unset_empty_variables() };
    let result = match Cli::parse_from(input::with_long_class_path(agent_options::process_arguments())).command {
        Command::Run { options, command } => run::run(options, &command).map(|never| match never {}),
        Command::Flags { options } => flags::print(options),
        Command::Attach(arguments) => attach::run(arguments),
        Command::Status(arguments) => status::run(arguments),
        Command::Cache(arguments) => cache::run(arguments),
        Command::Serve(options) => serve::run(options),
        Command::Bisect { options, timeout, command } => bisect::run(options, timeout, &command),
        Command::Kernel(command) => return kernel::run(command),
        Command::Inspect(command) => command.run(),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Completions(arguments) => completions::print(arguments),
        Command::CompileFor { options, pid } => lanner_session::serve_jvm(options, pid).map_err(Failure::cannot_work),
        Command::LlvmPath => {
            println!("{}", lanner_llvm_backend::LIBRARY);
            Ok(())
        }
        Command::Worker => run_worker(lanner_server::make_entry).map_err(Failure::cannot_work),
    };
    result.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
