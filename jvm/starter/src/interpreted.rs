//! Keeps the tier's thread in the interpreter for its first calls, and so out of the code that C2 has compiled.
//!
//! The agent and JVMCI call the same methods of the JDK as the application, with other classes and on other paths. C2's
//! code for those would fail its guesses, and be replaced by slower code. No trial could see that loss.
//!
//! HotSpot interprets a thread whose calls it reports to JVMTI.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use anyhow::Result;
use jni::JNIEnv;
use jni::objects::JObject;
use jni::sys::jmethodID;
use lanner_vm_structs::read;

use crate::starter;

/// These take a second, and suffice for a program with few hot methods. A larger one has wide profiles anyway.
const MAX_CALLS: u32 = 4_000_000;

static CALLS: AtomicU32 = AtomicU32::new(0);
/// The address of the flag that `end_once_set` has named, or 0.
static ENDING_FLAG: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` on this thread, which begins it in the interpreter.
pub fn at_first(env: &mut JNIEnv, work: fn(&mut JNIEnv) -> Result<()>) -> Result<()> {
    let thread = starter().jvmti.current_thread(env)?;
    set_interpreted(&thread, true);
    let result = work(env);
    set_interpreted(&thread, false);
    result
}

/// # Safety
///
/// The address must be that of a boolean which lasts as long as the JVM.
pub unsafe fn end_once_set(flag: usize) {
    ENDING_FLAG.store(flag, Ordering::Relaxed);
}

pub extern "system" fn on_call(_jvmti: *mut c_void, _env: JNIEnv, thread: JObject, _method: jmethodID) {
    let flag = ENDING_FLAG.load(Ordering::Relaxed);
    // SAFETY: the caller of `end_once_set` has promised a boolean.
    let is_set = flag != 0 && unsafe { read::<u8>(flag) } != 0;
    if is_set || CALLS.fetch_add(1, Ordering::Relaxed) >= MAX_CALLS {
        set_interpreted(&thread, false);
    }
}

/// A JVM that Lanner has been attached to refuses this, and so does one that is ending. Neither is harmed by that.
fn set_interpreted(thread: &JObject, is_on: bool) {
    drop(starter().jvmti.report_calls(thread, is_on));
}
