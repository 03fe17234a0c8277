//! `lanner compile`, `lanner exec` and `lanner targets`.

#[path = "../common/mod.rs"]
mod common;
mod input;
mod results;
mod targets;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Output, jdk, lanner, run};

fn classes() -> PathBuf {
    common::classes("tests/programs/kernels")
}

fn on(class_path: &Path, verb: &str) -> Command {
    let mut command = lanner();
    command.arg(verb).arg("--class-path").arg(class_path).arg("--jdk").arg(jdk());
    command
}

fn compile(words: &[&str]) -> Output {
    run(on(&classes(), "compile").args(words))
}

fn exec(words: &[&str]) -> Output {
    run(on(&classes(), "exec").args(words))
}
