//! Talks to HotSpot's attach listener, as `jcmd` does. A small runtime has no `jcmd`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// The first version limits an argument to 1,024 bytes.
const PROTOCOL_VERSION: u32 = 2;
const START_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// Returns what the library's `Agent_OnAttach` has returned.
pub fn load_library(pid: u32, library: &Path, options: &str) -> Result<i32> {
    let mut stream = connect(pid)?;
    let request = format!("load\0{}\0true\0{options}\0", library.display());
    stream.write_all(format!("{PROTOCOL_VERSION}\0{}\0{request}", request.len()).as_bytes())?;
    stream.set_read_timeout(Some(ANSWER_TIMEOUT))?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).context("it does not answer")?;

    // The first line is the listener's own status.
    let (_, message) = answer.split_once('\n').context("it gave no answer")?;
    match message.trim().strip_prefix("return code: ") {
        Some(status) => Ok(status.parse()?),
        None => bail!("it says: {}", message.trim()),
    }
}

fn connect(pid: u32) -> Result<UnixStream> {
    // The JVM uses this folder whatever `TMPDIR` says.
    let socket = format!("/tmp/.java_pid{pid}");
    let stream = match UnixStream::connect(&socket) {
        Ok(stream) => stream,
        Err(_) => start_listener(pid, &socket)?,
    };
    let owner = fs::metadata(format!("/proc/{pid}"))?.uid();
    ensure!(fs::metadata(&socket)?.uid() == owner, "{socket} belongs to another user");
    Ok(stream)
}

/// The JVM starts its listener at a SIGQUIT, if it then finds a marker file.
fn start_listener(pid: u32, socket: &str) -> Result<UnixStream> {
    let caught_signals = u64::from_str_radix(&status_line(pid, "SigCgt:")?, 16)?;
    ensure!(caught_signals >> (libc::SIGQUIT - 1) & 1 == 1, "it does not handle SIGQUIT, and so cannot be asked");
    let marker = format!("/tmp/.attach_pid{pid}");
    drop(fs::remove_file(&marker));
    File::create_new(&marker).with_context(|| format!("cannot create {marker}"))?;
    // SAFETY: it touches no memory.
    unsafe { libc::kill(pid.try_into()?, libc::SIGQUIT) };

    let started = Instant::now();
    let mut stream = UnixStream::connect(socket);
    while stream.is_err() && started.elapsed() < START_TIMEOUT {
        thread::sleep(POLL_PERIOD);
        stream = UnixStream::connect(socket);
    }
    drop(fs::remove_file(&marker));
    stream.context("its attach listener has not started")
}

pub fn pid_in_its_namespace(pid: u32) -> Result<u32> {
    Ok(status_line(pid, "NSpid:")?.split_whitespace().last().unwrap_or_default().parse()?)
}

fn status_line(pid: u32, label: &str) -> Result<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(label));
    Ok(value.with_context(|| format!("its status has no {label}"))?.trim().into())
}
