//! Vectorizes searches, which LLVM does not. Where a loop only steps through an array until an element passes a test,
//! a scan counts the iterations that would do nothing, and the loop starts behind them. It still makes every check
//! itself. Needs `hoist` to have made the array's length invariant.
//!
//! ```text
//! for (i = 0; i < n; i++)             for (i = scan<eq> a, x, min(n, a.length); i < n; i++)
//!   if (a[i] == x) break;       =>      if (a[i] == x) break;
//! ```

use lanner_frontend::intrinsics::Support;
use lanner_ir::{Access, Binary, Builder, Cond, Flow, Function, Op, Order, Place, Type, Unary, Value};
use lanner_metadata::Kind;

use super::counted::{Induction, split_constant};
use super::{Nest, View};

/// A shorter search is over before the scan has started.
const MIN_TRIPS: f32 = 6.0;

pub fn run(f: &mut Function, support: &Support) {
    let nest = Nest::new(f);
    for each in nest.loops.all.iter().filter(|it| it.is_innermost && !support.routines.is_empty()) {
        let view = nest.view(f, each);
        if view.trips() >= MIN_TRIPS
            && let Some(search) = Search::find(f, &view)
        {
            search.emit(f, &view, support);
        }
    }
}

/// An int that grows by one in each iteration: a parameter's first value, a constant, and perhaps an invariant.
#[derive(Clone, Copy)]
struct Rising(Value, i64, Option<Value>);

#[derive(Clone, Copy)]
struct Element {
    array: Value,
    index: Value,
    kind: Kind,
    is_unsigned: bool,
}

struct Search {
    inductions: Vec<Induction>,
    /// The loop goes on while each is that to its limit.
    limits: Vec<(Value, Rising, Cond, Value)>,
    /// And until the element is that to an invariant, or to another element.
    test: (Element, Cond, Result<Value, Element>),
}

impl Search {
    fn find(f: &Function, view: &View) -> Option<Search> {
        let inductions = f[view.each.header].params.iter().map(|&it| view.induction(f, it)).collect::<Option<_>>()?;
        let mut conditions = Vec::new();
        for &block in &view.each.blocks {
            for inst in f[block].insts.iter().map(|&it| &f[it]) {
                match inst.op {
                    Op::Guard(_) => conditions.push((inst.args[0], true)),
                    op if op.effects().required && op != Op::Poll => return None,
                    _ => {}
                }
            }
            let end = &f[block].end;
            match (&end.flow, end.edges.iter().position(|edge| !view.each.contains(edge.target))) {
                (Flow::Jump, _) => {}
                (Flow::Branch, Some(exit)) => conditions.push((end.args[0], exit == 1)),
                _ => return None,
            }
        }
        let (mut limits, mut tests) = (Vec::new(), Vec::new());
        for (condition, stays_if) in conditions {
            let (Op::Compare(cond), &[left, right]) = (f[condition].op, &f[condition].args[..]) else { return None };
            let stay = if stays_if { cond } else { cond.negated(f[left].ty) };
            let (left, stay, right) =
                if view.is_invariant(left) { (right, stay.swapped(), left) } else { (left, stay, right) };
            match rising(f, view, left).filter(|_| view.is_invariant(right)) {
                Some(it) if matches!(stay, Cond::Lt | Cond::Le | Cond::Below | Cond::Ne) => {
                    limits.push((left, it, stay, right))
                }
                _ => {
                    let other = if view.is_invariant(right) { Ok(right) } else { Err(element(f, right)?) };
                    tests.push((element(f, left)?, stay.negated(Type::Int), other));
                }
            }
        }
        let [test] = tests[..] else { return None };
        let search = Search { inductions, limits, test };
        let is_checked = |it: Element| view.is_invariant(it.array) && search.first_index(f, it).is_some();
        let is_alike = |it: Element| (it.kind, it.is_unsigned) == (test.0.kind, test.0.is_unsigned) && is_checked(it);
        (is_checked(test.0) && test.2.err().is_none_or(is_alike)).then_some(search)
    }

    /// Only if the element's bounds check is among the limits.
    fn first_index(&self, f: &Function, element: Element) -> Option<Rising> {
        let is_length = |it: Value| f[it].op == Op::ArrayLength && f[it].args[0] == element.array;
        self.limits.iter().find(|it| it.0 == element.index && it.2 == Cond::Below && is_length(it.3)).map(|it| it.1)
    }

    fn emit(&self, f: &mut Function, view: &View, support: &Support) -> Option<()> {
        let (element, cond, other) = self.test;
        let b = &mut Builder::at_end(f, view.preheader);
        let zero = b.long(0);
        let mut count = b.long(i32::MAX.into());
        for &(_, first, cond, limit) in &self.limits {
            let first = first.emit(b);
            let [first, limit] = [first, limit].map(|it| b.convert(it, Type::Long));
            // One short for `Le`, which the loop makes up for.
            let mut room = b.binary(Binary::Sub, limit, first);
            if cond == Cond::Below {
                let is_negative = b.compare_zero(Cond::Lt, first);
                room = b.select(is_negative, zero, room);
            }
            count = b.binary(Binary::Min, count, room);
        }
        if let Ok(value) = other {
            let lane = as_lane(b, element, value);
            let fits = b.compare(Cond::Eq, lane, value);
            count = b.select(fits, count, zero);
        }
        let count = b.binary(Binary::Max, count, zero);
        let (is_empty, count) = (b.compare_zero(Cond::Eq, count), b.convert(count, Type::Int));

        let mut args = Vec::new();
        for operand in [Err(element), other] {
            match operand {
                Ok(value) => args.push(value),
                Err(it) => {
                    // Even an empty scan needs an address in the array.
                    let (first, start) = (self.first_index(b.f, it)?.emit(b), b.int(0));
                    let first = b.select(is_empty, start, first);
                    args.extend(support.address(b, it.array, it.kind, first, it.kind.shift()));
                }
            }
        }
        args.push(count);
        let cond = if element.is_unsigned { unsigned(cond) } else { cond };
        let skipped = b.emit(Op::Scan(element.kind, cond), Type::Int, &args);
        for it in &self.inductions {
            let ty = b.f[it.param].ty;
            let (steps, stride) = (b.convert(skipped, ty), b.f.constant(lanner_ir::Const::integer(ty, it.stride)));
            let distance = b.binary(Binary::Mul, steps, stride);
            b.f[view.preheader].end.edges[0].args[it.index] = b.binary(Binary::Add, it.initial, distance);
        }
        // It is no longer worth optimizing.
        for &block in &view.each.blocks {
            if let [first, second] = &mut f[block].end.edges[..] {
                let leaves_first = if view.each.contains(first.target) { 0.4 } else { 0.6 };
                (first.probability, second.probability) = (leaves_first, 1.0 - leaves_first);
            }
        }
        Some(())
    }
}

impl Rising {
    fn emit(self, b: &mut Builder) -> Value {
        let offset = b.int(self.1 as i32);
        [Some(offset), self.2].into_iter().flatten().fold(self.0, |sum, term| b.binary(Binary::Add, sum, term))
    }
}

fn rising(f: &Function, view: &View, value: Value) -> Option<Rising> {
    let (base, offset) = split_constant(f, value);
    let (param, term) = match (f[base].op, &f[base].args[..]) {
        (Op::Binary(Binary::Add), &[a, b]) if view.is_invariant(a) => (b, Some(a)),
        (Op::Binary(Binary::Add), &[a, b]) if view.is_invariant(b) => (a, Some(b)),
        _ => (base, None),
    };
    let induction = view.induction(f, param).filter(|it| it.stride == 1 && f[param].ty == Type::Int)?;
    Some(Rising(induction.initial, offset, term))
}

fn element(f: &Function, value: Value) -> Option<Element> {
    match (f[value].op, &f[value].args[..]) {
        (Op::Load(Access { place: Place::Element, kind, order: Order::Plain, .. }), &[array, index]) => {
            matches!(Type::of(kind), Type::Int | Type::Long).then_some(Element {
                array,
                index,
                kind,
                is_unsigned: kind == Kind::Char,
            })
        }
        (Op::Binary(Binary::And), &[byte, mask]) if f.as_integer(mask) == Some(0xff) => {
            element(f, byte).filter(|it| it.kind == Kind::Byte).map(|it| Element { is_unsigned: true, ..it })
        }
        (Op::Unary(Unary::ToChar), &[inner]) => element(f, inner).filter(|it| it.is_unsigned),
        _ => None,
    }
}

/// The value, cut down to what an element can be.
fn as_lane(b: &mut Builder, element: Element, value: Value) -> Value {
    match element.kind {
        Kind::Byte if element.is_unsigned => {
            let mask = b.int(0xff);
            b.binary(Binary::And, value, mask)
        }
        Kind::Byte => b.unary(Unary::ToByte, value),
        Kind::Char => b.unary(Unary::ToChar, value),
        Kind::Short => b.unary(Unary::ToShort, value),
        _ => value,
    }
}

fn unsigned(cond: Cond) -> Cond {
    match cond {
        Cond::Lt => Cond::Below,
        Cond::Le => Cond::BelowEq,
        Cond::Gt => Cond::Above,
        Cond::Ge => Cond::AboveEq,
        other => other,
    }
}
