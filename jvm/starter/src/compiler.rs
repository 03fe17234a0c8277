//! Starts the compiler process, so that it is no descendant of the JVM.
//!
//! A go-between starts it and exits at once. That process runs no program of its own, and so can end without a signal:
//! neither a handler of SIGCHLD nor a `wait` in the application ever meets it.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::null_mut;
use std::time::Duration;

use crate::pipe::Pipe;

const GO_BETWEEN_STACK_BYTES: usize = 128 << 10;
const EMPTY_RUN_PATIENCE: Duration = Duration::from_secs(30);

pub struct Command {
    /// The first is the program.
    pub arguments: Vec<CString>,
    pub environment: Vec<CString>,
}

pub struct Process {
    pub pid: libc::pid_t,
    pub input: Pipe,
    pub output: Pipe,
}

/// What the go-between needs, and what it leaves.
struct Errand {
    arguments: Vec<*mut c_char>,
    environment: Vec<*mut c_char>,
    actions: libc::posix_spawn_file_actions_t,
    attributes: libc::posix_spawnattr_t,
    pid: libc::pid_t,
    error: c_int,
}

pub fn start(command: &Command) -> io::Result<Process> {
    let (its_input, input) = io::pipe()?;
    let (output, its_output) = io::pipe()?;
    let pid = spawn_detached(command, its_input.as_raw_fd(), its_output.as_raw_fd())?;
    Ok(Process { pid, input: Pipe::new(input.into())?, output: Pipe::new(output.into())? })
}

/// Does nothing unless `output` shows that the process still lives, since its id may by now be another's.
pub fn kill(pid: libc::pid_t, output: Pipe) {
    if pid > 0 && !output.await_hang_up(Duration::ZERO) {
        // SAFETY: it touches no memory.
        unsafe { libc::kill(pid, libc::SIGKILL) };
    }
}

/// A compiler that hears nothing writes empty stats and exits. If it cannot start, that is reported when it is needed.
pub fn run_without_input(command: &Command) {
    let Ok(process) = start(command) else { return };
    process.input.close();
    process.output.await_hang_up(EMPTY_RUN_PATIENCE);
    kill(process.pid, process.output);
    process.output.close();
}

fn spawn_detached(command: &Command, input: RawFd, output: RawFd) -> io::Result<libc::pid_t> {
    let pointers = |texts: &[CString]| texts.iter().map(|text| text.as_ptr().cast_mut()).chain([null_mut()]).collect();
    let mut stack = vec![0_u128; GO_BETWEEN_STACK_BYTES / size_of::<u128>()];
    // SAFETY: all zeros are valid for these C structures, and each is initialized before its use and destroyed after.
    // The go-between shares this memory, but has its own stack, and this thread stands still until it has exited. It
    // starts with every signal blocked, so no handler of the JVM's runs in it.
    unsafe {
        let mut errand = Errand {
            arguments: pointers(&command.arguments),
            environment: pointers(&command.environment),
            actions: zeroed(),
            attributes: zeroed(),
            pid: 0,
            error: libc::ECHILD,
        };
        libc::posix_spawn_file_actions_init(&mut errand.actions);
        libc::posix_spawn_file_actions_adddup2(&mut errand.actions, input, libc::STDIN_FILENO);
        libc::posix_spawn_file_actions_adddup2(&mut errand.actions, output, libc::STDOUT_FILENO);
        // The compiler must hold none of the application's sockets open.
        libc::posix_spawn_file_actions_addclosefrom_np(&mut errand.actions, libc::STDERR_FILENO + 1);

        let [mut no_signals, mut all_signals, mut blocked_before]: [libc::sigset_t; 3] = zeroed();
        libc::sigemptyset(&mut no_signals);
        libc::sigfillset(&mut all_signals);
        libc::posix_spawnattr_init(&mut errand.attributes);
        libc::posix_spawnattr_setsigmask(&mut errand.attributes, &no_signals);
        libc::posix_spawnattr_setsigdefault(&mut errand.attributes, &all_signals);
        // Signals from the terminal are the JVM's to handle, so the compiler gets a session of its own.
        let flags = libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
        libc::posix_spawnattr_setflags(&mut errand.attributes, flags as i16 | libc::POSIX_SPAWN_SETSID);

        libc::pthread_sigmask(libc::SIG_SETMASK, &all_signals, &mut blocked_before);
        let sharing = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES;
        let go_between =
            libc::clone(run_errand, stack.as_mut_ptr_range().end.cast(), sharing, (&raw mut errand).cast());
        if go_between < 0 {
            errand.error = *libc::__errno_location();
        } else {
            libc::waitpid(go_between, null_mut(), libc::__WCLONE);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked_before, null_mut());
        libc::posix_spawn_file_actions_destroy(&mut errand.actions);
        libc::posix_spawnattr_destroy(&mut errand.attributes);
        if errand.error == 0 { Ok(errand.pid) } else { Err(io::Error::from_raw_os_error(errand.error)) }
    }
}

extern "C" fn run_errand(errand: *mut c_void) -> c_int {
    // SAFETY: the errand's owner stands still meanwhile. Both lists end in null, and `posix_spawn` takes no lock.
    unsafe {
        let Errand { arguments, environment, actions, attributes, pid, error } = &mut *errand.cast();
        *error = libc::posix_spawn(pid, arguments[0], actions, attributes, arguments.as_ptr(), environment.as_ptr());
    }
    0
}
