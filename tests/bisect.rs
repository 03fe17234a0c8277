//! `lanner bisect` finds planted miscompiles.

mod common;

use common::*;

const THIRD: &str = "Suspects.third(I)I";

/// Leaves `simplify` as the one pass to try, where each failing run is slow or the passes are not the point.
fn few_passes() -> String {
    let others: Vec<_> = lanner_driver::pass_names().into_iter().filter(|&pass| pass != "simplify").collect();
    format!("--disable-pass={}", others.join(","))
}

fn bisect(options: &[&str], java_options: &[&str], how: &str) -> Output {
    let program = Program::new("tests/programs/bisect", "Suspects").jvm(java_options).args([how]);
    run(lanner().arg("bisect").args(options).arg(jdk_tool("java")).args(program.java_arguments()))
}

#[track_caller]
fn assert_reports(output: &Output, lines: &[&str]) {
    output.assert_success();
    for line in lines {
        assert!(output.stdout.contains(line), "expected {line:?} from {output}");
    }
}

#[track_caller]
fn assert_gives_up(output: &Output, why: &str) {
    output.assert_status(70).assert_prints("");
    assert!(output.stderr.lines().last().is_some_and(|it| it.contains(why)), "expected {why:?} from {output}");
}

#[test]
fn finds_the_method_and_the_pass_of_a_wrong_result() {
    let folder = scratch();
    let stats = folder.path().join("stats.json");
    let options = ["--only=Suspects", "--fault=wrong-arithmetic=*.third", "--stats", stats.to_str().unwrap()];
    bisect(&options, &[], "print").assert_success().assert_prints(&format!(
        "Symptom:     the output differs at line 2\n\
         Method:      {THIRD}\n\
         Reproduce:   --only '{THIRD}'\n\
         Cured by:    --disable-pass simplify\n\
         Workaround:  --exclude '{THIRD}'\n"
    ));
    let stats = Stats::read(&stats);
    assert_compiled(&stats, THIRD);
    assert_eq!(stats.compiled, 1, "{stats}");
}

#[test]
fn finds_a_lost_exception_by_the_exit_status() {
    let output = bisect(&["--fault=dropped-bounds-check=Suspects"], &[], "throw");
    assert_reports(&output, &["exits with status 0", "Method:      Suspects.fourth(", "--disable-pass range-checks\n"]);
}

#[test]
fn finds_a_crash() {
    let options =
        ["--fault=crash-in-code=*.second", "--disable-pass=simplify,inline,escape,hoist,skip,range-checks,polls,llvm"];
    let lines = ["Method:      Suspects.second(", "--disable-pass share-exits\n", "Workaround:  --exclude"];
    assert_reports(&bisect(&options, &[], "print"), &lines);
}

#[test]
fn finds_a_hang() {
    let options = ["--timeout=15", "--only=*.second,*.third", "--fault=wrong-arithmetic=*.third", &few_passes()];
    let lines = ["still runs after 15 s", &format!("Method:      {THIRD}"), "--disable-pass simplify\n"];
    assert_reports(&bisect(&options, &[], "hang"), &lines);
}

#[test]
fn offers_no_workaround_while_another_method_is_wrong() {
    let output = bisect(&["--only=Suspects", "--fault=wrong-arithmetic=Suspects", &few_passes()], &[], "print");
    assert_reports(&output, &[&format!("Method:      {THIRD}"), "Workaround:  none yet"]);
}

#[test]
fn blames_no_method_without_cause() {
    assert_gives_up(&bisect(&["--only=Suspects"], &[], "print"), "are the plain JVM's; compilations: 5");
    assert_gives_up(
        &bisect(&[], &["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC"], "print"),
        "running without Lanner",
    );
    assert_gives_up(&bisect(&[], &[], "clock"), "differs between two runs on the plain JVM");
    assert_gives_up(&bisect(&[], &[], "compiler"), "even when Lanner compiles nothing");
}
