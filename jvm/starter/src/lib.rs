//! The starter: the native agent that brings Lanner into a JVM, through `-agentpath` or `lanner attach`.
//!
//! It checks that Lanner can work, turns JVMCI on, and later loads the Java agent. It also does for that agent whatever
//! would disturb the application if the JDK's classes did it: processes, pipes and sampling.

mod compiler;
mod counters;
mod heap;
mod interpreted;
mod jvmti;
mod loader;
mod natives;
mod options;
mod pipe;
mod room;
mod switch;
mod tier_thread;
mod vm;

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Display;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use jni::sys::{JNI_OK, jint, jobject};
use jni::{JNIEnv, JavaVM};
use lanner_conditions::attach_status;

use crate::jvmti::Jvmti;
use crate::options::Options;
use crate::vm::Vm;

/// The exit status under `--strict`.
const EX_SOFTWARE: i32 = 70;

struct Starter {
    options: Options,
    vm: Vm,
    jvmti: Jvmti,
    loaded_at: Instant,
}

static STARTER: OnceLock<Starter> = OnceLock::new();

fn starter() -> &'static Starter {
    STARTER.get().expect("it is set before the JVM gets any function that needs it")
}

/// The JVM calls this once its options are final, and before it has a heap, a compiler or a second thread.
///
/// # Safety
///
/// Only a JVM may call this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(java_vm: JavaVM, words: *const c_char, _reserved: *mut c_void) -> jint {
    // A repeated option must not disturb the agent that is already at work.
    static IS_LOADED: AtomicBool = AtomicBool::new(false);
    if IS_LOADED.swap(true, Ordering::Relaxed) {
        return JNI_OK;
    }
    // SAFETY: the JVM passes null or a C string.
    match without_panic(|| unsafe { parse(words) }) {
        Ok(options) => {
            let is_strict = options.is_strict;
            if let Err(why) = without_panic(|| load(&java_vm, options)) {
                step_aside(is_strict, why);
            }
        }
        Err(why) => step_aside(false, why),
    }
    // Any other status would keep the JVM from starting.
    JNI_OK
}

fn load(java_vm: &JavaVM, options: Options) -> Result<()> {
    options.write_empty_stats();
    let vm = Vm::of(java_vm)?;
    let jvmti = vm.check(&options).and_then(|()| {
        let jvmti = Jvmti::at_load(java_vm, &vm)?;
        jvmti.listen(on_vm_init, interpreted::on_call)?;
        if !options.replaces_c2 {
            jvmti.allow_reports_of_calls()?;
        }
        Ok(jvmti)
    });
    // SAFETY: the JVM has one thread, and has made nothing yet that depends on these flags.
    unsafe {
        match (&jvmti, options.replaces_c2) {
            (Ok(_), false) => vm.turn_on_jvmci()?,
            (Err(_), true) => vm.bring_back_c2(),
            _ => {}
        }
    }
    let starter = Starter { options, vm, jvmti: jvmti?, loaded_at: Instant::now() };
    STARTER.get_or_init(|| starter);
    Ok(())
}

extern "system" fn on_vm_init(_jvmti: *mut c_void, mut env: JNIEnv, _thread: jobject) {
    let Some(starter) = STARTER.get() else { return };
    if let Err(why) = loader::guarded(&mut env, begin) {
        step_aside(starter.options.is_strict, why);
    }
}

fn begin(env: &mut JNIEnv) -> Result<()> {
    let options = &starter().options;
    // HotSpot's requests cannot wait, and a short program would be over before a forced takeover had begun.
    if options.replaces_c2 || options.forces_takeover {
        loader::start_agent(env)?;
    }
    if !options.replaces_c2 {
        tier_thread::launch(env)?;
    }
    Ok(())
}

/// The JVM calls this for `lanner attach`, which puts the result into words.
///
/// # Safety
///
/// Only a JVM may call this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnAttach(java_vm: JavaVM, words: *const c_char, _reserved: *mut c_void) -> jint {
    if STARTER.get().is_some() {
        return attach_status::ALREADY_LOADED;
    }
    // SAFETY: the JVM passes null or a C string.
    without_panic(|| attach(&java_vm, unsafe { parse(words) }?)).unwrap_or_else(|why| {
        step_aside(false, why);
        attach_status::CANNOT_WORK
    })
}

fn attach(java_vm: &JavaVM, options: Options) -> Result<jint> {
    ensure!(!options.replaces_c2, "C2 cannot be replaced in a running JVM");
    let vm = Vm::of(java_vm)?;
    vm.check(&options)?;
    if !vm.is_on("EnableJVMCI") {
        return Ok(attach_status::JVMCI_IS_OFF);
    }
    options.write_empty_stats();
    let starter = Starter { options, vm, jvmti: Jvmti::new(java_vm)?, loaded_at: Instant::now() };
    STARTER.get_or_init(|| starter);
    loader::guarded(&mut java_vm.get_env()?, begin)?;
    Ok(JNI_OK)
}

/// # Safety
///
/// `words` must be null or a C string.
unsafe fn parse(words: *const c_char) -> Result<Options> {
    ensure!(!words.is_null(), "the starter was given no command");
    // SAFETY: the caller has promised that.
    Options::parse(unsafe { CStr::from_ptr(words) }.to_bytes())
}

/// A panic that reached the JVM would abort it.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("the starter has failed")))
}

fn step_aside(is_strict: bool, why: anyhow::Error) {
    if is_strict {
        say(format_args!("{why:#}; stopping because of --strict"));
        exit(EX_SOFTWARE);
    }
    say(format_args!("{why:#}; the application runs without Lanner"));
}

/// Writes to the file descriptor, because the application may have replaced or locked `System.err`.
fn say(message: impl Display) {
    let line = message.to_string().replace('\n', " ");
    drop(io::stderr().write_all(format!("lanner: {line}\n").as_bytes()));
}

fn exit(status: i32) -> ! {
    // SAFETY: it ends the process at once, and runs nothing beside the JVM's other threads.
    unsafe { libc::_exit(status) }
}
