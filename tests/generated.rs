//! Random programs agree with the interpreter, and they would show it if Lanner were wrong.

mod common;

use std::fs;
use std::path::Path;
use std::time::Duration;

use common::*;

fn fuzz(arguments: &str, out: &Path) -> Output {
    let mut command = command(repository().join("scripts/fuzz"));
    command.env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR")).current_dir(repository());
    command.args(["--lanner", env!("CARGO_BIN_EXE_lanner"), "--out"]).arg(out).args(arguments.split(' '));
    Running::start(&mut command).finish_within(Duration::from_secs(600))
}

/// A program is said to agree only if Lanner compiled it.
#[track_caller]
fn assert_all_agree(output: &Output, count: usize) {
    let closing = format!("Done: {count} programs agree, 0 failed, 0 were not compiled;");
    assert!(output.assert_success().stdout.contains(&closing), "expected {closing:?} from {output}");
}

#[test]
fn a_sample_agrees_under_every_setting() {
    assert_all_agree(&fuzz("--count 220 --batch 20", scratch().path()), 220);
}

#[test]
fn saved_cases_agree_under_every_setting() {
    const SETTINGS: usize = 11;
    let cases = files_below(&repository().join("tools/fuzz/cases")).len();
    assert_all_agree(&fuzz("--replay tools/fuzz/cases", scratch().path()), cases * SETTINGS);
}

/// The sample shows that these seeds pass without the plant.
#[track_caller]
fn assert_caught(plant: &str, count: usize) {
    assert_wrong_code(&fuzz(&format!("--count {count} --setting g1 --reduce 0 --fault {plant}=*"), scratch().path()));
}

#[track_caller]
fn assert_wrong_code(output: &Output) {
    const SYMPTOMS: [&str; 3] = ["differs from", "crashes the JVM", "writes out of bounds"];
    let failure = output.assert_status(1).stdout.lines().find(|it| it.starts_with("FAILED: seed "));
    let is_wrong_code = failure.is_some_and(|line| SYMPTOMS.iter().any(|symptom| line.contains(symptom)));
    assert!(is_wrong_code, "{output}");
}

/// The vector width is fixed, since it decides which loops LLVM vectorizes.
#[track_caller]
fn assert_only_the_guards_save(seed: u64) {
    let arguments = format!("--from {seed} --count 1 --setting parallel --reduce 0 --jvm-option -XX:UseAVX=2");
    assert_wrong_code(&fuzz(&format!("{arguments} --fault unguarded=*"), scratch().path()));
    assert_all_agree(&fuzz(&arguments, scratch().path()), 1);
}

#[test]
fn finds_that_llvm_checks_only_one_of_two_masks_for_wrapping() {
    assert_only_the_guards_save(55);
}

#[test]
fn finds_that_llvm_forwards_a_store_across_a_narrower_one() {
    assert_only_the_guards_save(1574);
}

#[test]
fn catches_wrong_arithmetic() {
    assert_caught("wrong-arithmetic", 15);
}

#[test]
fn catches_a_dropped_store() {
    assert_caught("dropped-store", 15);
}

#[test]
fn catches_a_dropped_type_check() {
    assert_caught("dropped-type-check", 30);
}

#[test]
fn catches_a_dropped_bounds_check() {
    assert_caught("dropped-bounds-check", 15);
}

#[test]
fn catches_a_stale_state() {
    assert_caught("stale-state", 100);
}

#[test]
fn catches_a_dropped_barrier() {
    assert_caught("dropped-barrier", 150);
}

#[test]
fn a_failure_is_reduced_and_saved() {
    let out = scratch();
    fuzz("--from 1 --count 1 --setting parallel --fault wrong-arithmetic=*", out.path()).assert_status(1);
    let forms = |name| fs::read_to_string(out.path().join("seed-1").join(name)).unwrap().matches('(').count();
    let (before, after) = (forms("original.tree"), forms("reduced.tree"));
    assert!(after <= 15 && after * 3 <= before, "reduced from {before} forms to {after}");

    let replay = format!("--replay {} --setting parallel --reduce 0", out.path().join("seed-1/reduced.tree").display());
    fuzz(&format!("{replay} --fault wrong-arithmetic=*"), out.path()).assert_status(1);
    assert_all_agree(&fuzz(&replay, out.path()), 1);
}

#[test]
fn racing_programs_raise_no_false_alarm() {
    assert_all_agree(&fuzz("--count 1000 --batch 1000 --feature races", scratch().path()), 34);
}

#[test]
fn a_nest_that_skips_its_accesses_ends_from_any_start() {
    assert_all_agree(&fuzz("--from 16140 --count 1 --patience 20", scratch().path()), 1);
}

#[test]
fn a_jvm_option_reaches_the_jvm() {
    let output = fuzz("--count 1 --reduce 0 --jvm-option -XX:+NoSuchFlag", scratch().path());
    assert!(output.assert_status(1).stdout.contains("Unrecognized VM option 'NoSuchFlag'"), "{output}");
}

#[test]
fn a_run_that_compiles_nothing_does_not_pass() {
    let output = fuzz("--count 3 --compile-limit 0", scratch().path());
    assert!(output.assert_status(2).stdout.contains("0 programs agree, 0 failed, 3 were not compiled"), "{output}");
}
