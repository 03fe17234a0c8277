//! Replaces the bounds checks of a counted loop by checks of the first and last index, ahead of it. Then tells LLVM
//! what those prove: the counter and the indices do not overflow. Needs `hoist` to have made lengths invariant.
//!
//! ```text
//! for (i = 0; i < n; i++)               guard<hoisted_bounds> n <= 0 || (k >= 0 && n - 1 + k < a.length)
//!   guard (below i + k, a.length)  =>   for (i = 0; i < n; i++)
//!   load a, i + k                         load a, (long) i + (long) k
//! ```

use hashbrown::{HashMap, HashSet};
use lanner_frontend::Emitter;
use lanner_ir::{Access, Binary, Block, Builder, Cond, Const, Exit, Flow, Function, Op, Place, Type, Unary, Value};
use lanner_profile::Reason;

use super::counted::Counted;
use super::linear::{Line, Linear, Slope};
use super::{Nest, View, way_in_args_mut};
use crate::Context;

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    for each in &nest.loops.all {
        meet_in_the_middle(f, &nest.view(f, each));
        let view = nest.view(f, each);
        order_test(f, cx, &view);
        let Some((counted, poll)) = view.counted(f).zip(view.poll(f)) else { continue };
        let is_guarded = view.is_worth_speculating(f) && eliminate_checks(f, cx, &view, counted, poll).is_some();
        if !is_guarded && !cannot_overflow(&counted) {
            continue;
        }
        let stride = f.constant(Const::integer(f[counted.limit].ty, counted.counter.stride));
        let next = Builder::at_end(f, view.latch).binary(Binary::AddNoWrap, counted.counter.param, stride);
        way_in_args_mut(f, view.latch)[counted.counter.index] = next;
    }
}

/// Returns the loads that are now in bounds in every iteration that passes the test, whichever way it takes.
/// None if the counter may overflow, or leave the range of an `Int`.
pub(super) fn eliminate_checks(
    f: &mut Function,
    cx: &mut Context,
    view: &View,
    counted: Counted,
    poll: Value,
) -> Option<HashSet<Value>> {
    let insts = view.instructions(f).map(|value| &f[value]);
    let checks = insts.filter(|inst| matches!(inst.op, Op::Guard(Exit { reason: Reason::BoundsCheck, .. })));
    let indices: HashSet<_> = checks.filter_map(|check| f[check.args[0]].args.first().copied()).collect();
    if f[counted.limit].ty != Type::Int && indices.is_empty() {
        return None;
    }
    let state = view.state_leaving(f, poll, view.preheader);
    let mut e = cx.emitter(f, view.preheader);
    let range = Range::guarded(&mut e, &counted, state)?;
    let eliminator = Eliminator {
        e,
        view,
        counted,
        range,
        state,
        indices,
        groups: Vec::new(),
        group_numbers: HashMap::new(),
        wide: HashMap::new(),
        hoisted: HashSet::new(),
    };
    Some(eliminator.run())
}

/// `i < j`, where `i` rises and `j` falls by one, is `i < middle`.
fn meet_in_the_middle(f: &mut Function, view: &View) -> Option<()> {
    let (header, end) = (view.each.header, &f[view.each.header].end);
    let stay =
        1 - end.edges.iter().position(|edge| !view.each.contains(edge.target)).filter(|_| end.flow == Flow::Branch)?;
    let (Op::Compare(cond), &[left, right]) = (f[end.args[0]].op, &f[end.args[0]].args[..]) else { return None };
    let (rising, falling) = match if stay == 0 { cond } else { cond.negated(Type::Int) } {
        Cond::Lt => (view.induction(f, left)?, view.induction(f, right)?),
        Cond::Gt => (view.induction(f, right)?, view.induction(f, left)?),
        _ => return None,
    };
    if rising.stride != 1 || falling.stride != -1 || f[left].ty != Type::Int {
        return None;
    }
    let mut b = Builder::at_end(f, view.preheader);
    let (one, ends) = (b.int(1), [rising.initial, falling.initial].map(|end| b.convert(end, Type::Long)));
    let sum = ends.into_iter().fold(b.long(1), |sum, end| b.binary(Binary::Add, sum, end));
    let middle = b.binary(Binary::Shr, sum, one);
    let middle = b.convert(middle, Type::Int);
    b.block = header;
    f.terminator_args_mut(header)[0] = b.compare(if stay == 0 { Cond::Lt } else { Cond::Ge }, rising.param, middle);
    Some(())
}

/// An iterator goes on while its counter is not the limit. If it starts below, that is the same as while it is below.
fn order_test(f: &mut Function, cx: &mut Context, view: &View) -> Option<()> {
    let poll = view.poll(f).filter(|_| view.counted(f).is_none() && view.is_worth_speculating(f))?;
    let counted =
        view.tests(f).find(|counted| (counted.cond, counted.counter.stride, counted.offset) == (Cond::Ne, 1, 0))?;
    let state = view.state_leaving(f, poll, view.preheader);
    let mut e = cx.emitter(f, view.preheader);
    let exit = Some(e.exit(Reason::LoopLimit, state)).filter(|exit| exit.speculative)?;
    let starts_below = e.compare(Cond::Le, counted.counter.initial, counted.limit);
    e.guard(starts_below, exit, state);
    e.block = counted.test;
    f.terminator_args_mut(counted.test)[0] =
        e.compare(if counted.stay == 0 { Cond::Lt } else { Cond::Ge }, counted.counter.param, counted.limit);
    Some(())
}

fn cannot_overflow(counted: &Counted) -> bool {
    counted.counter.stride.abs() == 1 && counted.offset == 0 && matches!(counted.cond, Cond::Lt | Cond::Gt)
}

fn array_of(f: &Function, length: Value) -> Option<Value> {
    (f[length].op == Op::ArrayLength).then(|| f[length].args[0])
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
        let is_long = e.f[counted.limit].ty == Type::Long;
        if !exit.speculative && (is_long || !cannot_overflow(counted)) {
            return None;
        }
        let require_int = |e: &mut Emitter, exact| {
            let wrapped = e.convert(exact, Type::Int);
            let wrapped = e.convert(wrapped, Type::Long);
            let fits = e.compare(Cond::Eq, exact, wrapped);
            e.guard(fits, exit, state);
        };
        let stride = counted.counter.stride;
        let plus = |e: &mut Emitter, value, amount| {
            let amount = e.long(amount);
            e.binary(Binary::AddNoWrap, value, amount)
        };
        let [first, limit] = [counted.counter.initial, counted.limit].map(|end| e.convert(end, Type::Long));
        if is_long {
            [first, limit].into_iter().for_each(|end| require_int(e, end));
        }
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
                require_int(e, exact);
            }
        }
        Some(Range { first, is_entered, last_passing, last })
    }
}

/// What the checks of a group have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct GroupKey {
    slope: Slope,
    length: Value,
    reason: Reason,
    is_after_test: bool,
}

/// Checks that differ only by a constant need only their extremes tested.
struct Group {
    key: GroupKey,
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
    indices: HashSet<Value>,
    groups: Vec<Group>,
    group_numbers: HashMap<GroupKey, usize>,
    /// For a checked index: its exact form, and from where that is available.
    wide: HashMap<Value, (Block, Value)>,
    /// The array and the index of each check that is now made ahead of the loop.
    hoisted: HashSet<(Value, Value)>,
}

impl Eliminator<'_, '_> {
    fn run(mut self) -> HashSet<Value> {
        let mut loads_in_bounds = HashSet::new();
        for &block in &self.view.each.blocks {
            for value in std::mem::take(self.e.f.insts_mut(block)) {
                if self.eliminate(block, value).is_none() {
                    if self.is_load_in_bounds(value) {
                        loads_in_bounds.insert(value);
                    }
                    self.widen_index(block, value);
                    self.e.f.insts_mut(block).push(value);
                }
            }
        }
        self.e.block = self.view.preheader;
        std::mem::take(&mut self.groups).iter().for_each(|group| self.check(group));
        loads_in_bounds
    }

    /// An invariant length also shows that the array is not null.
    fn is_load_in_bounds(&self, value: Value) -> bool {
        let f = &*self.e.f;
        let (Op::Load(Access { place: Place::Element, .. }), &[array, index]) = (f[value].op, &f[value].args[..])
        else {
            return false;
        };
        let is_limited_by_array = array_of(f, self.counted.limit) == Some(array) && self.is_below_limit(index);
        is_limited_by_array || self.hoisted.contains(&(array, index))
    }

    /// Whether the loop's own test keeps the index between 0 and its limit.
    fn is_below_limit(&self, index: Value) -> bool {
        let counted = &self.counted;
        let starts_inside = self.e.f.as_integer(counted.counter.initial).is_some_and(|first| first >= 0);
        starts_inside && (index, counted.cond, counted.offset) == (counted.counter.param, Cond::Lt, 0)
    }

    fn eliminate(&mut self, block: Block, guard: Value) -> Option<()> {
        let (f, counted) = (&*self.e.f, &self.counted);
        let Op::Guard(Exit { reason, speculative: true }) = f[guard].op else { return None };
        let condition = &f[f[guard].args[0]];
        let (Op::Compare(cond), &[index, length]) = (condition.op, &condition.args[..]) else { return None };
        // Collections check an index themselves before they use it.
        let is_pruned = matches!(reason, Reason::Unreached | Reason::Unobserved);
        let is_own_check = is_pruned && cond == Cond::Lt && self.indices.contains(&index);
        if (reason, cond) != (Reason::BoundsCheck, Cond::Below) && !is_own_check {
            return None;
        }
        let is_after_test = self.view.is_after_test(f, counted, block);
        if is_after_test && length == counted.limit && self.is_below_limit(index) {
            return Some(());
        }

        let reason =
            if self.view.runs_every_iteration(block) { Reason::HoistedBounds } else { Reason::HoistedConditional };
        let may_hoist = self.view.is_invariant(length) && self.view.runs_often(block);
        if !may_hoist || !self.e.may_speculate(reason, self.state) {
            return None;
        }
        let is_widened = f[index].op == Op::Unary(Unary::Convert) && f[f[index].args[0]].ty == Type::Int;
        let index = if is_widened { f[index].args[0] } else { index };
        let Linear { slope, offset } = Linear::of(f, self.view, &counted.counter, index)?;
        let key = GroupKey { slope, length, reason, is_after_test };
        let at = *self.group_numbers.entry(key).or_insert_with_key(|key| {
            self.e.block = self.view.preheader;
            let line = key.slope.emit(&mut self.e);
            self.groups.push(Group { key: key.clone(), line, lowest: offset, highest: offset });
            self.groups.len() - 1
        });
        let group = &mut self.groups[at];
        (group.lowest, group.highest) = (group.lowest.min(offset), group.highest.max(offset));
        self.hoisted.extend(array_of(self.e.f, length).map(|array| (array, index)));
        self.e.block = block;
        self.wide.insert(index, (block, group.line.at(&mut self.e, self.counted.counter.param, offset)));
        Some(())
    }

    fn widen_index(&mut self, block: Block, value: Value) -> Option<()> {
        let zero = self.e.long(0);
        let f = &mut *self.e.builder.f;
        let wide = |index: Value| {
            let &(home, exact) = self.wide.get(&index)?;
            self.view.nest.dominators.dominates(home, block).then_some(exact)
        };
        match f[value].op {
            Op::Load(access) | Op::Store(access) if access.place == Place::Element => {
                f.set_operand(value, 1, wide(f[value].args[1])?);
            }
            Op::Unary(Unary::Convert) if f[value].ty == Type::Long => {
                f[value].args = [wide(f[value].args[0])?, zero][..].into();
                f[value].op = Op::Binary(Binary::Add);
            }
            _ => {}
        }
        Some(())
    }

    fn check(&mut self, group: &Group) {
        let Eliminator { e, range, .. } = self;
        let GroupKey { slope, length, reason, is_after_test } = &group.key;
        let length = if e.f[*length].ty == Type::Long && !slope.is_long {
            let most = e.long(i32::MAX.into());
            e.binary(Binary::Min, *length, most)
        } else {
            e.convert(*length, Type::Long)
        };
        let mut ends = [range.first, if *is_after_test { range.last_passing } else { range.last }];
        if (slope.scale > 0) != (self.counted.counter.stride > 0) {
            ends.reverse();
        }
        let mut holds = e.bool(true);
        for (counter, is_start) in ends.into_iter().zip([true, false]) {
            let (lowest, highest) = (group.line.at(e, counter, group.lowest), group.line.at(e, counter, group.highest));
            let tests = [
                (is_start || !slope.is_monotonic()).then(|| e.compare_zero(Cond::Ge, lowest)),
                (!is_start || !slope.is_monotonic()).then(|| e.compare(Cond::Lt, highest, length)),
                slope.is_long.then(|| e.compare_zero(Cond::Ge, highest)),
            ];
            holds = tests.into_iter().flatten().fold(holds, |all, test| e.binary(Binary::And, all, test));
        }
        if *is_after_test {
            let is_skipped = e.unary(Unary::Not, range.is_entered);
            holds = e.binary(Binary::Or, is_skipped, holds);
        }
        e.check(holds, *reason, self.state);
    }
}
