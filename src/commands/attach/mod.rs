//! `lanner attach`: loads the starter into a JVM that is already running.

mod listener;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use lanner_conditions::{JvmOptions, attach_status};
use lanner_session::{Options, Tier, status};

use crate::failure::Failure;
use crate::launch::agent_files::{self, Audience};
use crate::launch::jdk::Jdk;
use crate::launch::launcher::Launcher;
use crate::launch::{agent_options, jvm_options, obstacle, outputs};

const EXAMPLES: &str = "\
Examples:
  lanner attach 4711
  lanner attach --stats stats.json 4711

The JVM must have been started with -XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI. It prints a
warning, unless it also has -XX:+EnableDynamicAgentLoading.";

/// Join a running JVM, as the tier above C2
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The JVM's process id
    pid: u32,

    #[command(flatten)]
    options: Options,
}

pub fn run(Arguments { pid, mut options }: Arguments) -> Result<(), Failure> {
    check_options(&mut options).map_err(Failure::bad_option)?;
    attach(pid, options).with_context(|| format!("cannot attach to process {pid}")).map_err(Failure::cannot_work)
}

fn check_options(options: &mut Options) -> Result<()> {
    ensure!(options.tier == Tier::AboveC2, "C2 cannot be replaced in a running JVM, so --tier must be above-c2");
    outputs::make_absolute(options)?;
    outputs::check(options)
}

fn attach(pid: u32, mut options: Options) -> Result<()> {
    obstacle::check_platform()?;
    let process = PathBuf::from(format!("/proc/{pid}"));
    let owner = process.metadata().ok().context("there is no such process")?.uid();
    let maps = fs::read(process.join("maps")).context("only its user and root may attach")?;
    ensure!(String::from_utf8_lossy(&maps).contains("/libjvm.so"), "it is not a JVM");
    ensure!(status::ask(pid, status::Request::Show).is_err(), "Lanner is already at work in it");
    let same_files = fs::read_link(process.join("ns/mnt")).ok() == fs::read_link("/proc/self/ns/mnt").ok();
    let own_pid = listener::pid_in_its_namespace(pid)?;
    ensure!(same_files && own_pid == pid, "it runs in a container or with mounts of its own, so attach from inside");
    check_jvm(pid)?;

    // The delay is for the application's warm-up, part of which is over.
    options.start_after = options.start_after.saturating_sub(age_seconds(pid).unwrap_or(0));
    let is_ours = owner == fs::metadata("/proc/self")?.uid();
    let files = agent_files::install(if is_ours { Audience::ThisUser } else { Audience::widest() })?;
    match listener::load_library(pid, &files.starter, &agent_options::compiler_command(&files.executable, &options))? {
        0 => Ok(()),
        attach_status::JVMCI_IS_OFF => bail!("{JVMCI_IS_OFF}"),
        attach_status::ALREADY_LOADED => bail!("Lanner has already been loaded into it"),
        _ => bail!("Lanner cannot work in it, and has said why on its standard error"),
    }
}

const JVMCI_IS_OFF: &str = "it was not started with -XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI";

/// The starter checks the same, but could tell only the application. A program that embeds a JVM is left to it.
fn check_jvm(pid: u32) -> Result<()> {
    let executable = fs::read_link(format!("/proc/{pid}/exe"))?;
    let Some(launcher) = Launcher::find(&executable).ok().filter(|launcher| launcher.home.is_some()) else {
        return Ok(());
    };
    let kind = launcher.kind()?;
    obstacle::check_jdk(&Jdk::of(&launcher, kind)?)?;

    let environment = words(pid, "environ")?;
    let variable = |name: &str| {
        let value_of = |entry: &OsString| {
            let value = entry.as_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")?;
            Some(OsStr::from_bytes(value).to_owned())
        };
        environment.iter().find_map(value_of)
    };
    // Files of options are named from the JVM's folder.
    std::env::set_current_dir(format!("/proc/{pid}/cwd"))?;
    let jvm: JvmOptions = jvm_options::collect(kind, words(pid, "cmdline")?.get(1..).unwrap_or_default(), variable);
    ensure!(jvm.switch("DisableAttachMechanism") != Some(true), "it was started with -XX:+DisableAttachMechanism");
    obstacle::check_options(&jvm, Tier::AboveC2)
}

fn words(pid: u32, file: &str) -> Result<Vec<OsString>> {
    let bytes = fs::read(format!("/proc/{pid}/{file}"))?;
    Ok(bytes.split(|&byte| byte == 0).map(|word| OsStr::from_bytes(word).to_owned()).collect())
}

fn age_seconds(pid: u32) -> Option<u32> {
    /// Among the fields of `stat` that follow the name.
    const START_TIME_FIELD: usize = 19;
    const TICKS_PER_SECOND: f64 = 100.0;

    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let start_ticks: f64 = stat.rsplit_once(") ")?.1.split(' ').nth(START_TIME_FIELD)?.parse().ok()?;
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    Some((uptime - start_ticks / TICKS_PER_SECOND) as u32)
}
