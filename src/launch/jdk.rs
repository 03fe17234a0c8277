//! Which JDK a launcher starts.

use std::fs;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lanner_conditions::release_file::{self, value};
use wait_timeout::ChildExt;

use crate::launch::jvm_options::VARIABLES;
use crate::launch::launcher::{Kind, Launcher};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, PartialEq, Eq)]
pub struct Jdk {
    /// The feature release, such as 25.
    pub version: u32,
    pub is_hotspot: bool,
    pub modules: Vec<String>,
}

impl Jdk {
    /// Reads the `release` file where there is one, since asking costs the start of a JVM.
    pub fn of(launcher: &Launcher, kind: Kind) -> Result<Self> {
        let release = launcher.home.as_ref().and_then(|home| fs::read_to_string(home.join("release")).ok());
        if let Some(jdk) = release.as_deref().and_then(Self::from_release) {
            return Ok(jdk);
        }
        // JDK 8 does not know `--list-modules`.
        let answer = |last| Self::from_answer(&ask(launcher, kind, last)?).context("it printed no Java version");
        answer("--list-modules")
            .or_else(|error| if error.is::<TimedOut>() { Err(error) } else { answer("-version") })
            .with_context(|| format!("cannot tell which JDK {} starts", launcher.path.display()))
    }

    fn from_release(text: &str) -> Option<Self> {
        Some(Jdk {
            version: feature_release(value(text, "JAVA_VERSION")?)?,
            is_hotspot: value(text, "JVM_VARIANT").is_none_or(|variant| !variant.eq_ignore_ascii_case("openj9")),
            modules: release_file::modules(text)?,
        })
    }

    fn from_answer(text: &str) -> Option<Self> {
        let modules =
            text.lines().filter_map(|line| Some(line.split_once('@')?.0)).filter(|module| !module.contains(' '));
        Some(Jdk {
            version: feature_release(value(text, "java.version")?)?,
            is_hotspot: value(text, "java.vm.name")?.contains("Server VM"),
            modules: modules.map(String::from).collect(),
        })
    }
}

#[derive(Debug)]
struct TimedOut;

impl std::fmt::Display for TimedOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "it gave no answer in {} s", ANSWER_TIMEOUT.as_secs())
    }
}

fn ask(launcher: &Launcher, kind: Kind, last_option: &str) -> Result<String> {
    let (mut reader, writer) = io::pipe()?;
    let mut command = Command::new(&launcher.path);
    command.args(["-XshowSettings:properties", last_option].map(|option| kind.pass(option)));
    // The application's input is not ours to read, and its agents must not start twice.
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    for variable in VARIABLES {
        command.env_remove(variable);
    }
    let mut child = command.spawn()?;
    // The command holds the pipe open. The answer is small enough to wait in it.
    drop(command);
    if child.wait_timeout(ANSWER_TIMEOUT)?.is_none() {
        child.kill()?;
        child.wait()?;
        bail!(TimedOut);
    }
    let mut answer = Vec::new();
    reader.read_to_end(&mut answer)?;
    Ok(String::from_utf8_lossy(&answer).into())
}

fn feature_release(version: &str) -> Option<u32> {
    version.strip_prefix("1.").unwrap_or(version).split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_of_every_age() {
        let found = ["25", "25.0.3", "26-ea", "1.8.0_452", "", "x"].map(feature_release);
        assert_eq!(found, [Some(25), Some(25), Some(26), Some(8), None, None]);
    }

    #[test]
    fn reads_a_release_file() {
        let text = "JAVA_VERSION_DATE=\"2026-04-21\"\nJAVA_VERSION=\"25.0.3\"\nMODULES=\"java.base java.xml\"\n";
        let modules = vec!["java.base".into(), "java.xml".into()];
        assert_eq!(Jdk::from_release(text), Some(Jdk { version: 25, is_hotspot: true, modules }));
        assert!(!Jdk::from_release(&format!("{text}JVM_VARIANT=\"Openj9\"")).unwrap().is_hotspot);
        assert_eq!(Jdk::from_release("not a release file"), None);
    }

    #[test]
    fn reads_a_jvm_s_answer() {
        let text = "Property settings:\n    java.version = 21.0.2\n    java.vm.name = Eclipse OpenJ9 VM\n    \
                    user.name = a@b\n\njava.base@21.0.2\n";
        let modules = vec!["java.base".into()];
        assert_eq!(Jdk::from_answer(text), Some(Jdk { version: 21, is_hotspot: false, modules }));
        assert_eq!(Jdk::from_answer("usage: app FILE"), None);
    }
}
