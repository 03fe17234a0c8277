//! Copies blocks, and mends SSA form behind them: where the copy and the original meet again, a parameter merges them.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, EdgeRef};
use lanner_ir::{Block, Function, Value};

/// Gives each edge a copy of its target, which must not end in an `invoke`. Leaves needless parameters to `tidy`.
pub fn for_edges(f: &mut Function, cfg: &Cfg, edges: &[EdgeRef]) {
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    for block in edges.iter().map(|edge| edge.of(f).target) {
        f[block].params.iter().chain(&f[block].insts).for_each(|&value| homes[value] = Some(block));
    }
    cfg.order.iter().for_each(|&block| localize_descriptions(f, &homes, block));

    let mut at_end = HashMap::new();
    let originals: Vec<_> = edges.iter().map(|edge| edge.of(f).target).collect();
    for (edge, original) in edges.iter().zip(originals) {
        let (copy, values) = copy_block(f, original);
        at_end.extend(values.into_iter().map(|(old, new)| ((old, copy), new)));
        edge.of_mut(f).target = copy;
    }

    let cfg = Cfg::new(f);
    let mut mender = Mender { cfg: &cfg, homes, at_end };
    for &block in &cfg.order {
        for user in f[block].insts.clone() {
            for index in 0..f[user].args.len() {
                f[user].args[index] = mender.reaching(f, f[user].args[index], block);
            }
        }
        // Mending appends arguments to edges, and those are right already.
        let end = f[block].end.clone();
        for (index, &value) in end.args.iter().enumerate() {
            f[block].end.args[index] = mender.reaching(f, value, block);
        }
        for (number, edge) in end.edges.iter().enumerate() {
            for (index, &value) in edge.args.iter().enumerate() {
                f[block].end.edges[number].args[index] = mender.reaching(f, value, block);
            }
        }
    }
}

/// A state cannot be a parameter, so the block gets its own copy of each one from a block that is to be copied.
fn localize_descriptions(f: &mut Function, homes: &SecondaryMap<Value, Option<Block>>, block: Block) {
    let mut copies = HashMap::new();
    for user in std::mem::take(&mut f[block].insts) {
        for index in 0..f[user].args.len() {
            f[user].args[index] = localize(f, homes, block, f[user].args[index], &mut copies);
        }
        f[block].insts.push(user);
    }
    if let Some(&operand) = f[block].end.args.first() {
        f[block].end.args[0] = localize(f, homes, block, operand, &mut copies);
    }
}

fn localize(
    f: &mut Function,
    homes: &SecondaryMap<Value, Option<Block>>,
    block: Block,
    value: Value,
    copies: &mut HashMap<Value, Value>,
) -> Value {
    if !f[value].op.is_description() || homes[value].is_none_or(|home| home == block) {
        return value;
    }
    if let Some(&copy) = copies.get(&value) {
        return copy;
    }
    let mut inst = f[value].clone();
    inst.args.iter_mut().for_each(|arg| *arg = localize(f, homes, block, *arg, copies));
    let copy = f.create(inst.op, inst.ty, &inst.args);
    f[block].insts.push(copy);
    copies.insert(value, copy);
    copy
}

fn copy_block(f: &mut Function, original: Block) -> (Block, HashMap<Value, Value>) {
    let (mut data, mut copies) = (f[original].clone(), HashMap::new());
    for value in data.params.iter_mut().chain(&mut data.insts) {
        let mut inst = f[*value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
        f.here = f.position(*value);
        let copy = f.create(inst.op, inst.ty, &inst.args);
        copies.insert(std::mem::replace(value, copy), copy);
    }
    f.here = None;
    data.end.uses_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
    let copy = f.add_block();
    f[copy] = data;
    (copy, copies)
}

struct Mender<'m> {
    cfg: &'m Cfg,
    homes: SecondaryMap<Value, Option<Block>>,
    /// What stands for an original value in a block.
    at_end: HashMap<(Value, Block), Value>,
}

impl Mender<'_> {
    fn reaching(&mut self, f: &mut Function, value: Value, block: Block) -> Value {
        let mut unfilled = Vec::new();
        let found = self.find(f, value, block, &mut unfilled);
        while let Some(merge) = unfilled.pop() {
            for edge in self.cfg.predecessors(merge) {
                let arg = self.find(f, value, edge.from, &mut unfilled);
                edge.of_mut(f).args.push(arg);
            }
        }
        found
    }

    /// Goes up to a definition, or to a merge, which gets a parameter.
    fn find(&mut self, f: &mut Function, value: Value, start: Block, unfilled: &mut Vec<Block>) -> Value {
        let Some(home) = self.homes[value] else { return value };
        let mut block = start;
        while block != home {
            if let Some(&known) = self.at_end.get(&(value, block)) {
                return known;
            }
            if let [only] = self.cfg.predecessors(block) {
                block = only.from;
            } else {
                self.at_end.insert((value, block), f.add_param(block, f[value].ty));
                unfilled.push(block);
            }
        }
        value
    }
}
