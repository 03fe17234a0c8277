//! `lanner cache`: lists, checks and shrinks the local code cache.

use std::fmt::Write as _;
use std::io::{self, Write};

use anyhow::{Result, anyhow};
use lanner_cache::{Cache, Cause, Entry, File, Header, Mark, Miss, Name, Namespace};
use lanner_client::CacheOptions;
use lanner_driver::Pattern;
use lanner_wire::check_build;
use serde::Serialize;

use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  lanner cache list
  lanner cache verify
  lanner cache prune --cache-size 100";

const LIST_EXAMPLES: &str = "\
Examples:
  lanner cache list
  lanner cache list --records 'com.example.Parser.*'
  lanner cache list --json --cache /app/cache";

const VERIFY_EXAMPLES: &str = "\
Examples:
  lanner cache verify --cache /app/cache

The exit status is 70 if an entry is damaged.";

const PRUNE_EXAMPLES: &str = "\
Examples:
  lanner cache prune
  lanner cache prune --cache-size 100
  lanner cache prune --all";

/// List, verify or prune the code cache
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Show the entries
    #[command(after_help = LIST_EXAMPLES)]
    List {
        /// Only these methods: pkg.Class.method or pkg.Class, with * for any text
        pattern: Option<Pattern>,

        /// Also show each entry's validation records and relocations
        #[arg(long)]
        records: bool,

        /// Print JSON
        #[arg(long)]
        json: bool,

        #[command(flatten)]
        options: CacheOptions,
    },

    /// Check every entry's seal and format
    #[command(after_help = VERIFY_EXAMPLES)]
    Verify(CacheOptions),

    /// Remove damaged entries and those of other builds, then the least used beyond --cache-size
    #[command(after_help = PRUNE_EXAMPLES)]
    Prune {
        /// Remove every entry
        #[arg(long)]
        all: bool,

        #[command(flatten)]
        options: CacheOptions,
    },
}

#[derive(Serialize)]
struct Row {
    /// `APPLICATION/TIER`.
    namespace: Namespace,
    path: String,
    method: Option<String>,
    osr_bci: Option<u32>,
    bytes: u64,
    marks: Vec<String>,
    /// Why this build cannot use it.
    problem: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    records: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    relocations: Vec<String>,
    #[serde(skip)]
    cause: Option<Cause>,
    #[serde(skip)]
    name: Name,
}

fn read(cache: &Cache, with_records: impl Fn(&str) -> bool) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for stored in cache.store().walk()? {
        let Some((namespace, File { name, mark: None })) = stored.place() else { continue };
        let marks = cache.files_of(&namespace, name.method).into_iter().filter(|file| file.name == name);
        let bytes = cache.read(&namespace, name);
        let header = bytes.as_ref().ok().and_then(|bytes| Header::decode(bytes).ok()).map(|(header, _)| header);
        let entry = bytes.and_then(|bytes| Entry::decode(&bytes, |header| check_build(&header.context)));
        let detailed = entry.as_ref().ok().filter(|entry| with_records(&entry.header.method));
        rows.push(Row {
            namespace,
            path: stored.path,
            osr_bci: header.as_ref().and_then(|header| header.osr_bci),
            method: header.map(|header| header.method),
            bytes: stored.bytes,
            marks: marks.filter_map(|file| file.mark).map(|mark: Mark| mark.to_string()).collect(),
            problem: entry.as_ref().err().map(Miss::to_string),
            records: detailed.map(Entry::list_records).unwrap_or_default(),
            relocations: detailed.map(Entry::list_relocations).unwrap_or_default(),
            cause: entry.err().map(|miss| miss.cause),
            name,
        });
    }
    rows.sort_by(|a, b| (&a.namespace, &a.method, a.name.stamp).cmp(&(&b.namespace, &b.method, b.name.stamp)));
    Ok(rows)
}

fn size(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / f64::from(1 << 20))
}

fn describe(rows: &[Row]) -> String {
    let mut text = String::new();
    for namespace in rows.chunk_by(|a, b| a.namespace == b.namespace) {
        _ = writeln!(text, "{}:", namespace[0].namespace);
        for row in namespace {
            let entry = row.osr_bci.map(|bci| format!("loop at {bci}"));
            let notes: Vec<_> =
                entry.iter().chain(&row.marks).chain(&row.problem).map(|label| format!("  [{label}]")).collect();
            _ = writeln!(text, "{:9} B  {}{}", row.bytes, row.method.as_ref().unwrap_or(&row.path), notes.concat());
            for (title, lines) in [("records", &row.records), ("relocations", &row.relocations)] {
                _ = write!(text, "{}", if lines.is_empty() { String::new() } else { format!("    {title}:\n") });
                lines.iter().for_each(|line| _ = writeln!(text, "      {line}"));
            }
        }
    }
    text + &format!("{} entries, {}\n", rows.len(), size(rows.iter().map(|row| row.bytes).sum()))
}

fn print(text: &str) -> Result<()> {
    // A reader such as `head` may have seen enough.
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn verify(cache: &Cache) -> Result<()> {
    let rows = read(cache, |_| false)?;
    let (foreign, damaged): (Vec<_>, Vec<_>) =
        rows.iter().filter(|row| row.cause.is_some()).partition(|row| row.cause == Some(Cause::LannerBuild));
    let lines: Vec<_> =
        damaged.iter().filter_map(|row| Some(format!("{}: {}\n", row.path, row.problem.as_ref()?))).collect();
    let damaged = damaged.len();
    let foreign = foreign.len();
    let good = rows.len() - damaged - foreign;
    print(&format!("{}{good} good, {damaged} damaged, {foreign} from other builds\n", lines.concat()))?;
    if damaged == 0 {
        Ok(())
    } else {
        Err(anyhow!("damaged entries are never used; `lanner cache prune` removes them"))
    }
}

fn prune(cache: &Cache, bytes: u64) -> Result<()> {
    let useless: Vec<_> = read(cache, |_| false)?.into_iter().filter(|row| row.cause.is_some()).collect();
    useless.iter().try_for_each(|row| cache.remove(&row.namespace, row.name.entry()))?;
    let swept = cache.sweep(bytes)?;
    print(&format!("{} entries removed, {} left\n", useless.len() + swept.removed, size(swept.bytes_left)))
}

pub fn run(Arguments { action }: Arguments) -> Result<(), Failure> {
    let (Action::List { options, .. } | Action::Verify(options) | Action::Prune { options, .. }) = &action;
    let cache = lanner_server::open_cache(options).map_err(Failure::bad_option)?;
    let done = match &action {
        Action::List { pattern, records, json, .. } => {
            let is_wanted = |method: &str| pattern.as_ref().is_none_or(|pattern| pattern.matches(method));
            read(&cache, |method| *records && is_wanted(method)).and_then(|mut rows| {
                rows.retain(|row| is_wanted(row.method.as_deref().unwrap_or_default()));
                print(&if *json { serde_json::to_string_pretty(&rows)? + "\n" } else { describe(&rows) })
            })
        }
        Action::Verify(_) => verify(&cache),
        Action::Prune { all, .. } => prune(&cache, if *all { 0 } else { options.bytes() }),
    };
    cache.store().flush();
    done.map_err(Failure::cannot_work)
}
