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
