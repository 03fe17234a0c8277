//! What the agent catches is counted and logged, and costs the application nothing.

use std::fs;

use crate::common::*;

fn run_logged(program: Program) -> (Output, Stats, String) {
    let folder = scratch();
    let log = folder.path().join("log");
    let (output, stats) = program.jvm(["-Xbatch"]).options(["--strict", "--log-file"]).options([&log]).on_lanner();
    output.assert_success().assert_silent();
    (output, stats, fs::read_to_string(log).unwrap())
}

fn logged_count(line: &str) -> u64 {
    let pattern = regex_lite::Regex::new(r"\((\d+) so far\)").unwrap();
    pattern.captures(line).expect(line)[1].parse().unwrap()
}

#[test]
fn faults_are_counted_and_logged_without_flooding() {
    let program = Program::new("tests/programs/launcher", "app.Hot");
    let (output, stats, log) = run_logged(program.clone().options(["--only=app.Hot", "--fault=bad-questions=app.Hot"]));
    output.assert_prints(&program.on_plain_jvm().stdout);
    assert_compiled(&stats, "app.Hot.third");
    // Each compilation asks 50 bad questions.
    assert_eq!(stats.agent_faults, 50 * (stats.compiled + stats.declined) as u64);
    assert_eq!(stats.agent_expected_exceptions, 0);

    let lines: Vec<_> = log.lines().filter(|line| line.contains("the agent caught")).collect();
    // The agent may report in the middle of a compilation, so the counts below 100 vary from run to run.
    let digits: Vec<_> = lines.iter().map(|line| logged_count(line).ilog10() + 1).collect();
    assert!(digits.is_sorted_by(|earlier, later| earlier < later), "one line for each power of ten:\n{log}");
    assert_eq!(digits.last(), Some(&3), "the last line comes when the count passes 100:\n{log}");
    for text in ["WARN", "a fault while answering a question", "IndexOutOfBoundsException", "SymbolTable.method"] {
        assert!(lines[0].contains(text), "{log}");
    }
}

#[test]
fn expected_exceptions_are_told_from_faults_and_the_kinds_are_bounded() {
    let (_, stats, log) = run_logged(Program::new("tests/programs/agent", "Throwables").options(["--only=*.hot"]));
    assert_compiled(&stats, "Throwables.hot");
    assert_eq!(stats.agent_expected_exceptions, 3);
    assert_eq!(stats.agent_faults, 101);

    let line_with = |text: &str| log.lines().find(|line| line.contains(text)).expect(&log);
    for expected in ["NoClassDefFoundError: Missing", "OutOfMemoryError", "Throwables$Loud"] {
        assert!(line_with(expected).contains("INFO the agent caught an expected exception"), "{log}");
    }
    assert!(line_with("NoSuchMethodError: changed").contains("WARN the agent caught a fault"), "{log}");
    assert_eq!(log.matches("the agent caught").count(), 32, "{log}");
}
