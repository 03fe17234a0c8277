//! Recognizes induction variables, and the test that bounds one.

use lanner_ir::{Binary, Block, Builder, Cond, Const, Flow, Function, Op, Value};

use super::{View, way_in};

/// Keeps sums of strides and offsets far from overflow.
const MAX_STEP: u64 = 1 << 16;

/// A header parameter that grows by a constant.
#[derive(Clone, Copy)]
pub struct Induction {
    pub param: Value,
    pub index: usize,
    pub initial: Value,
    pub stride: i64,
}

/// The loop goes on while `counter + offset` is `cond` to `limit`.
#[derive(Clone, Copy)]
pub struct Counted {
    pub counter: Induction,
    pub offset: i64,
    /// `Lt` or `Le` if the stride is positive, else `Gt` or `Ge`.
    pub cond: Cond,
    pub limit: Value,
    pub test: Block,
    /// Which of the test's edges stays in the loop.
    pub stay: usize,
}

/// What a variable that starts at `first` and grows by `stride` holds after this many iterations.
pub fn advance(b: &mut Builder, first: Value, stride: i64, iterations: Value) -> Value {
    let ty = b.f[first].ty;
    let (count, stride) = (b.convert(iterations, ty), b.f.constant(Const::integer(ty, stride)));
    let distance = b.binary(Binary::Mul, count, stride);
    b.binary(Binary::Add, first, distance)
}

/// The value as another plus a small constant.
pub fn split_constant(f: &Function, value: Value) -> (Value, i64) {
    let inst = &f[value];
    let amount = matches!(inst.op, Op::Binary(Binary::Add | Binary::AddNoWrap)).then(|| f.as_integer(inst.args[1]));
    amount
        .flatten()
        .filter(|amount| amount.unsigned_abs() <= MAX_STEP)
        .map_or((value, 0), |amount| (inst.args[0], amount))
}

impl Counted {
    /// The counter's first value and the limit, with the one that is meant to be lower first.
    pub fn ends(&self) -> (Value, Value) {
        if self.counter.stride > 0 { (self.counter.initial, self.limit) } else { (self.limit, self.counter.initial) }
    }
}

impl View<'_> {
    /// Known once `range-checks` has run.
    pub(super) fn never_wraps(&self, f: &Function, counted: &Counted) -> bool {
        f[way_in(f, self.latch).args[counted.counter.index]].op == Op::Binary(Binary::AddNoWrap)
    }

    pub(super) fn induction(&self, f: &Function, param: Value) -> Option<Induction> {
        let index = f[self.each.header].params.iter().position(|&other| other == param)?;
        let (base, stride) = split_constant(f, way_in(f, self.latch).args[index]);
        (base == param && stride != 0).then(|| Induction {
            param,
            index,
            initial: way_in(f, self.preheader).args[index],
            stride,
        })
    }

    pub(super) fn counted(&self, f: &Function) -> Option<Counted> {
        self.tests(f).find(|test| match test.cond {
            Cond::Lt | Cond::Le => test.counter.stride > 0,
            Cond::Gt | Cond::Ge => test.counter.stride < 0,
            _ => false,
        })
    }

    /// As [`View::counted`], but with any condition.
    pub(super) fn tests(&self, f: &Function) -> impl Iterator<Item = Counted> {
        self.each
            .blocks
            .iter()
            .filter(|&&block| self.runs_every_iteration(block))
            .filter_map(|&block| self.counted_by(f, block))
    }

    fn counted_by(&self, f: &Function, test: Block) -> Option<Counted> {
        let end = &f[test].end;
        let (Flow::Branch, Op::Compare(cond)) = (&end.flow, f[*end.args.first()?].op) else { return None };
        let stay = 1 - end.edges.iter().position(|edge| !self.each.contains(edge.target))?;
        let [left, right] = f[end.args[0]].args[..] else { return None };
        let cond = if stay == 0 { cond } else { cond.negated(f[left].ty) };
        let (tested, cond, limit) =
            if self.is_invariant(right) { (left, cond, right) } else { (right, cond.swapped(), left) };
        let (param, offset) = split_constant(f, tested);
        let counter = self.induction(f, param).filter(|_| self.is_invariant(limit))?;
        Some(Counted { counter, offset, cond, limit, test, stay })
    }

    /// Whether the loop starts with its test, and has no other branch.
    pub(super) fn is_straight(&self, f: &Function, counted: &Counted) -> bool {
        counted.test == self.each.header && self.each.blocks[1..].iter().all(|&block| f[block].end.flow == Flow::Jump)
    }

    /// Whether the block runs only in iterations that passed the test.
    pub(super) fn is_after_test(&self, f: &Function, counted: &Counted, block: Block) -> bool {
        let body = f[counted.test].end.edges[counted.stay].target;
        self.nest.cfg.predecessors(body).len() == 1 && self.nest.dominators.dominates(body, block)
    }
}
