//! Faults that need more than a program in `tests/programs/semantics` to show.

mod common;

use common::*;

#[test]
fn ints_reach_other_compilers_code_with_a_clean_upper_half() {
    let program = Program::new("tests/programs/regressions", "DirtyInts");
    let expected = program.clone().jvm(["-Xint"]).on_plain_jvm();
    let apart = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,DirtyInts::*"];
    for method in ["DirtyInts.argument", "DirtyInts.result"] {
        let (output, stats) = program.clone().jvm(apart).options(["--strict", "--only", method]).on_lanner();
        output.assert_success().assert_prints(&expected.assert_success().stdout);
        assert_compiled(&stats, method);
    }
}

#[test]
fn an_overflow_that_keeps_happening_is_a_fast_throw_if_the_vm_allows_it() {
    let program = Program::new("tests/programs/regressions", "ExactOverflows");
    let expected = program.clone().jvm(["-Xint"]).on_plain_jvm();
    for (sign, message) in [('+', "null\n"), ('-', "integer overflow\n")] {
        let program = program.clone().jvm(["-Xbatch".into(), format!("-XX:{sign}OmitStackTraceInFastThrow")]);
        let (output, stats) = program.options(["--strict", "--only=ExactOverflows.sum"]).on_lanner();
        output.assert_success().assert_prints(&expected.assert_success().stdout);
        assert_eq!(output.stderr, message);
        assert_compiled(&stats, "ExactOverflows.sum");
    }
}

#[test]
fn no_exit_resumes_in_an_arm_that_is_skipped() {
    let program = Program::new("tests/programs/regressions", "SkippedArms");
    let expected = program.clone().jvm(["-Xint"]).on_plain_jvm();
    let program = program.jvm(["-Xbatch"]).options(["--strict", "--only=SkippedArms.positions", "--stress=deopt"]);
    // The seed chooses which guards get an exit.
    for seed in 0..6 {
        let (output, stats) = program.clone().options([format!("--stress-seed={seed}")]).on_lanner();
        output.assert_success().assert_prints(&expected.assert_success().stdout);
        assert_compiled(&stats, "SkippedArms.positions");
    }
}
