//! Finds the JDKs, and compiles the test programs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::process::{command, run};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The home of JDK 25. Without one the test fails, since a skipped test would pass unseen.
pub fn jdk() -> &'static Path {
    static HOME: LazyLock<PathBuf> = LazyLock::new(|| find("find-jdk"));
    &HOME
}

/// The home of a Java runtime that Lanner does not support.
pub fn jdk_17() -> PathBuf {
    find("find-jdk-17")
}

pub fn jdk_tool(name: &str) -> PathBuf {
    jdk().join("bin").join(name)
}

fn find(script: &str) -> PathBuf {
    run(&mut Command::new(repository().join("scripts").join(script))).assert_success().stdout.trim_end().into()
}

/// Compiles the Java files below a folder of the repository, once per test binary, and returns the class path.
/// A file `javac.options` in that folder holds more arguments for javac.
pub fn classes(folder: &str) -> PathBuf {
    static COMPILED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("classes").join(env!("CARGO_CRATE_NAME"));
    let classes = classes.join(folder.replace('/', "-"));

    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if !compiled.contains(&classes) {
        if classes.exists() {
            fs::remove_dir_all(&classes).unwrap();
        }
        let folder = repository().join(folder);
        let mut javac = command(jdk_tool("javac"));
        javac.current_dir(&folder).arg("-g").arg("-d").arg(&classes);
        javac.args(folder.join("javac.options").exists().then_some("@javac.options"));
        javac.args(files_below(&folder).iter().filter(|file| file.extension().is_some_and(|it| it == "java")));
        run(&mut javac).assert_success();
        compiled.insert(classes.clone());
    }
    classes
}

/// Sorted, and relative to `folder`.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(next) = folders.pop() {
        for entry in fs::read_dir(&next).unwrap_or_else(|error| panic!("{}: {error}", next.display())) {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else {
                files.push(path.strip_prefix(folder).unwrap().to_owned());
            }
        }
    }
    files.sort();
    files
}
