//! `lanner completions`: prints a shell's completion script.

use std::io::{self, Write};

use anyhow::Context;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  source <(lanner completions bash)
  lanner completions bash > ~/.local/share/bash-completion/completions/lanner
  lanner completions zsh > ~/.zfunc/_lanner
  lanner completions fish > ~/.config/fish/completions/lanner.fish";

/// Print the script that completes Lanner's commands and options in a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that will read it
    shell: Shell,
}

pub fn print(arguments: Arguments) -> Result<(), Failure> {
    let mut script = Vec::new();
    let mut command = visible(&Cli::command()).version(lanner_driver::BUILD);
    clap_complete::generate(arguments.shell, &mut command, "lanner", &mut script);
    io::stdout().write_all(&script).context("cannot print the script").map_err(Failure::cannot_work)
}

/// The generators would offer the internal commands and options too.
fn visible(command: &Command) -> Command {
    Command::new(&*command.get_name().to_owned().leak())
        .about(command.get_about().cloned().unwrap_or_default())
        .args(command.get_arguments().filter(|argument| !argument.is_hide_set()))
        .groups(command.get_groups().filter(|group| group.is_required_set()))
        .subcommands(command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()).map(visible))
}
