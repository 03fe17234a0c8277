//! The options that the JVM will see, from every source. They are only read: the JVM gets the originals, and
//! reports the malformed ones itself.

mod syntax;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use lanner_conditions::JvmOptions;

use crate::launch::launcher::Kind;

/// The environment variables that hold JVM options.
pub const VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// The options of `java` whose value is the next argument.
pub const TAKE_A_VALUE: &[&str] = &[
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "-d",
    "--describe-module",
    "--source",
];

pub fn collect(kind: Kind, arguments: &[OsString], variable: impl Fn(&str) -> Option<OsString>) -> JvmOptions {
    let [first, for_java, last] =
        VARIABLES.map(|name| syntax::split_options(&variable(name).unwrap_or_default().to_string_lossy()));
    let arguments = arguments.iter().map(|argument| argument.to_string_lossy().into_owned());
    let command_line = match kind {
        Kind::Java => before_main(for_java.into_iter().chain(arguments)),
        Kind::Tool => arguments.filter_map(|argument| argument.strip_prefix("-J").map(String::from)).collect(),
    };

    let mut options = JvmOptions(Vec::new());
    for option in [first, command_line, last].concat() {
        match option.strip_prefix("-XX:VMOptionsFile=") {
            Some(path) => options.0.extend(syntax::split_options(&read(path))),
            None => options.0.push(option),
        }
    }
    // Wherever it is named, the flags file is applied first.
    let flags = options.value("Flags").map(|path| syntax::split_flags_file(&read(path))).unwrap_or_default();
    options.0.splice(..0, flags.iter().map(|flag| format!("-XX:{flag}")));
    options
}

/// The options ahead of the main class, jar, module or source file, with `@argfiles` expanded.
fn before_main(mut arguments: impl Iterator<Item = String>) -> Vec<String> {
    let mut options = Vec::new();
    let mut from_file = VecDeque::new();
    let mut expands = true;
    let mut is_value = false;
    loop {
        // Argument files do not nest.
        let is_from_file = !from_file.is_empty();
        let Some(word) = from_file.pop_front().or_else(|| arguments.next()) else { break };
        let file = word.strip_prefix('@').filter(|path| expands && !is_from_file && !path.starts_with('@'));
        if let Some(path) = file {
            from_file = syntax::split_argument_file(&read(path)).into();
        } else if is_value {
            is_value = false;
        } else if !word.starts_with('-') || word == "-m" || word == "--module" || word.starts_with("--module=") {
            // `-jar` is not in this list: java accepts options between it and the jar.
            break;
        } else {
            expands &= word != "--disable-@files";
            is_value = TAKE_A_VALUE.contains(&&*word);
            options.push(word);
        }
    }
    options
}

/// Reads regular files only: what is taken from a pipe would be lost to the JVM.
fn read(path: &str) -> String {
    let bytes = Path::new(path).is_file().then(|| fs::read(path).ok()).flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn parse(arguments: &[&str]) -> JvmOptions {
        collect(Kind::Java, arguments, &[])
    }

    fn collect(kind: Kind, arguments: &[&str], variables: &[(&str, &str)]) -> JvmOptions {
        let arguments: Vec<OsString> = arguments.iter().map(OsString::from).collect();
        super::collect(kind, &arguments, |name| {
            variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into())
        })
    }

    fn file(folder: &tempfile::TempDir, name: &str, text: &str) -> String {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().into()
    }

    #[test]
    fn the_application_s_arguments_are_not_options() {
        for line in [
            "-cp lib -Da=jvm Main -Da=app",
            "-Da=jvm -jar app.jar -Da=app",
            "-jar -Da=jvm app.jar -Da=app",
            "-p mods -Da=jvm -m app/Main -Da=app",
            "--module-path=mods -Da=jvm --module=app/Main -Da=app",
            "--source 25 -Da=jvm script -Da=app",
        ] {
            assert_eq!(parse(&line.split(' ').collect::<Vec<_>>()).property("a"), Some("jvm"), "{line}");
        }
    }

    #[test]
    fn sources_apply_in_the_jvm_s_order() {
        let folder = tempfile::tempdir().unwrap();
        let flags = format!("-XX:Flags={}", file(&folder, "flags", "N=0"));
        let options_file = format!("-XX:VMOptionsFile={}", file(&folder, "options", "-XX:N=4"));
        let variables =
            [("_JAVA_OPTIONS", "-XX:N=6"), ("JDK_JAVA_OPTIONS", "-XX:N=2"), ("JAVA_TOOL_OPTIONS", "-XX:N=1")];
        let options = collect(Kind::Java, &["-XX:N=3", &options_file, "-XX:N=5", &flags], &variables);
        assert_eq!(options.after("-XX:N=").collect::<String>(), "0123456");
        assert_eq!(options.value("N"), Some("6"));
    }

    #[test]
    fn argument_files_expand_until_the_main_class() {
        let folder = tempfile::tempdir().unwrap();
        let path = format!("@{}", file(&folder, "path", "a.jar:b.jar"));
        let main = format!("@{}", file(&folder, "main", "-Da=jvm Main -Da=app"));
        assert_eq!(parse(&["-cp", &path, &main, "-Da=late"]).property("a"), Some("jvm"));
        assert_eq!(collect(Kind::Java, &[], &[("JDK_JAVA_OPTIONS", &main)]).property("a"), Some("jvm"));
        assert_eq!(parse(&["Main", &main]).property("a"), None);
        assert_eq!(parse(&["--disable-@files", &main]).property("a"), None);
        assert_eq!(parse(&[&format!("@{main}")]).property("a"), None);
        assert_eq!(parse(&["@/no/such/file", "@/dev/zero", "-Da=jvm"]).property("a"), Some("jvm"));
    }

    #[test]
    fn a_tool_takes_options_behind_j() {
        let variables = [("JDK_JAVA_OPTIONS", "-Da=java"), ("JAVA_TOOL_OPTIONS", "-Da=tool")];
        let options = collect(Kind::Tool, &["-Da=own", "Main.java", "-J-XX:+UseZGC"], &variables);
        assert_eq!(options.0, ["-Da=tool", "-XX:+UseZGC"]);
    }
}
