//! The `scan` operation: the index of the first element that meets a condition, or the count if none does. An element
//! is compared with one value, or with the element at the same index of a second array.
//!
//! Less than a vector is read as one whole vector too, and the surplus lanes are ignored. If that read could reach into
//! the next page, which may be unmapped, the elements are compared one by one.

use lanner_ir::{Binary, Builder, Cond, Edge, Primitive, Unary, Value};
use lanner_metadata::Kind;

use super::VECTOR_BYTES;
use super::steps::{Elements, each_vector, length, plus, return_first_hit, return_index, returning};

const PAGE_BYTES: i64 = 4096;

pub fn scan(b: &mut Builder, args: &[Value], kind: Kind, cond: Cond, has_wide_scans: bool) {
    let (elements, count) = (Elements::at(args, kind), args[args.len() - 1]);
    let others = (args.len() == 5).then(|| Elements::at(&args[2..], kind));
    let (length, done) = (length(b, count), returning(b, Some(count)));
    let hits = |b: &mut Builder, index: Value, lanes: u8| {
        let left = elements.load(b, index, lanes);
        let right = match others {
            Some(others) => others.load(b, index, lanes),
            None => b.splat(elements.shape(lanes), args[2]),
        };
        b.compare_lanes(cond, left, right)
    };
    let search = |b: &mut Builder, lanes: u8| {
        each_vector(b, length, lanes, done, |b, index| {
            let hits = hits(b, index, lanes);
            return_first_hit(b, index, hits);
        });
    };

    let lanes = VECTOR_BYTES >> kind.shift();
    if has_wide_scans {
        search(b, 2 * lanes);
    }
    search(b, lanes);

    let one_by_one = b.f.add_block();
    for array in [Some(elements), others].into_iter().flatten() {
        let may_cross = may_cross_page(b, array);
        b.leave_if(may_cross, 0.0, Edge::to(one_by_one, &[]));
    }
    // An extra bit behind the last element hides the surplus lanes, and makes the result the count if nothing is hit.
    let (zero, one) = (b.long(0), b.long(1));
    let (hits, end_bit) = (hits(b, zero, lanes), b.binary(Binary::Shl, one, count));
    let bits = b.mask_bits(hits);
    let hits_or_end = b.binary(Binary::Or, bits, end_bit);
    let position = b.unary(Unary::TrailingZeros, hits_or_end);
    return_index(b, position);

    b.block = one_by_one;
    search(b, 1);
    b.jump(done, &[]);
}

/// Whether a vector of these elements may end beyond the page that is known to be mapped. That is the page of the byte
/// before them, since there may be no element at all.
fn may_cross_page(b: &mut Builder, elements: Elements) -> Value {
    let byte_before = plus(b, elements.offset, -1);
    let in_page = b.primitive(Primitive::OffsetInPage, &[elements.array, byte_before]);
    let limit = b.long(PAGE_BYTES - i64::from(VECTOR_BYTES));
    b.compare(Cond::AboveEq, in_page, limit)
}
