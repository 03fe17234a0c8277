//! Gives the graph the shapes that passes rely on. `tidy` undoes them.

use lanner_ir::analysis::{Cfg, Dominators, EdgeRef, Loops};
use lanner_ir::{Block, Flow, Function, Terminator};

use crate::tidy;

/// Every loop gets one way in, from a block that only jumps to it, and one way back.
pub fn regular_loops(f: &mut Function) {
    let cfg = Cfg::new(f);
    for each in Loops::new(f, &cfg, &Dominators::new(f, &cfg)).all {
        funnel(f, each.header, &each.entries);
        funnel(f, each.header, &each.back_edges);
    }
    tidy::remove_trivial_params(f, &Cfg::new(f));
}

/// Sends the edges through one new block.
fn funnel(f: &mut Function, header: Block, edges: &[EdgeRef]) {
    let through = f.add_block();
    let args: Vec<_> = f[header].params.clone().into_iter().map(|it| f.add_param(through, f[it].ty)).collect();
    f[through].end = Terminator::jump(header, &args);
    edges.iter().for_each(|edge| edge.of_mut(f).target = through);
}

/// Only jumps lead to where paths meet.
pub fn split_critical_edges(f: &mut Function) {
    let cfg = Cfg::new(f);
    for &block in cfg.order.iter().filter(|&&it| cfg.predecessors(it).len() > 1) {
        for edge in cfg.predecessors(block) {
            if f[edge.from].end.flow != Flow::Jump {
                let (through, args) = (f.add_block(), std::mem::take(&mut edge.of_mut(f).args));
                f[through].end = Terminator::jump(block, &args);
                edge.of_mut(f).target = through;
            }
        }
    }
}
