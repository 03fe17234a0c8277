//! `lanner status`: what Lanner has done in a running JVM.

use std::fmt::Write as _;
use std::io::{self, Write};

use anyhow::Context;
use lanner_session::{Stats, status};

use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  lanner status 4711
  lanner status 4711 --json
  lanner status 4711 --give-back";

/// Show what Lanner has taken over in a running JVM, or give it all back
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The JVM's process id
    pid: u32,

    /// Print what --stats would write
    #[arg(long)]
    json: bool,

    /// First give every method back to C2, and take no more
    #[arg(long)]
    give_back: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let stats = status::ask(arguments.pid, arguments.give_back).map_err(Failure::cannot_work)?;
    let text = if arguments.json { stats.to_json() } else { describe(&stats) };
    io::stdout().write_all(text.as_bytes()).context("cannot print the status").map_err(Failure::cannot_work)
}

fn describe(stats: &Stats) -> String {
    let Stats { activity, compiled, declined, deoptimized, taken_over, kept, unverified, given_back, .. } = stats;
    let seconds = stats.compile_cpu_ms as f64 / 1000.0;
    let mut text = format!(
        "{activity}.\n{compiled} compiled, {declined} declined, {deoptimized} deoptimized, in {seconds:.1} s of CPU\n"
    );
    let misses: Vec<_> =
        stats.cache_misses.iter().map(|(cause, count)| format!(", {count} missed for {cause}")).collect();
    _ = writeln!(text, "The cache is {}: {} hits{}", stats.cache, stats.cache_hits, misses.concat());
    if !stats.takeovers.is_empty() {
        _ = writeln!(text, "{taken_over} taken over: {kept} kept, {unverified} unverified, {given_back} given back\n");
        _ = writeln!(text, "{:11}  {:>4}  {:>6}  METHOD", "STATE", "TIME", "SPEED");
    }
    for takeover in &stats.takeovers {
        let state = takeover.state.to_string();
        let speed = takeover.speed.map(|speed| format!("{speed:.2}x")).unwrap_or_default();
        _ = writeln!(text, "{state:11}  {:3.0}%  {speed:>6}  {}", 100.0 * takeover.share, takeover.name);
        _ = writeln!(text, "{:29}{}", "", takeover.reasons.join("; "));
    }
    text
}
