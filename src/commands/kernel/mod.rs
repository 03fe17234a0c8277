//! `lanner compile`, `lanner exec` and `lanner targets`.

mod arguments;
mod child;
mod home;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, anyhow};
use lanner_standalone::{ClassPath, Classes, Error, Form, Kernel, Target, listed_targets, optimized_ir};

pub use self::arguments::Command;
use self::arguments::{Compile, Emit, Exec, Source};
use crate::failure::{Failure, say};

/// As `java` ends when `main` throws.
const THREW: u8 = 1;

pub fn run(command: Command) -> ExitCode {
    let result = match command {
        Command::Targets => {
            let lines: Vec<_> = listed_targets().iter().map(|(triple, name)| format!("{triple:<34}{name}\n")).collect();
            write(None, lines.concat().as_bytes()).map(|()| ExitCode::SUCCESS)
        }
        Command::Compile(args) if child::begin() => compile(&args),
        Command::Exec(args) if child::begin() => exec(&args),
        Command::Compile(Compile { emit: Emit::Obj, output: None, .. }) if io::stdout().is_terminal() => {
            Err(Failure::bad_option(anyhow!("an object file is not for a terminal; give -o FILE")))
        }
        Command::Compile(compile) => {
            supervise(&compile.method, compile.target.as_deref(), compile.cpu.as_deref(), compile.output.as_deref())
        }
        Command::Exec(exec) => supervise(&exec.call[0], None, None, None),
    };
    result.unwrap_or_else(Failure::report)
}

/// A file is only written once all has gone well.
fn supervise(method: &str, triple: Option<&str>, cpu: Option<&str>, file: Option<&Path>) -> Result<ExitCode, Failure> {
    let (status, output) = child::run(method, triple.unwrap_or("this machine"), cpu)?;
    if status == 0 || file.is_none() {
        write(file, &output)?;
    }
    Ok(status.into())
}

fn write(file: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    let written = match file.filter(|&path| path != Path::new("-")) {
        Some(file) => std::fs::write(file, bytes).with_context(|| format!("cannot write {}", file.display())),
        None => match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other.context("cannot write the output"),
        },
    };
    written.map_err(Failure::bad_option)
}

fn failure(error: impl Into<Error>) -> Failure {
    match error.into() {
        error @ (Error::Classes(_) | Error::Refused(_)) => Failure::bad_option(error.into()),
        error => Failure::cannot_work(error.into()),
    }
}

fn open(source: &Source) -> Result<Classes, Failure> {
    let jdk = home::find(source.jdk.as_deref()).map_err(Failure::bad_option)?;
    Ok(Classes::new(ClassPath::open(&jdk, &source.class_path).map_err(failure)?))
}

fn compile(args: &Compile) -> Result<ExitCode, Failure> {
    let target = Target::new(args.target.as_deref(), args.cpu.as_deref()).map_err(failure)?;
    let mut classes = open(&args.source)?;
    let triple = target.triple().to_owned();
    let method = classes.find_method(&args.method).map_err(failure)?;
    let form = match args.emit {
        Emit::Ir => return finish(optimized_ir(&mut classes, method, &target).map_err(failure)?.as_bytes(), 0),
        Emit::Header => None,
        Emit::Llvm => Some(Form::Llvm),
        Emit::Asm => Some(Form::Assembly),
        Emit::Obj => Some(Form::Object),
    };
    let mut kernel = Kernel::new(classes, method, target).map_err(failure)?;
    kernel.symbol = args.symbol.clone().unwrap_or(kernel.symbol);
    let Some(form) = form else { return finish(kernel.header().as_bytes(), 0) };
    let emitted = kernel.emit(form).map_err(|error| child::cannot_compile(&args.method, &triple, error))?;
    if emitted.form != form {
        say(format!("LLVM has no object writer for {triple}, so the output is assembly"));
    }
    finish(&emitted.bytes, 0)
}

fn exec(args: &Exec) -> Result<ExitCode, Failure> {
    let target = Target::new(None, Some("native")).map_err(failure)?;
    let mut classes = open(&args.source)?;
    let method = classes.find_method(&args.call[0]).map_err(failure)?;
    let kernel = Kernel::new(classes, method, target).map_err(failure)?;
    let outcome = kernel.exec(&args.call[1..], child::lift_deadline).map_err(failure)?;
    let arrays = outcome.arrays.iter().filter(|_| args.print_arrays);
    let text: String = outcome.result.iter().flatten().chain(arrays).flat_map(|line| [line, "\n"]).collect();
    if let Err(class) = &outcome.result {
        say(format!("{} threw {class}", kernel.name()));
    }
    finish(text.as_bytes(), if outcome.result.is_ok() { 0 } else { THREW })
}

fn finish(output: &[u8], status: u8) -> Result<ExitCode, Failure> {
    write(None, output).map(|()| status.into())
}
