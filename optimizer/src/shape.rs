//! Gives the graph the shapes that passes rely on. `tidy` undoes them.

use hashbrown::HashMap;
use lanner_ir::analysis::EdgeRef;
use lanner_ir::{Block, Builder, Flow, Function, Terminator, Value};

use crate::tidy;

/// Every loop gets one way in, from a block that only jumps to it, and one way back.
pub fn regular_loops(f: &mut Function) {
    for each in &f.loops().all {
        funnel(f, each.header, &each.entries);
        funnel(f, each.header, &each.back_edges);
    }
    if !f.is_tidy() {
        tidy::remove_trivial_params(f);
    }
}

/// Sends the edges through one new block.
fn funnel(f: &mut Function, header: Block, edges: &[EdgeRef]) {
    let through = f.add_block();
    let args: Vec<_> = f[header].params.clone().into_iter().map(|param| f.add_param(through, f[param].ty)).collect();
    f[through].end = Terminator::jump(header, &args);
    for edge in edges {
        edge.of_mut(f).target = through;
    }
}

/// Only jumps lead to where paths meet.
pub fn split_critical_edges(f: &mut Function) {
    let cfg = f.cfg();
    for &block in cfg.order.iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
        for &edge in cfg.predecessors(block) {
            if f[edge.from].end.flow != Flow::Jump {
                let through = f.add_block();
                let args = std::mem::take(f.edge_args_mut(edge));
                f[through].end = Terminator::jump(block, &args);
                edge.of_mut(f).target = through;
            }
        }
    }
}

/// Appends to a block that jumps with the arguments for `target` the state in which it does so. `opening` is the poll or
/// the anchor that the target starts with.
pub fn state_on_jump(f: &mut Function, block: Block, target: Block, opening: Value) -> Value {
    let jump = f[block].end.edges[0].clone();
    let target = f[target].clone();
    let mut copies: HashMap<_, _> = target.params.into_iter().zip(jump.args).collect();
    for value in target.insts.into_iter().take_while(|&value| value != opening) {
        let mut inst = f[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
        copies.insert(value, Builder::at_end(f, block).emit(inst.op, inst.ty, &inst.args));
    }
    copies.get(&f[opening].args[0]).copied().unwrap_or(f[opening].args[0])
}
