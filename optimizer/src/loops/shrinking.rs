//! Recognizes a loop that runs until an integer has no bits left, and drops at least one each time. It ends within
//! 64 iterations, as a walk over a word's set bits or over a number's digits does.

use lanner_ir::{Binary, Block, Cond, Flow, Function, Op, Type, Value};

use super::{View, split_constant, way_in};

pub fn runs_out_of_bits(f: &Function, view: &View) -> bool {
    let mut variables = f[view.each.header].params.iter().zip(&way_in(f, view.latch).args);
    variables.any(|(&param, &next)| {
        let tests = |&block: &Block| {
            view.runs_every_iteration(block)
                && leaves_at_zero(f, view, block).is_some_and(|tested| tested == param || tested == next)
        };
        drops_a_bit(f, param, next) && view.each.blocks.iter().any(tests)
    })
}

fn drops_a_bit(f: &Function, param: Value, next: Value) -> bool {
    let (Op::Binary(op), &[left, right]) = (f[next].op, &f[next].args[..]) else { return false };
    let count_mask = if f[next].ty == Type::Long { 63 } else { 31 };
    let is_one_less = |value: Value| split_constant(f, value) == (param, -1);
    match op {
        Binary::And => (left == param && is_one_less(right)) || (right == param && is_one_less(left)),
        Binary::Ushr => left == param && f.as_integer(right).is_some_and(|count| count & count_mask != 0),
        Binary::Div => left == param && f.as_integer(right).is_some_and(|divisor| divisor.unsigned_abs() >= 2),
        _ => false,
    }
}

/// The value that makes the block leave the loop by being zero.
fn leaves_at_zero(f: &Function, view: &View, block: Block) -> Option<Value> {
    let end = &f[block].end;
    let (Flow::Branch, Op::Compare(cond)) = (&end.flow, f[*end.args.first()?].op) else { return None };
    let [tested, other] = f[end.args[0]].args[..] else { return None };
    let holds_at_zero = matches!(cond, Cond::Eq | Cond::Le | Cond::Ge | Cond::BelowEq | Cond::AboveEq);
    let taken = &end.edges[usize::from(!holds_at_zero)];
    (f.as_integer(other) == Some(0) && !view.each.contains(taken.target)).then_some(tested)
}
