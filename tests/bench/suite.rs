//! `benchmarks/run`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::*;

const LANNER: &str = env!("CARGO_BIN_EXE_lanner");
/// The least that measures anything. Arguments that follow it override it.
const SHORT: &str = "--seconds 0.1 --rounds 1 --forks 1 --json results.json";

fn suite(folder: &Path, words: &str) -> Command {
    let mut command = command(repository().join("benchmarks/run"));
    command.env("BENCHMARK_LANNER", LANNER).env("LANNER_JDK", jdk()).current_dir(folder).args(words.split(' '));
    command
}

fn results(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("results.json")).unwrap()).unwrap()
}

/// The program and the number of each fork, in the order of measuring.
fn forks(folder: &Path) -> Vec<String> {
    let describe = |fork: &Value| format!("{} {}", fork["program"].as_str().unwrap(), fork["number"]);
    results(folder)["forks"].as_array().unwrap().iter().map(describe).collect()
}

/// Writes a script that stands in for a build of Lanner, which it knows as `$lanner`.
fn write_build(path: &Path, script: &str) {
    fs::write(path, format!("#!/bin/sh\nlanner='{LANNER}'\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn assert_row(output: &Output, row: &str) {
    let has_row = output.stdout.lines().any(|line| line.replace(' ', "").starts_with(&row.replace(' ', "")));
    assert!(has_row, "expected the row {row} from {output}");
}

/// In this fork the machine's speed changes with every round, and Lanner's side is held up in the last.
fn fork_at_speed(program: &str, number: u32, speed: f64) -> Value {
    let jvm = |tier: &str, unit_ms: [f64; 3]| {
        json!({"tier": tier, "has_code": program != "C" || tier.is_empty(), "unit_nanos": unit_ms.map(|ms| ms * 1e6),
            "part_nanos": {}, "idle_cpu_ms": 0, "compiling_percent": 0, "compile_cpu_ms": 1, "code_bytes": 1,
            "compiler_memory_mb": 1})
    };
    let lanner = jvm("above-c2", [8.0 / speed, 16.0 / speed, 900.0]);
    json!({"group": "loops", "program": program, "number": number, "warm_up_seconds": 25, "other_cpu_percent": 0,
        "runs": {"c2": jvm("", [8.0, 16.0, 12.0]), "lanner": lanner}, "failures": {}})
}

fn write_results(folder: &Path, forks: &[Value]) {
    let sides = ["c2", "lanner"].map(|name| json!({"name": name, "version": "", "options": ""}));
    let setup = json!({"processor": "a processor", "jdk": "a JDK", "sides": sides, "jvm_options": [],
        "tier": "by group", "warm_up": "by program", "rounds": 3, "pollute": false});
    fs::write(folder.join("results.json"), json!({"setup": setup, "forks": forks}).to_string()).unwrap();
}

#[test]
fn a_report_gives_geometric_means_with_their_intervals() {
    let scratch = scratch();
    let folder = scratch.path();
    let mut forks = Vec::new();
    for (number, speed) in (1..).zip([2.0, 4.0, 8.0]) {
        forks.extend([("A", speed), ("B", 2.0), ("C", 1.0)].map(|(name, speed)| fork_at_speed(name, number, speed)));
    }
    write_results(folder, &forks);
    let output = run(&mut suite(folder, "--report --json results.json --svg chart.svg"));
    output.assert_success();
    // The logarithms' standard deviation is ln 2, and t is 4.303, so the factor is 2 ^ (4.303 / sqrt 3) = 5.596.
    assert_row(&output, "| A | 25 | 12.0 | 4.00x (0.71 to 22.38) |");
    assert_row(&output, "| B | 25 | 12.0 | 2.00x (2.00 to 2.00) |");
    assert_row(&output, "| C | 25 | 12.0 | 1.00x (1.00 to 1.00), unused 3/3 |");
    // Only a third of the programs vary, so the factor is the cube root of that.
    assert_row(&output, "| **Geometric mean** | | | **2.00x** (1.13 to 3.55) |");
    assert_row(&output, "| **Median** | | | **2.00x** |");
    assert!(fs::read_to_string(folder.join("chart.svg")).unwrap().contains(">4.00x<"));

    // A group has no interval until each of its programs has one.
    write_results(folder, &[fork_at_speed("A", 1, 8.0), fork_at_speed("B", 1, 2.0), fork_at_speed("A", 2, 8.0)]);
    let output = run(&mut suite(folder, "--report --json results.json --baseline lanner"));
    assert!(output.assert_success().stdout.contains("One fork gives no interval."), "{output}");
    assert_row(&output, "| B | 25 | 8.00 | 0.50x |");
    assert_row(&output, "| **Geometric mean** | | | **0.25x** |");
}

#[test]
fn luck_that_cancels_between_programs_still_widens_the_interval() {
    let scratch = scratch();
    let folder = scratch.path();
    let speeds = [("A", 1, 1.0), ("B", 1, 4.0), ("A", 2, 4.0), ("B", 2, 1.0)];
    write_results(folder, &speeds.map(|(name, number, speed)| fork_at_speed(name, number, speed)));
    let output = run(&mut suite(folder, "--report --json results.json"));
    output.assert_success();
    // The standard error is ln 2 / sqrt 2, on two degrees of freedom, so the factor is 2 ^ (4.303 / sqrt 2) = 8.24.
    assert_row(&output, "| **Geometric mean** | | | **2.00x** (0.24 to 16.48) |");
}

#[test]
fn a_report_sets_what_lanner_claimed_beside_the_turns() {
    let scratch = scratch();
    let folder = scratch.path();
    let claim = |program, number, by_turns, speed: Option<f64>| {
        let mut fork = fork_at_speed(program, number, by_turns);
        let run = &mut fork["runs"]["lanner"];
        (run["share"], run["speed"], run["speed_error"]) = (json!(0.9), json!(speed), json!(speed.map(|_| 0.06)));
        fork["runs"]["warmed"] = fork_at_speed(program, number, 1.05)["runs"]["lanner"].clone();
        fork["runs"]["warmed"]["tier"] = json!("replace-c2");
        fork
    };
    write_results(folder, &[claim("A", 1, 1.1, Some(1.2)), claim("A", 2, 1.4, Some(1.2)), claim("B", 1, 1.0, None)]);
    let mut all = results(folder);
    all["setup"]["sides"].as_array_mut().unwrap().push(json!({"name": "warmed", "version": "", "options": ""}));
    fs::write(folder.join("results.json"), all.to_string()).unwrap();

    let output = run(&mut suite(folder, "--report --json results.json --baseline warmed"));
    output.assert_success();
    assert_row(&output, "| A | 90% | 1.20x | 5.0% | 1.24x | 1/2 | 1.03x |");
    assert_row(&output, "| B | 90% | | | 1.00x | 0/1 | 1.03x, missed |");
    assert_row(&output, "2 of 3 forks reported a speed, and 1 lie within two errors");
}

#[test]
fn bad_input_is_refused() {
    let scratch = scratch();
    let folder = scratch.path();
    write_results(folder, &[fork_at_speed("A", 1, 2.0)]);
    fs::write(folder.join("cut.json"), r#"{"setup": {"#).unwrap();
    for (words, message) in [
        ("--report --json cut.json", "it is not JSON"),
        ("--report --json results.json --baseline graal", "--baseline takes one of c2, lanner"),
        ("--report --json results.json --docs", "--docs needs the sides c2,control,lanner,graal"),
        ("--sides c2", "at least two sides"),
        ("--side old=missing Fft", "the side old has no executable"),
        ("--steady Fft", "--steady takes only services"),
        ("--forks 0", "--forks takes a positive whole number"),
    ] {
        let output = run(&mut suite(folder, words));
        assert!(output.assert_status(2).stderr.contains(message), "{output}");
    }
}

#[test]
fn a_run_resumes_from_its_own_file_only() {
    let scratch = scratch();
    let folder = scratch.path();
    let measure = |more: &str| run(&mut suite(folder, &format!("{SHORT} --sides c2 --side new=build {more}")));
    write_build(&folder.join("build"), r#"exec "$lanner" "$@""#);
    measure("Fft").assert_success();
    let first = results(folder)["forks"][0].clone();
    // A processor's name alone does not tell its generation.
    let processor = results(folder)["setup"]["processor"].to_string();
    let numbers = regex_lite::Regex::new(r"\(family \d+, model \d+\)").unwrap();
    assert!(numbers.is_match(&processor), "{processor}");

    let output = measure("--forks 2 Fft MatMul");
    assert!(output.assert_success().stderr.contains("3 of 4 forks to measure"), "{output}");
    assert_eq!(forks(folder), ["Fft 1", "MatMul 1", "Fft 2", "MatMul 2"]);
    assert_eq!(results(folder)["forks"][0], first);

    let before = results(folder);
    let output = measure("--seconds 7 Fft");
    assert!(output.assert_status(2).stderr.contains("warm_up was 0.1 s"), "{output}");
    // This build has the same path and the same version.
    write_build(&folder.join("build"), r#"exec  "$lanner" "$@""#);
    let output = measure("Fft");
    assert!(output.assert_status(2).stderr.contains("is from another run"), "{output}");
    assert_eq!(results(folder), before);
}

#[test]
fn two_builds_run_beside_the_control() {
    let scratch = scratch();
    let folder = scratch.path();
    // With -Xbatch, Lanner has compiled something however busy the machine is.
    let mut command = suite(folder, &format!("{SHORT} --rounds 4 --parts --jvm -Xbatch Hashes"));
    command.args(["--side", &format!("old={LANNER} --tier above-c2"), "--side", "new=--only Hashes"]);
    let output = run(&mut command);
    output.assert_success();
    assert_row(&output, "| `intrinsics` | Warm-up (s) | C2 (us) | Control | old, above-c2 | new, replace-c2 |");
    assert_row(&output, "| Hashes.bytes | 0.1 |");
    let runs = &results(folder)["forks"][0]["runs"];
    for side in ["c2", "control", "old", "new"] {
        assert_eq!(runs[side]["unit_nanos"].as_array().unwrap().len(), 4, "{runs}");
        assert!(side == "old" || runs[side]["code_bytes"].as_f64().unwrap() > 0.0, "{runs}");
    }
}

#[test]
fn pollution_runs_before_the_program_in_each_jvm() {
    let scratch = scratch();
    let logs = tempfile::tempdir_in(scratch.path()).unwrap();
    let mut command = suite(scratch.path(), &format!("{SHORT} --sides c2,lanner --pollute Fft"));
    run(command.arg(format!("--jvm=-Xlog:class+load:file={}/%p.log", logs.path().display()))).assert_success();
    let files = files_below(logs.path());
    assert_eq!(files.len(), 2);
    for file in files {
        let log = fs::read_to_string(logs.path().join(file)).unwrap();
        assert!(log.find(" Startup$Kind ").unwrap() < log.find(" Fft source").unwrap());
    }
}

#[test]
fn a_wrong_checksum_or_a_crash_fails_the_run_and_the_rest_goes_on() {
    let scratch = scratch();
    let folder = scratch.path();
    let script = r#"case "$*" in
        *Checksums*) "$lanner" "$@" | sed -u 's/checksum=[^ ]*/checksum=7/' ;;
        *Fft*) "$lanner" "$@"; exit 70 ;;
        *) exec "$lanner" "$@" ;;
    esac"#;
    write_build(&folder.join("build"), script);
    let output = run(&mut suite(folder, &format!("{SHORT} --sides c2 --side odd=build Checksums Fft MatMul")));
    output.assert_status(1);
    for failure in [
        "Checksums failed on odd in fork 1: its checksum is 7, and that of c2 is ",
        "Fft failed on odd in fork 1: the JVM exited with status 70",
    ] {
        assert!(output.stdout.contains(failure) && output.stderr.contains(failure), "{output}");
    }
    assert!(results(folder)["forks"][2]["runs"]["odd"].is_object(), "{output}");
}

#[test]
fn a_service_is_measured_under_wrk() {
    let scratch = scratch();
    let output = run(&mut suite(scratch.path(), &format!("{SHORT} --sides c2,lanner SpringShop")));
    output.assert_success();
    assert_row(&output, "| `services` | Warm-up (s) | C2 (CPU us per request) | Lanner, above-c2 |");
    let runs = &results(scratch.path())["forks"][0]["runs"];
    for side in ["c2", "lanner"] {
        assert!(runs[side]["unit_nanos"][0].as_f64().unwrap() > 0.0, "{runs}");
    }
}

#[test]
fn a_steady_load_gives_latency_and_what_lanner_costs() {
    let scratch = scratch();
    let mut command = suite(scratch.path(), "--steady --seconds 8 --forks 1 --sides c2 VertxFeed");
    let output = run(command.args(["--side", "early=--start-after 0"]));
    output.assert_success();
    let figures = |side: &str| -> Vec<f64> {
        let row = output.stdout.lines().find(|line| line.contains(&format!(" {side} |"))).unwrap();
        row.split('|').filter_map(|cell| cell.trim().parse().ok()).collect()
    };
    let [plain, lanner] = ["C2", "early"].map(figures);
    // These are the percentile, the rate, the early requests, Lanner's CPU and memory, and the JVM's memory.
    assert!(plain[0] > 0.0 && plain[1] > 0.0 && plain[3..5] == [0.0, 0.0] && plain[5] > 512.0, "{output}");
    assert!(lanner[0] > 0.0 && lanner[4] > 0.0, "{output}");
}

fn is_stopped(process: u32) -> bool {
    fs::read_to_string(format!("/proc/{process}/status")).is_ok_and(|status| status.contains("State:\tT"))
}

#[test]
fn a_waiting_side_is_stopped_and_ends_with_a_killed_run() {
    let scratch = scratch();
    let mut command = suite(scratch.path(), &format!("{SHORT} --rounds 9999 --sides c2 Fft"));
    let running = Running::start(command.args(["--side", "early=--start-after 0"]));
    let mut processes = Vec::new();
    wait_until("a JVM and its compiler are stopped", || {
        processes = descendants(running.pid());
        let compilers: Vec<_> =
            processes.iter().filter(|&&jvm| is_stopped(jvm)).flat_map(|&jvm| compilers_of(jvm)).collect();
        processes.extend(&compilers);
        compilers.into_iter().any(is_stopped)
    });
    running.stop_with(libc::SIGKILL);
    wait_until("every process has ended", || !processes.iter().copied().any(is_running));
}
