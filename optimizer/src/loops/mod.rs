//! What the loop passes share: a regular shape for every loop, and where each value is defined.

mod counted;
pub mod fences;
pub mod hoist;
pub mod jam;
mod linear;
pub mod polls;
pub mod progress;
pub mod range_checks;
pub mod skip;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, Dominators, Loop, Loops, frequencies};
use lanner_ir::{Block, Builder, Edge, Function, Op, Value};

use crate::{shape, tidy};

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
        shape::regular_loops(f);
        let cfg = Cfg::new(f);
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

    /// The mean number of times that the header runs.
    fn trips(&self) -> f32 {
        self.nest.frequency[self.each.header] / self.nest.frequency[self.preheader].max(f32::MIN_POSITIVE)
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
        self.trips() >= 2.5 && !self.each.blocks.iter().any(calls)
    }

    /// The poll that starts each iteration. Its state holds only parameters and invariants, since nothing precedes it.
    fn poll(&self, f: &Function) -> Option<Value> {
        let first = f[self.each.header].insts.iter().find(|&&it| !f[it].op.is_description());
        first.copied().filter(|&it| f[it].op == Op::Poll)
    }

    /// Appends to `block`, which jumps to the header, the state in which it does so.
    fn state_leaving(&self, f: &mut Function, poll: Value, block: Block) -> Value {
        let header = f[self.each.header].clone();
        let mut copies: HashMap<_, _> = header.params.into_iter().zip(way_in(f, block).args.clone()).collect();
        for value in header.insts.into_iter().take_while(|&it| it != poll) {
            let mut inst = f[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
            copies.insert(value, Builder::at_end(f, block).emit(inst.op, inst.ty, &inst.args));
        }
        copies.get(&f[poll].args[0]).copied().unwrap_or(f[poll].args[0])
    }
}

/// The edge from a preheader or latch.
fn way_in(f: &Function, from: Block) -> &Edge {
    &f[from].end.edges[0]
}
