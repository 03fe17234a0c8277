//! Variables, patterns and help, as people type and read them.

mod common;

use std::collections::BTreeSet;

use common::*;

fn help(command: &str) -> String {
    run(lanner().args([command, "--help"])).assert_success().stdout.clone()
}

#[test]
fn an_empty_variable_is_unset() {
    let helps = ["run", "serve", "compile"].map(help).concat();
    let words = helps.split(|letter: char| !letter.is_ascii_uppercase() && letter != '_');
    let mut names: BTreeSet<_> = words.filter(|word| word.starts_with("LANNER_")).collect();
    assert!(names.contains("LANNER_TOKEN") && names.contains("LANNER_JDK"), "{names:?}");
    names.extend(["LANNER_LOG", "LANNER_FAULT"]);

    let cache = private_folder();
    for (line, status) in [
        ("flags", 0),
        ("cache list", 0),
        ("exec java.lang.Math.abs(I) -7", 0),
        // It gets as far as reading the token, and no further.
        ("serve --token missing", 2),
    ] {
        let (mut unset, mut empty) = (lanner(), lanner());
        for name in &names {
            unset.env_remove(name);
            empty.env(name, "");
        }
        let [unset, empty] = [unset, empty].map(|mut command| {
            run(command.args(line.split(' ')).env("XDG_CACHE_HOME", cache.path()).env("JAVA_HOME", jdk()))
        });
        empty.assert_status(status).assert_prints(&unset.stdout);
        assert_eq!(empty.stderr, unset.stderr);
    }
}

#[test]
fn patterns_with_commas_and_spaces_reach_the_compiler() {
    let program = Program::new("tests/programs/launcher", "app.Hot").jvm(["-Xbatch"]);
    let only = "app.Hot#first, app.Hot.second(int, String[]),, at app.Hot.third(Hot.java:12),";
    let stats = program.options(["--strict", "--only", only]).assert_same_as_plain_jvm();
    let methods = stats.with(Outcome::Compiled).map(|compilation| compilation.name.split('(').next().unwrap());
    assert_eq!(methods.collect::<BTreeSet<_>>(), ["app.Hot.first", "app.Hot.third"].into());
}

#[test]
fn every_command_refuses_a_pattern_that_cannot_match() {
    for line in ["flags --only", "flags --exclude", "cache list", "explain none -o none.html --only"] {
        let output = run(lanner().args(line.split(' ')).arg("a.B.m(int, long), a/B.class"));
        assert!(output.assert_status(2).stderr.contains("in 'a/B.class', it names a file"), "{output}");
    }
}

#[test]
fn help_keeps_the_switches_for_compiler_developers_apart() {
    let of_run = ["--opt-level", "--stress", "--stress-seed", "--disable-pass", "--compile-limit"];
    let of_replay = ["--inline-scale", "--disable-pass"];
    let commands = ["run", "flags", "bisect", "bench"].map(|command| (command, &of_run[..]));
    for (command, expected) in commands.into_iter().chain([("replay", &of_replay[..])]) {
        let help = help(command);
        let (_, rest) = help.split_once("\nOptions for compiler developers:\n").expect(command);
        let section = rest.lines().take_while(|line| line.is_empty() || line.starts_with(' '));
        let first_words = section.filter_map(|line| line.split_whitespace().next());
        assert_eq!(first_words.filter(|word| word.starts_with("--")).collect::<Vec<_>>(), expected, "{help}");
    }
}
