//! The few functions of JVMTI that the starter calls. Its events are the VM's start and the calls of its own thread.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jni::objects::{JObject, JString};
use jni::sys::{JNI_OK, jint, jlong, jmethodID, jobject};
use jni::{JNIEnv, JavaVM};

use crate::vm::Vm;

const VERSION_9: jint = 0x3009_0000;
const ENABLE: jint = 1;
const EVENT_VM_INIT: jint = 50;
const EVENT_METHOD_ENTRY: jint = 65;
const CAN_GENERATE_METHOD_ENTRY_EVENTS: u128 = 1 << 24;
const NORMAL_PRIORITY: jint = 5;

pub type VmInit = extern "system" fn(*mut c_void, JNIEnv, jobject);
pub type MethodEntry = extern "system" fn(*mut c_void, JNIEnv, JObject, jmethodID);
pub type ThreadBody = extern "system" fn(*mut c_void, JNIEnv, *mut c_void);

/// The address of the environment, which any thread of the JVM may use.
#[derive(Clone, Copy)]
pub struct Jvmti(usize);

/// Calls the function that has this number in JVMTI's specification, with arguments of the given types.
macro_rules! call {
    ($jvmti:expr, $name:ident = $number:literal, $($argument:expr => $type:ty),*) => {{
        let table = *($jvmti.0 as *const *const unsafe extern "system" fn(usize, $($type),*) -> jint);
        check(stringify!($name), (*table.add($number - 1))($jvmti.0, $($argument),*))
    }};
}

fn check(function: &str, error: jint) -> Result<()> {
    ensure!(error == 0, "JVMTI's {function} failed with error {error}");
    Ok(())
}

impl Jvmti {
    /// From here on the VM tells JVMTI of each switch of a virtual thread, which makes it slower.
    pub fn new(java_vm: &JavaVM) -> Result<Jvmti> {
        let (java_vm, mut jvmti) = (java_vm.get_java_vm_pointer(), null_mut());
        // SAFETY: a `JavaVM` points to its table of functions, and `jvmti` can be written.
        let status = unsafe { (**java_vm).GetEnv.context("this JVM has no JVMTI")?(java_vm, &mut jvmti, VERSION_9) };
        ensure!(status == JNI_OK, "this JVM has no JVMTI");
        Ok(Jvmti(jvmti as usize))
    }

    /// Like `new`, but the VM tells JVMTI nothing of virtual threads until another agent comes.
    ///
    /// Only `Agent_OnLoad` may call this.
    pub fn at_load(java_vm: &JavaVM, vm: &Vm) -> Result<Jvmti> {
        let has_virtual_threads = vm.is_on("VMContinuations");
        // SAFETY: the flag is a boolean, and the JVM has one thread. Between the two writes the VM reads it only to
        // decide on those notices.
        unsafe {
            vm.set("VMContinuations", false)?;
            let jvmti = Jvmti::new(java_vm);
            vm.set("VMContinuations", has_virtual_threads)?;
            jvmti
        }
    }

    /// `on_call` is for the threads that are named to `report_calls`.
    pub fn listen(self, on_vm_init: VmInit, on_call: MethodEntry) -> Result<()> {
        let mut callbacks = [0; (EVENT_METHOD_ENTRY - EVENT_VM_INIT + 1) as usize];
        callbacks[0] = on_vm_init as usize;
        callbacks[(EVENT_METHOD_ENTRY - EVENT_VM_INIT) as usize] = on_call as usize;
        // SAFETY: the types are the specification's. The table has a callback for each event from the VM's start on,
        // and may be cut short.
        unsafe {
            call!(self, SetEventCallbacks = 122, callbacks.as_ptr() => *const usize,
                size_of_val(&callbacks) as jint => jint)?;
            call!(self, SetEventNotificationMode = 2, ENABLE => jint, EVENT_VM_INIT => jint, null_mut() => jobject)
        }
    }

    /// Only `Agent_OnLoad` can do this, since the interpreter must be made with a check in each call.
    pub fn allow_reports_of_calls(self) -> Result<()> {
        // SAFETY: the types are the specification's, and the capabilities are 128 bits.
        unsafe { call!(self, AddCapabilities = 142, &CAN_GENERATE_METHOD_ENTRY_EVENTS => *const u128) }
    }

    pub fn report_calls(self, thread: &JObject, is_on: bool) -> Result<()> {
        // SAFETY: the types are the specification's, and the VM checks that the object is a thread.
        unsafe {
            call!(self, SetEventNotificationMode = 2, is_on.into() => jint, EVENT_METHOD_ENTRY => jint,
                thread.as_raw() => jobject)
        }
    }

    /// Starts a daemon thread that the application cannot list, and so can neither count nor interrupt.
    pub fn run_agent_thread(self, thread: &JObject, body: ThreadBody) -> Result<()> {
        // SAFETY: the types are the specification's, and the VM checks that the object is a thread.
        unsafe {
            call!(self, RunAgentThread = 12, thread.as_raw() => jobject, body => ThreadBody, null() => *const c_void,
                NORMAL_PRIORITY => jint)
        }
    }

    pub fn current_thread<'local>(self, _frame: &JNIEnv<'local>) -> Result<JObject<'local>> {
        let mut thread = null_mut();
        // SAFETY: the types are the specification's, and on success the VM has made a local reference.
        unsafe {
            call!(self, GetCurrentThread = 18, &mut thread => *mut jobject)?;
            Ok(JObject::from_raw(thread))
        }
    }

    pub fn system_thread_group<'local>(self, _frame: &JNIEnv<'local>) -> Result<JObject<'local>> {
        let (mut count, mut groups) = (0, null_mut());
        // SAFETY: the types are the specification's, and on success the VM has made the list.
        let groups = unsafe {
            call!(self, GetTopThreadGroups = 13, &mut count => *mut jint, &mut groups => *mut *mut jobject)?;
            self.take_list(groups, count)?
        };
        groups.into_iter().next().context("this JVM has no thread group")
    }

    pub fn loaded_classes<'local>(self, _frame: &JNIEnv<'local>) -> Result<Vec<JObject<'local>>> {
        let (mut count, mut classes) = (0, null_mut());
        // SAFETY: the types are the specification's, and on success the VM has made the list.
        unsafe {
            call!(self, GetLoadedClasses = 78, &mut count => *mut jint, &mut classes => *mut *mut jobject)?;
            self.take_list(classes, count)
        }
    }

    /// # Safety
    ///
    /// JVMTI must have allocated the list, which holds `count` local references of the current frame.
    unsafe fn take_list<'local>(self, list: *mut jobject, count: jint) -> Result<Vec<JObject<'local>>> {
        // SAFETY: the caller has promised that, and the list is not used after it is freed.
        unsafe {
            let objects = (0..count as usize).map(|index| JObject::from_raw(*list.add(index))).collect();
            call!(self, Deallocate = 47, list => *mut jobject)?;
            Ok(objects)
        }
    }

    pub fn export(self, env: &mut JNIEnv, from: &JObject, package: &JString, to: &JObject) -> Result<()> {
        let package = env.get_string(package)?;
        // SAFETY: the types are the specification's, and the VM checks that the objects are modules.
        unsafe {
            call!(self, AddModuleExports = 95, from.as_raw() => jobject, package.as_ptr() => *const c_char,
                to.as_raw() => jobject)
        }
    }

    /// Sleeps on a thread of the JVM, without allocating. An exiting JVM would wait for one that slept in native code.
    pub fn sleep(self, span: Duration) -> Result<()> {
        static MONITOR: OnceLock<usize> = OnceLock::new();
        // A wait of 0 would last for ever.
        let milliseconds = span.as_millis().max(1) as jlong;
        // SAFETY: the types are the specification's, and the monitor is never destroyed.
        unsafe {
            let mut created = 0;
            if MONITOR.get().is_none() {
                call!(self, CreateRawMonitor = 31, c"Lanner".as_ptr() => *const c_char, &mut created => *mut usize)?;
            }
            let monitor = *MONITOR.get_or_init(|| created);
            call!(self, RawMonitorEnter = 33, monitor => usize)?;
            // An interrupt only ends the sleep early.
            drop(call!(self, RawMonitorWait = 35, monitor => usize, milliseconds => jlong));
            call!(self, RawMonitorExit = 34, monitor => usize)
        }
    }
}
