//! Names the build after its commit, for crash reports, and after its sources, for the cache.

use std::fs;
use std::hash::Hasher;
use std::path::Path;
use std::process::Command;

/// These hold all that shapes compiled code or its validation.
const SOURCES: [&str; 19] = [
    "Cargo.lock",
    "driver/build.rs",
    "driver/src",
    "frontend/src",
    "ir/src",
    "jvm/above-c2/src",
    "jvm/agent/java",
    "jvm/protocol/src",
    "jvm/session/src",
    "llvm-backend/src",
    "metadata/src",
    "optimizer/src",
    "orc-runtime/src",
    "profile/src",
    "reuse/cache/src",
    "reuse/client/src",
    "reuse/wire/src",
    "runtimes/classfile/src",
    "runtimes/hotspot/src",
];

/// Returns None outside a checkout.
fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn hash_tree(path: &Path, hasher: &mut impl Hasher) {
    let Ok(entries) = fs::read_dir(path) else {
        return hasher.write(&fs::read(path).unwrap_or_default());
    };
    let mut members: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    members.sort();
    for member in members {
        hash_tree(&member, hasher);
    }
}

fn main() {
    let mut hasher = fnv::FnvHasher::default();
    for source in SOURCES {
        let path = Path::new("..").join(source);
        assert!(path.exists(), "{source} has moved: list its new place in driver/build.rs");
        println!("cargo::rerun-if-changed={}", path.display());
        hash_tree(&path, &mut hasher);
    }
    println!("cargo::rustc-env=LANNER_SOURCES={:016x}", hasher.finish());

    // The log grows whenever the head moves. A path that does not exist would make Cargo rebuild every time.
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"])
        && Path::new(&log).exists()
    {
        println!("cargo::rerun-if-changed={log}");
    }
    let version = env!("CARGO_PKG_VERSION");
    match git(&["rev-parse", "--short=10", "HEAD"]) {
        Some(commit) => println!("cargo::rustc-env=LANNER_BUILD={version}-{commit}"),
        None => println!("cargo::rustc-env=LANNER_BUILD={version}"),
    }
}
