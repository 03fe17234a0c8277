//! Names the build after its commit, for crash reports, and after its sources, for the cache.

use std::fs;
use std::hash::Hasher;
use std::path::Path;
use std::process::Command;

/// All that shapes compiled code or its validation.
const SOURCES: [&str; 15] = [
    "agent/java",
    "cache/src",
    "frontend/src",
    "hotspot/src",
    "ir/src",
    "llvm-backend/src",
    "metadata/src",
    "optimizer/src",
    "orc-runtime/src",
    "profile/src",
    "protocol/src",
    "remote/src",
    "server/src",
    "server/build.rs",
    "Cargo.lock",
];

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn hash(path: &Path, hasher: &mut impl Hasher) {
    let Ok(members) = fs::read_dir(path) else { return hasher.write(&fs::read(path).unwrap_or_default()) };
    let mut members: Vec<_> = members.flatten().map(|it| it.path()).collect();
    members.sort();
    members.iter().for_each(|it| hash(it, hasher));
}

fn main() {
    let mut hasher = fnv::FnvHasher::default();
    for path in SOURCES.map(|it| Path::new("..").join(it)) {
        println!("cargo::rerun-if-changed={}", path.display());
        hash(&path, &mut hasher);
    }
    println!("cargo::rustc-env=LANNER_SOURCES={:016x}", hasher.finish());
    // The log grows whenever the head moves. A path that does not exist would make Cargo rebuild every time.
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|it| std::path::Path::new(it).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
    let commit = git(&["rev-parse", "--short=10", "HEAD"]).map(|it| format!("-{it}")).unwrap_or_default();
    println!("cargo::rustc-env=LANNER_BUILD={}{commit}", env!("CARGO_PKG_VERSION"));
}
