//! The commands that show what the compiler does. Only `explain PID` needs a JVM.

mod compare;
mod explain;
mod explain_live;
mod opt;
mod replay;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use lanner_driver::Limits;

use crate::failure::Failure;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Compile recordings again with no JVM, and say whether the code is what was installed
    #[command(after_help = replay::EXAMPLES)]
    Replay(replay::Arguments),

    /// Write one HTML page that shows what is still slow in a running JVM, or in recorded methods
    #[command(after_help = explain::EXAMPLES)]
    Explain(explain::Arguments),

    /// Run chosen passes on text IR
    #[command(after_help = opt::EXAMPLES)]
    Opt(opt::Arguments),

    /// Compare two builds of Lanner over recordings: changed IR, code size and compile time
    #[command(after_help = compare::EXAMPLES)]
    Compare(compare::Arguments),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Command::Replay(arguments) => replay::run(&arguments),
            Command::Explain(arguments) => explain::run(&arguments),
            Command::Opt(arguments) => opt::run(&arguments),
            Command::Compare(arguments) => compare::run(&arguments),
        }
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
struct LimitOptions {
    /// How many methods to compile at once [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    threads: Option<u32>,

    /// Decline a method on which LLVM spends longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    compile_timeout: u32,

    /// Decline a method for which LLVM needs more memory than this
    #[arg(long, value_name = "MB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..))]
    compile_memory: u32,
}

impl From<LimitOptions> for Limits {
    fn from(options: LimitOptions) -> Limits {
        Limits {
            threads: options.threads.map(|threads| threads as usize),
            seconds: options.compile_timeout,
            megabytes: options.compile_memory,
        }
    }
}

/// Each folder stands for the recordings below it, in the order in which they were made.
fn find_recordings(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut found = Vec::new();
    for path in paths {
        found.extend(if path.is_dir() {
            recordings_below(path).map_err(Failure::bad_option)?
        } else {
            vec![path.clone()]
        });
    }
    Ok(found)
}

fn recordings_below(top: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        for entry in entries.with_context(|| format!("cannot read the folder {}", folder.display()))? {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if entry.path().extension().is_some_and(|extension| extension == "lanner") {
                files.push(entry.path());
            }
        }
    }
    ensure!(!files.is_empty(), "{} holds no recordings (*.lanner), which `lanner run --record` writes", top.display());
    files.sort_by_cached_key(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let numbers: Vec<u32> = name.split('-').map_while(|word| word.parse().ok()).collect();
        (path.parent().map(Path::to_owned), numbers, path.clone())
    });
    Ok(files)
}

/// The files that could not be read, among others that could. The work goes on without them.
#[derive(Default)]
struct Unreadable(Vec<anyhow::Error>);

impl Unreadable {
    fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    fn report(mut self) -> Result<(), Failure> {
        let last = self.0.pop();
        self.0.iter().for_each(crate::failure::say);
        last.map_or(Ok(()), |error| Err(Failure::bad_option(error)))
    }
}

fn print(text: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // As a shell reports it, for `| head`. Workers end with this process.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(128 + libc::SIGPIPE),
        written => written.map_err(|error| Failure::cannot_work(anyhow!("cannot write the output: {error}"))),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
