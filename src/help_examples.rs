//! Checks that the help of each visible command has examples, and that they parse.

use clap::{Command, CommandFactory, Parser};

use crate::cli::Cli;

/// The commands in a line of shell that start with `lanner`.
fn calls(line: &str) -> impl Iterator<Item = Vec<String>> {
    let starts = line.match_indices("lanner ").map(|(at, _)| line.split_at(at));
    starts.filter(|(before, _)| before.trim().is_empty() || before.trim().ends_with(['(', '|', '&', ';'])).map(
        move |(before, call)| {
            let call = if before.ends_with('(') { call.split(')').next().unwrap() } else { call };
            let words = shlex::split(call).unwrap_or_else(|| panic!("a shell cannot split: {line}"));
            words.into_iter().take_while(|word| !word.starts_with(['|', '>', '<', '&', ';'])).collect()
        },
    )
}

fn check(command: &Command, path: &[String]) {
    let path = [path, &[command.get_name().to_owned()]].concat();
    let help = command.clone().render_long_help().to_string().replace("\\\n", " ");
    let examples = help.split_once("Examples:\n").map_or("", |(_, rest)| rest);
    let calls: Vec<_> = examples.lines().take_while(|line| line.starts_with(' ')).flat_map(calls).collect();
    assert!(calls.iter().any(|call| call.starts_with(&path)), "`{} --help` has no example of it", path.join(" "));
    for call in calls {
        if let Err(error) = Cli::try_parse_from(&call) {
            panic!("the example `{}` does not parse: {error}", call.join(" "));
        }
    }
    command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set())
        .for_each(|subcommand| check(subcommand, &path));
}

#[test]
fn every_visible_command_has_examples_that_parse() {
    check(&Cli::command(), &[]);
}
