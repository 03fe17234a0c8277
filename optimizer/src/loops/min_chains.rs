//! Shortens the chain of minima or maxima that each iteration of a loop has to wait for, as in a table-filling
//! algorithm. The operand that comes from the last iteration is used last, so the rest can be computed ahead. The
//! results are the same, also where a sum wraps. Needs `hoist` to have made the arrays invariant.
//!
//! ```text
//! for (j = 1; j < n; j++)                          for (j = 1; j < n; j++)
//!   row[j] = max(max(row[j - 1], a), b)      =>      row[j] = max(row[j - 1], max(a, b))
//! ```

use hashbrown::{HashMap, HashSet};
use lanner_ir::{Binary, Block, Builder, Cond, Function, Op, Place, Type, Value};

use super::{Nest, View, split_constant, way_in};

/// The processor overlaps shorter loops with the code around them.
const MIN_TRIPS: f32 = 8.0;
/// Each recurrence takes a walk over the loop, so a loop with more of them is left alone.
const MAX_RECURRENCES: usize = 16;

pub fn run(f: &mut Function) {
    let nest = Nest::new(f);
    // No two innermost loops share a block, and this pass changes no edge.
    for each in nest.loops.all.iter().filter(|each| each.is_innermost) {
        let view = nest.view(f, each);
        if view.trips() < MIN_TRIPS || !view.instructions(f).any(|value| extremum(f, value).is_some()) {
            continue;
        }
        let late = late_values(f, &view);
        for &block in &each.blocks {
            if f[block].insts.iter().any(|&value| late.contains(&value) && extremum(f, value).is_some()) {
                shorten_chains(f, block, &late);
            }
        }
    }
}

/// The operation, if the value is a minimum or a maximum of integers.
fn extremum(f: &Function, value: Value) -> Option<Binary> {
    match (f[value].op, f[value].ty) {
        (Op::Binary(op @ (Binary::Min | Binary::Max)), Type::Int | Type::Long) => Some(op),
        _ => None,
    }
}

/// A value that one iteration hands to the next, in a variable or in an element.
struct Carried {
    received: Value,
    handed_on: Value,
}

/// It may be wrong about elements, which costs only speed.
fn carried_values(f: &Function, view: &View) -> Vec<Carried> {
    let mut carried = Vec::new();
    for (&param, &next) in f[view.each.header].params.iter().zip(&way_in(f, view.latch).args) {
        if view.induction(f, param).is_none() {
            carried.push(Carried { received: param, handed_on: next });
        }
    }

    let Some(counted) = view.counted(f) else { return carried };
    let mut stores = HashMap::new();
    for value in view.instructions(f) {
        if let (Op::Store(access), &[array, index, stored]) = (f[value].op, &f[value].args[..])
            && access.place == Place::Element
        {
            stores.insert((array, split_constant(f, index)), stored);
        }
    }
    for value in view.instructions(f) {
        if let (Op::Load(access), &[array, index]) = (f[value].op, &f[value].args[..])
            && access.place == Place::Element
        {
            let (base, offset) = split_constant(f, index);
            if let Some(&stored) = stores.get(&(array, (base, offset + counted.counter.stride))) {
                carried.push(Carried { received: value, handed_on: stored });
            }
        }
    }
    carried
}

/// The values that wait for a recurrence: a carried value that depends on its own last value.
fn late_values(f: &Function, view: &View) -> HashSet<Value> {
    let mut late = HashSet::new();
    let carried = carried_values(f, view);
    if carried.len() > MAX_RECURRENCES {
        return late;
    }
    for Carried { received, handed_on } in carried {
        let dependents = dependents_of(f, view, received);
        if dependents.contains(&handed_on) {
            late.extend(dependents);
        }
    }
    late
}

/// The value, and all that the same iteration computes from it.
fn dependents_of(f: &Function, view: &View, source: Value) -> HashSet<Value> {
    let mut dependents = HashSet::from([source]);
    for &block in &view.each.blocks {
        let ways_in = if block == view.each.header { &[] } else { view.nest.cfg.predecessors(block) };
        for (&param, arg) in ways_in.iter().flat_map(|edge| f[block].params.iter().zip(&edge.of(f).args)) {
            if dependents.contains(arg) {
                dependents.insert(param);
            }
        }
        for &value in &f[block].insts {
            if f[value].args.iter().any(|arg| dependents.contains(arg)) {
                dependents.insert(value);
            }
        }
    }
    dependents
}

/// The two operands of an instruction, of which just one waits for a recurrence.
#[derive(Clone, Copy)]
struct Operands {
    late: Value,
    early: Value,
}

fn operands(f: &Function, value: Value, op: Binary, late: &HashSet<Value>) -> Option<Operands> {
    if f[value].op != Op::Binary(op) {
        return None;
    }
    let (left, right) = (f[value].args[0], f[value].args[1]);
    match (late.contains(&left), late.contains(&right)) {
        (true, false) => Some(Operands { late: left, early: right }),
        (false, true) => Some(Operands { late: right, early: left }),
        _ => None,
    }
}

fn shorten_chains(f: &mut Function, block: Block, late: &HashSet<Value>) {
    for value in std::mem::take(f.insts_mut(block)) {
        if let Some(op) = extremum(f, value)
            && let Some(outer) = operands(f, value, op, late)
        {
            f.here = f.position(value);
            let mut b = Builder::at_end(f, block);
            if let Some(inner) = operands(b.f, outer.late, op, late) {
                let ahead = b.binary(op, inner.early, outer.early);
                b.f[value].args = [inner.late, ahead][..].into();
            } else if let Some(sum) = operands(b.f, outer.late, Binary::Add, late)
                && let Some(inner) = operands(b.f, sum.late, op, late)
            {
                let choice = choose_between_sums(&mut b, op, inner, sum.early, outer.early);
                (b.f[value].op, b.f[value].args) = (Op::Select, choice[..].into());
            }
            f.here = None;
        }
        f.insts_mut(block).push(value);
    }
}

/// Returns the operands of a select for `min(min(late, early) + amount, bound)`, or for the same with maxima. The sum
/// may wrap, so the inner minimum cannot move past it. Instead both outcomes are computed beside its comparison.
fn choose_between_sums(b: &mut Builder, op: Binary, inner: Operands, amount: Value, bound: Value) -> [Value; 3] {
    let (beats, towards_bound) = if op == Binary::Min { (Cond::Lt, 1) } else { (Cond::Gt, -1) };
    let late_wins = b.compare(beats, inner.late, inner.early);
    let early_sum = b.binary(Binary::Add, inner.early, amount);
    let from_early = b.binary(op, early_sum, bound);
    let late_sum = b.binary(Binary::Add, inner.late, amount);
    let from_late = if b.f.as_integer(amount) == Some(towards_bound) {
        // A value that beats another has room for this step, so the comparison need not wait for the sum.
        let is_within = b.compare(beats, inner.late, bound);
        b.select(is_within, late_sum, bound)
    } else {
        b.binary(op, late_sum, bound)
    };
    [late_wins, from_late, from_early]
}
