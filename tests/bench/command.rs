//! `lanner bench`, on a program that prints the figures it is given.

use std::fs;

use serde_json::{Value, json};

use crate::common::*;

/// Also returns the order in which the sides ran.
fn bench(options: &str, jvm: &[&str], c2: &str, on_lanner: &str) -> (Output, String) {
    let folder = scratch();
    let log = folder.path().join("log");
    let program = Program::new("tests/programs/bench", "Figures").jvm(["-Xbatch"]).jvm(jvm);
    let program = program.args([&log]).args([c2, on_lanner]);
    let mut command = lanner();
    command.env_remove("LANNER_NO_CACHE").args(["bench", "--only=Figures.hot*"]).args(options.split_whitespace());
    let output = run(command.arg(jdk_tool("java")).args(program.java_arguments()));
    (output, fs::read_to_string(log).unwrap_or_default())
}

fn json(output: &Output) -> Value {
    serde_json::from_str(&output.assert_success().stdout).unwrap()
}

#[test]
fn alternates_and_prints_the_ratio_with_its_interval() {
    // The ratios are 2, 2.2 and 2.42, so the interval is 2.2 times 1.1 to the power of ±4.303/√3.
    let (output, order) = bench("--pairs 3 --figure cost", &[], "999,20,44,24.2", "1,10,20,10");
    output.assert_success().assert_silent().assert_prints(
        "The figure 'cost' in 3 pairs of runs; lower is better

             median          min          max
C2            24.20        20.00        44.00
Lanner        10.00        10.00        20.00

Lanner's code cache was cold.
Lanner's speed is 2.200x C2's (95% confidence: 1.736x to 2.788x).
Lanner is faster.
",
    );
    assert_eq!(order, "CLLCCLLC");
}

#[test]
fn says_when_the_difference_is_noise() {
    let (output, _) = bench("--pairs 2 --warm-up 0 --figure cost", &[], "12,10", "10,10.5");
    assert!(output.assert_success().stdout.contains("The difference is within the noise"), "{output}");
}

#[test]
fn json_has_each_run_and_stats_the_last() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let options = "--json --warm-cache --pairs 2 --warm-up 0 --figure cost:.(.*) --higher-is-better --stats";
    let report = json(&bench(&format!("{options} {}", stats.display()), &[], "8,16", "2,4").0);
    assert!((report["ratio"].as_f64().unwrap() - 0.25).abs() < 1e-9, "{report}");
    assert_eq!(report["verdict"], "slower");
    let compiled = Stats::read(&stats).compiled;
    assert_eq!(report["pairs"][1], json!({"c2": 16.0, "lanner": 4.0, "compiled": compiled, "cache": "warm"}));
    assert_ne!(compiled, 0);
}

#[test]
fn times_the_runs_and_warns_if_nothing_was_compiled() {
    let (output, _) = bench("--json --pairs 2 --warm-up 0 --exclude *", &[], "0,0", "0,0");
    let report = json(output.assert_says("Lanner compiled nothing"));
    assert!(report["figure"].is_null() && report["c2"]["min"].as_f64().unwrap() > 0.0, "{report}");
}

#[test]
fn a_failed_run_shows_its_output_and_no_result() {
    for (options, c2, on_lanner, causes) in [
        ("", "1", "throw", ["out of widgets", "a run on Lanner failed: it ended with exit status: 1"]),
        ("--figure price", "1", "1", ["cost: 1", "no line of its output matches --figure 'price'"]),
        ("--timeout 1", "hang", "1", ["a run on C2 failed", "did not end within --timeout"]),
    ] {
        let (output, _) = bench(options, &[], c2, on_lanner);
        output.assert_status(70).assert_prints("");
        assert!(causes.iter().all(|cause| output.stderr.contains(cause)), "{output}");
    }
}

#[test]
fn never_compares_a_compiler_with_itself() {
    let flags = run(lanner().arg("flags")).stdout;
    for (jvm, cause) in [
        (vec!["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC"], "Epsilon"),
        (flags.split_whitespace().collect(), "already load Lanner"),
    ] {
        let (output, order) = bench("", &jvm, "1", "1");
        output.assert_status(70).assert_says(cause);
        assert_eq!(order, "");
    }
}

#[test]
fn bad_options_are_named_before_anything_runs() {
    for (options, cause) in [
        ("--pairs 1", "--pairs"),
        ("--figure (", "--figure"),
        ("--higher-is-better", "--figure"),
        ("--stats /missing/stats.json", "no folder /missing"),
    ] {
        let (output, order) = bench(options, &[], "1", "1");
        assert!(output.assert_status(2).stderr.contains(cause), "{output}");
        assert_eq!(order, "");
    }
}
