//! `lanner bisect`: narrows a wrong result, a crash or a hang to one compilation and to the passes that it needs.

mod trial;

use std::ffi::OsString;
use std::slice;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lanner_driver::pass_names;
use lanner_session::{Options, Tier};

use self::trial::{Compilation, Trial, Trials};
use crate::failure::Failure;
use crate::launch::launcher::Launcher;
use crate::launch::outputs;

/// How many compilations on each side of the limit are suspects too.
const NEIGHBOURS: usize = 16;

struct Boundary {
    /// The lowest `--compile-limit` that fails.
    limit: u32,
    culprit: Compilation,
    neighbours: Vec<Compilation>,
}

pub fn run(options: Options, timeout: Option<u32>, command: &[OsString]) -> Result<(), Failure> {
    let (program, arguments) = command.split_first().context("JAVA is missing").map_err(Failure::bad_option)?;
    let launcher = Launcher::find(program.as_ref())?;
    outputs::check(&options).map_err(Failure::bad_option)?;
    // Above C2, timing decides what is compiled.
    let mut options = Options { tier: Tier::ReplaceC2, ..options };
    // So does what an earlier run left.
    (options.reuse.no_cache, options.reuse.server) = (true, None);
    let timeout = timeout.map(|seconds| Duration::from_secs(seconds.into()));
    Trials::new(&launcher, arguments, timeout)
        .and_then(|trials| bisect(&trials, &options))
        .map_err(Failure::cannot_work)
}

fn bisect(trials: &Trials, options: &Options) -> Result<()> {
    let whole = trials.run("with Lanner", options)?;
    let Some(symptom) = &whole.symptom else {
        bail!("there is nothing to bisect: the output and exit status are the plain JVM's; {}", whole.summary());
    };
    let boundary = first_bad_compilation(trials, options, &whole)?;
    let confirmed = confirm(trials, options, &boundary)?;
    let culprit = confirmed.unwrap_or(&boundary.culprit);
    let pattern = format!("'{}'", culprit.name);
    let alone = confirmed.map(|culprit| only(options, [culprit])).transpose()?;
    // Without a limit, a run cannot pass just because the compilations came in another order.
    let cures = curing_passes(trials, alone.as_ref().unwrap_or(options), &culprit.name)?;

    let mut without = options.clone();
    without.exclude.push(culprit.name.parse().map_err(anyhow::Error::msg)?);
    let is_worked_around = trials.run(&format!("--exclude {pattern}"), &without)?.symptom.is_none();
    if options.stats.is_some() || options.record.is_some() {
        trials.run_for_outputs(&alone.unwrap_or_else(|| limited(options, boundary.limit)))?;
    }

    let entry = culprit.osr_bci.map(|bci| format!(", entered in the loop at bytecode {bci}")).unwrap_or_default();
    println!("Symptom:     {symptom}");
    println!("Method:      {}{entry}", culprit.name);
    if !culprit.inlined.is_empty() {
        println!("Inlined:     {}", culprit.inlined.join(", "));
    }
    if confirmed.is_some() {
        println!("Reproduce:   --only {pattern}");
    } else {
        println!("Reproduce:   --compile-limit {} (no method fails alone, so this one is a suspect)", boundary.limit);
    }
    if cures.is_empty() {
        println!("Cured by:    no single --disable-pass");
    } else {
        println!("Cured by:    --disable-pass {}", cures.join(", or "));
    }
    if is_worked_around {
        println!("Workaround:  --exclude {pattern}");
    } else {
        println!("Workaround:  none yet; it still fails with --exclude {pattern}, so add that and bisect again");
    }
    Ok(())
}

fn limited(options: &Options, limit: u32) -> Options {
    Options { compile_limit: Some(limit), ..options.clone() }
}

fn only<'a>(options: &Options, methods: impl IntoIterator<Item = &'a Compilation>) -> Result<Options> {
    let only =
        methods.into_iter().map(|method| method.name.parse().map_err(anyhow::Error::msg)).collect::<Result<_>>()?;
    Ok(Options { only, ..options.clone() })
}

fn first_bad_compilation(trials: &Trials, options: &Options, whole: &Trial) -> Result<Boundary> {
    let run = |limit| trials.run(&format!("--compile-limit {limit}"), &limited(options, limit));
    let mut good_limit = 0;
    let mut good = run(0)?;
    ensure!(good.symptom.is_none(), "it differs even when Lanner compiles nothing, so no compilation is to blame");

    // A JVM that crashed or hung may leave no stats, so the limit doubles until a run fails.
    let mut limit = u32::try_from(whole.attempted().count())?.max(1);
    let (mut bad_limit, mut bad) = loop {
        let trial = run(limit)?;
        if trial.symptom.is_some() {
            break (limit, trial);
        }
        ensure!(trial.beyond_limit(options).next().is_some(), "it does not fail every time, so it cannot be bisected");
        (good_limit, good, limit) = (limit, trial, limit.saturating_mul(2));
    };
    while bad_limit - good_limit > 1 {
        let limit = good_limit.midpoint(bad_limit);
        match run(limit)? {
            trial if trial.symptom.is_some() => (bad_limit, bad) = (limit, trial),
            trial => (good_limit, good) = (limit, trial),
        }
    }
    let culprit = bad.attempted().nth(good_limit as usize).or(good.beyond_limit(options).next());
    let culprit = culprit.context("it does not fail every time, so it cannot be bisected")?.clone();
    let before = good.attempted().skip((good_limit as usize).saturating_sub(NEIGHBOURS));
    let neighbours = before.chain(good.beyond_limit(options).take(NEIGHBOURS)).cloned().collect();
    Ok(Boundary { limit: bad_limit, culprit, neighbours })
}

/// The method that fails when no other is compiled. Other threads, the agent's among them, shift the order of
/// compilations from run to run, so it may be a neighbour of the one at the limit.
fn confirm<'a>(trials: &Trials, options: &Options, boundary: &'a Boundary) -> Result<Option<&'a Compilation>> {
    let fails = |methods: &[Compilation]| -> Result<bool> {
        let label = match methods {
            [one] => format!("--only '{}'", one.name),
            _ => format!("--only {} methods near the limit", methods.len()),
        };
        Ok(trials.run(&label, &only(options, methods)?)?.symptom.is_some())
    };
    if fails(slice::from_ref(&boundary.culprit))? {
        return Ok(Some(&boundary.culprit));
    }
    let mut suspects = &boundary.neighbours[..];
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        suspects = if fails(first)? { first } else { second };
    }
    Ok(if !suspects.is_empty() && fails(suspects)? { suspects.first() } else { None })
}

fn curing_passes(trials: &Trials, failing: &Options, method: &str) -> Result<Vec<&'static str>> {
    let mut cures = Vec::new();
    for pass in pass_names().into_iter().filter(|pass| !failing.disable_pass.iter().any(|disabled| disabled == pass)) {
        let mut options = failing.clone();
        options.disable_pass.push(pass.into());
        let trial = trials.run(&format!("--disable-pass {pass}"), &options)?;
        // A method that is declined without the pass has not been cured.
        if trial.symptom.is_none() && trial.has_compiled(method) {
            cures.push(pass);
        }
    }
    Ok(cures)
}
