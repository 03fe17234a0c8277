//! Above C2, Lanner starts from the guesses that C2 has lost.

mod common;

use common::*;

#[test]
fn a_guess_that_c2_lost_is_not_made_again() {
    let methods = ["choose", "test", "load", "divide", "store"].map(|name| format!("LostGuesses.{name}"));
    let commands = ["exclude,LostGuesses::work", "inline,LostGuesses::inlinedSwitch"];
    let program = Program::new("tests/programs/above", "LostGuesses")
        .options(["--strict", "--tier=above-c2", "--stress=takeover", "--start-after=0", "--only", &methods.join(",")])
        .jvm(["-Xbatch"])
        .jvm(commands.map(|command| format!("-XX:CompileCommand={command}")));
    let folder = scratch();
    let path = folder.path().join("stats.json");
    let mut jvm = Running::start(&mut program.lanner_command(&path));
    jvm.wait_for("-- warm\n");
    jvm.wait_for_takeover();
    jvm.finish().assert_success().assert_prints(&program.on_plain_jvm().stdout).assert_silent();

    let stats = Stats::read(&path);
    for method in &methods {
        assert_compiled(&stats, method);
    }
    let deoptimized: Vec<_> = stats.methods.iter().filter(|it| it.deoptimized).map(|it| &it.name).collect();
    assert!(deoptimized.is_empty(), "{deoptimized:?} deoptimized");
}
