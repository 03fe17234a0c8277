//! The compiler's command line, and the little that the starter reads from it.

use std::env;
use std::ffi::{CString, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;

use crate::compiler::{self, Command};

const MAX_APPLICATION_NAME: usize = 100;

pub struct Options {
    /// Each is percent-encoded, and the compiler decodes it.
    pub words: Vec<String>,
    pub command: Command,
    pub replaces_c2: bool,
    pub is_strict: bool,
    pub forces_takeover: bool,
    pub start_after: Duration,
    default_cache: Option<PathBuf>,
}

impl Options {
    /// The words are separated by commas. The first is the path of `lanner`.
    pub fn parse(text: &[u8]) -> Result<Options> {
        let words: Vec<String> = String::from_utf8_lossy(text).split(',').map(String::from).collect();
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        let seconds = value(&words, "--start-after=").unwrap_or("0").parse().context("--start-after is no number")?;
        Ok(Options {
            command: command(&words)?,
            replaces_c2: !has("--tier=above-c2"),
            is_strict: has("--strict"),
            forces_takeover: has("--tier=above-c2") && has("--stress=takeover"),
            start_after: Duration::from_secs(seconds),
            default_cache: lanner_conditions::cache_home(|name| env::var_os(name)),
            words,
        })
    }

    /// A JVM that never starts the compiler would otherwise leave no stats.
    pub fn write_empty_stats(&self) {
        if value(&self.words, "--stats=").is_some() {
            compiler::run_without_input(&self.command);
        }
    }

    /// Looks for code of the tier above C2. The compiler finds the same folder, and decides whether to trust it.
    pub fn may_find_cached_code(&self, application: &str) -> bool {
        if value(&self.words, "--server=").is_some() {
            return true;
        }
        if self.words.iter().any(|word| word == "--no-cache") {
            return false;
        }
        let cache = value(&self.words, "--cache=").map(decode).or(self.default_cache.clone());
        cache.is_some_and(|cache| cache.join("code").join(application).join("above-c2").exists())
    }
}

fn value<'a>(words: &'a [String], prefix: &str) -> Option<&'a str> {
    words.iter().find_map(|word| word.strip_prefix(prefix))
}

fn decode(word: &str) -> PathBuf {
    OsString::from_vec(percent_decode_str(word).collect()).into()
}

/// The environment is copied now, since the application may change it later.
fn command(words: &[String]) -> Result<Command> {
    let mut arguments = vec![CString::new(decode(&words[0]).as_os_str().as_bytes())?];
    for word in &words[1..] {
        arguments.push(CString::new(word.as_str())?);
    }
    arguments.push(CString::new(format!("--pid={}", std::process::id()))?);

    let mut environment = Vec::new();
    for (name, value) in env::vars_os() {
        // The words already hold every option, and a preloaded library is meant for the application.
        let is_option = name.as_bytes().starts_with(b"LANNER_") && name != "LANNER_LOG";
        if !is_option && name != "LD_PRELOAD" {
            environment.push(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat())?);
        }
    }
    Ok(Command { arguments, environment })
}

/// Returns the main class, or the jar without its digits, so that a new version finds the code of the last.
pub fn application_name(java_command: &str) -> String {
    let first_word = java_command.split(' ').next().unwrap_or_default();
    // Only a jar's path can hold a space, and a main class's argument can be a jar.
    let jar = format!("{java_command} ").find(".jar ").map(|start| &java_command[..start + ".jar".len()]);
    let jar = jar.filter(|&jar| jar == first_word || Path::new(jar).is_file());

    let mut name = String::new();
    for letter in jar.unwrap_or(first_word).rsplit('/').next().unwrap_or_default().chars() {
        if jar.is_some() && letter.is_ascii_digit() {
            continue;
        }
        let is_plain = letter.is_ascii_alphanumeric() || letter == '-' || (letter == '.' && !name.is_empty());
        name.push(if is_plain { letter } else { '_' });
    }
    name.truncate(MAX_APPLICATION_NAME);
    if name.is_empty() { "_".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_application_is_named_after_its_main_class_or_jar() {
        for (command, name) in [
            ("com.example.Main2 in.jar", "com.example.Main2"),
            ("/opt/shop-1.2.jar --port 1", "shop-..jar"),
            ("app/app.Größe", "app.Gr__e"),
            ("..", "_."),
            ("", "_"),
        ] {
            assert_eq!(application_name(command), name);
        }
    }

    #[test]
    fn a_jar_s_path_may_hold_a_space() {
        let folder = tempfile::tempdir().unwrap();
        let jar = folder.path().join("my app.jar");
        std::fs::write(&jar, "").unwrap();
        assert_eq!(application_name(&format!("{} argument", jar.display())), "my_app.jar");
    }
}
