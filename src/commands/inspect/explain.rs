//! `lanner explain`.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use lanner_driver::{Decline, Pattern, Recording, Replayer};
use lanner_explain::{Entry, write_page};
use tempfile::NamedTempFile;

use super::{LimitOptions, Unreadable, find_recordings};
use crate::failure::Failure;

pub const EXAMPLES: &str = "\
Examples:
  lanner run --record recordings java -jar app.jar
  lanner explain recordings -o app.html
  lanner explain recordings --only 'com.example.*' --source-path src/main/java -o app.html

The page holds the application's bytecode, so only its owner may read the file.";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files that `lanner run --record` wrote, or folders of them
    #[arg(value_name = "RECORDING_OR_DIR", required = true)]
    recordings: Vec<PathBuf>,

    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,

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
    let paths = find_recordings(&arguments.recordings)?;
    let output = &arguments.output;
    if let Some(missing) = arguments.source_path.iter().find(|folder| !folder.is_dir()) {
        return Err(Failure::bad_option(anyhow!("{} in --source-path is not a folder", missing.display())));
    }
    let cannot_write = || format!("cannot write the page to {}", output.display());
    // Before the work, which can take minutes.
    drop(open(output).with_context(cannot_write).map_err(Failure::bad_option)?);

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
    write(output, &entries).with_context(cannot_write).map_err(Failure::cannot_work)?;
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

fn write(output: &Path, entries: &[Entry]) -> Result<()> {
    match open(output)? {
        Some(file) => {
            write_page(&mut BufWriter::new(&file), entries)?;
            file.persist(output)?;
        }
        None => write_page(&mut BufWriter::new(File::create(output)?), entries)?,
    }
    Ok(())
}
