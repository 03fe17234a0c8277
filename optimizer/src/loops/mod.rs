//! What the loop passes share: a regular shape for every loop, and where each value is defined.

mod counted;
pub mod hoist;
mod linear;
pub mod polls;
pub mod progress;
pub mod range_checks;

use cranelift_entity::SecondaryMap;
use lanner_ir::analysis::{Cfg, Dominators, EdgeRef, Loop, Loops, frequencies};
use lanner_ir::{Block, Builder, Edge, Function, Op, Terminator, Type, Value};

use crate::tidy;

/// A block that runs in fewer of a loop's iterations than this is not worth a speculation.
const WORTHWHILE_SHARE: f32 = 0.05;

/// Every loop has one way in, from a block that only jumps to it, and one way back.
struct Nest {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    frequency: SecondaryMap<Block, f32>,
}

impl Nest {
    fn new(f: &mut Function) -> Nest {
        let cfg = Cfg::new(f);
        for each in Loops::new(f, &cfg, &Dominators::new(f, &cfg)).all {
            funnel(f, each.header, &each.entries);
            funnel(f, each.header, &each.back_edges);
        }
        let cfg = Cfg::new(f);
        tidy::remove_trivial_params(f, &cfg);
        let dominators = Dominators::new(f, &cfg);
        let loops = Loops::new(f, &cfg, &dominators);
        Nest { frequency: frequencies(f, &cfg, &loops), cfg, dominators, loops }
    }

    /// Inner loops first. A view is to be made just before use, since work on an inner loop adds values to the outer.
    fn view<'n>(&'n self, f: &Function, each: &'n Loop) -> View<'n> {
        let mut varies = SecondaryMap::new();
        for &block in &each.blocks {
            f[block].params.iter().chain(&f[block].insts).for_each(|&value| varies[value] = true);
        }
        View { nest: self, each, preheader: each.entries[0].from, latch: each.back_edges[0].from, varies }
    }
}

/// Sends the edges through one new block.
fn funnel(f: &mut Function, header: Block, edges: &[EdgeRef]) {
    let through = f.add_block();
    let args: Vec<_> = f[header].params.clone().into_iter().map(|it| f.add_param(through, f[it].ty)).collect();
    f[through].end = Terminator::jump(header, &args);
    edges.iter().for_each(|edge| edge.of_mut(f).target = through);
}

struct View<'n> {
    nest: &'n Nest,
    each: &'n Loop,
    preheader: Block,
    latch: Block,
    varies: SecondaryMap<Value, bool>,
}

impl View<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        !self.varies[value]
    }

    fn runs_every_iteration(&self, block: Block) -> bool {
        self.nest.dominators.dominates(block, self.latch)
    }

    fn runs_often(&self, block: Block) -> bool {
        self.nest.frequency[block] >= WORTHWHILE_SHARE * self.nest.frequency[self.each.header]
    }

    /// Checks cost little beside a call, and a loop that hardly repeats has nothing to gain.
    fn is_worth_speculating(&self, f: &Function) -> bool {
        let frequency = &self.nest.frequency;
        let calls = |&block: &Block| {
            frequency[block] >= 0.3 * frequency[self.each.header] && tidy::has(f, block, |op| matches!(op, Op::Call(_)))
        };
        frequency[self.each.header] >= 2.5 * frequency[self.preheader] && !self.each.blocks.iter().any(calls)
    }

    /// The poll that starts each iteration, if its state holds only parameters and invariants.
    fn poll(&self, f: &Function) -> Option<Value> {
        let header = &f[self.each.header];
        let &poll = header.insts.iter().find(|&&it| f[it].ty != Type::State).filter(|&&it| f[it].op == Op::Poll)?;
        f[f[poll].args[0]].args.iter().all(|it| self.is_invariant(*it) || header.params.contains(it)).then_some(poll)
    }

    /// Appends to `block`, which jumps to the header, the state in which it does so.
    fn state_leaving(&self, f: &mut Function, poll: Value, block: Block) -> Value {
        let mut state = f[f[poll].args[0]].clone();
        for arg in &mut state.args {
            if let Some(index) = f[self.each.header].params.iter().position(|param| param == arg) {
                *arg = way_in(f, block).args[index];
            }
        }
        Builder::at_end(f, block).emit(state.op, state.ty, &state.args)
    }
}

/// The edge from a preheader or latch.
fn way_in(f: &Function, from: Block) -> &Edge {
    &f[from].end.edges[0]
}
