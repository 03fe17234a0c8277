//! Holds a worker to its deadline and its memory bound, while waiting on its pipes.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::process::{ChildStdin, ChildStdout};
use std::time::Instant;

/// How often a busy worker's memory is looked at.
const POLL_PERIOD_MS: i32 = 20;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub started: Instant,
    pub seconds: u32,
    pub megabytes: u32,
}

/// What the process holds in memory, without the libraries that it shares.
pub fn private_megabytes(pid: u32) -> u32 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes: Option<u32> =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok());
    kilobytes.unwrap_or(0) / 1024
}

/// A worker's pipe, which fails with `TimedOut` or `OutOfMemory` when the worker is over its bounds.
pub struct BoundedPipe<'a, P> {
    pub pipe: &'a mut P,
    pub pid: u32,
    pub bounds: Bounds,
}

impl<P: AsRawFd> BoundedPipe<'_, P> {
    fn wait(&self, events: libc::c_short) -> io::Result<()> {
        let mut wanted = libc::pollfd { fd: self.pipe.as_raw_fd(), events, revents: 0 };
        loop {
            // SAFETY: `wanted` is one valid entry.
            let is_ready = unsafe { libc::poll(&mut wanted, 1, POLL_PERIOD_MS) } == 1;
            if events == libc::POLLIN && private_megabytes(self.pid) > self.bounds.megabytes {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            if is_ready {
                return Ok(());
            }
            if self.bounds.started.elapsed().as_secs() >= self.bounds.seconds.into() {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for BoundedPipe<'_, ChildStdout> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.wait(libc::POLLIN)?;
        self.pipe.read(bytes)
    }
}

impl Write for BoundedPipe<'_, ChildStdin> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait(libc::POLLOUT)?;
        // A pipe that is ready takes this much without blocking.
        self.pipe.write(&bytes[..bytes.len().min(libc::PIPE_BUF)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
