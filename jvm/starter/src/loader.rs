//! Loads the Java agent and calls it. JNI ignores the borders of modules, so this needs no option.

use std::fs;
use std::io::{Cursor, Read};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use jni::JNIEnv;
use jni::objects::{GlobalRef, JClass, JObject, JString};
use zip::ZipArchive;

use crate::{natives, starter, vm, without_panic};

const LOADER_CLASS: &str = "lanner/agent/AgentLoader";

static AGENT: OnceLock<GlobalRef> = OnceLock::new();

/// Runs `work`, and turns a panic or a Java exception into an error, so that neither reaches the application.
pub fn guarded(env: &mut JNIEnv, work: fn(&mut JNIEnv) -> Result<()>) -> Result<()> {
    let result = without_panic(|| env.with_local_frame(16, work));
    if result.is_ok() || !env.exception_check()? {
        return result;
    }
    let thrown = env.exception_occurred()?;
    env.exception_clear()?;
    let description = describe(env, &thrown).unwrap_or_else(|_| "it has no memory".into());
    env.exception_clear()?;
    Err(anyhow!("the agent cannot start: {description}"))
}

fn describe(env: &mut JNIEnv, thrown: &JObject) -> Result<String> {
    let text = JString::from(env.call_method(thrown, "toString", "()Ljava/lang/String;", &[])?.l()?);
    Ok(env.get_string(&text)?.into())
}

/// Returns whether that was the pending exception. Any other stays pending.
pub fn clear_out_of_memory_error(env: &mut JNIEnv) -> Result<bool> {
    if !env.exception_check()? {
        return Ok(false);
    }
    let thrown = env.exception_occurred()?;
    env.exception_clear()?;
    let is_out_of_memory = env.is_instance_of(&thrown, "java/lang/OutOfMemoryError")?;
    if !is_out_of_memory {
        env.throw(thrown)?;
    }
    Ok(is_out_of_memory)
}

pub fn start_agent(env: &mut JNIEnv) -> Result<()> {
    let agent = load_agent(env)?;
    let words = env.new_string(starter().options.words.join(","))?;
    let application = env.new_string(starter().vm.application())?;
    let arguments = [(&words).into(), (&application).into()];
    env.call_static_method(agent, "start", "(Ljava/lang/String;Ljava/lang/String;)V", &arguments)?;
    Ok(())
}

/// Returns when the tier has ended.
pub fn run_tier(env: &mut JNIEnv) -> Result<()> {
    let agent = load_agent(env)?;
    env.call_static_method(agent, "runTier", "()V", &[])?;
    Ok(())
}

fn load_agent(env: &mut JNIEnv) -> Result<&'static GlobalRef> {
    if let Some(agent) = AGENT.get() {
        return Ok(agent);
    }
    // In place of C2 the jar is on the boot class path, where JVMCI looks for its compiler.
    let loader = if starter().options.replaces_c2 { JObject::null() } else { new_loader(env)? };
    let starter_class = find_class(env, "lanner.agent.state.Starter", &loader)?;
    natives::register(env, &starter_class)?;
    let agent = find_class(env, "lanner.agent.Agent", &loader)?;
    let agent = env.new_global_ref(agent)?;
    Ok(AGENT.get_or_init(|| agent))
}

fn find_class<'local>(env: &mut JNIEnv<'local>, name: &str, loader: &JObject) -> Result<JClass<'local>> {
    let name = env.new_string(name)?;
    let signature = "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
    let arguments = [(&name).into(), false.into(), loader.into()];
    Ok(env.call_static_method("java/lang/Class", "forName", signature, &arguments)?.l()?.into())
}

/// The loader's own class needs a home too, and gets an empty loader that no application knows.
fn new_loader<'local>(env: &mut JNIEnv<'local>) -> Result<JObject<'local>> {
    let no_parent = JObject::null();
    let home =
        env.new_object("java/security/SecureClassLoader", "(Ljava/lang/ClassLoader;)V", &[(&no_parent).into()])?;
    let bytes = jar_entry(&format!("{LOADER_CLASS}.class"))?.context("the agent's jar has no loader")?;
    let class = env.define_class(LOADER_CLASS, &home, &bytes)?;
    natives::register_for_loader(env, &class)?;
    Ok(env.new_object(class, "()V", &[])?)
}

/// The jar lies beside this library. It is read whole, so that no file stays open for the application to close.
pub fn jar_entry(name: &str) -> Result<Option<Vec<u8>>> {
    static JAR: Mutex<Option<ZipArchive<Cursor<Vec<u8>>>>> = Mutex::new(None);
    let mut jar = JAR.lock().unwrap_or_else(PoisonError::into_inner);
    let jar = match &mut *jar {
        Some(jar) => jar,
        none => {
            let path = vm::library_at(&raw const AGENT as usize)?.with_extension("jar");
            let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            none.insert(ZipArchive::new(Cursor::new(bytes))?)
        }
    };
    let Some(index) = jar.index_for_name(name) else { return Ok(None) };
    let mut bytes = Vec::new();
    jar.by_index(index)?.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
