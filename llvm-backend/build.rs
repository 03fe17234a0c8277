//! Finds LLVM 22's shared library, or says plainly that there is none.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

const PREFIX: &str = "LLVM_SYS_221_PREFIX";

fn ask(tool: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new(tool).args(arguments).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    println!("cargo::rerun-if-env-changed={PREFIX}");
    println!("cargo::rustc-check-cfg=cfg(lazy_llvm)");
    let tools = match env::var_os(PREFIX) {
        Some(prefix) => vec![PathBuf::from(prefix).join("bin/llvm-config")],
        None => ["llvm-config-22", "llvm-config", "/usr/lib/llvm-22/bin/llvm-config"].map(PathBuf::from).to_vec(),
    };
    let found = tools.iter().find_map(|tool| {
        ask(tool, &["--version"]).filter(|version| version.starts_with("22."))?;
        Some((ask(tool, &["--link-shared", "--libfiles"])?, ask(tool, &["--targets-built"])?))
    });
    let Some((library, back_ends)) = found else {
        eprintln!(
            "Lanner needs LLVM 22 with its shared library, and found none: install it (scripts/setup does; \
             Debian's package is llvm-22-dev), or set {PREFIX} to the folder that holds its bin/llvm-config"
        );
        exit(1);
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let write = |name, text| fs::write(out.join(name), text).expect("Cargo's output folder is writable");
    write("back_ends.rs", registry(&back_ends));

    let library = fs::canonicalize(&library).unwrap_or(library.into());
    println!("cargo::rustc-env=LANNER_LLVM={}", library.display());
    if let Some(entries) = lazy_entries(&library) {
        println!("cargo::rustc-cfg=lazy_llvm");
        write("entries.s", entries);
    } else if let Some((folder, file)) = library.parent().zip(library.file_name()) {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=dylib:+verbatim={}", file.display());
    }
}

/// One use of `loader.rs`'s macro for each function of LLVM's C interface.
fn lazy_entries(library: &Path) -> Option<String> {
    env::var("TARGET").ok().filter(|it| it.starts_with("x86_64-") && it.contains("linux"))?;
    let symbols = ask("nm".as_ref(), &["--dynamic", "--defined-only", library.to_str()?])?;
    let names = symbols.lines().filter_map(|line| line.split_once(" T LLVM")?.1.split('@').next());
    Some(names.map(|name| ["lazy_entry LLVM", name, "\n"].concat()).collect())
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
