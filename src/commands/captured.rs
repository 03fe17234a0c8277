//! Runs the user's command with no input, and keeps its output.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;
use wait_timeout::ChildExt;

pub fn scratch() -> Result<TempDir> {
    tempfile::tempdir().context("cannot create a temporary folder")
}

/// Returns `None` on a timeout. The output goes to the files `stdout` and `stderr` in `folder`, so that a process that
/// the application leaves behind cannot hold a pipe open.
pub fn run_captured(command: &mut Command, timeout: Option<Duration>, folder: &Path) -> Result<Option<ExitStatus>> {
    command
        .stdin(Stdio::null())
        .stdout(File::create(folder.join("stdout"))?)
        .stderr(File::create(folder.join("stderr"))?);
    // In a group of its own, a timeout also ends the JVM behind a wrapper. Ctrl-C no longer reaches it there.
    command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is safe between fork and exec.
    unsafe {
        command.pre_exec(|| match libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        });
    }
    let mut child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let status = match timeout {
        Some(timeout) => child.wait_timeout(timeout)?,
        None => Some(child.wait()?),
    };
    if status.is_none() {
        // SAFETY: the child has not been waited for, so the group is still its own.
        unsafe { libc::killpg(child.id().try_into()?, libc::SIGKILL) };
        child.wait()?;
    }
    Ok(status)
}
