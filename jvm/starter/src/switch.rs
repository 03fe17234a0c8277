//! The native methods of `lanner.agent.state.Starter` that switch code and count calls.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Error, Result};
use jni::objects::{JClass, JIntArray, JLongArray, JObject, JObjectArray};
use jni::sys::{jint, jlong};
use jni::{JNIEnv, NativeMethod};
use lanner_switch::Switchboard;

use crate::natives::{method, throwing};
use crate::starter;

static SWITCHBOARD: Mutex<Option<Switchboard>> = Mutex::new(None);

pub fn methods() -> [NativeMethod; 6] {
    [
        method("prepareSwitch", "(J)V", prepare_switch as _),
        method("parkCode", "(IJ)V", park_code as _),
        method("removeCode", "(I)V", remove_code as _),
        method("switchCode", "([I)[[I", switch_code as _),
        method("countCalls", "([J)[J", count_calls as _),
        method("stopCounting", "()V", stop_counting as _),
    ]
}

/// The work must not call into the VM, whose locks the switchboard takes.
fn with_switchboard<T>(work: impl FnOnce(&mut Switchboard) -> T) -> Result<T> {
    let mut switchboard = SWITCHBOARD.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(work(switchboard.as_mut().context("the switch has not been prepared")?))
}

extern "system" fn prepare_switch(env: JNIEnv, _: JClass, wrong_method_stub: jlong) {
    throwing(env, |_| {
        let switchboard = Switchboard::new(starter().vm.structs, wrong_method_stub as usize).map_err(Error::msg)?;
        *SWITCHBOARD.lock().unwrap_or_else(PoisonError::into_inner) = Some(switchboard);
        Ok(())
    });
}

extern "system" fn park_code(env: JNIEnv, _: JClass, compilation: jint, nmethod: jlong) {
    throwing(env, |_| with_switchboard(|switchboard| switchboard.add(compilation, nmethod as usize)));
}

extern "system" fn remove_code(env: JNIEnv, _: JClass, compilation: jint) {
    throwing(env, |_| with_switchboard(|switchboard| switchboard.remove(compilation)));
}

extern "system" fn switch_code<'local>(env: JNIEnv<'local>, _: JClass, wanted: JIntArray) -> JObjectArray<'local> {
    throwing(env, |env| {
        let mut compilations = vec![0; env.get_array_length(&wanted)?.try_into()?];
        env.get_int_array_region(&wanted, 0, &mut compilations)?;
        let switched = with_switchboard(|switchboard| switchboard.switch_to(&compilations))?;
        let result = env.new_object_array(2, "[I", JObject::null())?;
        for (index, ids) in (0..).zip([switched.running, switched.orphans]) {
            let array = env.new_int_array(ids.len().try_into()?)?;
            env.set_int_array_region(&array, 0, &ids)?;
            env.set_object_array_element(&result, index, array)?;
        }
        Ok(result)
    })
}

extern "system" fn count_calls<'local>(env: JNIEnv<'local>, _: JClass, methods: JLongArray) -> JLongArray<'local> {
    throwing(env, |env| {
        let length = env.get_array_length(&methods)?;
        let mut addresses = vec![0; length.try_into()?];
        env.get_long_array_region(&methods, 0, &mut addresses)?;
        let addresses: Vec<usize> = addresses.into_iter().map(|address| address as usize).collect();
        // SAFETY: the agent holds each method until this returns.
        let counts = with_switchboard(|switchboard| unsafe { switchboard.count_calls(&addresses) })?;
        let counts: Vec<jlong> = counts.into_iter().map(u64::cast_signed).collect();
        let result = env.new_long_array(length)?;
        env.set_long_array_region(&result, 0, &counts)?;
        Ok(result)
    })
}

extern "system" fn stop_counting(env: JNIEnv, _: JClass) {
    throwing(env, |_| {
        if let Some(switchboard) = &mut *SWITCHBOARD.lock().unwrap_or_else(PoisonError::into_inner) {
            switchboard.stop_counting();
        }
        Ok(())
    });
}
