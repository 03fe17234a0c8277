//! The `lanner` command.

mod agent_jar;
mod agent_options;
mod bench;
mod bisect;
mod cache;
mod captured;
mod cli;
mod completions;
mod failure;
mod flags;
#[cfg(test)]
mod help_examples;
mod inspect;
mod jdk;
mod jvm_options;
mod kernel;
mod launcher;
mod obstacle;
mod outputs;
mod ownership;
mod run;
mod status;

use std::process::ExitCode;

use clap::Parser;
use lanner_server::Server;

use crate::cli::{Cli, Command};
use crate::failure::Failure;

fn main() -> ExitCode {
    let result = match Cli::parse_from(agent_options::process_arguments()).command {
        Command::Run { options, command } => run::run(options, &command).map(|never| match never {}),
        Command::Flags { options } => flags::print(options),
        Command::Status(arguments) => status::run(arguments),
        Command::Cache(arguments) => cache::run(arguments),
        Command::Serve(options) => {
            Server::new(options).map_err(Failure::bad_option).and_then(|it| it.run().map_err(Failure::cannot_work))
        }
        Command::Bisect { options, timeout, command } => bisect::run(options, timeout, &command),
        Command::Kernel(command) => return kernel::run(command),
        Command::Inspect(command) => command.run(),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Completions(arguments) => completions::print(arguments),
        Command::CompileFor { options, pid } => lanner_server::serve_jvm(options, pid).map_err(Failure::cannot_work),
        Command::LlvmPath => {
            println!("{}", lanner_llvm_backend::LIBRARY);
            Ok(())
        }
        Command::Worker => lanner_server::run_worker().map_err(Failure::cannot_work),
    };
    result.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
