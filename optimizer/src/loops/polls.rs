//! Takes polls out of the way: a loop that always calls a method which polls, or is short, needs none; any other
//! innermost counted loop is run in strips with a poll between them, which leaves LLVM a loop that it can vectorize.
//!
//! ```text
//! while (i < n) {             do { end = min(n, i + STRIP);
//!   poll; body        =>           while (i < end) body
//! }                           } while (i < n && poll);
//! ```

use lanner_ir::{Binary, Block, Builder, Cond, Const, Dispatch, Edge, Function, Op, Type, Value};
use lanner_metadata::Symbols;
use lanner_profile::Reason;

use super::counted::{Counted, Induction};
use super::in_place::Update;
use super::shrinking::runs_out_of_bits;
use super::{MIN_SPECULATED_TRIPS, Nest, View, way_in};
use crate::{Context, tidy};

/// Iterations between polls. A multiple of every vector loop's step, so that only the last strip has a remainder.
pub(super) const STRIP: i64 = 8192;

/// A loop that is guarded to be short may run this many iterations, or instructions, whichever comes first.
pub(super) const MAX_SHORT_TRIPS: i64 = 1 << 16;
const MAX_SHORT_WORK: i64 = 1 << 21;
/// How far below its bound a loop's mean has to be.
const HEADROOM: f32 = 16.0;
/// The iterations of a nest that needs no poll. In a longer one the poll costs little, and `jam` needs it.
const MAX_NEST_TRIPS: u64 = 128;

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    // Only innermost loops change shape, and no two of those share a block.
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        let Some(poll) = view.poll(f) else { continue };
        let calls =
            |&block: &Block| view.runs_every_iteration(block) && tidy::has(f, block, |op| is_polling_call(op, cx.meta));
        let is_short = if each.is_innermost { runs_out_of_bits(f, &view) } else { is_short_nest(f, &view) };
        let is_needless = is_short || each.blocks.iter().any(calls);
        if is_needless || (each.is_innermost && strip_mine(f, cx, &view, poll).is_some()) {
            f.retain_insts(each.header, |_, value| value != poll);
        }
    }
}

/// Bytecode polls as it returns, whether it is interpreted or compiled. The VM runs some intrinsics and the method
/// handle linkers in code of its own that does not, and a virtual or interface call may reach one of those.
pub(super) fn is_polling_call(op: &Op, symbols: &Symbols) -> bool {
    let Op::Call(call) = op else { return false };
    let callee = symbols.method(call.method);
    matches!(call.dispatch, Dispatch::Static | Dispatch::Direct) && !callee.is_intrinsic && callee.code_size > 0
}

/// None if the poll has to stay.
fn strip_mine(f: &mut Function, cx: &mut Context, view: &View, poll: Value) -> Option<()> {
    let header = view.each.header;
    let counted = view.counted(f).filter(|counted| view.never_wraps(f, counted))?;
    let has_safepoint = |&block: &Block| tidy::has(f, block, |op| op.effects().safepoint && *op != Op::Poll);
    let may_add_test = !view.each.blocks.iter().any(has_safepoint);
    // The header runs twice at the end of a strip.
    let may_shorten_test =
        counted.test == header && counted.offset == 0 && !tidy::has(f, header, |op| op.effects().observable);
    if let Some(update) = Update::find(f, view, &counted).filter(|_| may_shorten_test) {
        let span = update.span(&mut Builder::at_end(f, view.preheader), &counted);
        shorten_test(f, view, &counted, span, poll);
        return Some(());
    }
    if is_short(f, &counted) {
        return Some(());
    }
    // A poll on the back edge of a loop that hardly repeats costs less than a guard, and cannot fail.
    if view.trips() >= MIN_SPECULATED_TRIPS && guard_short(f, cx, view, &counted, poll).is_some() {
        return Some(());
    }
    // Setting up a strip would cost more than the polls.
    if !view.is_worth_speculating(f) {
        return None;
    }
    let span = f.constant(Const::integer(f[counted.limit].ty, STRIP * counted.counter.stride));
    if may_shorten_test {
        shorten_test(f, view, &counted, span, poll);
    } else if may_add_test {
        add_test(f, view, &counted.counter, span, poll);
    } else {
        // A second test costs as much as the poll, and only spares LLVM a safepoint.
        return None;
    }
    Some(())
}

/// Speculates that a loop which was short so far stays so.
fn guard_short(f: &mut Function, cx: &mut Context, view: &View, counted: &Counted, poll: Value) -> Option<()> {
    let size: usize = view.each.blocks.iter().map(|&block| f[block].insts.len()).sum();
    let bound = MAX_SHORT_TRIPS.min(MAX_SHORT_WORK / size as i64);
    let is_far_below = view.trips() * HEADROOM <= bound as f32;
    if !is_far_below {
        return None;
    }
    let state = view.state_leaving(f, poll, view.preheader);
    let mut e = cx.emitter(f, view.preheader);
    let exit = Some(e.exit(Reason::ShortLoop, state)).filter(|exit| exit.speculative)?;
    let (low, high) = counted.ends();
    let high = e.binary(Binary::Max, high, low);
    let distance = e.binary(Binary::Sub, high, low);
    let span = (bound * counted.counter.stride.abs()).min(i32::MAX.into());
    let span = e.builder.f.constant(Const::integer(e.f[low].ty, span));
    let is_short = e.compare(Cond::BelowEq, distance, span);
    e.guard(is_short, exit, state);
    Some(())
}

pub(super) fn is_short(f: &Function, counted: &Counted) -> bool {
    constant_trips(f, counted).is_some_and(|trips| trips <= STRIP as u64)
}

fn constant_trips(f: &Function, counted: &Counted) -> Option<u64> {
    let (first, limit) = (f.as_integer(counted.counter.initial)?, f.as_integer(counted.limit)?);
    Some(first.abs_diff(limit) / counted.counter.stride.unsigned_abs())
}

/// Whether the loop and all those inside it have constant lengths, and together run only briefly.
pub(super) fn is_short_nest(f: &Function, view: &View) -> bool {
    let mut product: u64 = 1;
    for &block in &view.each.blocks {
        let Some(each) = view.nest.loops.headed_by(block) else { continue };
        // The loop over a strip has no preheader in these analyses.
        if f[each.entries[0].from].end.edges[0].target != block {
            return false;
        }
        let inner = view.nest.view(f, each);
        let trips = inner.counted(f).filter(|it| inner.never_wraps(f, it)).and_then(|it| constant_trips(f, &it));
        product = product.saturating_mul(trips.map_or(u64::MAX, |trips| trips.saturating_add(1)));
        if product > MAX_NEST_TRIPS {
            return false;
        }
    }
    true
}

/// Puts a block before the header at which each strip starts. Returns it, the counter there, and the strip's end.
fn open_strip(f: &mut Function, view: &View, counter: &Induction, span: Value) -> (Block, Value, Value) {
    let (header, (outer, params)) = (view.each.header, view.add_block_ahead(f));
    let start = params[counter.index];
    let mut b = Builder::at_end(f, outer);
    b.jump(header, &params);
    (outer, start, b.binary(Binary::Add, start, span))
}

/// The loop's own test also ends the strip.
fn shorten_test(f: &mut Function, view: &View, counted: &Counted, span: Value, poll: Value) {
    let (outer, start, strip_end) = open_strip(f, view, &counted.counter, span);
    let mut b = Builder::at_end(f, outer);
    let is_before = if counted.counter.stride > 0 { Cond::Lt } else { Cond::Gt };
    let (has_not_wrapped, ends_first) =
        (b.compare(is_before, start, strip_end), b.compare(is_before, strip_end, counted.limit));
    let is_long = b.binary(Binary::And, has_not_wrapped, ends_first);
    let limit = b.select(is_long, strip_end, counted.limit);

    let header = view.each.header;
    let (edges, params) = (b.f[header].end.edges.clone(), b.f[header].params.clone());
    let (stay, exit) = (edges[counted.stay].clone(), edges[1 - counted.stay].clone());
    let (strip_done, again) = (b.f.add_block(), b.f.add_block());
    b.block = header;
    let stays = b.compare(counted.cond, counted.counter.param, limit);
    // A loop that was never seen to end still ends its strips.
    b.branch(stays, stay.probability.min(1.0 - 1.0 / STRIP as f32), stay, Edge::to(strip_done, &[]));

    b.block = strip_done;
    let has_more = b.compare(counted.cond, counted.counter.param, counted.limit);
    let share = 1.0 / (1.0 + exit.probability * STRIP as f32);
    b.branch(has_more, share, Edge::to(again, &[]), exit);
    b.block = again;
    b.emit(Op::Poll, Type::Void, &[b.f[poll].args[0]]);
    b.jump(outer, &params);
}

/// A second test, at the latch. Comparing for equality holds up when the counter wraps.
fn add_test(f: &mut Function, view: &View, counter: &Induction, span: Value, poll: Value) {
    let (outer, _, strip_end) = open_strip(f, view, counter, span);
    let (back, again) = (way_in(f, view.latch).clone(), f.add_block());
    Builder::at_end(f, again).jump(outer, &back.args);
    let state = view.state_leaving(f, poll, again);
    Builder::at_end(f, again).emit(Op::Poll, Type::Void, &[state]);

    let mut b = Builder::at_end(f, view.latch);
    let stays = b.compare(Cond::Ne, back.args[counter.index], strip_end);
    b.branch(stays, 1.0 - 1.0 / STRIP as f32, back, Edge::to(again, &[]));
}
