//! The tier above C2, in a JVM that works until the test has seen enough.

mod common;

use std::fs;
use std::path::Path;

use common::*;
use serde_json::Value;

const OPTIONS: [&str; 4] = ["--tier=above-c2", "--start-after=0", "--cpu-budget=100", "--strict"];
const PRINTED: &str = "ready\ndone\n";

/// The kernel stays a root of its own, under a caller that the VM still counts.
fn service() -> Program {
    let commands = ["quiet", "dontinline,Service::dot", "exclude,Service::main"];
    let program = Program::new("tests/programs/above", "Service").options(OPTIONS);
    program.jvm(commands.map(|it| format!("-XX:CompileCommand={it}")))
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

#[test]
fn a_hot_method_is_taken_over_retried_and_given_back_on_request() {
    let folder = scratch();
    let [stats, log, profile] = ["stats.json", "log", "own.jfr"].map(|it| folder.path().join(it));
    let recording =
        [format!("-XX:StartFlightRecording:filename={}", profile.display()), "-Xlog:jfr+startup=off".into()];
    let program = service().options([Path::new("--log-file"), &log]).jvm(recording);
    let mut jvm = Running::start(&mut program.lanner_command(&stats));
    wait_for_states(&stats, "Service.dot", &["kept|unverified"]);
    assert!(status(&jvm, &[]).assert_success().stdout.contains("Service.dot([BZ)I"));

    jvm.write("\n");
    wait_for_states(&stats, "Service.dot", &["deoptimized", "on_trial|kept|unverified"]);

    let after: Value = serde_json::from_str(&status(&jvm, &["--give-back", "--json"]).assert_success().stdout).unwrap();
    assert_eq!((&after["activity"], &after["kept"]), (&"stopped".into(), &0.into()));
    wait_for_states(&stats, "Service.dot", &["deoptimized", "given_back"]);
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert_compiled(&Stats::read(&stats), "Service.dot");
    assert!(fs::read_to_string(log).unwrap().contains("took over Service.dot"));
    let samples = run(command(jdk_tool("jfr")).args(["print", "--events", "jdk.ExecutionSample"]).arg(profile));
    assert!(samples.assert_success().stdout.contains("Service.dot"));
}

#[test]
fn a_loop_that_never_ends_is_taken_over() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let jvm = Running::start(&mut service().args(["spin"]).lanner_command(&stats));
    wait_for_states(&stats, "Service.spin", &["on_trial|kept|unverified"]);
    jvm.finish().assert_success().assert_prints(PRINTED).assert_silent();
    assert!(Stats::read(&stats).of("Service.spin").any(|it| it.outcome == Outcome::Compiled && it.osr_bci.is_some()));
}

#[test]
fn the_vector_api_is_left_to_c2() {
    let folder = scratch();
    let [source, stats] = ["Lanes.java", "stats.json"].map(|it| folder.path().join(it));
    // Not among the programs, since `javac` always warns of this module.
    let text = "import jdk.incubator.vector.*;
        class Lanes {
            static void twice(int[] a) {
                for (int i = 0; i < a.length; i += 4) IntVector.fromArray(IntVector.SPECIES_128, a, i).mul(3).intoArray(a, i);
            }
            void main() { for (int[] a = new int[4096];;) twice(a); }
        }";
    fs::write(&source, text).unwrap();
    let mut command = lanner();
    command.arg("run").args(OPTIONS).args(["--only=Lanes", "--stats"]).arg(&stats).arg(jdk_tool("java"));
    let _jvm = Running::start(command.arg("--add-modules=jdk.incubator.vector").arg(source));
    wait_for_states(&stats, "Lanes.", &["passed_over"]);
    let all = attempts(&stats, "Lanes.");
    assert!(all.iter().all(|it| it["state"] == "passed_over"), "{all:?}");
    assert!(all.iter().any(|it| it["reasons"][0].as_str().unwrap().contains("vector")), "{all:?}");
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
