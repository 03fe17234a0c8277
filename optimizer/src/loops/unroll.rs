//! Unrolls short loops of fixed length whole, where that opens something: the loop around them becomes an innermost one,
//! which loses its checks and may be vectorized, or a small new array gets constant indices, and need not be allocated.
//! A length that only the profile shows to be fixed gets a guard. LLVM unrolls the other loops, after their checks are gone.
//!
//! ```text
//! for (x...)                                     for (x...)
//!   for (k = 0; k < 3; k++) s += a[x + k]   =>     s += a[x]; s += a[x + 1]; s += a[x + 2]
//! ```

use hashbrown::HashMap;
use lanner_ir::analysis::Loop;
use lanner_ir::{Binary, Block, Builder, Cond, Function, Op, Place, Terminator, Type, Value};
use lanner_profile::Reason;

use super::counted::Counted;
use super::{Nest, View};
use crate::duplicate::Region;
use crate::simplify::{self, holds};
use crate::{Context, tidy};

const MAX_TRIPS: usize = 16;
/// What a nest of fixed loops may come to, in instructions other than states.
const MAX_NEST_SIZE: usize = 900;
/// The same for a loop over a small new array.
const MAX_SIZE_FOR_ARRAY: usize = 200;
/// What all of a function's copies may come to.
const MAX_GROWTH: usize = 2000;
/// Each round takes the loops that are innermost by then.
const MAX_ROUNDS: usize = 3;
/// A loop that runs fewer times gains too little from becoming innermost.
const MIN_OUTER_TRIPS: f32 = 8.0;
/// Of the runs of the function's hottest block.
const MIN_HEAT: f32 = 0.02;
/// A loop of varying length seldom has a mean that is this close to a whole number.
const MAX_TRIPS_ERROR: f32 = 0.02;
/// A loop of this length, or of a larger power of two, fills vectors by itself.
const MIN_VECTOR_TRIPS: usize = 8;

pub fn run(f: &mut Function, cx: &mut Context) {
    let mut room = MAX_GROWTH;
    for _ in 0..MAX_ROUNDS {
        let room_before = room;
        round(f, cx, &mut room);
        if room == room_before {
            break;
        }
        simplify::run(f, cx);
    }
}

fn round(f: &mut Function, cx: &mut Context, room: &mut usize) {
    let nest = Nest::new(f);
    let hottest = nest.cfg.order.iter().map(|&block| nest.frequency[block]).fold(0.0, f32::max);
    let parents = parents(&nest);
    let mut chosen = Vec::new();
    for each in nest.loops.all.iter().filter(|each| each.is_innermost) {
        let view = nest.view(f, each);
        let Some(length) = Length::of(f, cx, &view) else { continue };
        let unrolled_size = length.trips * size(f, &each.blocks);
        let pays = (unrolled_size <= MAX_SIZE_FOR_ARRAY && !length.is_guessed && reads_small_new_array(f, &view))
            || frees_outer_loop(f, cx, &view, &length, &parents);
        if pays && nest.frequency[each.header] >= MIN_HEAT * hottest && unrolled_size <= *room {
            *room -= unrolled_size;
            chosen.push(each);
        }
    }
    // Unrolling one loop renames what the others use, so each is looked at afresh.
    for each in chosen {
        let view = nest.view(f, each);
        if let Some(length) = Length::of(f, cx, &view) {
            unroll(f, cx, &view, &length);
        }
    }
}

/// For each loop's header, the loop that is directly around it.
fn parents(nest: &Nest) -> HashMap<Block, &Loop> {
    let mut parents = HashMap::new();
    for outer in &nest.loops.all {
        for inner in outer.blocks[1..].iter().filter_map(|&block| nest.loops.headed_by(block)) {
            parents.entry(inner.header).or_insert(outer);
        }
    }
    parents
}

fn size(f: &Function, blocks: &[Block]) -> usize {
    let insts = blocks.iter().flat_map(|&block| &f[block].insts);
    insts.filter(|&&value| !f[value].op.is_description() && f[value].op != Op::Anchor).count()
}

struct Length {
    counted: Counted,
    /// How often the test passes.
    trips: usize,
    /// Only the profile says so.
    is_guessed: bool,
}

impl Length {
    fn of(f: &Function, cx: &Context, view: &View) -> Option<Length> {
        let poll = view.poll(f)?;
        if !Region::can_copy(f, view.each) {
            return None;
        }
        let constant = |counted| Some(Length { trips: constant_trips(f, &counted)?, counted, is_guessed: false });
        view.tests(f).find_map(constant).or_else(|| Length::from_profile(f, cx, view, poll))
    }

    fn from_profile(f: &Function, cx: &Context, view: &View, poll: Value) -> Option<Length> {
        let counted = view.counted(f)?;
        let is_plain = counted.test == view.each.header
            && (counted.counter.stride, counted.offset) == (1, 0)
            && f[counted.limit].ty == Type::Int;
        let mean = view.trips() - 1.0;
        let trips = mean.round() as usize;
        let is_fixed = (2..=MAX_TRIPS).contains(&trips) && (mean - mean.round()).abs() <= MAX_TRIPS_ERROR;
        let frame = f.state(f[poll].args[0]).frame;
        let may_guess = cx.meta.may_speculate(frame.method, frame.bci, Reason::FixedLength);
        (is_plain && is_fixed && may_guess).then_some(Length { counted, trips, is_guessed: true })
    }
}

fn constant_trips(f: &Function, counted: &Counted) -> Option<usize> {
    let (first, limit) = (f.as_integer(counted.counter.initial)?, f.as_integer(counted.limit)?);
    // From here the counter cannot wrap within so few trips.
    i16::try_from(first).ok()?;
    let tested = |trip: usize| first + trip as i64 * counted.counter.stride + counted.offset;
    (0..=MAX_TRIPS).find(|&trip| !holds(counted.cond, tested(trip), limit)).filter(|&trips| trips > 0)
}

fn reads_small_new_array(f: &Function, view: &View) -> bool {
    let mut insts = view.instructions(f).map(|value| &f[value]);
    insts.any(|inst| {
        let is_element = matches!(inst.op, Op::Load(access) if access.place == Place::Element);
        is_element && matches!(f[inst.args[0]].op, Op::NewArray(_)) && f.as_integer(f[inst.args[0]].args[0]).is_some()
    })
}

/// Whether this loop, and the fixed ones around it, are inside a long loop without calls.
fn frees_outer_loop(f: &Function, cx: &Context, view: &View, length: &Length, parents: &HashMap<Block, &Loop>) -> bool {
    // LLVM may not reorder a floating-point sum, so it cannot vectorize such a loop to any gain.
    let carries_float = f[view.each.header].params.iter().any(|&param| f[param].ty.is_float());
    if length.trips >= MIN_VECTOR_TRIPS && length.trips.is_power_of_two() && !carries_float {
        return false;
    }
    let (mut inner, mut unrolled_size) = (view.each, length.trips * size(f, &view.each.blocks));
    while let Some(&outer) = parents.get(&inner.header).filter(|_| unrolled_size <= MAX_NEST_SIZE) {
        let around = view.nest.view(f, outer);
        let Some(fixed) = Length::of(f, cx, &around) else {
            let stops = |&block: &Block| tidy::has(f, block, |op| op.effects().safepoint && *op != Op::Poll);
            return around.trips() >= MIN_OUTER_TRIPS && !outer.blocks.iter().any(stops);
        };
        unrolled_size = fixed.trips * (unrolled_size + size(f, &outer.blocks) - size(f, &inner.blocks));
        inner = outer;
    }
    false
}

fn unroll(f: &mut Function, cx: &mut Context, view: &View, length: &Length) {
    let (header, counted) = (view.each.header, &length.counted);
    let poll = view.poll(f).expect("only a loop with a poll has a length");
    if length.is_guessed {
        let state = view.state_leaving(f, poll, view.preheader);
        let mut e = cx.emitter(f, view.preheader);
        let is_as_guessed = has_trips(&mut e, counted, length.trips);
        e.check(is_as_guessed, Reason::FixedLength, state);
    }
    // The copies need no poll, but escape analysis may need its state.
    f[poll].op = Op::Anchor;

    let mut region = Region::new(f, view.each);
    let mut way_in = view.preheader;
    for trip in 0..=length.trips {
        let copies = region.copy(f);
        f[way_in].end.edges[0].target = copies[&header];
        let test = copies[&counted.test];
        let taken = if trip < length.trips { counted.stay } else { 1 - counted.stay };
        let edge = f[test].end.edges[taken].clone();
        f[test].end = Terminator::jump(edge.target, &edge.args);
        way_in = copies[&view.latch];
    }
    region.restore_ssa(f);
}

/// For a counter that rises by one.
fn has_trips(b: &mut Builder, counted: &Counted, trips: usize) -> Value {
    let [first, limit] = [counted.counter.initial, counted.limit].map(|end| b.convert(end, Type::Long));
    let distance = b.binary(Binary::Sub, limit, first);
    let expected = b.long(trips as i64 - i64::from(counted.cond == Cond::Le));
    let matches = b.compare(Cond::Eq, distance, expected);
    // Every int is at most the largest, so such a loop would never end.
    let largest = b.int(i32::MAX);
    let ends = b.compare(Cond::Ne, counted.limit, largest);
    b.binary(Binary::And, matches, ends)
}
