//! Finds how far apart a loop reads and writes one array. LLVM vectorizes such a loop only if all that it reads lies
//! apart from all that it writes, which holds for a strip that is no longer than that distance. LLVM still tests that.

use lanner_ir::{Binary, Builder, Cond, Function, Op, Place, Type, Unary, Value};

use super::View;
use super::counted::Counted;
use super::polls::STRIP;

/// A shorter loop would not pay for its strips.
const MIN_TRIPS: f32 = 64.0;
/// A strip is a multiple of this, so that vectors leave little of it over.
const GRAIN: i32 = 8;

/// A load and a store of one array, whose indices move together.
pub struct Update {
    read: Start,
    written: Start,
}

/// What an index adds to the counter.
#[derive(Clone, Copy, PartialEq)]
struct Start {
    /// An invariant `Long`. None stands for 0.
    base: Option<Value>,
    offset: i64,
}

impl Start {
    /// An index has this form once `range-checks` has widened it.
    fn of(f: &Function, view: &View, counter: Value, index: Value) -> Option<Start> {
        if index == counter {
            return Some(Start { base: None, offset: 0 });
        }
        let operands = |value: Value, op| (f[value].op == Op::Binary(op)).then(|| (f[value].args[0], f[value].args[1]));
        let (scaled, start) = operands(index, Binary::AddNoWrap)?;
        let (_, scale) = operands(scaled, Binary::MulNoWrap)?;
        let (base, offset) = operands(start, Binary::AddNoWrap)?;
        let start =
            Start { base: Some(base).filter(|&base| f.as_integer(base) != Some(0)), offset: f.as_integer(offset)? };
        (f.as_integer(scale) == Some(1) && view.is_invariant(base)).then_some(start)
    }

    fn emit(self, b: &mut Builder) -> Value {
        let offset = b.long(self.offset);
        self.base.map_or(offset, |base| b.binary(Binary::Add, base, offset))
    }
}

impl Update {
    pub fn find(f: &Function, view: &View, counted: &Counted) -> Option<Update> {
        let only_counts = f[view.each.header].params.iter().all(|&param| view.induction(f, param).is_some());
        let steps_by_one = counted.counter.stride.abs() == 1 && f[counted.limit].ty == Type::Int;
        if view.trips() < MIN_TRIPS || !steps_by_one || !only_counts {
            return None;
        }
        let (mut loads, mut stores) = (Vec::new(), Vec::new());
        for value in view.instructions(f) {
            let inst = &f[value];
            let start = || Some((inst.args[0], Start::of(f, view, counted.counter.param, inst.args[1])?));
            match inst.op {
                Op::Load(access) if access.place == Place::Element => loads.extend(start()),
                Op::Store(access) if access.place == Place::Element && f[inst.args[2]].ty != Type::Ref => {
                    stores.push(start()?);
                }
                op if op != Op::Poll && op.effects().required => return None,
                _ => {}
            }
        }
        let [(array, written)] = stores[..] else { return None };
        // LLVM needs no help with a constant distance.
        loads.retain(|&(other, read)| other == array && read.base != written.base);
        loads.dedup();
        let [(_, read)] = loads[..] else { return None };
        Some(Update { read, written })
    }

    /// Emits what takes a strip's first counter to its limit. It is at most a usual strip's, whatever the distance is.
    pub fn span(&self, b: &mut Builder, counted: &Counted) -> Value {
        let (read, written) = (self.read.emit(b), self.written.emit(b));
        let distance = b.binary(Binary::Sub, read, written);
        let distance = b.convert(distance, Type::Int);
        let (distance, mask) = (b.unary(Unary::Abs, distance), b.int(-GRAIN));
        let length = b.binary(Binary::And, distance, mask);

        let includes_limit = b.int(matches!(counted.cond, Cond::Le | Cond::Ge).into());
        let (steps, one, usual) = (b.binary(Binary::Sub, length, includes_limit), b.int(1), b.int(STRIP as i32));
        let is_too_short = b.compare_zero(Cond::Le, length);
        let steps = b.select(is_too_short, usual, steps);
        let steps = b.binary(Binary::Max, steps, one);
        let steps = b.binary(Binary::Min, steps, usual);
        if counted.counter.stride > 0 { steps } else { b.unary(Unary::Neg, steps) }
    }
}
