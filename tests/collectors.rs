//! The barriers of ZGC and Shenandoah hold while those collect all the time, and the tests notice if one is missing.

mod common;

use common::Concurrent::{GenerationalShenandoah, Shenandoah, Z};
use common::*;

const STEPS: [&str; 10] =
    ["Load", "Handle", "Get", "RefersTo", "Store", "Swap", "Clone", "CloneInstance", "Arraycopy", "Finalize"];

fn barriers(collector: Concurrent, collections: u32, steps: &[&str]) -> Program {
    let only = "--only=Barriers.step*,Barriers$Mortal,java.lang.ref.Finalizer.*";
    let program = Program::new("tests/programs/collectors", "Barriers").options(["--strict", only]);
    let program = program.jvm(["-Xbatch", "-XX:CompileCommand=dontinline,Barriers::step*"]).jvm(collector.busy());
    program.args([collections.to_string()]).args(steps)
}

#[track_caller]
fn assert_barriers_hold(collector: Concurrent, options: &[&str]) {
    let collections = if is_thorough() { 200 } else { 6 };
    let (output, stats) = barriers(collector, collections, &STEPS).jvm(options).on_lanner();
    output.assert_success().assert_silent().assert_prints(&STEPS.map(|step| format!("{step} held\n")).concat());
    assert_eq!(stats.declined, 0, "{stats}");
    for step in STEPS {
        assert_compiled(&stats, &format!("Barriers.step{step}"));
    }
}

#[test]
fn zgc() {
    assert_barriers_hold(Z, &[]);
}

#[test]
fn zgc_without_avx_and_with_compact_headers() {
    assert_barriers_hold(Z, &["-XX:UseAVX=0", "-XX:+UseCompactObjectHeaders"]);
}

#[test]
fn zgc_clones_fresh_objects_of_unknown_class_without_the_vm() {
    let program = Program::new("tests/programs/collectors", "Clones").options(["--strict", "--only=Clones.copyAll"]);
    // The VM refills the thread's buffer, and would seem to do the cloning while it waits for fresh memory.
    let program = program.jvm(["-XX:+UseZGC", "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"]);
    let (output, stats) = program.jvm(["-Xbatch", "-XX:CompileCommand=dontinline,Clones::copyAll"]).on_lanner();
    output.assert_success().assert_prints("copied in compiled code\n");
    assert_compiled(&stats, "Clones.copyAll");
}

#[test]
fn shenandoah() {
    assert_barriers_hold(Shenandoah, &[]);
}

#[test]
fn shenandoah_with_wide_references() {
    assert_barriers_hold(Shenandoah, &["-XX:-UseCompressedOops"]);
}

#[test]
fn generational_shenandoah() {
    assert_barriers_hold(GenerationalShenandoah, &[]);
}

#[test]
fn generational_shenandoah_with_a_heap_base() {
    assert_barriers_hold(GenerationalShenandoah, &["-XX:HeapBaseMinAddress=65g", "-XX:+UseCompactObjectHeaders"]);
}

/// A step fails only if the collector strikes at the right moment, so CI leaves out those that need luck.
#[test]
fn each_missing_barrier_is_noticed() {
    let all = [
        (Z, "load", "Load"),
        (Shenandoah, "load", "Load"),
        (Z, "handle", "Handle"),
        (Z, "keep-alive", "Get"),
        (Z, "peek", "RefersTo"),
        (Z, "store", "Store"),
        (Z, "swap", "Swap"),
        (Z, "clone", "Clone"),
        (Z, "instance-clone", "CloneInstance"),
        (Z, "arraycopy", "Arraycopy"),
        (Shenandoah, "handle", "Handle"),
        (Shenandoah, "keep-alive", "Get"),
        (Shenandoah, "peek", "RefersTo"),
        (Shenandoah, "store", "Store"),
        (Shenandoah, "swap", "Swap"),
        (Shenandoah, "clone", "Clone"),
        (Shenandoah, "instance-clone", "CloneInstance"),
        (Shenandoah, "arraycopy", "Arraycopy"),
        (GenerationalShenandoah, "card", "Store"),
    ];
    let mut unnoticed = Vec::new();
    for &(collector, barrier, step) in &all[..if is_thorough() { all.len() } else { 2 }] {
        let folder = scratch();
        let report = format!("-XX:ErrorFile={}/crash.log", folder.path().display());
        let program = barriers(collector, 400, &[step]).jvm([&report, "-XX:-CreateCoredumpOnCrash"]);
        let program = program.options([format!("--fault=missing-barrier-{barrier}=*")]);
        let output = Running::start(&mut program.lanner_command(&folder.path().join("stats.json"))).finish();
        let has_failed = output.stdout.contains("A fatal error") || output.stderr.contains("at Barriers.");
        if !has_failed {
            unnoticed.push(format!("{collector:?} without {barrier}: {output}"));
        }
    }
    assert!(unnoticed.is_empty(), "{unnoticed:#?}");
}
