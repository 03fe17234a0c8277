//! Starts and ends worker processes. They are all in one list, so that any thread can end them all.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{Decline, logging};

static CHILDREN: Mutex<Vec<Running>> = Mutex::new(Vec::new());
/// The first death of a worker that had a task.
static FIRST_CRASH: OnceLock<Decline> = OnceLock::new();

struct Running {
    child: Child,
    has_task: bool,
    is_ended_for_memory: bool,
}

pub struct Pipes {
    pub pid: u32,
    pub input: ChildStdin,
    pub output: ChildStdout,
}

fn children() -> MutexGuard<'static, Vec<Running>> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn start() -> io::Result<Pipes> {
    let mut children = children();
    let stderr = if logging::requested_level().is_some() { Stdio::inherit() } else { Stdio::null() };
    // This path stays valid when the binary is replaced, so the worker is always of the same build.
    let mut command = Command::new("/proc/self/exe");
    command.arg0("lanner").arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
    let mut child = command.spawn()?;
    let pipes = Pipes {
        pid: child.id(),
        input: child.stdin.take().expect("it is piped"),
        output: child.stdout.take().expect("it is piped"),
    };
    children.push(Running { child, has_task: true, is_ended_for_memory: false });
    Ok(pipes)
}

pub fn set_has_task(pid: u32, has_task: bool) {
    if let Some(worker) = children().iter_mut().find(|worker| worker.child.id() == pid) {
        worker.has_task = has_task && !worker.is_ended_for_memory;
    }
}

pub fn has_died(pid: u32) -> bool {
    children().iter_mut().any(|worker| worker.child.id() == pid && !matches!(worker.child.try_wait(), Ok(None)))
}

/// Ends every worker, for the sake of its memory. That is no crash.
pub fn end_for_memory() {
    for worker in children().iter_mut() {
        worker.has_task = false;
        worker.is_ended_for_memory = true;
        drop(worker.child.kill());
    }
}

pub fn is_ended_for_memory(pid: u32) -> bool {
    children().iter().any(|worker| worker.child.id() == pid && worker.is_ended_for_memory)
}

/// Returns its exit status, in words.
pub fn end(pid: u32) -> Option<String> {
    let mut children = children();
    let index = children.iter().position(|worker| worker.child.id() == pid)?;
    Some(kill(children.swap_remove(index)))
}

/// Call this as the process ends. Threads that then miss their worker wait for good, rather than report a crash.
/// So this returns the crash of any worker that had died by itself.
pub fn end_all() -> Option<Decline> {
    let mut children = children();
    for worker in children.drain(..) {
        kill(worker);
    }
    std::mem::forget(children);
    FIRST_CRASH.get().cloned()
}

fn kill(Running { mut child, has_task, .. }: Running) -> String {
    if has_task && let Ok(Some(status)) = child.try_wait() {
        FIRST_CRASH.get_or_init(|| crash(&status.to_string()));
    }
    drop(child.kill());
    match child.wait() {
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    }
}

pub fn crash(status: &str) -> Decline {
    Decline::Crashed(format!("LLVM's process ended with {status}"))
}
