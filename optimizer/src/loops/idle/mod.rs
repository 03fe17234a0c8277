//! Skips a loop's idle iterations in vectors. An iteration is idle if it only reads, and steps the counters: it finds no
//! match, no new minimum, and nothing to store. A scan evaluates the loop's conditions for many iterations at once, and
//! the loop goes on at the first that is not idle. The loop still makes every check itself. Needs the bounds checks in
//! their loops, and `skip` to have taken the searches for which the runtime has a routine.
//!
//! ```text
//! for (i = 0; i < n; i++)                        for (i = 0; i < n; i++)
//!   if (a[i] < best) { best = a[i]; at = i }  =>   while (i + 16 <= n && no lane of a[i..i + 16] < best) i += 16
//!                                                  i += the first such lane
//!                                                  if (a[i] < best) { best = a[i]; at = i }
//! ```
//!
//! In a race, an iteration that is skipped has read once, in the scan. For any other, only the loop's own read counts.

mod path;
mod scan;
mod steps;

use lanner_ir::{Binary, Block, Builder, Function, Op, Place, Type, Value};

use self::path::{IdlePath, Shape};
use self::scan::Vectors;
use super::{Nest, View, way_in};
use crate::memory::{Alias, Clobbers};
use crate::{Context, tidy};

/// With fewer idle iterations in a row, setting up the scan costs more than it saves.
const MIN_RUN: f32 = 8.0;
const MIN_LANES: u8 = 4;
/// A vector that is longer than most runs ends the scan at once, which the processor can guess.
const MAX_LANES_PER_IDLE_ITERATION: f32 = 4.0;
/// LLVM splits a vector that is wider than the processor's.
const MAX_VECTOR_BYTES: u8 = 64;
/// Aligning costs half a vector on average, so it is for scans that take at least this many.
const MIN_ALIGNED_VECTORS: f32 = 4.0;
/// Instructions on the idle path, states aside.
const MAX_SIZE: usize = 80;
/// A longer search may exceed what one scan covers, so it has to scan again.
const MAX_TRIPS_OF_ONE_SCAN: f32 = 4096.0;

pub fn run(f: &mut Function, cx: &Context) {
    if !cx.support.has_array_helpers() {
        return;
    }
    let nest = Nest::new(f);
    // The plans of two loops stay valid, since this pass renames nothing, and no two of these loops share a header.
    let mut plans = Vec::new();
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        if view.trips() < MIN_RUN || view.poll(f).is_none() {
            continue;
        }
        let Some(path) = IdlePath::find(f, &view) else { continue };
        let size = path.instructions(f).filter(|&value| !f[value].op.is_description()).count();
        if path.mean_run() >= MIN_RUN && size <= MAX_SIZE && !suits_loop_vectorizer(f, cx, &view, &path) {
            plans.push((view, path));
        }
    }
    for (view, path) in &plans {
        transform(f, cx, view, path);
    }
}

/// LLVM masks conditional stores and sums, and that costs the same however often the condition holds.
fn suits_loop_vectorizer(f: &Function, cx: &Context, view: &View, path: &IdlePath) -> bool {
    let blocks = &view.each.blocks;
    let exits = blocks.iter().flat_map(|&block| &f[block].end.edges).filter(|edge| !view.each.contains(edge.target));
    if !view.each.is_innermost || view.counted(f).is_none() || exits.count() > 1 {
        return false;
    }
    let clobbers = Clobbers::in_blocks(f, blocks, cx.meta);
    let is_rising = |value: Value| path.shape(view, value) == Some(Shape::Rising);
    let is_maskable = |value: Value| match f[value].op {
        Op::Store(access) => {
            access.place == Place::Element && f[f[value].args[2]].ty != Type::Ref && is_rising(f[value].args[1])
        }
        Op::Load(access) => {
            is_rising(*f[value].args.last().expect("a load has an address"))
                || Alias::of(&access).is_some_and(|alias| !clobbers.hits(alias))
        }
        Op::Guard(_) => f[f[value].args[0]].args.first().is_some_and(|&tested| is_rising(tested)),
        op => op == Op::Poll || !op.effects().required,
    };
    // `range-checks` leaves a check that seldom runs in the loop, and LLVM vectorizes no loop with an exit.
    let keeps_check = |&block: &Block| !view.runs_often(block) && tidy::has(f, block, |op| matches!(op, Op::Guard(_)));
    let is_counter_or_sum = |&param: &Value| view.induction(f, param).is_some() || is_integer_sum(f, view, param);
    view.instructions(f).all(is_maskable)
        && !blocks.iter().any(keeps_check)
        && f[view.each.header].params.iter().all(is_counter_or_sum)
}

/// Whether the loop does nothing with the parameter but add to it.
fn is_integer_sum(f: &Function, view: &View, param: Value) -> bool {
    let insts = view.instructions(f).map(|value| &f[value]);
    let mut users = insts.filter(|inst| !inst.op.is_description() && inst.args.contains(&param)).peekable();
    matches!(f[param].ty, Type::Int | Type::Long)
        && users.peek().is_some()
        && users.all(|inst| inst.op == Op::Binary(Binary::Add))
}

/// They have as many lanes as fit, and as the loop is likely to have elements for.
fn choose_vectors(f: &Function, view: &View, path: &IdlePath) -> Vectors {
    let run_to_bound = path.mean_run_to_bound(f, view);
    let most = run_to_bound.min(MAX_LANES_PER_IDLE_ITERATION * path.mean_run());
    let widths = path.lane_loads(f).map(|(_, kind)| 1 << kind.shift());
    let mut lanes = MAX_VECTOR_BYTES / widths.max().unwrap_or(1);
    while lanes > MIN_LANES && f32::from(lanes) > most {
        lanes /= 2;
    }
    Vectors { lanes, are_aligned: path.mean_run().min(run_to_bound) >= MIN_ALIGNED_VECTORS * f32::from(lanes) }
}

fn transform(f: &mut Function, cx: &Context, view: &View, path: &IdlePath) {
    let header = view.each.header;
    let poll = view.poll(f).expect("`run` takes only loops with a poll");
    let vectors = choose_vectors(f, view, path);
    f.here = f.position(poll);
    let (start, params) = view.add_block_ahead(f);
    if path.only_exits_are_busy(f, view) && view.trips() <= MAX_TRIPS_OF_ONE_SCAN {
        view.expect_few_trips(f);
    } else {
        // The scan becomes the start of each iteration, and takes the poll with it.
        Builder::at_end(f, start).jump(header, &params);
        let state = view.state_leaving(f, poll, start);
        Builder::at_end(f, start).emit(Op::Poll, Type::Void, &[state]);
        f.retain_insts(header, |_, value| value != poll);
        let back = way_in(f, view.latch).args.clone();
        Builder::at_end(f, view.latch).jump(start, &back);
    }
    scan::emit(Builder::at_end(f, start), cx.support, view, path, &params, vectors);
    f.here = None;
}
