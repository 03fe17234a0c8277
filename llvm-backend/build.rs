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
        Some((ask(tool, &["--libdir"])?, ask(tool, &["--link-shared", "--libs"])?, ask(tool, &["--targets-built"])?))
    });
    let Some((folder, libraries, back_ends)) = found else {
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
    let file = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("back_ends.rs");
    std::fs::write(file, registry(&back_ends)).expect("Cargo's output folder is writable");
}

/// LLVM's own function for this is inline C, and names the back ends of the build that it came with.
fn registry(back_ends: &str) -> String {
    let names: Vec<_> = back_ends.split_whitespace().collect();
    let parts = ["TargetInfo", "Target", "TargetMC", "AsmPrinter"];
    let functions = || names.iter().flat_map(|name| parts.map(|part| format!("LLVMInitialize{name}{part}()")));
    let declarations = functions().map(|it| format!("safe fn {it};")).collect::<Vec<_>>().concat();
    let calls = functions().collect::<Vec<_>>().join(";");
    format!(
        "/// As LLVM names them.\npub const BACK_ENDS: &[&str] = &{names:?};\n\
         fn register_back_ends() {{ unsafe extern \"C\" {{ {declarations} }} {calls} }}"
    )
}
