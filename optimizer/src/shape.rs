//! Gives the graph the shapes that passes rely on. `tidy` undoes them.

use lanner_ir::analysis::EdgeRef;
use lanner_ir::{Block, Flow, Function, Terminator};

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
