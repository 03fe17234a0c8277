//! The one thread that Lanner has above C2. Until its time has come and there is room, it runs no Java code.

use std::ffi::c_void;
use std::time::Duration;

use anyhow::Result;
use jni::JNIEnv;
use jni::objects::JObject;
use lanner_conditions::TIER_THREAD;

use crate::room::{self, Need};
use crate::{interpreted, loader, starter, step_aside};

/// Cached code costs little, so it may come after this part of the initial delay.
const PRELOAD_DELAY_DIVISOR: u32 = 4;

pub fn launch(env: &mut JNIEnv) -> Result<()> {
    let jvmti = starter().jvmti;
    let group = jvmti.system_thread_group(env)?;
    let name = env.new_string(TIER_THREAD)?;
    let (no_task, default_stack, inherits_thread_locals) = (JObject::null(), 0_i64, false);
    let thread = env.new_object(
        "java/lang/Thread",
        "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;Ljava/lang/String;JZ)V",
        &[(&group).into(), (&no_task).into(), (&name).into(), default_stack.into(), inherits_thread_locals.into()],
    )?;
    jvmti.run_agent_thread(&thread, body)
}

extern "system" fn body(_jvmti: *mut c_void, mut env: JNIEnv, _argument: *mut c_void) {
    if let Err(why) = loader::guarded(&mut env, run) {
        step_aside(starter().options.is_strict, why);
    }
}

fn run(env: &mut JNIEnv) -> Result<()> {
    let options = &starter().options;
    if options.forces_takeover {
        return loader::run_tier(env);
    }
    await_age(options.start_after / PRELOAD_DELAY_DIVISOR)?;
    if !options.may_find_cached_code(&starter().vm.application()) {
        await_age(options.start_after)?;
    }
    room::wait_for(env, Need::ToStart)?;
    interpreted::at_first(env, |env| {
        start_agent(env)?;
        loader::run_tier(env)
    })
}

/// The application may fill the heap at any moment, even this one.
fn start_agent(env: &mut JNIEnv) -> Result<()> {
    loop {
        let result = env.with_local_frame(16, loader::start_agent);
        if result.is_ok() || !loader::clear_out_of_memory_error(env)? {
            return result;
        }
        starter().jvmti.sleep(Duration::from_secs(1))?;
        room::wait_for(env, Need::ToStart)?;
    }
}

fn await_age(age: Duration) -> Result<()> {
    while let Some(time_left) = age.checked_sub(starter().loaded_at.elapsed()) {
        starter().jvmti.sleep(time_left)?;
    }
    Ok(())
}
