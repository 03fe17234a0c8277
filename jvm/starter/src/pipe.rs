//! The agent's ends of the pipes to the compiler.
//!
//! An application may close descriptors that it did not open, and get their numbers for files of its own. So a pipe is
//! known by its inode too, and that is checked before every use.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

/// The kernel gives out the lowest free number, so one up here is seldom reused between a check and a use.
const FIRST_DESCRIPTOR: RawFd = 256;
/// A wait counts its own ticks and reads no clock, so a suspended job does not look like a hang.
const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct Pipe {
    descriptor: RawFd,
    /// The kernel numbers pipes with 32 bits.
    inode: u32,
}

impl Pipe {
    pub fn new(end: OwnedFd) -> io::Result<Pipe> {
        // SAFETY: both calls touch no memory, and the descriptor is ours.
        let moved = unsafe {
            libc::fcntl(end.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
            libc::fcntl(end.as_raw_fd(), libc::F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR)
        };
        // A low limit on open files leaves no number up there.
        let descriptor = if moved < 0 { end.into_raw_fd() } else { moved };
        Ok(Pipe { descriptor, inode: inode_of_pipe(descriptor).ok_or_else(closed_by_application)? })
    }

    pub fn open(path: &str, is_for_writing: bool) -> io::Result<Pipe> {
        let mut options = OpenOptions::new();
        options.read(!is_for_writing).write(is_for_writing).custom_flags(libc::O_NONBLOCK);
        Pipe::new(options.open(path)?.into())
    }

    /// Java holds a pipe as one number.
    pub fn to_bits(self) -> i64 {
        i64::from(self.descriptor) << 32 | i64::from(self.inode)
    }

    pub fn from_bits(bits: i64) -> Pipe {
        Pipe { descriptor: (bits >> 32) as RawFd, inode: bits as u32 }
    }

    pub fn is_open(self) -> bool {
        inode_of_pipe(self.descriptor) == Some(self.inode)
    }

    /// Returns 0 once the other end is closed.
    pub fn read(self, bytes: &mut [u8], patience: Duration) -> io::Result<usize> {
        // SAFETY: the buffer can be written for its whole length.
        self.transfer(libc::POLLIN, patience, || unsafe {
            libc::read(self.descriptor, bytes.as_mut_ptr().cast(), bytes.len())
        })
    }

    pub fn write_all(self, mut bytes: &[u8], patience: Duration) -> io::Result<()> {
        while !bytes.is_empty() {
            // SAFETY: the buffer can be read for its whole length. The JVM ignores SIGPIPE.
            let count = self.transfer(libc::POLLOUT, patience, || unsafe {
                libc::write(self.descriptor, bytes.as_ptr().cast(), bytes.len())
            })?;
            bytes = &bytes[count..];
        }
        Ok(())
    }

    /// Returns whether the other end was closed in time.
    pub fn await_hang_up(self, patience: Duration) -> bool {
        let mut waited = Duration::ZERO;
        while self.is_open() {
            if self.poll(0, patience.min(TICK)) {
                return true;
            }
            waited += TICK;
            if waited >= patience {
                return false;
            }
        }
        true
    }

    pub fn close(self) {
        if self.is_open() {
            // SAFETY: the descriptor is still this pipe's.
            unsafe { libc::close(self.descriptor) };
        }
    }

    fn transfer(self, event: i16, patience: Duration, mut attempt: impl FnMut() -> isize) -> io::Result<usize> {
        let mut waited = Duration::ZERO;
        loop {
            if !self.is_open() {
                return Err(closed_by_application());
            }
            if let Ok(count) = usize::try_from(attempt()) {
                return Ok(count);
            }
            let error = io::Error::last_os_error();
            if error.kind() != ErrorKind::WouldBlock {
                return Err(error);
            }
            if waited >= patience {
                return Err(io::Error::new(ErrorKind::TimedOut, "it does not answer"));
            }
            if !self.poll(event, TICK) {
                waited += TICK;
            }
        }
    }

    /// Returns whether the event came, or the other end is closed.
    fn poll(self, events: i16, timeout: Duration) -> bool {
        let mut wanted = libc::pollfd { fd: self.descriptor, events, revents: 0 };
        loop {
            // SAFETY: `wanted` is one valid entry.
            let ready = unsafe { libc::poll(&mut wanted, 1, timeout.as_millis() as i32) };
            if ready >= 0 || io::Error::last_os_error().kind() != ErrorKind::Interrupted {
                return ready > 0;
            }
        }
    }
}

fn closed_by_application() -> io::Error {
    io::Error::other("the application has closed its pipe")
}

fn inode_of_pipe(descriptor: RawFd) -> Option<u32> {
    // SAFETY: all zeros are a valid `stat`, and `fstat` writes only that, whatever the descriptor is.
    let (status, found) = unsafe {
        let mut found: libc::stat = std::mem::zeroed();
        (libc::fstat(descriptor, &mut found), found)
    };
    (status == 0 && found.st_mode & libc::S_IFMT == libc::S_IFIFO).then_some(found.st_ino as u32)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_number_that_the_application_has_reused_is_left_alone() {
        let (_reader, writer) = io::pipe().unwrap();
        let pipe = Pipe::new(writer.into()).unwrap();
        pipe.write_all(b"ours", TICK).unwrap();

        let (mut other_reader, mut other_writer) = io::pipe().unwrap();
        // SAFETY: the number is this test's own.
        assert_eq!(unsafe { libc::dup2(other_writer.as_raw_fd(), pipe.descriptor) }, pipe.descriptor);
        assert!(pipe.write_all(b"stray", TICK).is_err());
        pipe.close();
        assert!(inode_of_pipe(pipe.descriptor).is_some());

        other_writer.write_all(b"x").unwrap();
        let mut bytes = [0; 8];
        assert_eq!(io::Read::read(&mut other_reader, &mut bytes).unwrap(), 1);
    }

    #[test]
    fn silence_is_told_from_the_end() {
        let (reader, writer) = io::pipe().unwrap();
        let pipe = Pipe::new(reader.into()).unwrap();
        assert_eq!(pipe.read(&mut [0], TICK).unwrap_err().kind(), ErrorKind::TimedOut);
        assert!(!pipe.await_hang_up(Duration::ZERO));
        drop(writer);
        assert_eq!(pipe.read(&mut [0], TICK).unwrap(), 0);
        assert!(pipe.await_hang_up(Duration::ZERO));
    }
}
