//! Builds the starter. In stable Cargo no package can depend on another's shared library, so this runs Cargo again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::jdk::run;

pub const SOURCES: &[&str] = &[
    "../conditions/src",
    "../sampler/src",
    "../starter",
    "../switch/src",
    "../vm-structs/src",
    "../../Cargo.lock",
    "../../Cargo.toml",
];

/// Returns the library, in `out`.
pub fn build(out: &Path) -> Result<PathBuf> {
    // The outer Cargo has locked its own folder. This one lies inside it, where Clippy and the tests share it.
    let target_folder = out.ancestors().nth(3).unwrap_or(out).join("starter");
    let target = env::var("TARGET")?;
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--locked", "--quiet", "--package=lanner-starter", "--profile=starter", "--target", &target]);
    cargo.arg("--target-dir").arg(&target_folder);
    // Clippy puts itself here.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    run(&mut cargo)?;

    let library = out.join("starter.so");
    fs::copy(target_folder.join(target).join("starter/liblanner_starter.so"), &library)?;
    Ok(library)
}
