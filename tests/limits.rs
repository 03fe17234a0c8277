//! Compilation is bounded in time, memory and number, and a crash in compiled code can be traced.

mod common;

use std::fs;
use std::path::Path;

use common::*;

const GIANT: &str = "Giant.applyAsInt";
const RESTLESS: &str = "Restless.work";
/// A few more than `Restless.work` has guesses to get wrong.
const MAX_COMPILATIONS: usize = 30;

fn program(main_class: &str, method: &str) -> Program {
    Program::new("tests/programs/limits", main_class).jvm(["-Xbatch"]).options(["--strict", "--only", method])
}

#[track_caller]
fn run_as_interpreted(program: &Program) -> Stats {
    let expected = program.clone().jvm(["-Xint"]).on_plain_jvm();
    let (output, stats) = program.on_lanner();
    output.assert_success().assert_prints(&expected.assert_success().stdout);
    stats
}

/// `--strict` rules out a crash, so a decline is a limit at work.
#[track_caller]
fn assert_compiled_or_declined(shape: &str) {
    let stats = run_as_interpreted(&program("Giants", GIANT).jvm(["-XX:-DontCompileHugeMethods"]).args([shape]));
    let last = stats.of(GIANT).last().unwrap_or_else(|| panic!("HotSpot did not ask for {GIANT}: {stats}"));
    let is_limit = |reason: &String| {
        ["timed out", "needed more than", "its IR has more than"].iter().any(|it| reason.contains(it))
    };
    assert!(last.outcome == Outcome::Compiled || last.reasons.iter().any(is_limit), "{stats}");
}

#[test]
fn a_method_of_64_kilobytes() {
    assert_compiled_or_declined("straight");
}

#[test]
fn a_long_block_reaches_the_code_generator_in_parts() {
    let recordings = scratch();
    let program = program("Giants", GIANT).jvm(["-XX:-DontCompileHugeMethods"]).args(["long"]);
    assert_compiled(&run_as_interpreted(&program.options([Path::new("--record"), recordings.path()])), GIANT);

    let recording = recordings.path().join(&files_below(recordings.path())[0]);
    let llvm = run(lanner().args(["replay", "--emit", "llvm", "--stage", "final"]).arg(recording));
    let blocks = llvm.assert_success().stdout.split("\n\n").filter(|block| block.contains(" = mul "));
    let lengths: Vec<usize> = blocks.map(|block| block.lines().count()).collect();
    assert!(lengths.iter().sum::<usize>() > 3000 && lengths.iter().all(|&length| length < 600), "{lengths:?}");
}

#[test]
fn five_thousand_nested_branches() {
    assert_compiled_or_declined("nested");
}

#[test]
fn a_switch_of_ten_thousand_cases() {
    assert_compiled_or_declined("switch");
}

#[test]
fn the_memory_bound_declines_a_method() {
    let program = program("Small", "Small.mix");
    assert_compiled(&run_as_interpreted(&program), "Small.mix");

    let stats = run_as_interpreted(&program.options(["--compile-memory", "1"]));
    let all: Vec<_> = stats.of("Small.mix").collect();
    assert!(matches!(*all, [it] if it.outcome == Outcome::Declined), "{stats}");
    assert_eq!(all[0].reasons, ["the compiler needed more than 1 MB"]);
}

#[test]
fn code_over_the_vms_limit_is_declined() {
    let limit = ["-XX:+UnlockExperimentalVMOptions", "-XX:JVMCINMethodSizeLimit=256"];
    let stats = run_as_interpreted(&program("Restless", RESTLESS).jvm(limit).args(["120", "fixed"]));
    let mut reasons = stats.of(RESTLESS).flat_map(|it| &it.reasons);
    assert!(reasons.any(|it| it == "its code is over -XX:JVMCINMethodSizeLimit"), "{stats}");
}

/// A long run cannot show a leak in a worker, which is replaced when it has grown.
#[test]
fn compiling_one_method_again_and_again_takes_no_more_memory() {
    let (output, stats) = program("Again", "Small.mix").on_lanner();
    let kilobytes: Vec<u32> = output.assert_success().stdout.lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(stats.compiled, 600);
    assert!(matches!(*kilobytes, [early, late] if early > 0 && late < early + 4096), "it grew: {kilobytes:?} kB");
}

#[track_caller]
fn assert_settles(call_site: &str) {
    let compilations = |phases: &str| {
        let stats = run_as_interpreted(&program("Restless", RESTLESS).args([phases, call_site]));
        let last = stats.of(RESTLESS).filter(|it| it.osr_bci.is_none()).last();
        assert!(last.is_some_and(|it| it.outcome == Outcome::Compiled && !it.deoptimized), "no code is left: {stats}");
        stats.of(RESTLESS).count()
    };
    let (early, late) = (compilations("120"), compilations("600"));
    assert!(early > 1, "nothing took the compiler by surprise");
    assert!(late <= MAX_COMPILATIONS && late <= early + 2, "{early} compilations in 120 phases, and {late} in 600");
}

#[test]
fn a_program_that_keeps_changing_settles() {
    assert_settles("fixed");
}

#[test]
fn a_program_that_also_keeps_retargeting_a_call_site_settles() {
    assert_settles("retarget");
}

#[test]
fn a_crash_report_names_the_method_and_the_build() {
    let folder = scratch();
    let path = folder.path().join("hs_err.log");
    let program = program("Small", "Small.mix")
        .options(["--fault", "crash-in-code=Small.mix"])
        .jvm([format!("-XX:ErrorFile={}", path.display()), "-XX:-CreateCoredumpOnCrash".into()]);
    let output = run(&mut program.lanner_command(&folder.path().join("stats.json")));
    assert!(!output.status.success(), "{output}");

    let version = run(lanner().arg("--version")).stdout;
    let build = version.trim_end().strip_prefix("lanner ").unwrap();
    let report = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
    let frame = report.lines().skip_while(|line| !line.contains("Problematic frame")).nth(1).unwrap();
    assert!(frame.contains("Small.mix(II)I") && frame.contains(&format!("Lanner {build}")), "{frame}");
}
