//! Generates the Java codec from the protocol's types, compiles the agent and packs its jar, and builds
//! the starter.

#[path = "build/codec.rs"]
mod codec;
#[path = "build/jdk.rs"]
mod jdk;
#[path = "build/schema.rs"]
mod schema;
#[path = "build/starter.rs"]
mod starter;

use std::hash::Hasher;
use std::path::PathBuf;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() {
    for path in ["java", "resources", jdk::FINDER].iter().chain(starter::SOURCES) {
        println!("cargo::rerun-if-changed={path}");
    }
    for variable in ["LANNER_JDK", "JAVA_HOME"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    if let Err(error) = build() {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn build() -> Result<()> {
    let jdk = jdk::Jdk::find()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (wire, classes, jar) = (out.join("Wire.java"), out.join("classes"), out.join("agent.jar"));

    fs::write(&wire, codec::generate(&schema::trace()?))?;
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    jdk.compile("java".as_ref(), &wire, &classes)?;
    jdk.pack(&["resources".as_ref(), &classes], &jar)?;

    let library = starter::build(&out)?;

    let mut digest = fnv::FnvHasher::default();
    digest.write(&fs::read(&jar)?);
    digest.write(&fs::read(&library)?);
    println!("cargo::rustc-env=LANNER_AGENT_DIGEST={:016x}", digest.finish());
    println!("cargo::rustc-env=LANNER_AGENT_JDK={}", jdk.home.display());
    Ok(())
}
