//! The polynomial of `Arrays.hashCode`, which is `hash = 31 * hash + element` for each element in turn.
//!
//! With N lanes, each lane takes every Nth element and multiplies by 31^N in each step. At the end the lanes are
//! weighted by 31^(N-1), ..., 31, 1 and added up. No element may count twice, so vectors cannot overlap here: what one
//! stage leaves over goes to a narrower one.

use lanner_ir::{Builder, Cond, Edge, Flow, Lanewise, Shape, Type, Value, VectorOp};
use lanner_metadata::Kind;

use super::steps::{EVEN, Elements, LOOP_GOES_ON, length, plus};

/// The first has several registers' worth, since each multiplication waits for the last one in its lanes.
const STAGE_LANES: [u8; 3] = [64, 8, 1];

/// The hash of the elements before an index.
#[derive(Clone, Copy)]
struct Progress {
    index: Value,
    hash: Value,
}

pub fn hash(b: &mut Builder, args: &[Value], kind: Kind) {
    let (elements, length) = (Elements::at(args, kind), length(b, args[2]));
    let mut progress = Progress { index: b.long(0), hash: args[3] };
    for lanes in STAGE_LANES {
        progress = stage(b, elements, length, lanes, progress);
    }
    b.end(Flow::Return, &[progress.hash], Vec::new());
}

fn stage(b: &mut Builder, elements: Elements, length: Value, lanes: u8, start: Progress) -> Progress {
    let [head, reduce, after] = [(); 3].map(|()| b.f.add_block());
    let (ints, power_of_31) = (Shape::new(Kind::Int, lanes), |exponent: u8| 31_i32.wrapping_pow(exponent.into()));
    let last_index = plus(b, length, -i64::from(lanes));
    let too_few = b.compare(Cond::Gt, start.index, last_index);
    b.leave_if(too_few, EVEN, Edge::to(after, &[start.index, start.hash]));
    // The hash so far goes into the lane whose weight is 1.
    let (zeros, last_lane) = (b.zeros(ints), b.int(i32::from(lanes) - 1));
    let first_sums = b.vector(VectorOp::Insert, ints, &[zeros, last_lane, start.hash]);
    b.jump(head, &[start.index, first_sums]);

    b.block = head;
    let (index, sums) = (b.f.add_param(head, Type::Long), b.f.add_param(head, Type::Vector(ints)));
    let (stored, factor) = (elements.load(b, index, lanes), b.int(power_of_31(lanes)));
    let (terms, factors) = (b.widen_lanes(stored, elements.kind), b.splat(ints, factor));
    let scaled = b.lanewise(Lanewise::Mul, &[sums, factors]);
    let (next_sums, next) = (b.lanewise(Lanewise::Add, &[scaled, terms]), plus(b, index, lanes.into()));
    let next_fits = b.compare(Cond::Le, next, last_index);
    b.branch(next_fits, LOOP_GOES_ON, Edge::to(head, &[next, next_sums]), Edge::to(reduce, &[]));

    b.block = reduce;
    let weights: Vec<_> = (0..lanes).rev().map(|exponent| b.int(power_of_31(exponent))).collect();
    let weights = b.pack(&weights);
    let weighted = b.lanewise(Lanewise::Mul, &[next_sums, weights]);
    let total = b.reduce(Lanewise::Add, weighted);
    b.jump(after, &[next, total]);

    b.block = after;
    Progress { index: b.f.add_param(after, Type::Long), hash: b.f.add_param(after, Type::Int) }
}
