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

use crate::session::Session;
use crate::{Stats, explain};

const SHOW: u8 = b's';
const GIVE_BACK: u8 = b'g';
const TAKE_OVER: u8 = b't';
pub(crate) const EXPLAIN: u8 = b'e';
/// Giving back waits for the compilation in hand.
const CHANGE_TIMEOUT: Duration = Duration::from_secs(120);
const RETRY_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    Show,
    /// Every method goes back to C2, and the tier takes no more.
    GiveBack,
    /// This undoes `GiveBack`.
    TakeOver,
}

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

fn answer(session: &Arc<Session>, mut stream: UnixStream) -> io::Result<()> {
    let timeout = Some(Duration::from_secs(2));
    stream.set_read_timeout(timeout)?;
    stream.set_write_timeout(timeout)?;
    let mut request = [0];
    stream.read_exact(&mut request)?;
    match request[0] {
        GIVE_BACK => session.must_give_back.store(true, Ordering::Relaxed),
        TAKE_OVER => session.must_give_back.store(false, Ordering::Relaxed),
        EXPLAIN => {
            let session = session.clone();
            return thread::Builder::new().spawn(move || explain::answer(&session, &stream)).map(drop);
        }
        _ => {}
    }
    stream.write_all(session.stats().to_json().as_bytes())
}

/// Returns once the request has taken effect.
pub fn ask(jvm_pid: u32, request: Request) -> Result<Stats> {
    let start = Instant::now();
    loop {
        let stats = ask_once(jvm_pid, request)?;
        let is_stopped = stats.activity == Activity::Stopped;
        let missing = match request {
            Request::GiveBack | Request::TakeOver if stats.activity == Activity::Replacing => {
                bail!("process {jvm_pid} has no C2 to give back to or take over from: its tier is replace-c2")
            }
            Request::GiveBack if !is_stopped => "given back",
            Request::TakeOver if is_stopped => "taken over again",
            _ => return Ok(stats),
        };
        ensure!(start.elapsed() < CHANGE_TIMEOUT, "process {jvm_pid} has not {missing}: {}", stats.activity);
        thread::sleep(RETRY_PERIOD);
    }
}

fn ask_once(jvm_pid: u32, request: Request) -> Result<Stats> {
    let mut stream = match connect(jvm_pid)? {
        Ok(stream) => stream,
        Err(_) if request == Request::GiveBack => {
            bail!("Lanner has not started in process {jvm_pid}, so there is nothing to give back yet")
        }
        Err(activity) => return Ok(Stats { activity, ..Stats::default() }),
    };
    let byte = match request {
        Request::Show => SHOW,
        Request::GiveBack => GIVE_BACK,
        Request::TakeOver => TAKE_OVER,
    };
    let mut json = String::new();
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    let answered = stream.write_all(&[byte]).and_then(|()| stream.read_to_string(&mut json));
    ensure!(answered.is_ok_and(|size| size > 0), "process {jvm_pid} does not answer; only its user and root may ask");
    serde_json::from_str(&json).with_context(|| format!("process {jvm_pid} runs another version of Lanner"))
}

/// If the JVM has no compiler process yet, this returns what its agent waits for.
pub(crate) fn connect(jvm_pid: u32) -> Result<Result<UnixStream, Activity>> {
    let owner =
        fs::metadata(format!("/proc/{jvm_pid}")).ok().with_context(|| format!("there is no process {jvm_pid}"))?;
    if let Ok(stream) = UnixStream::connect_addr(&address(jvm_pid)?) {
        ensure!(peer_uid(&stream)? == owner.uid(), "another user answers for process {jvm_pid}");
        return Ok(Ok(stream));
    }
    if let Some(activity) = agent_activity(jvm_pid) {
        return Ok(Err(activity));
    }
    ensure!(has_agent(jvm_pid), "Lanner is not at work in process {jvm_pid}");
    bail!(
        "Lanner is not at work in process {jvm_pid}: it has stepped aside and said why on the JVM's standard error, \
         or in place of C2 has had no request yet"
    )
}

/// Whether the process has loaded Lanner's library, `agent-DIGEST.so`, which stays even if Lanner steps aside.
pub fn has_agent(pid: u32) -> bool {
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let is_library = |line: &str| {
        let Some((_, name)) = line.trim_end_matches(" (deleted)").rsplit_once("/agent-") else { return false };
        let digest = name.strip_suffix(".so").unwrap_or_default();
        line.contains("lanner") && !digest.is_empty() && digest.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    String::from_utf8_lossy(&maps).lines().any(is_library)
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
