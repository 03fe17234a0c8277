//! Whether a nest of two loops can be jammed, and gains by it.

use hashbrown::HashSet;
use lanner_ir::{Access, Binary, Block, Flow, Function, Op, Place, Type, Unary, Value, Values, lanes};

use crate::loops::counted::{Counted, Induction};
use crate::loops::{View, way_in};
use crate::memory::Alias;

/// Instructions, states aside.
const MAX_BODY: usize = 48;
const MAX_REST: usize = 120;
/// A body this small gets twice the lanes.
const SMALL_BODY: usize = 16;
const MIN_INNER_TRIPS: f32 = 4.0;
const VECTOR_LANES: i64 = 8;

pub struct Plan {
    pub lanes: i64,
    pub outer: Counted,
    pub inner: Counted,
    pub poll: Value,
    pub inductions: Vec<Induction>,
    /// What an outer iteration runs before the inner loop, and the inner loop behind its test.
    pub before: Vec<Value>,
    pub body: Vec<Value>,
    /// The rest, which ends with the latch.
    pub after: Vec<Block>,
    /// The inner header's arguments, first and later.
    pub entry: Values,
    pub back: Values,
    /// The inner loop's only store, and the load of the same element before it.
    pub update: Option<(Value, Value)>,
    /// Each array that is read early, with one that is written.
    pub distinct: Vec<(Value, Value)>,
    /// The inner loop runs once, with a lane of a vector for each iteration of the outer.
    pub is_in_vectors: bool,
}

impl Plan {
    pub fn new(f: &Function, view: &View) -> Option<Plan> {
        let nested: Vec<_> =
            view.each.blocks[1..].iter().filter_map(|&block| view.nest.loops.headed_by(block)).collect();
        let [nested] = nested[..] else { return None };
        let inside = view.nest.view(f, nested);
        let tested_first =
            |view: &View| view.counted(f).filter(|c| c.test == view.each.header && view.never_wraps(f, c));
        let (outer, inner) = (tested_first(view)?, tested_first(&inside)?);
        (outer.offset == 0 && f[outer.limit].ty == Type::Int).then_some(())?;

        let lead = straight(f, view, &outer, nested.header)?;
        let before: Vec<_> = f[outer.test].insts.iter().copied().chain(instructions(f, &lead)).collect();
        let body: Vec<_> = instructions(f, &straight(f, &inside, &inner, nested.header)?).collect();
        let is_after = |block: &Block| !nested.contains(*block) && !lead.contains(block);
        let after: Vec<_> = view.each.blocks[1..].iter().copied().filter(is_after).collect();
        let goes_on = |&from: &Block| {
            let is_ahead = |to| after.contains(&to) && !view.nest.cfg.is_retreating(from, to);
            from == view.latch || f[from].end.edges.iter().all(|edge| is_ahead(edge.target))
        };
        let exit = f[inner.test].end.edges[1 - inner.stay].target;
        (after.last() == Some(&view.latch) && after.contains(&exit) && after.iter().all(goes_on)).then_some(())?;

        let inductions = f[outer.test].params.iter().filter_map(|&param| view.induction(f, param)).collect();
        let [entry, back] = [inside.preheader, inside.latch].map(|block| way_in(f, block).args.clone());
        let (poll, update, distinct) = (view.poll(f)?, None, Vec::new());
        let mut plan = Plan {
            lanes: 4,
            outer,
            inner,
            poll,
            inductions,
            before,
            body,
            after,
            entry,
            back,
            update,
            distinct,
            is_in_vectors: false,
        };
        (plan.are_lanes_independent(f, view) && inside.trips() >= MIN_INNER_TRIPS).then_some(())?;
        plan.order_memory(f, view)?;

        let size = |all: &mut dyn Iterator<Item = Value>| all.filter(|&value| !f[value].op.is_description()).count();
        let body_size = size(&mut plan.body.iter().copied());
        let rest_size = size(&mut plan.before.iter().copied().chain(instructions(f, &plan.after)));
        let chains = f[inner.test].params.iter().filter(|&&param| f[param].ty.is_float()).count();
        if plan.update.is_none() && chains == 1 && body_size <= SMALL_BODY && view.trips() >= 32.0 {
            plan.lanes = 8;
        }
        if chains > 0
            && plan.fits_vectors(f, view)
            && rest_size <= MAX_REST
            && view.trips() >= 2.0 * VECTOR_LANES as f32
        {
            return Some(Plan { lanes: VECTOR_LANES, is_in_vectors: true, ..plan });
        }
        // The divider bounds such a loop, and LLVM gives it vectors only if it is not jammed.
        let divides = |&value: &Value| {
            f[value].ty.is_float() && matches!(f[value].op, Op::Binary(Binary::Div) | Op::Unary(Unary::Sqrt))
        };
        let gains = plan.update.is_some() || ((1..=3).contains(&chains) && !plan.body.iter().any(divides));
        (gains && body_size <= MAX_BODY && rest_size <= MAX_REST && view.trips() >= 2.0 * plan.lanes as f32)
            .then_some(plan)
    }

    /// Whether the lanes' inner loops read the same elements, and differ only in numbers that a vector can hold.
    fn fits_vectors(&self, f: &Function, view: &View) -> bool {
        let header = &f[self.inner.test];
        let carried = header.params.iter().copied().filter(|&param| param != self.inner.counter.param);
        let mut differing: HashSet<Value> = carried.collect();
        let inside: HashSet<Value> = header.params.iter().chain(&header.insts).chain(&self.body).copied().collect();
        if self.update.is_some() || differing.iter().any(|&param| !is_number(f[param].ty)) {
            return false;
        }
        for &value in header.insts.iter().chain(&self.body).filter(|&&value| !f[value].op.is_description()) {
            let is_own = |operand: Value| !inside.contains(&operand) && !is_steady(f, view, operand);
            let mut operands = f[value].args.iter().copied().filter(|&operand| f[operand].ty != Type::State);
            if operands.clone().any(|operand| is_own(operand) && !is_number(f[operand].ty)) {
                return false;
            }
            if operands.any(|operand| differing.contains(&operand) || is_own(operand)) {
                if !lanes::has_lane_form(f, &f[value]) {
                    return false;
                }
                differing.insert(value);
            }
        }
        let stays_in_lanes = |(param, next): (&Value, &Value)| differing.contains(param) == differing.contains(next);
        !differing.contains(&header.end.args[0]) && header.params.iter().zip(&self.back).all(stays_in_lanes)
    }

    /// Each runs the inner loop equally often, and needs nothing from the one before until then.
    fn are_lanes_independent(&self, f: &Function, view: &View) -> bool {
        let is_carried = |value: &Value| {
            f[self.outer.test].params.contains(value) && !self.inductions.iter().any(|i| i.param == *value)
        };
        let header = &f[self.inner.test].insts;
        let may_run_early = |&value: &Value| match f[value].op {
            op if op.is_description() || value == self.poll => true,
            _ if f[value].args.iter().any(is_carried) => false,
            Op::Guard(exit) => exit.speculative && !header.contains(&value),
            Op::Load(access) => Alias::of(&access).is_some() && !header.contains(&value),
            Op::Store(_) => self.body.contains(&value),
            op => !op.effects().varies,
        };
        self.before.iter().chain(header).chain(&self.body).all(may_run_early)
            && !self.entry.iter().chain(&self.back).any(is_carried)
            && [self.inner.counter.initial, self.inner.limit].iter().all(|&bound| is_steady(f, view, bound))
    }

    /// A lane's early loads pass the stores of the lanes before it.
    fn order_memory(&mut self, f: &Function, view: &View) -> Option<()> {
        let writes = |value: &Value| f[*value].op.effects().observable || f[*value].op.effects().safepoint;
        let after: Vec<_> = instructions(f, &self.after).collect();
        let stores: Vec<_> = self.body.iter().chain(&after).copied().filter(writes).collect();
        if let Some(&store) = stores.first().filter(|store| self.body.contains(store)) {
            // Memory is then ahead of every state but the last lane's.
            let is_quiet = |value: &Value| !f[*value].op.effects().varies;
            let has_guard = self.body.iter().any(|&value| matches!(f[value].op, Op::Guard(_)));
            (stores.len() == 1 && !has_guard && after.iter().all(is_quiet)).then_some(())?;
            let Op::Store(access @ Access { place: Place::Element, .. }) = f[store].op else { return None };
            let element = |value: Value| (f[value].args[0], plain_index(f, f[value].args[1]));
            let is_same = |value: &&Value| f[**value].op == Op::Load(access) && element(**value) == element(store);
            let load = *self.body.iter().take_while(|&&value| value != store).find(is_same)?;
            self.update = Some((load, store)).filter(|_| self.steps_alone(f, view, f[store].args[1]));
            self.update?;
        }
        for store in stores {
            let Op::Store(written) = f[store].op else { return None };
            let (alias, target) = (Alias::of(&written)?, f[store].args[0]);
            for &load in self.before.iter().chain(&self.body).filter(|&&value| self.update.is_none_or(|u| u.0 != value))
            {
                let Op::Load(read) = f[load].op else { continue };
                if crate::memory::Clobber::One(alias).hits(Alias::of(&read)?) {
                    let source = f[load].args[0];
                    let is_known_in_time = self.update.is_none() || !self.body.contains(&source);
                    let is_param =
                        f[self.inner.test].params.contains(&source) || f[self.inner.test].insts.contains(&source);
                    (source != target && view.is_invariant(target) && is_known_in_time && !is_param).then_some(())?;
                    self.distinct.extend((!self.distinct.contains(&(source, target))).then_some((source, target)));
                }
            }
            (self.update.is_none() || view.is_invariant(target)).then_some(())?;
        }
        Some(())
    }

    /// The index is the same in every lane, and never the same twice in one.
    fn steps_alone(&self, f: &Function, view: &View, index: Value) -> bool {
        let steps = |value| self.steps_alone(f, view, value);
        match (f[index].op, &f[index].args[..]) {
            _ if index == self.inner.counter.param => true,
            (Op::Unary(Unary::Convert), &[operand]) => {
                f[operand].ty == Type::Int && f[index].ty == Type::Long && steps(operand)
            }
            (Op::Binary(Binary::MulNoWrap), &[operand, factor]) => {
                f.as_integer(factor).is_some_and(|number| number != 0) && steps(operand)
            }
            (Op::Binary(Binary::Add | Binary::AddNoWrap), &[a, b]) => {
                (is_steady(f, view, b) && steps(a)) || (is_steady(f, view, a) && steps(b))
            }
            _ => false,
        }
    }
}

fn is_number(ty: Type) -> bool {
    matches!(ty, Type::Int | Type::Long | Type::Float | Type::Double)
}

/// An equal number. `range-checks` widens an index only from the check that it removes onward.
fn plain_index(f: &Function, index: Value) -> Value {
    let is = |value, number| f.as_integer(plain_index(f, value)) == Some(number);
    match (f[index].op, &f[index].args[..]) {
        (Op::Unary(Unary::Convert), &[operand]) if (f[operand].ty, f[index].ty) == (Type::Int, Type::Long) => operand,
        (Op::Binary(Binary::MulNoWrap), &[operand, factor]) if is(factor, 1) => plain_index(f, operand),
        (Op::Binary(Binary::AddNoWrap), &[operand, term]) if is(term, 0) => plain_index(f, operand),
        _ => index,
    }
}

/// The same in every iteration of the outer loop, although it may be computed there.
pub fn is_steady(f: &Function, view: &View, value: Value) -> bool {
    fn within(f: &Function, view: &View, value: Value, depth: usize) -> bool {
        let is_arithmetic = depth > 0 && matches!(f[value].op, Op::Unary(_) | Op::Binary(_));
        view.is_invariant(value)
            || (is_arithmetic && f[value].args.iter().all(|&operand| within(f, view, operand, depth - 1)))
    }
    within(f, view, value, 8)
}

/// The blocks from behind the loop's test up to `end`, if they only jump.
fn straight(f: &Function, view: &View, counted: &Counted, end: Block) -> Option<Vec<Block>> {
    let (mut blocks, mut next) = (Vec::new(), f[counted.test].end.edges[counted.stay].target);
    while next != end {
        let is_link = view.nest.cfg.predecessors(next).len() == 1 && f[next].params.is_empty();
        (is_link && f[next].end.flow == Flow::Jump).then(|| blocks.push(next))?;
        next = way_in(f, next).target;
    }
    Some(blocks)
}

fn instructions<'f>(f: &'f Function, blocks: &'f [Block]) -> impl Iterator<Item = Value> + 'f {
    blocks.iter().flat_map(|&block| &f[block].insts).copied()
}
