//! The JVM options that load Lanner.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::Result;
use lanner_conditions::{COMPILER_NAME, JvmOptions};
use lanner_session::{Options, Tier, compiler_threads};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::launch::agent_files::{self, Audience};

const COMPILER_SUBCOMMAND: &str = "compile-for";

/// What is left means nothing to a shell, to `JAVA_TOOL_OPTIONS` or to an argument file.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'/').remove(b'=').remove(b'-');

/// Which JVMs will get the options.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The one that `lanner run` has checked, and is about to become.
    OneJvm,
    AnyJvm,
}

/// Writes the agent's files where they are missing. No returned option needs quoting.
pub fn build(options: &Options, reach: Reach) -> Result<Vec<String>> {
    let files = agent_files::install(if reach == Reach::OneJvm { Audience::ThisUser } else { Audience::widest() })?;
    let mut words = Vec::new();
    // Above C2 the starter turns JVMCI on by itself, so every JVM knows the one option.
    if options.tier == Tier::ReplaceC2 {
        if reach == Reach::AnyJvm {
            // A JDK without JVMCI would not start.
            words.push("-XX:+IgnoreUnrecognizedVMOptions".into());
        }
        words.extend(in_place_of_c2(&files.jar));
    }
    words.push(format!("-agentpath:{}={}", files.starter.display(), compiler_command(&files.executable, options)));
    Ok(words)
}

fn in_place_of_c2(jar: &Path) -> Vec<String> {
    // Each of these threads waits for one compilation.
    let threads = compiler_threads();
    vec![
        "-XX:+UnlockExperimentalVMOptions".into(),
        "-XX:+EnableJVMCI".into(),
        "-XX:+UseJVMCICompiler".into(),
        "-XX:-UseJVMCINativeLibrary".into(),
        format!("-XX:JVMCIThreads={threads}"),
        "-XX:TypeProfileWidth=8".into(),
        format!("-Djvmci.Compiler={COMPILER_NAME}"),
        // JVMCI looks for its compiler in the JVM's own class loaders, and may do so before the starter has run.
        "--add-exports=jdk.internal.vm.ci/jdk.vm.ci.services=ALL-UNNAMED".into(),
        format!("-Xbootclasspath/a:{}", jar.display()),
    ]
}

pub fn compiler_command(executable: &Path, options: &Options) -> String {
    let words = [executable.into(), COMPILER_SUBCOMMAND.into()].into_iter().chain(options.to_arguments());
    words.map(|word: OsString| percent_encode(word.as_bytes(), ESCAPED).to_string()).collect::<Vec<_>>().join(",")
}

fn decode(word: &[u8]) -> OsString {
    OsString::from_vec(percent_decode(word).collect())
}

/// This process's arguments. The starter passes on the compiler's as it got them, encoded.
pub fn process_arguments() -> Vec<OsString> {
    let words: Vec<_> = env::args_os().collect();
    if words.get(1).is_none_or(|word| word != COMPILER_SUBCOMMAND) {
        return words;
    }
    words.iter().map(|word| decode(word.as_bytes())).collect()
}

/// The compiler's arguments, if these JVM options already load Lanner's agent.
pub fn loaded_arguments(jvm: &JvmOptions) -> Option<Vec<OsString>> {
    jvm.after("-agentpath:").find_map(|agent| {
        let mut words = agent.split_once('=')?.1.split(',').skip(1);
        (words.next()? == COMPILER_SUBCOMMAND).then(|| words.map(|word| decode(word.as_bytes())).collect())
    })
}

/// Whether `options` has anything, beyond its defaults, that an agent loaded with `loaded` will not do.
pub fn asks_for_more(options: &Options, loaded: &[OsString]) -> bool {
    let parser = <Options as clap::Args>::augment_args(clap::Command::new("lanner"));
    let defaults: Vec<OsString> = parser
        .get_arguments()
        .filter_map(|option| {
            Some(format!("--{}={}", option.get_long()?, option.get_default_values().first()?.display()).into())
        })
        .collect();
    options.to_arguments().iter().any(|word| !loaded.contains(word) && !defaults.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::tests::options;
    use crate::launch::jvm_options::tests::parse;

    #[test]
    fn words_are_percent_encoded() {
        let command = compiler_command("/my bin/lanner".as_ref(), &options(&["--stats=/é,%p", "--only=a.B$C.*"]));
        assert!(command.starts_with("/my%20bin/lanner,compile-for,--"), "{command}");
        assert!(command.ends_with(",--stats=/%C3%A9%2C%25p,--only=a.B%24C.%2A"), "{command}");
    }

    #[test]
    fn recognizes_its_own_agent_and_no_other() {
        let options = options(&["--stats=/a b"]);
        let ours = format!("-agentpath:/a.so={}", compiler_command("/lanner".as_ref(), &options));
        assert_eq!(loaded_arguments(&parse(&["-agentpath:other.so=a,b", &ours])), Some(options.to_arguments()));
        assert_eq!(loaded_arguments(&parse(&["-agentpath:other.so=a,b", "-agentpath:lanner.so"])), None);
    }

    #[test]
    fn only_new_options_are_lost_to_a_loaded_agent() {
        let loaded = options(&["--stats=/a", "--compile-timeout=3"]).to_arguments();
        assert!(!asks_for_more(&options(&[]), &loaded));
        assert!(!asks_for_more(&options(&["--stats=/a"]), &loaded));
        assert!(asks_for_more(&options(&["--stats=/b"]), &loaded));
    }
}
