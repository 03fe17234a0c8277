//! Removes what other passes leave behind: parameters that merge nothing, unused values, and needless jumps.
//!
//! ```text
//! b0: jump b1(v0)                    b0: return v0
//! b1(v1): v2 = neg v1; return v1  =>
//! ```

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Block, Flow, Function, Op, Renames, Value};

use crate::params::ParamSlots;

/// Does nothing if the function has not been edited since the last run, since one run leaves nothing for a second.
pub fn run(f: &mut Function) {
    if f.is_tidy() {
        return;
    }
    let cfg = f.cfg();
    remove_trivial_params(f);
    remove_unused(f, &cfg);
    merge_blocks(f, &cfg);
    f.mark_tidy();
}

/// A parameter that only ever receives one value, or itself, is that value.
pub fn remove_trivial_params(f: &mut Function) {
    let cfg = f.cfg();
    let mut renames = Renames::default();
    let mut blocks: Vec<_> = cfg.order[1..].iter().copied().filter(|&block| !f[block].params.is_empty()).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &blocks {
            retain_params(f, &cfg, block, |f, index, param| {
                let incoming = cfg.predecessors(block).iter().map(|edge| renames.get(edge.of(f).args[index]));
                let mut others = incoming.filter(|&value| value != param);
                let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) else { return true };
                renames.set(param, only);
                changed = true;
                false
            });
        }
        blocks.retain(|&block| !f[block].params.is_empty());
    }
    f.rename(&renames);
}

fn retain_params(f: &mut Function, cfg: &Cfg, block: Block, mut keep: impl FnMut(&Function, usize, Value) -> bool) {
    for index in (0..f[block].params.len()).rev() {
        if !keep(f, index, f[block].params[index]) {
            f.params_mut(block).remove(index);
            for &edge in cfg.predecessors(block) {
                f.edge_args_mut(edge).remove(index);
            }
        }
    }
}

struct Marks {
    used: FixedBitSet,
    /// The used values whose operands have yet to be marked.
    unvisited: Vec<Value>,
}

impl Marks {
    fn add(&mut self, value: Value) {
        if !self.used.put(value.index()) {
            self.unvisited.push(value);
        }
    }
}

/// It marks what is needed and sweeps the rest, since use counts would keep a dead cycle through a loop's parameter.
fn remove_unused(f: &mut Function, cfg: &Cfg) {
    let slots = ParamSlots::new(f, cfg);
    let mut marks = Marks { used: FixedBitSet::with_capacity(f.value_count()), unvisited: Vec::new() };
    for &block in &cfg.order {
        for &value in &f[block].insts {
            if f[value].op.effects().required {
                marks.add(value);
            }
        }
        for &operand in &f[block].end.args {
            marks.add(operand);
        }
    }
    while let Some(value) = marks.unvisited.pop() {
        for &operand in &f[value].args {
            marks.add(operand);
        }
        if let Some(slot) = slots.get(f, value) {
            for edge in cfg.predecessors(slot.block) {
                marks.add(edge.of(f).args[slot.index]);
            }
        }
    }
    for &block in &cfg.order {
        f.retain_insts(block, |_, value| marks.used.contains(value.index()));
        if block != f.entry {
            retain_params(f, cfg, block, |_, _, param| marks.used.contains(param.index()));
        }
    }
}

fn merge_blocks(f: &mut Function, cfg: &Cfg) {
    for &block in &cfg.order {
        while f[block].end.flow == Flow::Jump {
            let next = f[block].end.edges[0].target;
            if cfg.predecessors(next).len() != 1 {
                break;
            }
            let absorbed = std::mem::take(&mut f[next]);
            f[block].insts.extend(absorbed.insts);
            f[block].end = absorbed.end;
        }
    }
}

/// Whether the block holds an instruction for which `test` holds.
pub fn has(f: &Function, block: Block, test: impl Fn(&Op) -> bool) -> bool {
    f[block].insts.iter().any(|&value| test(&f[value].op))
}
