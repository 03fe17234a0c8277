//! Chooses the real-time signal that the timers send.
//!
//! The handler is never removed. A deleted timer's signal may still be pending, and the default action would end the
//! process.

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};

use crate::threads::Status;
use crate::{Result, handler};

/// Returns a signal whose handler is the sampler's, and installs that handler if there is none.
pub fn claim() -> Result<c_int> {
    // Applications count up from the first real-time signal. Valgrind and the JDK use some of the last three.
    let candidates = || (libc::SIGRTMIN()..libc::SIGRTMAX() - 2).rev();
    if let Some(signal) = candidates().find(|&signal| is_ours(signal)) {
        return Ok(signal);
    }
    keep_library_loaded();
    // A signal that the first thread blocks may be in use through `sigwait`, so it is the last choice.
    let first_thread = Status::of(std::process::id() as libc::pid_t);
    let mut signals: Vec<c_int> = candidates().collect();
    signals.sort_by_key(|&signal| first_thread.as_ref().is_some_and(|status| status.blocks(signal)));
    for signal in signals {
        if current_handler(signal) == Some(libc::SIG_DFL) && install(signal) {
            return Ok(signal);
        }
    }
    Err("the application uses every real-time signal".into())
}

pub fn is_ours(signal: c_int) -> bool {
    current_handler(signal) == Some(our_handler())
}

/// Runs `work` with every signal blocked, which a thread that it starts inherits.
pub fn with_all_blocked<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros are a valid set, and both sets outlive the calls.
    let before = unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        before
    };
    let result = work();
    // SAFETY: this restores the thread's own mask.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut()) };
    result
}

fn our_handler() -> usize {
    handler::handle as *const () as usize
}

fn current_handler(signal: c_int) -> Option<usize> {
    // SAFETY: all zeros are a valid action, and the call changes nothing else.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal, null(), &mut action) == 0 { Some(action.sa_sigaction) } else { None }
    }
}

fn install(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let (mut action, mut before): (libc::sigaction, libc::sigaction) = (std::mem::zeroed(), std::mem::zeroed());
        action.sa_sigaction = our_handler();
        // Runtimes with tiny stacks, such as Go's, give their threads a signal stack and require its use.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        // No other handler may run on top of this one: it would need more stack, and might never return.
        libc::sigfillset(&mut action.sa_mask);
        if libc::sigaction(signal, &action, &mut before) != 0 {
            return false;
        }
        // The application may have taken the signal since it was found free.
        if before.sa_sigaction != libc::SIG_DFL {
            libc::sigaction(signal, &before, null_mut());
            return false;
        }
    }
    true
}

/// The JVM unloads a JNI library with its class loader, which would leave the handler dangling.
fn keep_library_loaded() {
    // SAFETY: all zeros are a valid `Dl_info`. On success it names a loaded file, which `dlopen` only looks up.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(our_handler() as *const c_void, &mut info) != 0 {
            libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}
