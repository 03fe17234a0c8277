//! Checks that every cycle polls or calls a method that does, unless it is a short loop or a strip. Any other would
//! keep the whole VM waiting at its next safepoint.

use cranelift_entity::SecondaryMap;
use lanner_ir::{Binary, Block, Cond, Flow, Function, Op, Value, VerifyError};
use lanner_metadata::Symbols;

use super::counted::Counted;
use super::polls::{MAX_SHORT_TRIPS, STRIP, is_polling_call, is_short};
use super::{Nest, View, way_in};
use crate::tidy;

pub fn verify(f: &Function, symbols: &Symbols) -> Result<(), VerifyError> {
    let f = &mut f.clone();
    let nest = Nest::new(f);
    let mut is_cut = SecondaryMap::<Block, bool>::new();
    for &block in &nest.cfg.order {
        is_cut[block] = tidy::has(f, block, |op| *op == Op::Poll || is_polling_call(op, symbols));
    }
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        is_cut[view.latch] |= each.is_innermost && is_bounded(f, &view);
    }
    // Peel off the blocks that nothing leads to. What stays is in or behind a cycle.
    let mut waiting = SecondaryMap::<Block, usize>::new();
    for &block in &nest.cfg.order {
        waiting[block] = nest.cfg.predecessors(block).iter().filter(|edge| !is_cut[edge.from]).count();
    }
    let mut ready: Vec<_> = nest.cfg.order.iter().copied().filter(|&block| waiting[block] == 0).collect();
    while let Some(block) = ready.pop() {
        for edge in f[block].end.edges.iter().filter(|_| !is_cut[block]) {
            waiting[edge.target] -= 1;
            ready.extend((waiting[edge.target] == 0).then_some(edge.target));
        }
    }
    let stuck = nest.cfg.order.iter().find(|&&block| waiting[block] > 0);
    stuck.map_or(Ok(()), |&block| Err(VerifyError { block, problem: "it is in a cycle that never polls".into() }))
}

fn is_bounded(f: &Function, view: &View) -> bool {
    let is_strip_end = |limit: Value, start: Value, stride: i64| {
        f[limit].op == Op::Binary(Binary::Add)
            && f[limit].args[0] == start
            && f.as_integer(f[limit].args[1]) == Some(STRIP * stride)
    };
    let by_own_test = view.counted(f).is_some_and(|it| {
        let is_strip =
            f[it.limit].op == Op::Select && is_strip_end(f[it.limit].args[1], it.counter.initial, it.counter.stride);
        view.never_wraps(f, &it) && (is_short(f, &it) || is_strip || is_guarded_short(f, view, &it))
    });
    let by_added_test = |&block: &Block| {
        let end = &f[block].end;
        let test =
            end.args.first().map(|&it| &f[it]).filter(|it| end.flow == Flow::Branch && it.op == Op::Compare(Cond::Ne));
        let mut counters = f[view.each.header].params.iter().filter_map(|&param| view.induction(f, param));
        view.runs_every_iteration(block)
            && test.is_some_and(|test| {
                !view.each.contains(end.edges[1].target)
                    && counters.any(|it| {
                        test.args[0] == way_in(f, view.latch).args[it.index]
                            && is_strip_end(test.args[1], it.initial, it.stride)
                    })
            })
    };
    by_own_test || view.each.blocks.iter().any(by_added_test)
}

fn is_guarded_short(f: &Function, view: &View, counted: &Counted) -> bool {
    let (low, high) = counted.ends();
    let operands = |value: Value, op| (f[value].op == op).then(|| (f[value].args[0], f[value].args[1]));
    let bounds = |condition| {
        let (distance, span) = operands(condition, Op::Compare(Cond::BelowEq))?;
        let (end, start) = operands(distance, Op::Binary(Binary::Sub))?;
        let is_small = (0..=MAX_SHORT_TRIPS * counted.counter.stride.abs()).contains(&f.as_integer(span)?);
        Some(is_small && start == low && operands(end, Op::Binary(Binary::Max))? == (high, low))
    };
    let before = view.nest.cfg.order.iter().filter(|&&it| view.nest.dominators.dominates(it, view.preheader));
    let mut insts = before.flat_map(|&block| &f[block].insts).map(|&it| &f[it]);
    insts.any(|it| matches!(it.op, Op::Guard(_)) && bounds(it.args[0]) == Some(true))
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
