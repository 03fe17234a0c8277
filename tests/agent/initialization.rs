//! Compiler threads cannot deadlock over JVMCI's class initializers.

use std::fs;

use crate::common::*;

/// The handshake uses this class for the stubs, and no compilation begins until the handshake has ended.
const INSTALLER: &str = "lanner/agent/install/Installer";

#[test]
fn classes_that_initialize_each_other_are_done_before_any_compilation() {
    let folder = scratch();
    let jar = folder.path().join("agent.jar");
    fs::write(&jar, lanner_agent::JAR).unwrap();
    let cycles = Program::new("tests/programs/agent", "InitializationCycles").args([&jar]).on_plain_jvm();
    let in_cycles: Vec<_> = cycles.assert_success().stdout.lines().collect();
    assert!(in_cycles.contains(&"jdk/vm/ci/meta/AllocatableValue"), "the analysis misses a known cycle: {cycles}");

    let log_file = folder.path().join("log");
    let (output, stats) = Program::new("tests/programs/launcher", "app.Hot")
        .options(["--only=app.Hot"])
        .jvm(["-Xbatch", &format!("-Xlog:class+init:file={}", log_file.display())])
        .on_lanner();
    output.assert_success();
    assert_compiled(&stats, "app.Hot.first");

    let log = fs::read_to_string(log_file).unwrap();
    let (before_stubs, _) = log.split_once(&format!("Initializing '{INSTALLER}'")).expect("the stubs are installed");
    for class in in_cycles {
        assert!(before_stubs.contains(&format!("Initializing '{class}'")), "{class} is left to racing threads");
    }
}
