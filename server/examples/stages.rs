//! Compiles a recording again, and writes each stage into a folder: IR, LLVM IR, and the code for a disassembler.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};
use lanner_hotspot::Backend;
use lanner_server::{Recording, Step};

fn main() -> Result<()> {
    let [recording, folder] = &std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()[..] else {
        bail!("usage: stages RECORDING FOLDER");
    };
    let recording = Recording::load(recording)?;
    let mut files = Vec::new();
    let unit = recording.optimize(|step, f, symbols| {
        let name = if let Step::After(pass) = step { pass.to_string() } else { "parsed".into() };
        files.push((format!("{name}.ir"), lanner_ir::text::print(f, symbols).into_bytes()));
    });
    let code = unit.and_then(|unit| {
        let backend = Backend::new(&recording.target.config, &recording.target.machine)?;
        Ok(backend.compile(&unit, |stage, module| {
            files.push((format!("{stage:?}.ll").to_lowercase(), module.to_string().into_bytes()));
        })?)
    });
    files.extend(code.iter().map(|code| ("code.bin".into(), code.bytes.clone())));
    fs::create_dir_all(folder)?;
    for (number, (name, bytes)) in files.iter().enumerate() {
        fs::write(folder.join(format!("{number:02}-{name}")), bytes)?;
    }
    code?;
    Ok(())
}
