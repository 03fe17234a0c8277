//! Vectorizes searches, which LLVM does not. Where a loop only steps through an array until an element passes a test,
//! a scan counts the iterations that would do nothing, and the loop starts behind them. It still makes every check
//! itself. Needs `hoist` to have made the array's length invariant. The pass's name is `skip`.
//!
//! ```text
//! for (i = 0; i < n; i++)             for (i = scan<eq> a, x, min(n, a.length); i < n; i++)
//!   if (a[i] == x) break;       =>      if (a[i] == x) break;
//! ```

use lanner_frontend::intrinsics::Support;
use lanner_ir::{Access, Binary, Builder, Cond, Flow, Function, Op, Order, Place, Type, Unary, Value};
use lanner_metadata::Kind;

use super::counted::{Induction, advance, split_constant};
use super::{Nest, View, way_in_args_mut};

/// A shorter search is over before the scan has started.
const MIN_TRIPS: f32 = 6.0;

pub fn run(f: &mut Function, support: &Support) {
    let nest = Nest::new(f);
    for each in nest.loops.all.iter().filter(|each| each.is_innermost && support.has_array_helpers()) {
        let view = nest.view(f, each);
        if view.trips() >= MIN_TRIPS
            && let Some(search) = Search::find(f, &view)
        {
            search.emit(f, &view, support);
        }
    }
}

/// An int that grows by one in each iteration. In the first, it is the sum of these.
#[derive(Clone, Copy)]
struct Rising {
    initial: Value,
    offset: i64,
    invariant: Option<Value>,
}

/// The loop goes on while `tested` is `cond` to `limit`.
#[derive(Clone, Copy)]
struct Bound {
    tested: Value,
    rising: Rising,
    cond: Cond,
    limit: Value,
}

#[derive(Clone, Copy)]
struct Element {
    array: Value,
    index: Value,
    kind: Kind,
    is_unsigned: bool,
}

#[derive(Clone, Copy)]
enum Operand {
    Invariant(Value),
    Element(Element),
}

/// The search ends when `element` is `cond` to `other`.
#[derive(Clone, Copy)]
struct Match {
    element: Element,
    cond: Cond,
    other: Operand,
}

struct Search {
    inductions: Vec<Induction>,
    bounds: Vec<Bound>,
    wanted: Match,
}

/// Each condition that the loop tests, with the outcome on which it goes on. None if the loop does anything else.
fn conditions(f: &Function, view: &View) -> Option<Vec<(Value, bool)>> {
    let mut conditions = Vec::new();
    for &block in &view.each.blocks {
        for inst in f[block].insts.iter().map(|&value| &f[value]) {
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
    Some(conditions)
}

impl Search {
    fn find(f: &Function, view: &View) -> Option<Search> {
        let params = &f[view.each.header].params;
        let inductions = params.iter().map(|&param| view.induction(f, param)).collect::<Option<_>>()?;
        let mut bounds = Vec::new();
        let mut matches = Vec::new();
        for (condition, stays_if) in conditions(f, view)? {
            let (Op::Compare(cond), &[left, right]) = (f[condition].op, &f[condition].args[..]) else { return None };
            let stay = if stays_if { cond } else { cond.negated(f[left].ty) };
            let (left, stay, right) =
                if view.is_invariant(left) { (right, stay.swapped(), left) } else { (left, stay, right) };
            match rising(f, view, left).filter(|_| view.is_invariant(right)) {
                Some(rising) if matches!(stay, Cond::Lt | Cond::Le | Cond::Below | Cond::Ne) => {
                    bounds.push(Bound { tested: left, rising, cond: stay, limit: right });
                }
                _ => {
                    let other = if view.is_invariant(right) {
                        Operand::Invariant(right)
                    } else {
                        Operand::Element(element(f, right)?)
                    };
                    matches.push(Match { element: element(f, left)?, cond: stay.negated(Type::Int), other });
                }
            }
        }
        let [wanted] = matches[..] else { return None };
        let search = Search { inductions, bounds, wanted };
        let is_checked =
            |element: Element| view.is_invariant(element.array) && search.first_index(f, element).is_some();
        let can_scan_other = match wanted.other {
            Operand::Invariant(_) => true,
            Operand::Element(other) => {
                other.kind == wanted.element.kind
                    && other.is_unsigned == wanted.element.is_unsigned
                    && is_checked(other)
            }
        };
        (is_checked(wanted.element) && can_scan_other).then_some(search)
    }

    /// None unless the element's bounds check is among the bounds.
    fn first_index(&self, f: &Function, element: Element) -> Option<Rising> {
        let is_length = |limit: Value| f[limit].op == Op::ArrayLength && f[limit].args[0] == element.array;
        let is_check =
            |bound: &&Bound| bound.tested == element.index && bound.cond == Cond::Below && is_length(bound.limit);
        self.bounds.iter().find(is_check).map(|bound| bound.rising)
    }

    /// How many iterations the scan may cover, as a `Long` that fits an `Int` and is not negative.
    fn emit_count(&self, b: &mut Builder) -> Value {
        let zero = b.long(0);
        let mut count = b.long(i32::MAX.into());
        for bound in &self.bounds {
            let first = bound.rising.emit(b);
            let [first, limit] = [first, bound.limit].map(|end| b.convert(end, Type::Long));
            // This is one short for `Le`, which the loop makes up for.
            let mut room = b.binary(Binary::Sub, limit, first);
            if bound.cond == Cond::Below {
                let is_negative = b.compare_zero(Cond::Lt, first);
                room = b.select(is_negative, zero, room);
            }
            count = b.binary(Binary::Min, count, room);
        }
        if let Operand::Invariant(value) = self.wanted.other {
            let lane = as_lane(b, self.wanted.element, value);
            let fits = b.compare(Cond::Eq, lane, value);
            count = b.select(fits, count, zero);
        }
        b.binary(Binary::Max, count, zero)
    }

    fn emit(&self, f: &mut Function, view: &View, support: &Support) {
        let Match { element, cond, other } = self.wanted;
        let b = &mut Builder::at_end(f, view.preheader);
        let count = self.emit_count(b);
        let is_empty = b.compare_zero(Cond::Eq, count);
        let count = b.convert(count, Type::Int);

        let mut args = Vec::new();
        for operand in [Operand::Element(element), other] {
            match operand {
                Operand::Invariant(value) => args.push(value),
                Operand::Element(scanned) => {
                    let first = self.first_index(b.f, scanned).expect("`find` takes only checked elements").emit(b);
                    // Even an empty scan needs an address in the array.
                    let start = b.int(0);
                    let first = b.select(is_empty, start, first);
                    args.extend(support.address(b, scanned.array, scanned.kind, first, scanned.kind.shift()));
                }
            }
        }
        args.push(count);
        let cond = if element.is_unsigned { unsigned(cond) } else { cond };
        let skipped = b.emit(Op::Scan(element.kind, cond), Type::Int, &args);
        for induction in &self.inductions {
            let start = advance(b, induction.initial, induction.stride, skipped);
            way_in_args_mut(b.f, view.preheader)[induction.index] = start;
        }
        view.expect_few_trips(f);
    }
}

impl Rising {
    fn emit(self, b: &mut Builder) -> Value {
        let offset = b.int(self.offset as i32);
        let sum = b.binary(Binary::Add, self.initial, offset);
        self.invariant.map_or(sum, |term| b.binary(Binary::Add, sum, term))
    }
}

fn rising(f: &Function, view: &View, value: Value) -> Option<Rising> {
    let (base, offset) = split_constant(f, value);
    let (param, invariant) = match (f[base].op, &f[base].args[..]) {
        (Op::Binary(Binary::Add), &[a, b]) if view.is_invariant(a) => (b, Some(a)),
        (Op::Binary(Binary::Add), &[a, b]) if view.is_invariant(b) => (a, Some(b)),
        _ => (base, None),
    };
    let induction = view.induction(f, param).filter(|induction| induction.stride == 1 && f[param].ty == Type::Int)?;
    Some(Rising { initial: induction.initial, offset, invariant })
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
        (Op::Binary(Binary::And), &[byte, mask]) if f.as_integer(mask) == Some(0xff) => element(f, byte)
            .filter(|loaded| loaded.kind == Kind::Byte)
            .map(|loaded| Element { is_unsigned: true, ..loaded }),
        (Op::Unary(Unary::ToChar), &[inner]) => element(f, inner).filter(|loaded| loaded.is_unsigned),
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
