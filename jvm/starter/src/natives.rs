//! The native methods of `lanner.agent.state.Starter`, which documents them, and of `lanner.agent.AgentLoader`.

use std::ffi::c_void;
use std::io::{self, ErrorKind};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use jni::objects::{JByteArray, JClass, JLongArray, JObject, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{JNIEnv, NativeMethod};
use lanner_sampler::Sampler;

use crate::pipe::Pipe;
use crate::room::{self, Need};
use crate::{compiler, counters, interpreted, loader, starter, switch, without_panic};

/// A pipe holds no more than this.
const MAX_READ_BYTES: usize = 64 << 10;

static SAMPLER: Mutex<Option<Sampler>> = Mutex::new(None);

pub fn register(env: &mut JNIEnv, class: &JClass) -> Result<()> {
    let methods = [
        method("ageMs", "()J", age_ms as _),
        method("say", "(Ljava/lang/String;)V", say as _),
        method("exit", "(I)V", exit as _),
        method("hasRoom", "()Z", has_room as _),
        method("awaitRoom", "()V", await_room as _),
        method("isContainerShort", "()Z", is_container_short as _),
        method("awaitRoomToStart", "()V", await_room_to_start as _),
        method("stopInterpretingOnceSet", "(J)V", stop_interpreting_once_set as _),
        method("export", "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V", export as _),
        method("loadedClasses", "()[Ljava/lang/Class;", loaded_classes as _),
        method("vmOffset", "(Ljava/lang/String;)J", vm_offset as _),
        method("vmAddress", "(Ljava/lang/String;)J", vm_address as _),
        method("startCompiler", "()[J", start_compiler as _),
        method("kill", "(JJ)V", kill as _),
        method("openPipe", "(Ljava/lang/String;Z)J", open_pipe as _),
        method("isOpen", "(J)Z", is_open as _),
        method("read", "(J[BIJ)I", read as _),
        method("write", "(J[BIJ)V", write as _),
        method("awaitHangUp", "(JJ)Z", await_hang_up as _),
        method("close", "(J)V", close as _),
        method("startSampling", "(JI)V", start_sampling as _),
        method("stopSampling", "()V", stop_sampling as _),
        method("sendSamples", "(JJ)V", send_samples as _),
        method("counterArea", "()J", counter_area as _),
        method("sendCounters", "(IJJ)V", send_counters as _),
    ];
    env.register_native_methods(class, &switch::methods())?;
    Ok(env.register_native_methods(class, &methods)?)
}

pub fn register_for_loader(env: &mut JNIEnv, class: &JClass) -> Result<()> {
    Ok(env.register_native_methods(class, &[method("jarEntry", "(Ljava/lang/String;)[B", jar_entry as _)])?)
}

pub fn method(name: &str, signature: &str, function: *mut c_void) -> NativeMethod {
    NativeMethod { name: name.into(), sig: signature.into(), fn_ptr: function }
}

/// Runs a method's body, and throws its error in Java unless an exception is already on its way.
pub fn throwing<'local, T: Default>(mut env: JNIEnv<'local>, body: impl FnOnce(&mut JNIEnv<'local>) -> Result<T>) -> T {
    without_panic(|| body(&mut env)).unwrap_or_else(|error| {
        let class = match error.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(ErrorKind::TimedOut) => "java/io/InterruptedIOException",
            Some(_) => "java/io/IOException",
            None => "java/lang/IllegalStateException",
        };
        if matches!(env.exception_check(), Ok(false)) {
            drop(env.throw_new(class, format!("{error:#}")));
        }
        T::default()
    })
}

fn text(env: &mut JNIEnv, string: &JString) -> Result<String> {
    Ok(env.get_string(string)?.into())
}

fn millis(count: jlong) -> Duration {
    Duration::from_millis(count.unsigned_abs())
}

extern "system" fn jar_entry<'local>(env: JNIEnv<'local>, _: JClass, name: JString) -> JByteArray<'local> {
    throwing(env, |env| match loader::jar_entry(&text(env, &name)?)? {
        Some(bytes) => Ok(env.byte_array_from_slice(&bytes)?),
        None => Ok(JByteArray::default()),
    })
}

extern "system" fn age_ms(_: JNIEnv, _: JClass) -> jlong {
    starter().loaded_at.elapsed().as_millis() as jlong
}

extern "system" fn say(env: JNIEnv, _: JClass, message: JString) {
    throwing(env, |env| text(env, &message).map(crate::say));
}

extern "system" fn exit(_: JNIEnv, _: JClass, status: jint) {
    crate::exit(status)
}

extern "system" fn has_room(env: JNIEnv, _: JClass) -> jboolean {
    throwing(env, |env| room::fits_jvm(env, Need::ToWork)).into()
}

extern "system" fn await_room(env: JNIEnv, _: JClass) {
    throwing(env, |env| room::wait_for(env, Need::ToWork));
}

extern "system" fn is_container_short(env: JNIEnv, _: JClass) -> jboolean {
    throwing(env, |_| Ok(room::is_container_short())).into()
}

extern "system" fn await_room_to_start(env: JNIEnv, _: JClass) {
    throwing(env, |env| room::wait_for(env, Need::ToStart));
}

extern "system" fn stop_interpreting_once_set(_: JNIEnv, _: JClass, flag: jlong) {
    // SAFETY: the agent passes the address of one of the VM's static booleans.
    unsafe { interpreted::end_once_set(flag as usize) }
}

extern "system" fn export(env: JNIEnv, _: JClass, from: JObject, package: JString, to: JObject) {
    throwing(env, |env| starter().jvmti.export(env, &from, &package, &to));
}

extern "system" fn loaded_classes<'local>(env: JNIEnv<'local>, _: JClass) -> JObjectArray<'local> {
    throwing(env, |env| {
        let classes = starter().jvmti.loaded_classes(env)?;
        let array = env.new_object_array(classes.len().try_into()?, "java/lang/Class", JObject::null())?;
        for (index, class) in (0..).zip(&classes) {
            env.set_object_array_element(&array, index, class)?;
        }
        Ok(array)
    })
}

extern "system" fn vm_offset(env: JNIEnv, _: JClass, field: JString) -> jlong {
    throwing(env, |env| starter().vm.structs.offset(&text(env, &field)?).map_err(Error::msg)) as jlong
}

extern "system" fn vm_address(env: JNIEnv, _: JClass, field: JString) -> jlong {
    throwing(env, |env| starter().vm.structs.address(&text(env, &field)?).map_err(Error::msg)) as jlong
}

extern "system" fn start_compiler<'local>(env: JNIEnv<'local>, _: JClass) -> JLongArray<'local> {
    throwing(env, |env| {
        // This comes first, so that a full heap cannot leave a process that nobody knows of.
        let result = env.new_long_array(3)?;
        let process = compiler::start(&starter().options.command)?;
        env.set_long_array_region(
            &result,
            0,
            &[process.pid.into(), process.output.to_bits(), process.input.to_bits()],
        )?;
        Ok(result)
    })
}

extern "system" fn kill(_: JNIEnv, _: JClass, pid: jlong, output: jlong) {
    compiler::kill(pid as libc::pid_t, Pipe::from_bits(output));
}

extern "system" fn open_pipe(env: JNIEnv, _: JClass, path: JString, is_for_writing: jboolean) -> jlong {
    throwing(env, |env| Ok(Pipe::open(&text(env, &path)?, is_for_writing != 0)?.to_bits()))
}

extern "system" fn is_open(_: JNIEnv, _: JClass, pipe: jlong) -> jboolean {
    Pipe::from_bits(pipe).is_open().into()
}

extern "system" fn read(env: JNIEnv, _: JClass, pipe: jlong, into: JByteArray, start: jint, patience: jlong) -> jint {
    throwing(env, |env| {
        let wanted = usize::try_from(env.get_array_length(&into)? - start)?;
        let mut bytes = vec![0; wanted.min(MAX_READ_BYTES)];
        let count = Pipe::from_bits(pipe).read(&mut bytes, millis(patience))?;
        let signed: Vec<i8> = bytes[..count].iter().map(|byte| byte.cast_signed()).collect();
        env.set_byte_array_region(&into, start, &signed)?;
        Ok(count as jint)
    })
}

extern "system" fn write(env: JNIEnv, _: JClass, pipe: jlong, from: JByteArray, length: jint, patience: jlong) {
    throwing(env, |env| {
        let mut signed = vec![0; length.try_into()?];
        env.get_byte_array_region(&from, 0, &mut signed)?;
        let bytes: Vec<u8> = signed.into_iter().map(i8::cast_unsigned).collect();
        Ok(Pipe::from_bits(pipe).write_all(&bytes, millis(patience))?)
    });
}

extern "system" fn await_hang_up(_: JNIEnv, _: JClass, pipe: jlong, patience: jlong) -> jboolean {
    Pipe::from_bits(pipe).await_hang_up(millis(patience)).into()
}

extern "system" fn close(_: JNIEnv, _: JClass, pipe: jlong) {
    Pipe::from_bits(pipe).close();
}

extern "system" fn start_sampling(env: JNIEnv, _: JClass, java_thread: jlong, period_ms: jint) {
    throwing(env, |_| {
        let mut sampler = SAMPLER.lock().unwrap_or_else(PoisonError::into_inner);
        let sampler = match &mut *sampler {
            Some(sampler) => sampler,
            none => {
                // SAFETY: the agent passes the address of the thread that calls.
                let created = unsafe { Sampler::new(starter().vm.structs, java_thread as usize) };
                none.insert(created.map_err(Error::msg)?)
            }
        };
        sampler.start(millis(period_ms.into())).map_err(Error::msg)
    });
}

extern "system" fn stop_sampling(env: JNIEnv, _: JClass) {
    throwing(env, |_| {
        if let Some(sampler) = &mut *SAMPLER.lock().unwrap_or_else(PoisonError::into_inner) {
            sampler.stop();
        }
        Ok(())
    });
}

extern "system" fn send_samples(env: JNIEnv, _: JClass, pipe: jlong, patience: jlong) {
    throwing(env, |_| {
        let mut sampler = SAMPLER.lock().unwrap_or_else(PoisonError::into_inner);
        let sampler = sampler.as_mut().context("sampling has not begun")?;
        let message = postcard::to_stdvec(&sampler.collect())?;
        if let Some(failure) = sampler.failure() {
            bail!("it cannot sample: {failure}");
        }
        send_frame(&message, pipe, patience)
    });
}

extern "system" fn counter_area(_: JNIEnv, _: JClass) -> jlong {
    counters::address() as jlong
}

extern "system" fn send_counters(env: JNIEnv, _: JClass, words: jint, pipe: jlong, patience: jlong) {
    throwing(env, |_| send_frame(&postcard::to_stdvec(&counters::take(words.try_into()?))?, pipe, patience));
}

/// The frame has the form of the agent's own: a length of 32 bits, and then the message.
fn send_frame(message: &[u8], pipe: jlong, patience: jlong) -> Result<()> {
    let frame = [&u32::try_from(message.len())?.to_le_bytes()[..], message].concat();
    Ok(Pipe::from_bits(pipe).write_all(&frame, millis(patience))?)
}
