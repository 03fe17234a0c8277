//! Real input: javac, running in Lanner's code, compiles java.util. A sample of its recordings is then replayed;
//! `scripts/replay-javac` replays them all.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use common::*;

const METHODS: usize = 1000;
const SAMPLE: usize = 40;

fn javac_rounds(folder: &Path, methods: usize) -> Program {
    Program::new("tests/programs/launcher", "app.JavacRounds").args([folder]).args([methods.to_string()])
}

#[test]
fn javac_writes_the_same_class_files_and_its_recordings_replay() {
    assert!(jdk().join("lib/src.zip").exists(), "{} has no lib/src.zip: install its sources", jdk().display());
    let (plain, ours) = (scratch(), scratch());
    javac_rounds(plain.path(), 0).on_plain_jvm().assert_success();
    let expected = plain.path().join("classes/1");
    let files = files_below(&expected);
    assert!(files.iter().any(|file| file.ends_with("java/util/HashMap.class")));

    // With -Xbatch, javac waits for each method, so the count does not depend on the machine's speed.
    let program = javac_rounds(ours.path(), METHODS).jvm(["-Xbatch"]).options(["--strict", "--compile-timeout", "60"]);
    let recordings = ours.path().join("recordings");
    // One round asks for twice as many, which would only take longer.
    let program = program.options(["--compile-limit", "1500", "--record"]).options([&recordings]);
    let (output, stats) = program.timeout(Duration::from_secs(1800)).on_lanner();
    output.assert_success().assert_silent();
    let compiled: BTreeSet<_> = stats.with(Outcome::Compiled).map(|it| &it.name).collect();
    assert!(compiled.len() >= METHODS, "only {} methods were compiled: {stats}", compiled.len());
    assert!(compiled.iter().any(|name| name.starts_with("com.sun.tools.javac.")), "{stats}");

    for round in fs::read_dir(ours.path().join("classes")).unwrap() {
        let round = round.unwrap().path();
        assert_eq!(files_below(&round), files);
        let differs = |file: &_| fs::read(round.join(file)).unwrap() != fs::read(expected.join(file)).unwrap();
        let different: Vec<_> = files.iter().filter(|&file| differs(file)).collect();
        assert!(different.is_empty(), "in {}, these differ: {different:?}", round.display());
    }
    assert!(files_below(&recordings).len() >= stats.compiled);
    assert_sample_replays(&recordings);
}

fn assert_sample_replays(folder: &Path) {
    let all = files_below(folder);
    let sample: Vec<_> = all.iter().step_by(all.len() / SAMPLE).collect();
    let on_sample = |words: &[&str]| {
        let output = Running::start(lanner().current_dir(folder).args(words).args(&sample));
        output.finish_within(Duration::from_secs(900)).assert_success().assert_silent().stdout.clone()
    };
    let replayed = on_sample(&["replay", "--check", "--threads", "3"]);
    // One that the JVM's exit cut short has nothing to compare with.
    assert!(replayed.matches(": same as installed").count() >= SAMPLE - 2, "{replayed}");
    on_sample(&["replay", "--check", "--inline-scale", "2"]);

    // On one thread, and with line information and remarks, the code is still the same.
    on_sample(&["explain", "--threads", "1", "-o", "page.html"]);
    let page = fs::read_to_string(folder.join("page.html")).unwrap();
    assert!(page.matches(r#""is_same":true,"has_lines":true"#).count() >= SAMPLE - 2);
    assert!(!page.contains(r#""is_same":false"#) && !page.contains(r#""has_lines":false"#));
}
