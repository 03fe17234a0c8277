//! What an idle iteration does to the header's parameters, and on which ways it does just that.

use hashbrown::{HashMap, HashSet};
use lanner_ir::analysis::EdgeRef;
use lanner_ir::{Block, Edge, Function, Op, Value};

use crate::loops::counted::split_constant;
use crate::loops::{View, way_in};

/// What each of the header's parameters gains on the likeliest way to the latch. None unless all gain a constant.
pub fn likely_steps(f: &Function, view: &View) -> Option<Vec<i64>> {
    let mut carried = way_in(f, view.latch).args.clone();
    let mut block = view.latch;
    while block != view.each.header {
        let runs = |edge: &&EdgeRef| view.nest.frequency[edge.from] * edge.of(f).probability;
        let forward =
            view.nest.cfg.predecessors(block).iter().filter(|edge| !view.nest.cfg.is_retreating(edge.from, block));
        let likeliest = forward.max_by(|a, b| runs(a).total_cmp(&runs(b)))?;
        carried = carried.iter().map(|&value| passed_for(f, likeliest.of(f), value)).collect();
        block = likeliest.from;
    }
    f[block].params.iter().zip(carried).map(|(&param, next)| step(f, param, next)).collect()
}

fn step(f: &Function, param: Value, next: Value) -> Option<i64> {
    let (base, amount) = split_constant(f, next);
    (base == param).then_some(amount)
}

/// What the edge passes for a parameter of its target. Any other value stays as it is.
fn passed_for(f: &Function, edge: &Edge, value: Value) -> Value {
    f[edge.target].params.iter().position(|&param| param == value).map_or(value, |index| edge.args[index])
}

/// For each of the header's parameters, the merge that decides its next value. None once that is known to be right.
type Undecided = Vec<Option<Value>>;

/// Forward edges such that every way along them, from the header to the latch, gives the parameters just these steps.
pub fn edges_with_steps(f: &Function, view: &View, steps: &[i64]) -> HashSet<(Block, usize)> {
    let mut edges = HashSet::new();
    let at_latch = way_in(f, view.latch).args.iter().map(|&next| Some(next));
    let mut undecided = HashMap::new();
    undecided.extend(decide(f, view, steps, at_latch).map(|rest| (view.latch, rest)));
    for &block in view.each.blocks.iter().rev() {
        // The likelier edge comes first, since the other must agree with it.
        let mut indices: Vec<_> = (0..f[block].end.edges.len()).collect();
        indices.sort_by(|&a, &b| f[block].end.edges[b].probability.total_cmp(&f[block].end.edges[a].probability));
        for index in indices {
            let edge = &f[block].end.edges[index];
            let Some(later) = undecided.get(&edge.target) else { continue };
            let passed = later.iter().map(|merge: &Option<Value>| merge.map(|merge| passed_for(f, edge, merge)));
            let Some(rest) = decide(f, view, steps, passed) else { continue };
            if *undecided.entry(block).or_insert_with(|| rest.clone()) == rest {
                edges.insert((block, index));
            }
        }
    }
    edges
}

/// None if one of these next values of the header's parameters is wrong.
fn decide(f: &Function, view: &View, steps: &[i64], next: impl Iterator<Item = Option<Value>>) -> Option<Undecided> {
    let params = &f[view.each.header].params;
    let mut undecided = Undecided::new();
    for ((next, &param), &wanted) in next.zip(params).zip(steps) {
        let merge = next.filter(|&value| step(f, param, value) != Some(wanted));
        let is_merge = |value: Value| f[value].op == Op::Param && !params.contains(&value) && !view.is_invariant(value);
        if merge.is_some_and(|value| !is_merge(value)) {
            return None;
        }
        undecided.push(merge);
    }
    Some(undecided)
}
