//! The JVM options that load Lanner.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::{Context, Result};
use lanner_session::{Options, Tier, compiler_threads};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::launch::agent_jar;
use crate::launch::jvm_options::JvmOptions;

/// Lanner's name among JVMCI compilers.
pub const COMPILER_NAME: &str = "lanner";

const COMPILER_SUBCOMMAND: &str = "compile-for";

/// What is left means nothing to a shell, to `JAVA_TOOL_OPTIONS` or to an argument file.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'/').remove(b'=').remove(b'-');

/// Writes the agent's jar where it is missing. No returned option needs quoting.
pub fn build(options: &Options) -> Result<Vec<String>> {
    let jar = agent_jar::install()?;
    let executable = env::current_exe().context("cannot find the path of the lanner executable")?;
    let mut words = vec!["-XX:+UnlockExperimentalVMOptions".into(), "-XX:+EnableJVMCI".into()];
    match options.tier {
        // Wider would slow the warm-up down for little.
        Tier::AboveC2 => words.push("-XX:TypeProfileWidth=4".into()),
        Tier::ReplaceC2 => words.extend(in_place_of_c2()),
    }
    words.push(format!("-Xbootclasspath/a:{}", jar.display()));
    words.push(format!("-javaagent:{}={}", jar.display(), compiler_command(&executable, options)));
    Ok(words)
}

fn in_place_of_c2() -> [String; 7] {
    // Each of these threads waits for one compilation.
    let threads = compiler_threads();
    [
        "-XX:+UseJVMCICompiler".into(),
        "-XX:-UseJVMCINativeLibrary".into(),
        format!("-XX:JVMCIThreads={threads}"),
        "-XX:TypeProfileWidth=8".into(),
        format!("-Djvmci.Compiler={COMPILER_NAME}"),
        // Where the JVM turns JVMCI off, as under -Xint, it would drop the module and the agent could not load.
        "--add-modules=jdk.internal.vm.ci".into(),
        "--add-exports=jdk.internal.vm.ci/jdk.vm.ci.services=ALL-UNNAMED".into(),
    ]
}

fn compiler_command(executable: &Path, options: &Options) -> String {
    let words = [executable.into(), COMPILER_SUBCOMMAND.into()].into_iter().chain(options.to_arguments());
    words.map(|word: OsString| percent_encode(word.as_bytes(), ESCAPED).to_string()).collect::<Vec<_>>().join(",")
}

fn decode(word: &[u8]) -> OsString {
    OsString::from_vec(percent_decode(word).collect())
}

/// This process's arguments. The agent passes on the compiler's as it got them, encoded.
pub fn process_arguments() -> Vec<OsString> {
    let words: Vec<_> = env::args_os().collect();
    if words.get(1).is_none_or(|word| word != COMPILER_SUBCOMMAND) {
        return words;
    }
    words.iter().map(|word| decode(word.as_bytes())).collect()
}

/// The compiler's arguments, if these JVM options already load Lanner's agent.
pub fn loaded_arguments(jvm: &JvmOptions) -> Option<Vec<OsString>> {
    jvm.after("-javaagent:").find_map(|agent| {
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
        let ours = format!("-javaagent:/a.jar={}", compiler_command("/lanner".as_ref(), &options));
        assert_eq!(loaded_arguments(&parse(&["-javaagent:other.jar=a,b", &ours])), Some(options.to_arguments()));
        assert_eq!(loaded_arguments(&parse(&["-javaagent:other.jar=a,b", "-javaagent:lanner.jar"])), None);
    }

    #[test]
    fn only_new_options_are_lost_to_a_loaded_agent() {
        let loaded = options(&["--stats=/a", "--compile-timeout=3"]).to_arguments();
        assert!(!asks_for_more(&options(&[]), &loaded));
        assert!(!asks_for_more(&options(&["--stats=/a"]), &loaded));
        assert!(asks_for_more(&options(&["--stats=/b"]), &loaded));
    }
}
