//! Checks that every cycle polls or calls a method that does, unless it is a short loop or a strip. Any other would
//! keep the whole VM waiting at its next safepoint.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use lanner_ir::{Binary, Block, Cond, Flow, Function, Op, Unary, Value, VerifyError};
use lanner_metadata::Symbols;
use petgraph::algo::toposort;
use petgraph::visit::NodeFiltered;

use super::counted::Counted;
use super::polls::{MAX_SHORT_TRIPS, STRIP, is_polling_call, is_short, is_short_nest};
use super::shrinking::runs_out_of_bits;
use super::{Nest, View, way_in};
use crate::tidy;

pub fn verify(f: &Function, symbols: &Symbols) -> Result<(), VerifyError> {
    let mut regular = f.clone();
    let nest = Nest::new(&mut regular);
    let f = &regular;
    let mut breaks_cycles = SecondaryMap::<Block, bool>::new();
    for &block in &nest.cfg.order {
        breaks_cycles[block] = tidy::has(f, block, |op| *op == Op::Poll || is_polling_call(op, symbols));
    }
    let guards = ShortLoopGuards::new(f);
    for each in nest.loops.all.iter().filter(|each| each.is_innermost) {
        let view = nest.view(f, each);
        breaks_cycles[view.latch] |=
            is_bounded_by_own_test(f, &view, &guards) || has_added_test(f, &view) || runs_out_of_bits(f, &view);
    }
    for each in nest.loops.all.iter().filter(|each| !each.is_innermost) {
        let view = nest.view(f, each);
        breaks_cycles[view.latch] |= is_short_nest(f, &view);
    }
    // The other blocks have a topological order unless they hold a cycle.
    match toposort(&NodeFiltered::from_fn(f, |block| !breaks_cycles[block]), None) {
        Ok(_) => Ok(()),
        Err(cycle) => Err(VerifyError { block: cycle.node_id(), problem: "it is in a cycle that never polls".into() }),
    }
}

fn is_strip_end(f: &Function, limit: Value, start: Value, stride: i64) -> bool {
    let Some((first, span)) = operands(f, limit, Op::Binary(Binary::Add)) else { return false };
    first == start && (f.as_integer(span) == Some(STRIP * stride) || is_clamped_span(f, span, stride))
}

/// Whether a span that is computed goes the counter's way, by at least 1 and at most a strip.
fn is_clamped_span(f: &Function, span: Value, stride: i64) -> bool {
    let is_negated = f[span].op == Op::Unary(Unary::Neg);
    let size = if is_negated { f[span].args[0] } else { span };
    let Some((raised, most)) = operands(f, size, Op::Binary(Binary::Min)) else { return false };
    let Some((_, least)) = operands(f, raised, Op::Binary(Binary::Max)) else { return false };
    is_negated == (stride < 0) && (f.as_integer(least), f.as_integer(most)) == (Some(1), Some(STRIP))
}

fn is_bounded_by_own_test(f: &Function, view: &View, guards: &ShortLoopGuards) -> bool {
    let Some(counted) = view.counted(f) else { return false };
    let limit = &f[counted.limit];
    let is_strip =
        limit.op == Op::Select && is_strip_end(f, limit.args[1], counted.counter.initial, counted.counter.stride);
    let is_bounded = is_short(f, &counted) || is_strip || is_capped(f, &counted) || guards.cover(view, &counted);
    view.never_wraps(f, &counted) && is_bounded
}

/// Whether the loop counts from zero to a limit that is at most a small constant, as a scan does.
fn is_capped(f: &Function, counted: &Counted) -> bool {
    let cap = operands(f, counted.limit, Op::Binary(Binary::Min)).and_then(|(_, cap)| f.as_integer(cap));
    let (starts_at_zero, stride) = (f.as_integer(counted.counter.initial) == Some(0), counted.counter.stride);
    starts_at_zero && stride > 0 && cap.is_some_and(|cap| cap <= MAX_SHORT_TRIPS * stride)
}

/// Whether strip mining gave the loop a second test, which leaves it at the end of a strip.
fn has_added_test(f: &Function, view: &View) -> bool {
    let counters: Vec<_> = f[view.each.header].params.iter().filter_map(|&param| view.induction(f, param)).collect();
    view.each.blocks.iter().any(|&block| {
        let end = &f[block].end;
        if end.flow != Flow::Branch || view.each.contains(end.edges[1].target) || !view.runs_every_iteration(block) {
            return false;
        }
        let Some((next, limit)) = operands(f, end.args[0], Op::Compare(Cond::Ne)) else { return false };
        counters.iter().any(|counter| {
            next == way_in(f, view.latch).args[counter.index] && is_strip_end(f, limit, counter.initial, counter.stride)
        })
    })
}

/// The two operands of a value, if it has this operation.
fn operands(f: &Function, value: Value, op: Op) -> Option<(Value, Value)> {
    (f[value].op == op).then(|| (f[value].args[0], f[value].args[1]))
}

/// The guards that `max(high, low) - low` is at most a constant, by `low` and `high`.
struct ShortLoopGuards(HashMap<(Value, Value), Vec<ShortLoopGuard>>);

struct ShortLoopGuard {
    block: Block,
    max_distance: i64,
}

impl ShortLoopGuards {
    fn new(f: &Function) -> ShortLoopGuards {
        let mut guards = HashMap::<_, Vec<_>>::new();
        for &block in &f.cfg().order {
            for inst in f[block].insts.iter().map(|&value| &f[value]) {
                if let Op::Guard(_) = inst.op
                    && let Some((distance, span)) = operands(f, inst.args[0], Op::Compare(Cond::BelowEq))
                    && let Some((end, start)) = operands(f, distance, Op::Binary(Binary::Sub))
                    && let Some((high, low)) = operands(f, end, Op::Binary(Binary::Max))
                    && let Some(max_distance) = f.as_integer(span)
                    && start == low
                {
                    guards.entry((low, high)).or_default().push(ShortLoopGuard { block, max_distance });
                }
            }
        }
        ShortLoopGuards(guards)
    }

    fn cover(&self, view: &View, counted: &Counted) -> bool {
        let short = 0..=MAX_SHORT_TRIPS * counted.counter.stride.abs();
        let mut guards = self.0.get(&counted.ends()).into_iter().flatten();
        guards.any(|guard| {
            short.contains(&guard.max_distance) && view.nest.dominators.dominates(guard.block, view.preheader)
        })
    }
}

#[cfg(test)]
mod tests {
    fn is_accepted(body: &str, limit: &str) -> bool {
        let text = format!(
            "b0(v0: int):\n jump b1(0)\nb1(v1: int):\n v2 = bool lt v1, {limit}\n branch v2, b2, b3\n\
             b2:\n {body}\n v3 = int add_no_wrap v1, 1\n jump b1(v3)\nb3:\n return"
        );
        super::verify(&lanner_ir::text::parse(&text).unwrap(), &crate::samples::symbols()).is_ok()
    }

    #[test]
    fn a_long_loop_must_poll() {
        assert!(is_accepted("v9 = state state<m0 0 at 0 0> _\n poll v9", "v0"));
        assert!(is_accepted("", "100"));
        assert!(!is_accepted("", "v0"));
        assert!(!is_accepted("", "1000000"));
    }

    #[test]
    fn only_a_call_that_is_sure_to_run_bytecode_counts_as_a_poll() {
        let calls =
            |callee| is_accepted(&format!("v9 = state state<m0 0 in_call 0 0> _\n call<{callee} unwind> v9"), "v0");
        assert!(calls("m0 static") && calls("m0 direct"));
        assert!(!calls("m0 virtual") && !calls("m0 interface"));
        assert!(!calls("m1 direct") && !calls("m2 static"));
    }
}
