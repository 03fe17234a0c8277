//! Names the build after its commit, for crash reports.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The log grows whenever the head moves. A path that does not exist would make Cargo rebuild every time.
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|it| std::path::Path::new(it).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
    let commit = git(&["rev-parse", "--short=10", "HEAD"]).map(|it| format!("-{it}")).unwrap_or_default();
    println!("cargo::rustc-env=LANNER_BUILD={}{commit}", env!("CARGO_PKG_VERSION"));
}
