//! Text whose lines know where in the source they came from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use lanner_metadata::MethodId;

use crate::places::Places;

/// How many lines above a statement to show, for signatures and comments.
const LINES_ABOVE: u32 = 3;

#[derive(Default, serde::Serialize)]
pub struct Listing {
    /// `source`, `bytecode`, `ir`, `llvm` or `assembly`.
    pub kind: &'static str,
    pub title: String,
    pub text: String,
    /// One for each line.
    pub places: Vec<usize>,
    /// In place of those two, for IR: the start and length of each run of lines that all passes share.
    pub runs: Vec<(usize, usize)>,
}

impl Listing {
    pub fn new(kind: &'static str, title: impl Into<String>) -> Listing {
        Listing { kind, title: title.into(), ..Listing::default() }
    }

    pub fn push(&mut self, place: usize, line: &str) {
        // A name may hold any character.
        self.text
            .extend(line.chars().map(|c| if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }));
        self.text.push('\n');
        self.places.push(place);
    }

    pub fn of_source(methods: &[MethodId], folders: &[PathBuf], places: &mut Places) -> Option<Listing> {
        let mut listing = Listing::new("source", "Source");
        for &method in methods {
            let Some((body, source)) = places.body(method).zip(places.source(method, folders)) else { continue };
            listing.push(0, &places.symbols.method_name(method));
            let numbers: BTreeSet<_> = body.lines.iter().map(|it| it.line).collect();
            for (line, number) in source.lines().zip(1..) {
                if let Some(&next) = numbers.range(number..=number + LINES_ABOVE).next() {
                    let place = if next == number { places.of_line(method, number) } else { 0 };
                    listing.push(place, &format!("{number:5} {line}"));
                }
            }
        }
        (!listing.places.is_empty()).then_some(listing)
    }
}
