//! Damaged input gets an error from each reader, never a panic. `scripts/fuzz-readers` searches further.

#[path = "../tools/fuzz-readers/src/protocol.rs"]
mod protocol;
#[path = "../tools/fuzz-readers/src/recording.rs"]
mod recording;
#[path = "../tools/fuzz-readers/src/seeds.rs"]
mod seeds;
#[path = "../tools/fuzz-readers/src/text_ir.rs"]
mod text_ir;

use std::cell::Cell;
use std::io::{ErrorKind, Write};
use std::path::Path;

use lanner_protocol::{FromAgent, receive};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const NUMBERS: [&str; 9] = ["0", "1", "2", "-1", "255", "65536", "2147483648", "4294967295", "18446744073709551615"];

#[derive(Clone, Debug)]
enum Edit {
    Drop,
    /// Replace the piece with another of the same input.
    Borrow(Index),
    Repeat(Index),
    Bytes(Vec<u8>),
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The same cases each time, so that a failure belongs to the change that brought it.
fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, failure_persistence: None, rng_seed: RngSeed::Fixed(25), ..Config::default() })
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        Just(Edit::Drop),
        any::<Index>().prop_map(Edit::Borrow),
        any::<Index>().prop_map(Edit::Repeat),
        vec(any::<u8>(), 1..4).prop_map(Edit::Bytes),
        proptest::sample::select(&NUMBERS[..]).prop_map(|it| Edit::Bytes(it.into())),
    ]
}

/// Edits the seeds, in pieces that are runs of bytes that `belong` together.
fn damage(seeds: &[Vec<u8>], belong: fn(&u8, &u8) -> bool, check: fn(&[u8]) -> bool, cases: u32) {
    assert!(seeds.len() >= 10 && seeds.iter().all(|seed| check(seed)), "the seeds must be valid");
    let accepted = Cell::new(0);
    let outcome = runner(cases).run(&(0..seeds.len(), vec((any::<Index>(), edit()), 1..4)), |(seed, edits)| {
        let original: Vec<_> = seeds[seed].chunk_by(belong).collect();
        let mut pieces = original.clone();
        for (place, edit) in &edits {
            let place = place.index(original.len());
            match edit {
                Edit::Drop => pieces[place] = &[],
                Edit::Borrow(other) => pieces[place] = *other.get(&original),
                Edit::Repeat(other) => pieces.insert(place, *other.get(&original)),
                Edit::Bytes(bytes) => pieces[place] = bytes,
            }
        }
        let input = pieces.concat();
        accepted.set(accepted.get() + u32::from(check(&input) && input != seeds[seed]));
        Ok(())
    });
    outcome.unwrap();
    // Otherwise the edits would reach only the first check, or none.
    assert!((cases / 200..cases * 9 / 10).contains(&accepted.get()), "{} of {cases} were accepted", accepted.get());
}

fn digits_or_letters(a: &u8, b: &u8) -> bool {
    let is_letter = |it: &u8| it.is_ascii_alphabetic() || *it == b'_';
    a.is_ascii_digit() && b.is_ascii_digit() || is_letter(a) && is_letter(b)
}

#[test]
fn damaged_messages() {
    damage(&seeds::messages(checkout()), |_, _| false, protocol::check, 30_000);
}

#[test]
fn damaged_words_of_text_ir() {
    damage(&seeds::text_ir(checkout()), digits_or_letters, text_ir::check, 15_000);
}

#[test]
fn damaged_lines_of_text_ir() {
    damage(&seeds::text_ir(checkout()), |&a, _| a != b'\n', text_ir::check, 10_000);
}

#[test]
fn damaged_recordings() {
    damage(&seeds::recordings(checkout()), digits_or_letters, recording::check, 3000);
}

#[test]
fn a_truncated_recording_is_refused() {
    let zip = |json: &Vec<u8>| {
        let mut file = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        file.write_all(json).unwrap();
        file.finish().unwrap()
    };
    let files: Vec<_> = seeds::recordings(checkout()).into_iter().flat_map(|json| [zip(&json), json]).collect();
    assert!(files.iter().all(|file| recording::check(file)));
    let outcome = runner(500).run(&(0..files.len(), any::<Index>()), |(file, end)| {
        prop_assert!(!recording::check(&files[file][..end.index(files[file].len())]));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_truncated_or_huge_message_is_refused() {
    let error = |mut stream: &[u8]| receive::<FromAgent>(&mut stream).unwrap_err().kind();
    let frame = protocol::frame(&FromAgent::Farewell { invalidated: vec![1, 300, 70_000] });
    assert!((0..frame.len()).all(|end| error(&frame[..end]) == ErrorKind::UnexpectedEof));
    assert_eq!(error(&[0xff; 4]), ErrorKind::InvalidData);
}
