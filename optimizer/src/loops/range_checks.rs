//! Replaces the bounds checks of a counted loop by checks of the first and last index, ahead of it. Then tells LLVM
//! what those prove: the counter and the indices do not overflow. Needs `hoist` to have made lengths invariant.
//!
//! ```text
//! for (i = 0; i < n; i++)               guard<hoisted_bounds> n <= 0 || (k >= 0 && n - 1 + k < a.length)
//!   guard (below i + k, a.length)  =>   for (i = 0; i < n; i++)
//!   load a, i + k                         load a, (long) i + (long) k
//! ```

use hashbrown::HashMap;
use lanner_frontend::Emitter;
use lanner_ir::{Binary, Block, Builder, Cond, Const, Exit, Function, Op, Place, Type, Unary, Value};
use lanner_profile::Reason;

use super::counted::Counted;
use super::linear::{Line, Linear, Slope};
use super::{Nest, View};
use crate::Context;

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        order_test(f, cx, &view);
        let Some((counted, poll)) = view.counted(f).zip(view.poll(f)) else { continue };
        let may_speculate = f[counted.limit].ty == Type::Int && view.is_worth_speculating(f);
        if !may_speculate && !cannot_overflow(&counted) {
            continue;
        }
        if may_speculate {
            let state = view.state_leaving(f, poll, view.preheader);
            let mut e = cx.emitter(f, view.preheader);
            let Some(range) = Range::guarded(&mut e, &counted, state) else { continue };
            let guards = each.blocks.iter().flat_map(|&block| &e.f[block].insts).map(|&it| &e.f[it]);
            let checks = guards.filter(|it| matches!(it.op, Op::Guard(Exit { reason: Reason::BoundsCheck, .. })));
            let indices = checks.filter_map(|it| e.f[it.args[0]].args.first().copied()).collect();
            Eliminator { e, view: &view, counted, range, state, indices, groups: Vec::new(), wide: HashMap::new() }
                .run();
        }
        let stride = f.constant(Const::integer(f[counted.limit].ty, counted.counter.stride));
        let next = Builder::at_end(f, view.latch).binary(Binary::AddNoWrap, counted.counter.param, stride);
        f[view.latch].end.edges[0].args[counted.counter.index] = next;
    }
}

/// An iterator goes on while its counter is not the limit. If it starts below, that is the same as while it is below.
fn order_test(f: &mut Function, cx: &mut Context, view: &View) -> Option<()> {
    let poll = view.poll(f).filter(|_| view.counted(f).is_none() && view.is_worth_speculating(f))?;
    let it = view.tests(f).find(|it| (it.cond, it.counter.stride, it.offset) == (Cond::Ne, 1, 0))?;
    let state = view.state_leaving(f, poll, view.preheader);
    let mut e = cx.emitter(f, view.preheader);
    let exit = Some(e.exit(Reason::LoopLimit, state)).filter(|it| it.speculative)?;
    let starts_below = e.compare(Cond::Le, it.counter.initial, it.limit);
    e.guard(starts_below, exit, state);
    e.block = it.test;
    f[it.test].end.args[0] = e.compare(if it.stay == 0 { Cond::Lt } else { Cond::Ge }, it.counter.param, it.limit);
    Some(())
}

fn cannot_overflow(counted: &Counted) -> bool {
    counted.counter.stride.abs() == 1 && counted.offset == 0 && matches!(counted.cond, Cond::Lt | Cond::Gt)
}

/// The counter's values, as `Long`s.
struct Range {
    first: Value,
    /// Whether `first` passes the test.
    is_entered: Value,
    /// The last that passes, if any does.
    last_passing: Value,
    /// The one that fails.
    last: Value,
}

impl Range {
    /// None if the counter may overflow.
    fn guarded(e: &mut Emitter, counted: &Counted, state: Value) -> Option<Range> {
        let exit = e.exit(Reason::LoopLimit, state);
        if !exit.speculative && !cannot_overflow(counted) {
            return None;
        }
        let stride = counted.counter.stride;
        let plus = |e: &mut Emitter, value, amount| {
            let amount = e.long(amount);
            e.binary(Binary::AddNoWrap, value, amount)
        };
        let [first, limit] = [counted.counter.initial, counted.limit].map(|it| e.convert(it, Type::Long));
        let strictness = if matches!(counted.cond, Cond::Lt | Cond::Gt) { stride.signum() } else { 0 };
        let bound = plus(e, limit, -counted.offset - strictness);
        let is_entered = e.compare(if stride > 0 { Cond::Le } else { Cond::Ge }, first, bound);
        let (distance, step) = (e.binary(Binary::Sub, bound, first), e.long(stride));
        let excess = e.binary(Binary::Rem, distance, step);
        let last_passing = e.binary(Binary::Sub, bound, excess);
        let beyond = plus(e, last_passing, stride);
        let last = e.select(is_entered, beyond, first);
        if !cannot_overflow(counted) {
            for (end, offset) in [(first, counted.offset), (last, 0), (last, counted.offset)] {
                let exact = plus(e, end, offset);
                let wrapped = e.convert(exact, Type::Int);
                let wrapped = e.convert(wrapped, Type::Long);
                let fits = e.compare(Cond::Eq, exact, wrapped);
                e.guard(fits, exit, state);
            }
        }
        Some(Range { first, is_entered, last_passing, last })
    }
}

/// Checks that differ only by a constant need only their extremes tested.
struct Group {
    key: (Slope, Value, Reason, bool),
    line: Line,
    lowest: i64,
    highest: i64,
}

struct Eliminator<'a, 'vm> {
    e: Emitter<'a, 'vm>,
    view: &'a View<'a>,
    counted: Counted,
    range: Range,
    state: Value,
    /// Those that a bounds check tests.
    indices: Vec<Value>,
    groups: Vec<Group>,
    /// For a checked index: its exact form, and from where that is available.
    wide: HashMap<Value, (Block, Value)>,
}

impl Eliminator<'_, '_> {
    fn run(mut self) {
        for &block in &self.view.each.blocks {
            for value in std::mem::take(&mut self.e.f[block].insts) {
                if self.eliminate(block, value).is_none() {
                    self.widen_index(block, value);
                    self.e.f[block].insts.push(value);
                }
            }
        }
        self.e.block = self.view.preheader;
        std::mem::take(&mut self.groups).iter().for_each(|group| self.check(group));
    }

    fn eliminate(&mut self, block: Block, guard: Value) -> Option<()> {
        let (f, counted) = (&*self.e.f, &self.counted);
        let Op::Guard(Exit { reason, speculative: true }) = f[guard].op else { return None };
        let condition = &f[f[guard].args[0]];
        let (Op::Compare(cond), &[index, length]) = (condition.op, &condition.args[..]) else { return None };
        // Collections check an index themselves before they use it.
        let is_own_check = (reason, cond) == (Reason::Unreached, Cond::Lt) && self.indices.contains(&index);
        ((reason, cond) == (Reason::BoundsCheck, Cond::Below) || is_own_check).then_some(())?;
        let is_after_test = self.view.is_after_test(f, counted, block);
        let starts_inside = f.as_integer(counted.counter.initial).is_some_and(|it| it >= 0);
        if (index, length, counted.cond, counted.offset) == (counted.counter.param, counted.limit, Cond::Lt, 0)
            && is_after_test
            && starts_inside
        {
            return Some(());
        }

        let reason =
            if self.view.runs_every_iteration(block) { Reason::HoistedBounds } else { Reason::HoistedConditional };
        let may_hoist = self.view.is_invariant(length) && self.view.runs_often(block) && f[index].ty == Type::Int;
        if !may_hoist || !self.e.may_speculate(reason, self.state) {
            return None;
        }
        let Linear { slope, offset } = Linear::of(f, self.view, &counted.counter, index)?;
        let key = (slope, length, reason, is_after_test);
        let at = self.groups.iter().position(|it| it.key == key).unwrap_or_else(|| {
            self.e.block = self.view.preheader;
            self.groups.push(Group { line: key.0.emit(&mut self.e), key, lowest: offset, highest: offset });
            self.groups.len() - 1
        });
        let group = &mut self.groups[at];
        (group.lowest, group.highest) = (group.lowest.min(offset), group.highest.max(offset));
        self.e.block = block;
        self.wide.insert(index, (block, group.line.at(&mut self.e, self.counted.counter.param, offset)));
        Some(())
    }

    fn widen_index(&mut self, block: Block, value: Value) {
        let inst = &mut self.e.f[value];
        if let Op::Load(access) | Op::Store(access) = inst.op
            && access.place == Place::Element
            && let Some(&(home, wide)) = self.wide.get(&inst.args[1])
            && self.view.nest.dominators.dominates(home, block)
        {
            inst.args[1] = wide;
        }
    }

    fn check(&mut self, group: &Group) {
        let (e, range, (_, length, reason, is_after_test)) = (&mut self.e, &self.range, &group.key);
        let length = e.convert(*length, Type::Long);
        let mut holds = e.bool(true);
        for counter in [range.first, if *is_after_test { range.last_passing } else { range.last }] {
            let (lowest, highest) = (group.line.at(e, counter, group.lowest), group.line.at(e, counter, group.highest));
            for test in [e.compare_zero(Cond::Ge, lowest), e.compare(Cond::Lt, highest, length)] {
                holds = e.binary(Binary::And, holds, test);
            }
        }
        if *is_after_test {
            let is_skipped = e.unary(Unary::Not, range.is_entered);
            holds = e.binary(Binary::Or, is_skipped, holds);
        }
        e.check(holds, *reason, self.state);
    }
}
