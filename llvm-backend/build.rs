//! Links LLVM 22's shared library, or says plainly that there is none.

use std::env;
use std::path::PathBuf;
use std::process::{Command, exit};

const PREFIX: &str = "LLVM_SYS_221_PREFIX";

fn ask(tool: &PathBuf, arguments: &[&str]) -> Option<String> {
    let output = Command::new(tool).args(arguments).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    println!("cargo::rerun-if-env-changed={PREFIX}");
    let tools = match env::var_os(PREFIX) {
        Some(prefix) => vec![PathBuf::from(prefix).join("bin/llvm-config")],
        None => ["llvm-config-22", "llvm-config", "/usr/lib/llvm-22/bin/llvm-config"].map(PathBuf::from).to_vec(),
    };
    let found = tools.iter().find_map(|tool| {
        ask(tool, &["--version"]).filter(|version| version.starts_with("22."))?;
        Some((ask(tool, &["--libdir"])?, ask(tool, &["--link-shared", "--libs"])?))
    });
    let Some((folder, libraries)) = found else {
        eprintln!(
            "Lanner needs LLVM 22 with its shared library, and found none: install it (scripts/setup does; \
             Debian's package is llvm-22-dev), or set {PREFIX} to the folder that holds its bin/llvm-config"
        );
        exit(1);
    };
    println!("cargo::rustc-link-search=native={folder}");
    for library in libraries.split_whitespace().filter_map(|flag| flag.strip_prefix("-l")) {
        println!("cargo::rustc-link-lib=dylib={library}");
    }
}
