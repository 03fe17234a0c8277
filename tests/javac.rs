//! Real input: javac, running in Lanner's code, compiles java.util.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use common::*;

const METHODS: usize = 1000;

fn javac_rounds(folder: &Path, methods: usize) -> Program {
    Program::new("tests/programs/launcher", "app.JavacRounds").args([folder]).args([methods.to_string()])
}

#[test]
fn javac_writes_the_same_class_files() {
    assert!(jdk().join("lib/src.zip").exists(), "{} has no lib/src.zip: install its sources", jdk().display());
    let (plain, ours) = (scratch(), scratch());
    javac_rounds(plain.path(), 0).on_plain_jvm().assert_success();
    let expected = plain.path().join("classes/1");
    let files = files_below(&expected);
    assert!(files.iter().any(|file| file.ends_with("java/util/HashMap.class")));

    // With -Xbatch, javac waits for each method, so the count does not depend on the machine's speed.
    let program = javac_rounds(ours.path(), METHODS).jvm(["-Xbatch"]).options(["--strict", "--compile-timeout", "60"]);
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
}
