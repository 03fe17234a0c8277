//! A compiler that panics, is killed or hangs costs one method.

mod common;

use std::path::PathBuf;

use common::*;
use lanner_driver::Recording;

const CRASHED: &str = "the compiler crashed";
const TIMED_OUT: &str = "the compiler timed out";

/// `--only` keeps other compilations from being in flight when the fault strikes.
fn program(fault: &str) -> Program {
    let fault = format!("{fault}=app.Hot.second");
    let options = ["--only", "app.Hot", "--compile-timeout", "2", "--fault", &fault];
    Program::new("tests/programs/launcher", "app.Hot").jvm(["-Xbatch"]).options(options)
}

/// Even under -Xbatch, HotSpot does not always wait for a compiler. So the program goes on only when told to.
fn run_in_steps(program: &Program) -> (Output, Stats) {
    let (folder, recordings) = (scratch(), scratch());
    let path = folder.path().join("stats.json");
    let program = program.clone().options(["--record"]).options([recordings.path()]).args(["pause"]);
    let await_end_of = |method: &str| {
        let has_ended = |file: &PathBuf| {
            file.to_string_lossy().ends_with(&format!("{method}.lanner"))
                && Recording::load(&recordings.path().join(file)).is_ok_and(|it| it.ending.is_some())
        };
        wait_until(method, || files_below(recordings.path()).iter().any(has_ended));
    };
    let mut running = Running::start(&mut program.lanner_command(&path));
    await_end_of("first");
    running.write(".");
    wait_until("Lanner's message", || running.read("stderr").ends_with('\n'));
    running.write(".");
    await_end_of("third");
    (running.finish(), Stats::read(&path))
}

fn assert_costs_one_method(fault: &str, reason: &str) {
    let program = program(fault);
    let (output, stats) = run_in_steps(&program);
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
        let folder = scratch();
        let path = folder.path().join("stats.json");
        let mut running =
            Running::start(&mut program(fault).options(["--strict"]).args(["pause"]).lanner_command(&path));
        // It would wait for ever after the method that is struck.
        running.write(".");
        wait_until("the JVM has stopped", || !is_running(running.pid()));
        let (output, stats) = (running.finish(), Stats::read(&path));
        assert!(output.assert_status(70).stderr.starts_with("lanner: "), "{output}");
        assert!(stats.has("app.Hot.second", Outcome::Declined), "{stats}");
    }
}
