//! Replaces a loop that only adds invariants to its variables by the sums that it would reach. LLVM could do that too,
//! but not once the loop has a poll or runs in strips. Needs `hoist` to have moved the invariants out.
//!
//! ```text
//! for (i = 0; i < n; i++)      =>      i = max(n, 0)
//!   cells += k                         cells += k * max(n, 0)
//! ```

use lanner_ir::{Binary, Builder, Cond, Function, Op, Type, Value};

use super::{Nest, View, way_in, way_in_args_mut};

pub fn run(f: &mut Function) {
    let nest = Nest::new(f);
    // No two innermost loops share a block, so the analyses still hold for each of the others.
    for each in nest.loops.all.iter().filter(|each| each.is_innermost) {
        replace(f, &nest.view(f, each));
    }
}

/// None if the loop has to run.
fn replace(f: &mut Function, view: &View) -> Option<()> {
    let (header, counted) = (view.each.header, view.counted(f)?);
    let is_simple = view.is_straight(f, &counted)
        && counted.offset == 0
        && counted.counter.stride.abs() == 1
        && matches!(counted.cond, Cond::Lt | Cond::Gt)
        && f[counted.limit].ty == Type::Int;
    if !is_simple || !only_computes(f, view) {
        return None;
    }
    let steps = f[header].params.iter().zip(&way_in(f, view.latch).args);
    let steps: Vec<Value> = steps.map(|(&param, &next)| step(f, view, param, next)).collect::<Option<_>>()?;

    let mut b = Builder::at_end(f, view.preheader);
    let (low, high) = counted.ends();
    let high = b.binary(Binary::Max, high, low);
    let [low, high] = [low, high].map(|end| b.convert(end, Type::Long));
    let trips = b.binary(Binary::Sub, high, low);
    for (index, step) in steps.into_iter().enumerate() {
        let trips = b.convert(trips, b.f[step].ty);
        let growth = b.binary(Binary::Mul, trips, step);
        let last = b.binary(Binary::Add, way_in(b.f, view.preheader).args[index], growth);
        way_in_args_mut(b.f, view.preheader)[index] = last;
    }

    // The header runs once, with the values that end the loop.
    let exit = f[header].end.edges[1 - counted.stay].clone();
    f.retain_insts(header, |f, value| f[value].op != Op::Poll);
    Builder::at_end(f, header).jump(exit.target, &exit.args);
    Some(())
}

/// Whether the loop has no effect and no check.
fn only_computes(f: &Function, view: &View) -> bool {
    let is_pure = |value: Value| f[value].op == Op::Poll || !f[value].op.effects().pinned;
    view.instructions(f).all(is_pure)
}

/// The invariant that each iteration adds to an integer.
fn step(f: &Function, view: &View, param: Value, next: Value) -> Option<Value> {
    let (Op::Binary(Binary::Add), &[left, right]) = (f[next].op, &f[next].args[..]) else { return None };
    let other = if left == param { right } else { left };
    let is_sum = (left == param || right == param) && matches!(f[param].ty, Type::Int | Type::Long);
    (is_sum && view.is_invariant(other)).then_some(other)
}
