//! The tier above C2, in a JVM that works until the test has seen enough.

mod common;

use std::fs;
use std::path::Path;

use common::*;
use serde_json::Value;

const OPTIONS: [&str; 4] = ["--tier=above-c2", "--start-after=0", "--cpu-budget=100", "--strict"];
const PRINTED: &str = "ready\ndone\n";

/// The kernel stays a root of its own, under a caller that returns.
fn kernel_apart() -> [String; 3] {
    ["quiet", "dontinline,Service::dot", "exclude,Service::main"].map(|it| format!("-XX:CompileCommand={it}"))
}

fn service() -> Program {
    Program::new("tests/programs/above", "Service").options(OPTIONS).jvm(kernel_apart())
}

/// The attempts at methods whose names start so, from a file that is rewritten meanwhile.
fn attempts(stats: &Path, method: &str) -> Vec<Value> {
    let Ok(text) = fs::read_to_string(stats) else { return Vec::new() };
    let stats: Value = serde_json::from_str(&text).unwrap();
    let all = stats["takeovers"].as_array().unwrap().iter();
    all.filter(|it| it["name"].as_str().unwrap().starts_with(method)).cloned().collect()
}

#[track_caller]
fn wait_for_states(stats: &Path, method: &str, states: &[&str]) {
    wait_until(&format!("{method} was {states:?}"), || {
        let mut seen = attempts(stats, method).into_iter();
        states.iter().all(|&state| seen.any(|it| state.split('|').any(|state| it["state"] == state)))
    });
}

fn status(jvm: &Running, options: &[&str]) -> Output {
    run(lanner().arg("status").arg(jvm.pid().to_string()).args(options))
}

fn status_json(jvm: &Running, options: &[&str]) -> Value {
    serde_json::from_str(&status(jvm, &[options, &["--json"]].concat()).assert_success().stdout).unwrap()
}

#[test]
fn a_hot_method_is_kept_retried_given_back_on_request_and_taken_again() {
    let folder = scratch();
    let [stats, log, profile] = ["stats.json", "log", "own.jfr"].map(|it| folder.path().join(it));
    let recording =
        [format!("-XX:StartFlightRecording:filename={}", profile.display()), "-Xlog:jfr+startup=off".into()];
    let program = service().options([Path::new("--log-file"), &log]).jvm(recording);
    let mut jvm = Running::start(&mut program.lanner_command(&stats));
    wait_for_states(&stats, "Service.dot", &["kept"]);
    let shown = status(&jvm, &[]).assert_success().stdout.clone();
    assert!(shown.contains("x C2's speed (95% interval") && shown.contains("Service.dot(byte[], boolean)"), "{shown}");
    let gain = status_json(&jvm, &[]);
    assert!(gain["speed"].as_f64() > Some(1.0) && gain["speed_error"].as_f64() > Some(0.0), "{gain}");
    assert!(gain["share"].as_f64() > Some(0.85), "{gain}");

    jvm.write("\n");
    wait_for_states(&stats, "Service.dot", &["deoptimized", "kept"]);

    let after = status_json(&jvm, &["--give-back"]);
    assert_eq!((&after["activity"], &after["kept"], &after["share"]), (&"stopped".into(), &0.into(), &0.0.into()));
    wait_for_states(&stats, "Service.dot", &["deoptimized", "given_back"]);
    let resumed = status_json(&jvm, &["--take-over"]);
    assert!(resumed["kept"].as_u64() > Some(0) && resumed["compiled"] == after["compiled"], "{resumed}");
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert_compiled(&Stats::read(&stats), "Service.dot");
    assert!(fs::read_to_string(log).unwrap().contains("took over Service.dot"));
    let samples = run(command(jdk_tool("jfr")).args(["print", "--events", "jdk.ExecutionSample"]).arg(profile));
    assert!(samples.assert_success().stdout.contains("Service.dot"));
}

#[test]
fn llvm_naps_while_it_compiles() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let jvm = Running::start(&mut service().lanner_command(&stats));
    let sleeps = |thread: fs::DirEntry| -> Option<u32> {
        let status = fs::read_to_string(thread.path().join("status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?.trim().parse().ok()
    };
    wait_until("a worker has slept far more often than it has waited for a task", || {
        let workers = compilers_of(jvm.pid()).into_iter().flat_map(children);
        let threads = workers.filter_map(|worker| fs::read_dir(format!("/proc/{worker}/task")).ok()).flatten();
        threads.flatten().filter_map(sleeps).any(|count| count >= 20)
    });
    wait_for_states(&stats, "Service.dot", &["on_trial|kept"]);
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert_compiled(&Stats::read(&stats), "Service.dot");
}

#[test]
fn slow_code_goes_back() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let jvm = Running::start(&mut service().options(["--stress=slow", "--only=Service.dot"]).lanner_command(&stats));
    // The first attempts only find how much to slow it down.
    let is_judged = |it: &Value| it["state"] == "kept" || it["reasons"].to_string().contains("its batch");
    let judged = || attempts(&stats, "Service.dot").into_iter().find(|it| is_judged(it) && it["state"] != "on_trial");
    wait_until("the slow code is judged", || judged().is_some());
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    let slowed = judged().unwrap();
    assert!(slowed["state"] == "given_back" && slowed["reasons"].to_string().contains("its batch"), "{slowed}");
    assert_compiled(&Stats::read(&stats), "Service.dot");
}

#[test]
fn a_loop_that_never_ends_stays_with_c2() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let jvm = Running::start(&mut service().args(["spin"]).lanner_command(&stats));
    wait_for_states(&stats, "Service.spin", &["passed_over"]);
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert!(attempts(&stats, "Service.spin")[0]["reasons"].to_string().contains("its loop does not end"));
}

#[test]
fn a_method_that_c2_has_inlined_into_such_a_loop_is_kept() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let program = Program::new("tests/programs/above", "Service").options(OPTIONS).args(["call"]);
    let jvm = Running::start(&mut program.lanner_command(&stats));
    wait_for_states(&stats, "Service.dot", &["kept"]);
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert_compiled(&Stats::read(&stats), "Service.dot");
}

#[test]
fn a_compiler_that_dies_is_replaced() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let program = Program::new("tests/programs/above", "Service").options(&OPTIONS[..3]).jvm(kernel_apart());
    let jvm = Running::start(&mut program.lanner_command(&stats));
    wait_for_states(&stats, "Service.dot", &["on_trial|kept"]);
    let first = compilers_of(jvm.pid())[0];
    signal(first, libc::SIGKILL);
    wait_until("the method is compiled again", || Stats::read(&stats).of("Service.dot").count() > 1);
    wait_for_states(&stats, "Service.dot", &["kept"]);
    assert!(!compilers_of(jvm.pid()).contains(&first));
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert_compiled(&Stats::read(&stats), "Service.dot");
}

#[test]
fn code_is_switched_under_threads_collections_deoptimizations_and_unloading() {
    for collector in ["G1", "Parallel", "Serial", "Z", "Shenandoah"] {
        let program = Program::new("tests/programs/above", "Churn").jvm(["-Xmx64m", &format!("-XX:+Use{collector}GC")]);
        // Once its caller has inlined it, C2 may never compile this method, which has arguments on the stack.
        let program = program.jvm(["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Churn::mix"]);
        let stress = "--stress=takeover,switch,invalidate";
        let folder = scratch();
        let stats = folder.path().join("stats.json");
        let jvm = Running::start(&mut program.options(OPTIONS).options([stress]).lanner_command(&stats));
        wait_for_states(&stats, "Churn.mix", &["unverified|deoptimized"]);
        wait_for_states(&stats, "Churn", &["deoptimized"; 6]);
        wait_for_states(&stats, "Churn$Plugin", &["unverified|deoptimized"]);
        jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
        assert_compiled(&Stats::read(&stats), "Churn.mix");
    }
}

#[test]
fn it_is_the_default_and_leaves_a_short_program_alone() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let program = Program::new("tests/programs/above", "Service").options(["--strict", "--start-after=3600"]);
    let mut jvm = Running::start(program.lanner_command(&stats).env_remove("LANNER_TIER"));
    jvm.wait_for("ready");
    assert!(status(&jvm, &[]).assert_success().stdout.starts_with("Lanner has not started yet"));
    status(&jvm, &["--give-back"]).assert_status(70).assert_says("nothing to give back yet");
    run(lanner().arg("status").arg(std::process::id().to_string())).assert_status(70);
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert!(Stats::read(&stats).methods.is_empty());
}

#[test]
fn the_release_compiles_with_its_own_llvm_and_no_home_folder() {
    // Not `scratch`: the shipped agent is refused below a checkout that the developer's group can write.
    let folder = private_folder();
    let mut release = command(repository().join("scripts/release"));
    release.arg(folder.path()).env("RELEASE_LANNER", lanner().get_program()).env("RELEASE_COMPRESSION", "1");
    let tarball = run(&mut release).assert_success().stdout.trim().to_owned();
    run(command("tar").args(["--strip-components=1", "-xf", &tarball, "-C"]).arg(folder.path())).assert_success();
    let [released, stats] = ["bin/lanner", "stats.json"].map(|it| folder.path().join(it));

    let mut java = command(released);
    java.env_clear().env("TMPDIR", "/proc").arg("run").args(OPTIONS).arg("--stats").arg(&stats).arg(jdk_tool("java"));
    let jvm = Running::start(java.args(service().java_arguments()));
    wait_for_states(&stats, "Service.dot", &["on_trial|kept|unverified"]);
    let maps = std::fs::read_to_string(format!("/proc/{}/maps", compilers_of(jvm.pid())[0])).unwrap();
    for library in ["libLLVM", "libstdc++"] {
        let line = maps.lines().find(|it| it.contains(library)).unwrap();
        assert!(line.contains(folder.path().to_str().unwrap()), "{line}");
    }
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
}
