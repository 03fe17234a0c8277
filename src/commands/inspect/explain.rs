//! `lanner explain`.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use lanner_driver::{Decline, Pattern, Recording, Replayer};
use lanner_explain::{Entry, Overview, write_page};
use lanner_session::explain::Request;
use tempfile::NamedTempFile;

use super::{LimitOptions, Unreadable, explain_live, find_recordings};
use crate::failure::{Failure, say};

pub const EXAMPLES: &str = "\
Examples:
  lanner explain 4711
  lanner explain 4711 --top 100 -o app.html
  lanner run --record recordings java -jar app.jar
  lanner explain recordings -o app.html
  lanner explain recordings --only 'com.example.*' --source-path src/main/java -o app.html

The page holds the application's bytecode, so only its owner may read the file.";

const DEFAULT_TOP: u16 = 40;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A running JVM's process id; or files that `lanner run --record` wrote, or folders of them
    #[arg(value_name = "PID_OR_RECORDING_OR_DIR", required = true)]
    recordings: Vec<PathBuf>,

    /// The page to write [default for a running JVM: lanner-PID.html]
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,

    /// For a running JVM: how many of the hottest methods to show [default: 40]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    top: Option<u16>,

    /// Show only these methods: pkg.Class.method or pkg.Class, with * for any text
    #[arg(long, value_name = "PATTERN")]
    only: Vec<Pattern>,

    /// Also show the Java source, from these folders of packages
    #[arg(long, value_name = "DIR[:DIR...]", value_delimiter = ':')]
    source_path: Vec<PathBuf>,

    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let pid = pid_among(&arguments.recordings);
    let output = &match (&arguments.output, pid) {
        (Some(output), _) => output.clone(),
        (None, Some(pid)) => format!("lanner-{pid}.html").into(),
        (None, None) => return Err(Failure::bad_option(anyhow!("recordings need --output FILE.html"))),
    };
    if arguments.top.is_some() && pid.is_none() {
        return Err(Failure::bad_option(anyhow!("--top needs a running JVM, since recordings hold no run time")));
    }
    if let Some(missing) = arguments.source_path.iter().find(|folder| !folder.is_dir()) {
        return Err(Failure::bad_option(anyhow!("{} in --source-path is not a folder", missing.display())));
    }
    // Before the work, which can take minutes.
    drop(open(output).with_context(|| cannot_write(output)).map_err(Failure::bad_option)?);
    match pid {
        Some(pid) => explain_jvm(arguments, pid, output).map_err(Failure::cannot_work),
        None => explain_recordings(arguments, output),
    }
}

/// `--record %p` names a folder by a process id, so a number is one only if no file has that name.
fn pid_among(words: &[PathBuf]) -> Option<u32> {
    match words {
        [word] if !word.exists() => word.to_str()?.parse().ok(),
        _ => None,
    }
}

fn cannot_write(output: &Path) -> String {
    format!("cannot write the page to {}", output.display())
}

fn explain_jvm(arguments: &Arguments, pid: u32, output: &Path) -> Result<()> {
    let request = Request { only: arguments.only.clone(), max_methods: arguments.top.unwrap_or(DEFAULT_TOP).into() };
    let (overview, entries) = explain_live::gather(pid, &request, arguments.limits.into(), &arguments.source_path)?;
    write(output, Some(&overview), &entries).with_context(|| cannot_write(output))?;
    if arguments.output.is_none() {
        say(format_args!("wrote {}", output.display()));
    }
    Ok(())
}

fn explain_recordings(arguments: &Arguments, output: &Path) -> Result<(), Failure> {
    let paths = find_recordings(&arguments.recordings)?;
    let mut entries = Vec::new();
    let mut unreadable = Unreadable::default();
    let work = |replayer: &mut Replayer, path: &PathBuf| {
        let recording = Recording::load(path)?;
        if !arguments.only.is_empty() && !arguments.only.iter().any(|pattern| pattern.matches(&recording.name())) {
            return Ok(None);
        }
        let entry = Decline::on_panic(|| Ok(Entry::new(replayer, path, &recording, &arguments.source_path)));
        entry.map(Some).with_context(|| format!("cannot explain {}", path.display()))
    };
    Replayer::each(arguments.limits.into(), &paths, work, |entry| {
        entries.extend(unreadable.keep(entry).flatten());
        Ok::<_, Failure>(())
    })?;
    if entries.is_empty() {
        unreadable.report()?;
        return Err(Failure::bad_option(anyhow!("no recorded method matches --only")));
    }
    write(output, None, &entries).with_context(|| cannot_write(output)).map_err(Failure::cannot_work)?;
    unreadable.report()
}

/// A private file that will take the page's place, or none for a device or a link, which is written in place.
fn open(output: &Path) -> Result<Option<NamedTempFile>> {
    ensure!(!output.is_dir(), "it is a folder");
    ensure!(output.extension().is_none_or(|extension| extension != "lanner"), "that is a recording's name");
    if output.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    // The error's own text would name the temporary file.
    NamedTempFile::new_in(output.parent().unwrap_or(Path::new(".")))
        .map(Some)
        .map_err(|error| anyhow!("{}", error.kind()))
}

fn write(output: &Path, overview: Option<&Overview>, entries: &[Entry]) -> Result<()> {
    match open(output)? {
        Some(file) => {
            write_page(&mut BufWriter::new(&file), overview, entries)?;
            file.persist(output)?;
        }
        None => write_page(&mut BufWriter::new(File::create(output)?), overview, entries)?,
    }
    Ok(())
}
