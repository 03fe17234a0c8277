//! `lanner replay`, `opt`, `compare` and `explain`, and Lanner's frames in profilers.

mod bad_input;
mod browser;
#[path = "../common/mod.rs"]
mod common;
mod live;
mod page;
mod profilers;
mod replay;
mod review;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::*;
use flate2::read::GzDecoder;
use serde_json::Value;

const PROGRAMS: &str = "tests/programs/inspect";

/// Runs `Explained` with no `--stats`, on which recordings must not depend.
fn record(folder: &Path, options: &[&str]) -> Output {
    let java = Program::new(PROGRAMS, "Explained").jvm(["-Xbatch"]).java_arguments();
    let mut command = lanner();
    command.args(["run", "--only", "Explained", "--exclude", "Explained.main,Explained.excluded"]).args(options);
    run(command.arg("--record").arg(folder).arg(jdk_tool("java")).args(java))
}

fn recordings() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("inspect-recordings");
        drop(fs::remove_dir_all(&folder));
        record(&folder, &["--strict"]).assert_success().assert_silent();
        folder
    });
    &FOLDER
}

/// A method's latest recording in a folder.
fn recording_in(folder: &Path, method: &str) -> PathBuf {
    let names = files_below(folder).into_iter().map(|it| it.into_os_string().into_string().unwrap());
    let own = names.filter(|it| it.ends_with(&format!("-Explained.{method}.lanner")));
    folder.join(own.max_by_key(|it| (it.len(), it.clone())).unwrap_or_else(|| panic!("{method} was not recorded")))
}

fn recording(method: &str) -> PathBuf {
    recording_in(recordings(), method)
}

fn json_of(recording: &Path) -> Value {
    serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(File::open(recording).unwrap()))).unwrap()
}

/// Writes a changed copy of a method's recording.
fn edited(method: &str, to: PathBuf, edit: impl FnOnce(&mut Value)) -> PathBuf {
    let mut json = json_of(&recording(method));
    edit(&mut json);
    fs::write(&to, json.to_string()).unwrap();
    to
}

fn replay(path: &Path, options: &[&str]) -> Output {
    run(lanner().arg("replay").arg(path).args(options))
}

fn opt(ir: &str, options: &[&str]) -> Output {
    let folder = scratch();
    fs::write(folder.path().join("f.ir"), ir).unwrap();
    run(lanner().arg("opt").arg(folder.path().join("f.ir")).args(options))
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
