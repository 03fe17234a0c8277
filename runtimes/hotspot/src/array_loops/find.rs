//! Substring search: the first position of a word in a text, or -1. The word is not empty.
//!
//! Vectors find the candidates, which are the positions where the word's first and last elements both match. Only
//! there are the elements between them compared.

use lanner_ir::{Binary, Builder, Cond, Edge, Lanewise, Type, Unary, Value};
use lanner_metadata::Kind;

use super::VECTOR_BYTES;
use super::steps::{EVEN, Elements, SEARCH_ENDS, each_vector, length, plus, return_index, returning};

struct Search {
    text: Elements,
    word: Elements,
    word_last_index: Value,
}

pub fn find(b: &mut Builder, args: &[Value], text_kind: Kind, word_kind: Kind) {
    let (text, word) = (Elements::at(args, text_kind), Elements::at(&args[3..], word_kind));
    let (text_length, word_length) = (length(b, args[2]), length(b, args[5]));
    let (zero, word_last_index, nowhere) = (b.long(0), plus(b, word_length, -1), b.int(-1));
    // The loops run over the positions at which the word fits. A word that is too long makes their number negative.
    let (positions, done) = (b.binary(Binary::Sub, text_length, word_last_index), returning(b, Some(nowhere)));
    let ends = [zero, word_last_index].map(|index| (text.skipping(b, index), word.load_unsigned(b, index)));
    let search = Search { text, word, word_last_index };
    for lanes in [VECTOR_BYTES >> text_kind.shift(), 1] {
        each_vector(b, positions, lanes, done, |b, index| {
            let matches = ends.map(|(under_end, end)| {
                let (seen, wanted) = (under_end.load(b, index, lanes), b.splat(text.shape(lanes), end));
                b.compare_lanes(Cond::Eq, seen, wanted)
            });
            let candidates = b.lanewise(Lanewise::And, &matches);
            search.try_candidates(b, index, candidates);
        });
    }
    b.jump(done, &[]);
}

impl Search {
    /// Returns the first candidate that is the word. If none is, building goes on.
    fn try_candidates(&self, b: &mut Builder, index: Value, candidates: Value) {
        let [next_candidate, next_element, found, all_tried] = [(); 4].map(|()| b.f.add_block());
        let bits = b.mask_bits(candidates);
        b.jump(next_candidate, &[bits]);

        b.block = next_candidate;
        let untried = b.f.add_param(next_candidate, Type::Long);
        let none_left = b.compare_zero(Cond::Eq, untried);
        b.leave_if(none_left, 1.0 - SEARCH_ENDS, Edge::to(all_tried, &[]));
        let (lane, minus_one, one) = (b.unary(Unary::TrailingZeros, untried), plus(b, untried, -1), b.long(1));
        let position = b.binary(Binary::Add, index, lane);
        // `x & (x - 1)` clears the lowest bit that is set.
        let later = b.binary(Binary::And, untried, minus_one);
        b.jump(next_element, &[one]);

        b.block = next_element;
        let word_index = b.f.add_param(next_element, Type::Long);
        let all_equal = b.compare(Cond::Ge, word_index, self.word_last_index);
        b.leave_if(all_equal, SEARCH_ENDS, Edge::to(found, &[]));
        let text_index = b.binary(Binary::Add, position, word_index);
        let (seen, wanted) = (self.text.load_unsigned(b, text_index), self.word.load_unsigned(b, word_index));
        let (is_equal, next) = (b.compare(Cond::Eq, seen, wanted), plus(b, word_index, 1));
        b.branch(is_equal, EVEN, Edge::to(next_element, &[next]), Edge::to(next_candidate, &[later]));

        b.block = found;
        return_index(b, position);
        b.block = all_tried;
    }
}
