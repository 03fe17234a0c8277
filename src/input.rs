//! Prepares the environment and the arguments for clap, which cannot be told to accept these forms itself.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::Subcommand;
use lanner_client::argument;

use crate::commands::kernel;

/// Makes an empty `LANNER_*` variable mean unset, since container and CI files often have no other way to say so.
///
/// # Safety
///
/// The process must have only one thread.
pub unsafe fn unset_empty_variables() {
    for (name, value) in env::vars_os() {
        if value.is_empty() && name.as_bytes().starts_with(b"LANNER_") {
            // SAFETY: no other thread can be reading the environment.
            unsafe { env::remove_var(name) };
        }
    }
}

/// Turns Java's `-cp` and `-classpath` into `--class-path` for the commands that have that option.
pub fn with_long_class_path(mut words: Vec<OsString>) -> Vec<OsString> {
    let command = words.get(1).and_then(|word| word.to_str());
    if !command.is_some_and(kernel::Command::has_subcommand) {
        return words;
    }
    for word in words.iter_mut().skip(2).take_while(|word| *word != "--") {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=');
        if matches!(parts.next(), Some(b"-cp" | b"-classpath")) {
            *word = match parts.next() {
                Some(path) => argument("class-path", OsStr::from_bytes(path)),
                None => "--class-path".into(),
            };
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_java_command_keeps_its_own_class_path_option() {
        for line in ["run java -cp a", "bisect java -classpath a", "bench java exec -cp a", "exec -- -cp"] {
            let words: Vec<OsString> = ["lanner"].into_iter().chain(line.split(' ')).map(Into::into).collect();
            assert_eq!(with_long_class_path(words.clone()), words);
        }
    }
}
