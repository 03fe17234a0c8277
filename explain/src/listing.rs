//! Text whose lines know where in the source they came from.

use std::path::PathBuf;

use lanner_ir::analysis::Cfg;
use lanner_ir::{Function, text};
use lanner_llvm_backend::debug_lines::{position_of, position_of_end};
use lanner_metadata::MethodId;

use crate::places::Places;

/// How many lines above a method's first statement to show, for its signature.
const LINES_ABOVE: u32 = 2;

#[derive(Default, serde::Serialize)]
pub struct Listing {
    /// `source`, `bytecode`, `ir`, `llvm` or `assembly`.
    pub kind: &'static str,
    pub title: String,
    /// Empty for IR that the pass left as it was.
    pub text: String,
    /// One for each line.
    pub places: Vec<usize>,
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

    pub fn of_ir(title: String, f: &Function, places: &mut Places) -> Listing {
        // The printer gives a line to each block's head, instructions and terminator.
        let mut positions = Cfg::new(f).order.into_iter().flat_map(|block| {
            let insts = f[block].insts.iter().map(|&value| position_of(f, value));
            [None].into_iter().chain(insts).chain([position_of_end(f, block)])
        });
        let mut listing = Listing::new("ir", title);
        for line in text::print(f, places.symbols).lines() {
            listing.push(places.of(positions.next().flatten()), line);
        }
        listing
    }

    pub fn of_source(methods: &[MethodId], folders: &[PathBuf], places: &mut Places) -> Option<Listing> {
        let mut listing = Listing::new("source", "Source");
        for &method in methods {
            let Some((body, source)) = places.body(method).zip(places.source(method, folders)) else { continue };
            let numbers = body.lines.iter().map(|it| it.line);
            let Some((first, last)) = numbers.clone().min().zip(numbers.max()) else { continue };
            listing.push(0, &places.symbols.method_name(method));
            for (line, number) in source.lines().zip(1..) {
                if (first.saturating_sub(LINES_ABOVE)..=last).contains(&number) {
                    let has_code = body.lines.iter().any(|it| it.line == number);
                    listing
                        .push(if has_code { places.of_line(method, number) } else { 0 }, &format!("{number:5} {line}"));
                }
            }
        }
        (!listing.places.is_empty()).then_some(listing)
    }
}
