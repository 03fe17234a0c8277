//! Runs the programs in `tests/programs/guest`, which work until they are told to take their next step.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::*;

const SOURCES: &str = "tests/programs/guest";
pub const AT_ONCE: [&str; 3] = ["--tier=above-c2", "--start-after=0", "--cpu-budget=100"];
/// The hot loops stay roots of their own, so that a takeover does not depend on what C2 inlines.
pub const LOOPS_APART: [&str; 3] =
    ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::dot", "-XX:CompileCommand=dontinline,Plugin::*"];
pub const READY_AND_DONE: &str = "ready\ndone\n";

pub fn guest_classes() -> PathBuf {
    classes(SOURCES)
}

pub fn program(main_class: &str) -> Program {
    Program::new(SOURCES, main_class).jvm(LOOPS_APART)
}

/// Packs the programs. `manifest` holds more lines for the jar's.
pub fn jar(folder: &Path, main_class: &str, manifest: &str) -> PathBuf {
    let [jar, manifest_file] = ["app.jar", "manifest"].map(|name| folder.join(name));
    fs::write(&manifest_file, format!("Main-Class: {main_class}\n{manifest}\n")).unwrap();
    let mut command = command(jdk_tool("jar"));
    run(command.arg("cfm").args([&jar, &manifest_file]).arg("-C").arg(guest_classes()).arg(".")).assert_success();
    jar
}

/// `lanner run` up to JAVA, as users get it but for the delay. No stats file is asked for.
pub fn lanner_run() -> Command {
    let mut command = lanner();
    command.arg("run").args(AT_ONCE);
    command
}

pub fn start(program: &Program) -> Running {
    start_command(lanner_run().arg(jdk_tool("java")).args(program.java_arguments()))
}

/// Lanner begins once the program has had time to fill its heap, or to warm up.
pub fn start_late(program: &Program) -> Running {
    let mut command = lanner();
    command.args(["run", "--tier=above-c2", "--start-after=2", "--cpu-budget=100"]);
    start_command(command.arg(jdk_tool("java")).args(program.java_arguments()))
}

pub fn start_command(command: &mut Command) -> Running {
    let mut jvm = Running::start(command);
    jvm.wait_for("ready");
    jvm
}

/// Returns null while Lanner is not at work there.
pub fn status(pid: u32) -> Value {
    serde_json::from_str(&run(lanner().args(["status", "--json", &pid.to_string()])).stdout).unwrap_or_default()
}

#[track_caller]
pub fn await_status(jvm: &Running, what: &str, is_reached: impl Fn(&Value) -> bool) {
    wait_until(what, || {
        assert!(is_running(jvm.pid()), "the JVM has ended:\n{}{}", jvm.read("stdout"), jvm.read("stderr"));
        let is_reached = is_reached(&status(jvm.pid()));
        if !is_reached {
            // Each look starts a process, on CPUs that the JVM needs.
            std::thread::sleep(std::time::Duration::from_millis(150));
        }
        is_reached
    });
}

pub fn has_taken_over(status: &Value, method_prefix: &str) -> bool {
    let mut takeovers = status["takeovers"].as_array().into_iter().flatten();
    takeovers.any(|takeover| {
        takeover["name"].as_str().unwrap().starts_with(method_prefix) && takeover["state"] != "passed_over"
    })
}

#[track_caller]
pub fn await_takeover(jvm: &Running) {
    await_status(jvm, "the loop was taken over", |status| has_taken_over(status, "Work.dot"));
}

#[track_caller]
pub fn await_activity(jvm: &Running, activity: &str) {
    await_status(jvm, activity, |status| status["activity"] == activity);
}

/// For a command that runs `Work`.
#[track_caller]
pub fn assert_takes_over(command: &mut Command) -> Output {
    let jvm = start_command(command);
    await_takeover(&jvm);
    let output = jvm.finish();
    output.assert_success().assert_prints(READY_AND_DONE);
    output
}

/// `lanner run` up to JAVA, through [`with_mounts`].
pub fn lanner_run_with_mounts(mounts: &str, folder: &Path) -> Command {
    let mut command = with_mounts(mounts, folder);
    command.arg(lanner().get_program()).arg("run").args(AT_ONCE);
    command
}
