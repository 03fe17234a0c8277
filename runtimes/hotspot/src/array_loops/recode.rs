//! Loops between the two forms of a string's contents: one unsigned byte for each character, or one char.

use lanner_ir::{Builder, Cond, Edge, Type, Value};
use lanner_metadata::Kind;

use super::steps::{
    Elements, LOOP_GOES_ON, SEARCH_ENDS, each_vector, length, plus, return_first_hit, return_index, returning,
};

/// Copies elements and changes their width. Some are copied twice, so the two ranges must not overlap.
pub fn recode(b: &mut Builder, args: &[Value], from: Kind, to: Kind) {
    let (source, destination) = (Elements::at(args, from), Elements::at(&args[2..], to));
    let (length, done) = (length(b, args[4]), returning(b, None));
    for lanes in [32, 8, 1] {
        each_vector(b, length, lanes, done, |b, index| {
            let read = source.load(b, index, lanes);
            let recoded = if to == Kind::Byte { b.cast_lanes(read, to) } else { b.zero_extend_lanes(read, to) };
            destination.store(b, index, recoded);
        });
    }
    b.jump(done, &[]);
}

/// Narrows up to the first char that is above a limit, and returns how many it has copied.
pub fn narrow_while(b: &mut Builder, args: &[Value]) {
    let (source, destination) = (Elements::at(args, Kind::Short), Elements::at(&args[2..], Kind::Byte));
    let (length, limit, done) = (length(b, args[4]), args[5], returning(b, Some(args[4])));
    let [single, stop] = [(); 2].map(|()| b.f.add_block());
    for lanes in [32, 8] {
        each_vector(b, length, lanes, done, |b, index| {
            let (chars, limits) = (source.load(b, index, lanes), b.splat(source.shape(lanes), limit));
            let too_large = b.compare_lanes(Cond::Above, chars, limits);
            let bits = b.mask_bits(too_large);
            // A vector with a char that does not fit is left to the loop over single chars.
            let is_any = b.compare_zero(Cond::Ne, bits);
            b.leave_if(is_any, SEARCH_ENDS, Edge::to(single, &[index]));
            let bytes = b.cast_lanes(chars, Kind::Byte);
            destination.store(b, index, bytes);
        });
    }
    let zero = b.long(0);
    b.jump(single, &[zero]);

    b.block = single;
    let index = b.f.add_param(single, Type::Long);
    let none_left = b.compare(Cond::AboveEq, index, length);
    b.leave_if(none_left, 1.0 - LOOP_GOES_ON, Edge::to(done, &[]));
    let char = source.load_unsigned(b, index);
    let too_large = b.compare(Cond::Above, char, limit);
    b.leave_if(too_large, SEARCH_ENDS, Edge::to(stop, &[]));
    destination.store(b, index, char);
    let next = plus(b, index, 1);
    b.jump(single, &[next]);

    b.block = stop;
    return_index(b, index);
}

/// Returns how many of the bytes equal the chars, counting from the start.
pub fn match_wide(b: &mut Builder, args: &[Value]) {
    let (bytes, chars) = (Elements::at(args, Kind::Byte), Elements::at(&args[2..], Kind::Short));
    let (length, done) = (length(b, args[4]), returning(b, Some(args[4])));
    for lanes in [16, 1] {
        each_vector(b, length, lanes, done, |b, index| {
            let (some_bytes, some_chars) = (bytes.load(b, index, lanes), chars.load(b, index, lanes));
            let widened = b.zero_extend_lanes(some_bytes, Kind::Short);
            let differs = b.compare_lanes(Cond::Ne, widened, some_chars);
            return_first_hit(b, index, differs);
        });
    }
    b.jump(done, &[]);
}
