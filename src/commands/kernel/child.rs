//! The command runs again as a child, so that LLVM's crashes, fatal errors and endless passes become messages.

use std::fmt::Display;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow};

use crate::failure::{Failure, say};

const MARK: &str = "LANNER_INTERNAL_KERNEL_CHILD";
const DEADLINE_SECONDS: u32 = 120;
const MAX_MEMORY: u64 = 8 << 30;

/// Whether this is the child. If so, its limits start.
pub fn begin() -> bool {
    let is_child = std::env::var_os(MARK).is_some();
    if is_child {
        // SAFETY: these only change settings of this process, from values that outlive the calls.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: MAX_MEMORY, rlim_max: MAX_MEMORY });
            libc::alarm(DEADLINE_SECONDS);
        }
    }
    is_child
}

/// The kernel itself may run for as long as it likes.
pub fn lift_deadline() {
    // SAFETY: it only cancels this process's timer.
    unsafe { libc::alarm(0) };
}

pub fn cannot_compile(method: &str, target: &str, why: impl Display) -> Failure {
    Failure::cannot_work(anyhow!("cannot compile {method} for {target}: {}", why.to_string().trim()))
}

/// Passes on the child's messages. Returns its exit status and its output.
pub fn run(method: &str, target: &str, cpu: Option<&str>) -> Result<(u8, Vec<u8>), Failure> {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("lanner").args(std::env::args_os().skip(1)).env(MARK, "1").env("RUST_BACKTRACE", "0");
    let output =
        command.stdin(Stdio::null()).output().context("cannot start the compiler").map_err(Failure::cannot_work)?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    // LLVM only warns, and goes on with another processor.
    if let Some(cpu) = cpu.filter(|_| stderr.contains("is not a recognized processor")) {
        return Err(Failure::bad_option(anyhow!("LLVM knows no processor {cpu} for {target}")));
    }
    let ours: Vec<_> = stderr.lines().filter_map(|line| line.strip_prefix("lanner: ")).collect();
    if let Some(status) = output.status.code().filter(|&code| code == 0 || !ours.is_empty()) {
        ours.iter().for_each(say);
        return Ok((status as u8, output.stdout));
    }
    let said: String = stderr.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect();
    let why = match (output.status.signal(), stderr.lines().find_map(|line| line.split_once("LLVM ERROR: "))) {
        (Some(libc::SIGALRM), _) => format!("it is over the limit of {DEADLINE_SECONDS} s"),
        (_, Some((_, error))) => format!("LLVM failed: {error}"),
        _ => format!("the compiler ended with {} {said}", output.status),
    };
    Err(cannot_compile(method, target, why))
}
