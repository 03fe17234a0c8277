//! Profiles by inlining context, from instrumented code in a real JVM.

mod common;

use std::path::Path;

use common::*;
use serde_json::Value;

const SUM: &str = "Contexts.sum";

fn program() -> Program {
    let apart = ["quiet", "dontinline,Contexts::sum", "exclude,Contexts::main"];
    Program::new("tests/programs/above", "Contexts")
        .options(["--tier=above-c2", "--start-after=2", "--cpu-budget=100", "--strict", "--only", SUM])
        .jvm(apart.map(|command| format!("-XX:CompileCommand={command}")))
}

/// Those of the method, as its JVM reports them now.
fn states(jvm: &Running) -> Vec<String> {
    let status = run(lanner().args(["status", "--json", &jvm.pid().to_string()]));
    let stats: Value = serde_json::from_str(&status.stdout).unwrap_or_default();
    let takeovers = stats["takeovers"].as_array().into_iter().flatten();
    takeovers.map(|takeover| takeover["state"].as_str().unwrap().to_owned()).collect()
}

fn wait_until_kept(jvm: &Running, earlier_attempts: usize) {
    wait_until("the method is kept", || states(jvm).iter().skip(earlier_attempts).any(|state| state == "kept"));
}

fn inlines_the_late_receiver(compilation: &Compilation) -> bool {
    compilation.inlined.iter().any(|name| name.starts_with("Contexts$Tripler.applyAsInt"))
}

#[test]
fn counts_replace_a_polluted_profile_and_only_a_frequent_failure_discards_the_code() {
    let folder = scratch();
    let path = folder.path().join("stats.json");
    let mut jvm = Running::start(&mut program().lanner_command(&path));
    wait_until_kept(&jvm, 0);
    let before = states(&jvm);

    jvm.write("\n");
    jvm.wait_for("rare\n");
    assert_eq!(states(&jvm), before);

    jvm.write("\n");
    wait_until_kept(&jvm, before.len());
    assert_eq!(states(&jvm)[before.len() - 1], "deoptimized");
    jvm.finish().assert_success().assert_prints("rare\ndone\n").assert_silent();

    let stats = Stats::read(&path);
    let first = &stats.instrumented[0];
    assert!(!first.deoptimized && !inlines_the_late_receiver(first), "{first:?}");
    let last = stats.of(SUM).last().unwrap();
    assert!(inlines_the_late_receiver(last), "{last:?}");
    assert!(last.failed_speculations.iter().any(|guess| guess.starts_with("unobserved")), "{last:?}");
}

fn run_until_kept(program: &Program, path: &Path) -> Stats {
    let jvm = Running::start(&mut program.lanner_command(path));
    wait_until_kept(&jvm, 0);
    jvm.finish().assert_success().assert_prints("done\n").assert_silent();
    Stats::read(path)
}

#[test]
fn a_warm_run_counts_nothing_and_every_recording_replays() {
    let folder = scratch();
    let [path, cache, recordings] = ["stats.json", "cache", "recordings"].map(|name| folder.path().join(name));
    let program = program().cached(&cache);
    let cold = run_until_kept(&program.clone().options([Path::new("--record"), &recordings]), &path);
    assert!(!cold.instrumented.is_empty(), "{cold}");
    run(lanner().args(["replay", "--check"]).arg(&recordings)).assert_success();
    let listed = run(lanner().args(["cache", "list", "--cache"]).arg(&cache));
    assert_eq!(listed.assert_success().stdout.matches(SUM).count(), cold.of(SUM).count(), "{}", listed.stdout);

    let warm = run_until_kept(&program, &path);
    let first = &warm.methods[0];
    assert!(first.source == "cache" && inlines_the_late_receiver(first), "{first:?}");
    assert_eq!(warm.instrumented.len(), 0, "{}", std::fs::read_to_string(&path).unwrap());
}

#[test]
fn without_counts_the_late_receiver_is_not_inlined() {
    let folder = scratch();
    let path = folder.path().join("stats.json");
    let jvm = Running::start(&mut program().options(["--disable-pass=instrument"]).lanner_command(&path));
    wait_until("the method is compiled", || !states(&jvm).is_empty());
    jvm.finish().assert_success().assert_prints("done\n").assert_silent();
    let stats = Stats::read(&path);
    assert_compiled(&stats, SUM);
    assert!(stats.instrumented.is_empty() && !stats.methods.iter().any(inlines_the_late_receiver), "{stats:?}");
}

/// Instrumented code is slow, so no thread may be left behind in it.
#[test]
fn code_that_fails_in_one_thread_is_left_by_the_others() {
    let folder = scratch();
    let path = folder.path().join("stats.json");
    let program = Program::new("tests/programs/above", "Straggler")
        .options(["--tier=above-c2", "--stress=takeover", "--strict", "--only=Straggler.walk"])
        .jvm(["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Straggler::walk"]);
    let mut jvm = Running::start(&mut program.lanner_command(&path));
    jvm.wait_for("-- warm\n");
    jvm.wait_for_takeover();
    jvm.finish().assert_success().assert_prints("-- warm\nends by itself: false\nends with the code: true\n");
    assert_compiled(&Stats::read(&path), "Straggler.walk");
}
