//! The inner loop of a nest that is jammed in vectors. What is the same for all iterations of the outer loop is computed
//! once, and the rest in [lanes](lanner_ir::lanes).

use hashbrown::HashSet;
use lanner_ir::{Builder, Type, Value, Values};

use super::Lane;
use super::plan::{Plan, is_steady};
use crate::loops::View;

pub(super) fn inner_loop(b: &mut Builder, outer: &View, plan: &Plan, lanes: &mut [Lane], state: Value) {
    let (original, counter) = (b.f[plan.inner.test].clone(), plan.inner.counter);
    let mut all = pack_operands(b, outer, plan, lanes);
    let entry = plan.entry.iter().enumerate();
    let entry: Values =
        entry.map(|(slot, &arg)| if slot == counter.index { lanes[0].get(arg) } else { pack(b, lanes, arg) }).collect();
    let [header, body, done] = [(); 3].map(|()| b.f.add_block());
    b.jump(header, &entry);

    b.block = header;
    let params = super::params_like(b.f, header, &entry);
    all.bind(&original.params, &params);
    original.insts.iter().for_each(|&value| all.copy_early(b, value, state));
    let mut end = original.end.clone();
    end.args = all.all(&end.args);
    for (index, edge) in end.edges.iter_mut().enumerate() {
        (edge.target, edge.args) = (if index == plan.inner.stay { body } else { done }, Values::new());
    }
    b.f[header].end = end;

    b.block = body;
    for &value in &plan.body {
        all.copy_early(b, value, state);
        for &pair in plan.distinct.iter().filter(|&&(read, _)| read == value) {
            all.require_distinct(b, pair, state);
        }
    }
    b.jump(header, &all.all(&plan.back));

    // Each iteration takes its results, and computes from them what its own header did.
    b.block = done;
    for (lane, number) in lanes.iter_mut().zip(0..) {
        for (&old, &new) in original.params.iter().zip(&params) {
            let own = if old == counter.param { new } else { b.lane(new, number) };
            lane.0.insert(old, own);
        }
        original.insts.iter().for_each(|&value| lane.copy_early(b, value, state));
    }
}

/// What stands for the values that the inner loop takes from the outer.
fn pack_operands(b: &mut Builder, outer: &View, plan: &Plan, lanes: &[Lane]) -> Lane {
    let header = b.f[plan.inner.test].clone();
    let mut known: HashSet<Value> = header.params.iter().chain(&header.insts).chain(&plan.body).copied().collect();
    let mut all = lanes[0].clone();
    for &value in header.insts.iter().chain(&plan.body) {
        let inst = b.f[value].clone();
        for operand in inst.args.into_iter().filter(|_| !inst.op.is_description()) {
            if b.f[operand].ty != Type::State && known.insert(operand) && !is_steady(b.f, outer, operand) {
                all.0.insert(operand, pack(b, lanes, operand));
            }
        }
    }
    all
}

fn pack(b: &mut Builder, lanes: &[Lane], value: Value) -> Value {
    let values: Vec<_> = lanes.iter().map(|lane| lane.get(value)).collect();
    b.pack(&values)
}
