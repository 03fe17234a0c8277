//! Whether the heap, the metaspace and the container have room for Lanner. Finding out allocates next to nothing.

use std::ffi::CString;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, ensure};
use jni::JNIEnv;
use jni::objects::JString;
use jni::sys::{jint, jstring};
use lanner_conditions::memory::{MEGABYTES_KEPT, MEGABYTES_TO_WORK, free_megabytes, free_megabytes_in_container};
use lanner_conditions::{TIER_THREAD, TIER_THREAD_SHORT_OF_MEMORY};

use crate::{heap, starter};

const MEGABYTE: usize = 1 << 20;
/// A class space of this size is no limit to anyone.
const AMPLE_CLASS_SPACE: usize = 512 * MEGABYTE;
/// Garbage counts as used, so a busy heap has room only now and then. Those moments must not be missed.
const POLL_PERIOD: Duration = Duration::from_millis(100);
const CONTAINER_PERIOD: Duration = Duration::from_secs(1);
const METASPACE_PERIOD: Duration = Duration::from_secs(1);

const MANAGEMENT_VERSION: jint = 0x2004_0000;
/// The place of `ExecuteDiagnosticCommand` in that version's table of functions.
const EXECUTE_DIAGNOSTIC_COMMAND: usize = 39;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// To load the agent and JVMCI, and start the compiler.
    ToStart,
    /// To carry out one order, or answer one question.
    ToWork,
}

impl Need {
    fn heap_bytes(self) -> usize {
        if self == Need::ToStart { 10 * MEGABYTE } else { 4 * MEGABYTE }
    }

    fn metaspace_bytes(self) -> usize {
        if self == Need::ToStart { 16 * MEGABYTE } else { 4 * MEGABYTE }
    }
}

/// Only the tier's thread may call this, since its name tells `lanner status` of the wait.
pub fn wait_for(env: &mut JNIEnv, need: Need) -> Result<()> {
    let mut has_waited = false;
    loop {
        // The compiler minds the container by itself, once it runs.
        let pause = if need == Need::ToStart && !fits_container()? {
            CONTAINER_PERIOD
        } else if !fits_jvm(env, need)? {
            POLL_PERIOD
        } else {
            return if has_waited { name_thread(TIER_THREAD) } else { Ok(()) };
        };
        if !has_waited {
            name_thread(TIER_THREAD_SHORT_OF_MEMORY)?;
        }
        has_waited = true;
        starter().jvmti.sleep(pause)?;
    }
}

pub fn fits_jvm(env: &mut JNIEnv, need: Need) -> Result<bool> {
    Ok(heap::free_bytes()? >= need.heap_bytes() && free_metaspace(env)? >= need.metaspace_bytes())
}

/// What Lanner cannot give back must fit even beside a heap that has grown to its limit.
fn fits_container() -> Result<bool> {
    if is_container_short() {
        return Ok(false);
    }
    let Some(free) = free_megabytes_in_container() else { return Ok(true) };
    Ok(!heap::may_grow_by_more_than(free.saturating_sub(MEGABYTES_KEPT) as usize * MEGABYTE)?)
}

pub fn is_container_short() -> bool {
    free_megabytes() < MEGABYTES_TO_WORK
}

fn name_thread(name: &str) -> Result<()> {
    let name = CString::new(name)?;
    // SAFETY: it reads the string, and no more than 16 bytes of it.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    Ok(())
}

fn free_metaspace(env: &mut JNIEnv) -> Result<usize> {
    static LIMITS: LazyLock<[usize; 2]> = LazyLock::new(|| {
        // SAFETY: both flags are sizes.
        ["MaxMetaspaceSize", "CompressedClassSpaceSize"].map(|flag| unsafe { starter().vm.size(flag) }.unwrap_or(0))
    });
    static LAST_READING: Mutex<Option<(Instant, usize)>> = Mutex::new(None);

    let [limit, class_limit] = *LIMITS;
    if limit > isize::MAX as usize && class_limit >= AMPLE_CLASS_SPACE {
        return Ok(usize::MAX);
    }
    let last_reading = *LAST_READING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((time, free)) = last_reading
        && time.elapsed() < METASPACE_PERIOD
    {
        return Ok(free);
    }
    let report = env.with_local_frame(4, |env| diagnostic_command(env, "VM.metaspace basic"))?;
    let free_in_all = limit.saturating_sub(committed_bytes(&report, "Metaspace")?);
    // A class takes about a quarter of its metaspace from the class space.
    let free = free_in_all.min(4 * class_limit.saturating_sub(committed_bytes(&report, "class space")?));
    *LAST_READING.lock().unwrap_or_else(PoisonError::into_inner) = Some((Instant::now(), free));
    Ok(free)
}

/// The line reads `Metaspace   used 9299K, committed 9472K, reserved 131072K`.
fn committed_bytes(report: &str, label: &str) -> Result<usize> {
    let kilobytes = || -> Option<usize> {
        let line = report.lines().find(|line| line.trim_start().starts_with(label))?;
        line.split_once("committed ")?.1.split_once('K')?.0.parse().ok()
    };
    Ok(1024 * kilobytes().context("this JVM does not report its metaspace")?)
}

/// The JDK's own way to this would load the module `java.management`.
fn diagnostic_command(env: &mut JNIEnv, command: &str) -> Result<String> {
    type GetManagement = extern "system" fn(jint) -> *const Execute;
    type Execute = extern "system" fn(*mut jni::sys::JNIEnv, jstring) -> jstring;

    let get_management = starter().vm.structs.symbol("JVM_GetManagement").map_err(Error::msg)?;
    let command = env.new_string(command)?;
    // SAFETY: the types are those of HotSpot's `jmm.h`, and a table that is not null has the version's layout. The
    // result is null or a local reference to a string.
    let report = unsafe {
        let table = std::mem::transmute::<usize, GetManagement>(get_management)(MANAGEMENT_VERSION);
        ensure!(!table.is_null(), "this JVM does not report its metaspace");
        JString::from_raw((*table.add(EXECUTE_DIAGNOSTIC_COMMAND))(env.get_raw(), command.as_raw()))
    };
    ensure!(!env.exception_check()?, "the JVM cannot report its metaspace");
    Ok(env.get_string(&report)?.into())
}
