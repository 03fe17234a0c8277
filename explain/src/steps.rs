//! The IR after each pass. A pass changes few lines, so each distinct line is stored once.
//!
//! The printer renumbers, which would make every line distinct. Here values and blocks have the function's own numbers,
//! which last from pass to pass, and the page renumbers as the printer did.

use hashbrown::HashMap;
use lanner_driver::{Step, Trace};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Function, Type, text};
use lanner_llvm_backend::debug_lines::{position_of, position_of_end};

use crate::listing::Listing;
use crate::places::Places;

/// Returns all the lines, and a listing for each step whose `runs` pick from them.
pub fn listings(trace: &Trace, places: &mut Places) -> (Listing, Vec<Listing>) {
    let (mut pool, mut known, mut listings) = (Listing::default(), HashMap::new(), Vec::new());
    // A pass that broke the IR leaves a function that cannot be walked.
    let is_sound = |f| trace.unit().is_ok() || lanner_ir::verify(f).is_ok();
    for (step, f) in trace.steps.iter().filter(|(_, f)| is_sound(f)) {
        let title = if *step == Step::Parsed { "IR as parsed".into() } else { format!("IR after {step}") };
        let mut listing = Listing::new("ir", title);
        for line in lines(f, places) {
            let index = *known.entry(line).or_insert_with_key(|(place, text)| {
                pool.push(*place, text);
                pool.places.len() - 1
            });
            match listing.runs.last_mut() {
                Some((start, length)) if *start + *length == index => *length += 1,
                _ => listing.runs.push((index, 1)),
            }
        }
        listings.push(listing);
    }
    (pool, listings)
}

fn lines(f: &Function, places: &mut Places) -> Vec<(usize, String)> {
    let order = Cfg::new(f).order;
    let defined = order.iter().flat_map(|&block| f[block].params.iter().chain(&f[block].insts));
    let values: Vec<_> = defined.filter(|&&it| f[it].ty != Type::Void).collect();
    let own_name = |word: &str| match word.split_at_checked(1)? {
        ("v", number) => Some(values.get(number.parse::<usize>().ok()?)?.to_string()),
        ("b", number) => Some(order.get(number.parse::<usize>().ok()?)?.to_string()),
        _ => None,
    };
    // The printer gives a line to each block's head, instructions and terminator.
    let mut positions = order.iter().flat_map(|&block| {
        let insts = f[block].insts.iter().map(|&value| position_of(f, value));
        [None].into_iter().chain(insts).chain([position_of_end(f, block)])
    });
    let is_mark = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let (printed, mut lines) = (text::print(f, places.symbols), Vec::new());
    for line in printed.lines() {
        let (code, comment) = line.split_at(line.find(';').unwrap_or(line.len()));
        let mut text = String::new();
        for piece in code.split_inclusive(is_mark) {
            let (word, mark) = piece.split_at(piece.trim_end_matches(is_mark).len());
            text.extend([own_name(word).as_deref().unwrap_or(word), mark]);
        }
        lines.push((places.of(positions.next().flatten()), text + comment));
    }
    lines
}
