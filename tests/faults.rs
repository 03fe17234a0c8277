//! A compiler that panics, is killed or hangs costs one method.

mod common;

use common::*;

const CRASHED: &str = "the compiler crashed";
const TIMED_OUT: &str = "the compiler timed out";

/// `--only` keeps other compilations from being in flight when the fault strikes.
fn program(fault: &str) -> Program {
    let fault = format!("{fault}=app.Hot.second");
    let options = ["--only", "app.Hot", "--compile-timeout", "2", "--fault", &fault];
    Program::new("tests/programs/launcher", "app.Hot").jvm(["-Xbatch"]).options(options)
}

fn assert_costs_one_method(fault: &str, reason: &str) {
    let program = program(fault);
    // Even under -Xbatch, HotSpot waits only five seconds for a compiler, so the program must wait for the news.
    let folder = scratch();
    let path = folder.path().join("stats.json");
    let running = Running::start(&mut program.clone().args(["wait"]).lanner_command(&path));
    wait_until("Lanner's message", || running.read("stderr").ends_with('\n'));
    let (output, stats) = (running.finish(), Stats::read(&path));
    output.assert_success().assert_prints(&program.on_plain_jvm().stdout).assert_says("");

    let struck: Vec<_> = stats.of("app.Hot.second").collect();
    assert!(matches!(*struck, [it] if it.outcome == Outcome::Declined), "{stats}");
    assert!(struck[0].reasons.iter().any(|it| it.starts_with(reason)), "{stats}");
    assert_compiled(&stats, "app.Hot.first");
    assert_compiled(&stats, "app.Hot.third");
}

#[test]
fn the_compiler_panics() {
    assert_costs_one_method("compiler-panic", CRASHED);
}

#[test]
fn the_compiler_is_killed() {
    assert_costs_one_method("compiler-kill", CRASHED);
}

#[test]
fn the_compiler_hangs() {
    assert_costs_one_method("compiler-hang", TIMED_OUT);
}

#[test]
fn a_worker_panics() {
    assert_costs_one_method("worker-panic", CRASHED);
}

#[test]
fn a_worker_is_killed() {
    assert_costs_one_method("worker-kill", CRASHED);
}

#[test]
fn a_worker_hangs() {
    assert_costs_one_method("worker-hang", TIMED_OUT);
}

#[test]
fn strict_makes_a_crash_an_error_exit() {
    for fault in ["compiler-panic", "compiler-kill", "worker-panic", "worker-kill"] {
        let (output, stats) = program(fault).options(["--strict"]).on_lanner();
        assert!(output.assert_status(70).stderr.starts_with("lanner: "), "{output}");
        assert_compiled(&stats, "app.Hot.first");
    }
}
