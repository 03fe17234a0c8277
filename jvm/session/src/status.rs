//! Asks a running JVM's compiler process for its stats, over an abstract socket, which needs no file system.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use lanner_above_c2::Activity;
use lanner_conditions::{TIER_THREAD, TIER_THREAD_SHORT_OF_MEMORY};

use crate::Stats;
use crate::session::Session;

const SHOW: u8 = b's';
const GIVE_BACK: u8 = b'g';
/// Giving back waits for the compilation in hand.
const GIVE_BACK_TIMEOUT: Duration = Duration::from_secs(120);
const RETRY_PERIOD: Duration = Duration::from_millis(100);

/// The containers of a pod share their sockets, but not their process ids.
fn address(jvm_pid: u32) -> io::Result<SocketAddr> {
    let namespace = fs::metadata("/proc/self/ns/pid").map_or(0, |metadata| metadata.ino());
    SocketAddr::from_abstract_name(format!("lanner/{namespace}/{jvm_pid}"))
}

fn peer_uid(stream: &UnixStream) -> io::Result<u32> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of::<libc::ucred>() as libc::socklen_t;
    // SAFETY: `peer` is valid for a write of `size` bytes.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    if status == 0 { Ok(peer.uid) } else { Err(io::Error::last_os_error()) }
}

/// Answers the JVM's own user and root, until the process ends.
pub(crate) fn listen(session: Arc<Session>) -> io::Result<()> {
    let listener = UnixListener::bind_addr(&address(session.jvm_pid)?)?;
    let user = fs::metadata("/proc/self")?.uid();
    let serve = move || {
        for stream in listener.incoming().flatten() {
            if peer_uid(&stream).is_ok_and(|uid| uid == user || uid == 0) {
                drop(answer(&session, stream));
            }
        }
    };
    thread::Builder::new().spawn(serve).map(drop)
}

fn answer(session: &Session, mut stream: UnixStream) -> io::Result<()> {
    let timeout = Some(Duration::from_secs(2));
    stream.set_read_timeout(timeout)?;
    stream.set_write_timeout(timeout)?;
    let mut request = [0];
    stream.read_exact(&mut request)?;
    if request == [GIVE_BACK] {
        session.must_give_back.store(true, Ordering::Relaxed);
    }
    stream.write_all(session.stats().to_json().as_bytes())
}

/// With `give_back`, returns once every method is C2's again.
pub fn ask(jvm_pid: u32, give_back: bool) -> Result<Stats> {
    let start = Instant::now();
    loop {
        let stats = ask_once(jvm_pid, if give_back { GIVE_BACK } else { SHOW })?;
        if !give_back || stats.activity == Activity::Stopped {
            return Ok(stats);
        }
        if stats.activity == Activity::Replacing {
            bail!("process {jvm_pid} has no C2 to give back to: its tier is replace-c2");
        }
        ensure!(start.elapsed() < GIVE_BACK_TIMEOUT, "process {jvm_pid} has not given back: {}", stats.activity);
        thread::sleep(RETRY_PERIOD);
    }
}

fn ask_once(jvm_pid: u32, request: u8) -> Result<Stats> {
    let owner =
        fs::metadata(format!("/proc/{jvm_pid}")).ok().with_context(|| format!("there is no process {jvm_pid}"))?;
    let Ok(mut stream) = UnixStream::connect_addr(&address(jvm_pid)?) else {
        let activity =
            agent_activity(jvm_pid).with_context(|| format!("Lanner is not at work in process {jvm_pid}"))?;
        ensure!(request == SHOW, "Lanner has not started in process {jvm_pid}, so there is nothing to give back yet");
        return Ok(Stats { activity, ..Stats::default() });
    };
    ensure!(peer_uid(&stream)? == owner.uid(), "another user answers for process {jvm_pid}");
    let mut json = String::new();
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    let answered = stream.write_all(&[request]).and_then(|()| stream.read_to_string(&mut json));
    ensure!(answered.is_ok_and(|size| size > 0), "process {jvm_pid} does not answer; only its user and root may ask");
    serde_json::from_str(&json).with_context(|| format!("process {jvm_pid} runs another version of Lanner"))
}

/// The agent's thread is there from the start, and the compiler only later. Its name needs no heap to change.
pub(crate) fn agent_activity(jvm_pid: u32) -> Option<Activity> {
    for thread in fs::read_dir(format!("/proc/{jvm_pid}/task")).ok()?.flatten() {
        match fs::read_to_string(thread.path().join("comm")).unwrap_or_default().trim_end() {
            TIER_THREAD => return Some(Activity::Waiting),
            TIER_THREAD_SHORT_OF_MEMORY => return Some(Activity::ShortOfMemory),
            _ => {}
        }
    }
    None
}
