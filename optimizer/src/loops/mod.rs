//! What the loop passes share: a regular shape for every loop, and where each value is defined.

pub mod back_edge_polls;
pub mod closed_form;
mod counted;
pub mod divisions;
pub mod fences;
pub mod hoist;
pub mod idle;
pub mod if_convert;
mod in_place;
pub mod jam;
mod linear;
pub mod min_chains;
pub mod polls;
pub mod progress;
pub mod range_checks;
pub mod recurrences;
pub mod search_vectorization;
mod shrinking;
pub mod unroll;

use std::sync::Arc;

use hashbrown::HashSet;
use lanner_ir::analysis::{Cfg, Dominators, EdgeRef, Frequencies, Loop, Loops};
use lanner_ir::{Block, Edge, Function, Op, Value, Values};

pub use self::counted::split_constant;
use crate::{shape, tidy};

/// A block that runs in fewer of a loop's iterations than this is not worth a speculation.
const WORTHWHILE_SHARE: f32 = 0.05;
/// A call that runs in this share of the iterations costs more than all the checks that could be saved.
const DOMINANT_CALL_SHARE: f32 = 0.3;
/// A loop whose header runs fewer times than this hardly repeats, so checks ahead of it save nothing.
const MIN_SPECULATED_TRIPS: f32 = 2.5;

/// Every loop has one way in, from a block that only jumps to it, and one way back. The analyses are of the function as
/// it was given that shape.
struct Nest {
    cfg: Arc<Cfg>,
    dominators: Arc<Dominators>,
    loops: Arc<Loops>,
    frequency: Arc<Frequencies>,
}

impl Nest {
    fn new(f: &mut Function) -> Nest {
        shape::regular_loops(f);
        Nest { cfg: f.cfg(), dominators: f.dominators(), loops: f.loops(), frequency: f.frequencies() }
    }

    /// Inner loops first. A view is to be made just before use, since work on an inner loop adds values to the outer.
    fn view<'n>(&'n self, f: &Function, each: &'n Loop) -> View<'n> {
        let blocks = || each.blocks.iter().map(|&block| &f[block]);
        let mut varies = HashSet::with_capacity(blocks().map(|data| data.params.len() + data.insts.len()).sum());
        for &value in blocks().flat_map(|data| data.params.iter().chain(&data.insts)) {
            varies.insert(value);
        }
        View { nest: self, each, preheader: each.entries[0].from, latch: each.back_edges[0].from, varies }
    }
}

struct View<'n> {
    nest: &'n Nest,
    each: &'n Loop,
    preheader: Block,
    latch: Block,
    /// The values that the loop defines.
    varies: HashSet<Value>,
}

impl View<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        !self.varies.contains(&value)
    }

    fn instructions<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.each.blocks.iter().flat_map(|&block| &f[block].insts).copied()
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

    fn is_worth_speculating(&self, f: &Function) -> bool {
        let frequency = &self.nest.frequency;
        let calls = |&block: &Block| {
            frequency[block] >= DOMINANT_CALL_SHARE * frequency[self.each.header]
                && tidy::has(f, block, |op| matches!(op, Op::Call(_)))
        };
        self.trips() >= MIN_SPECULATED_TRIPS && !self.each.blocks.iter().any(calls)
    }

    /// Tells later passes that the loop now ends at once, and is no longer worth optimizing.
    fn expect_few_trips(&self, f: &mut Function) {
        for &block in &self.each.blocks {
            if let [first, second] = &mut f[block].end.edges[..] {
                first.probability = if self.each.contains(first.target) { 0.4 } else { 0.6 };
                second.probability = 1.0 - first.probability;
            }
        }
    }

    /// The poll that starts each iteration. Its state holds only parameters and invariants, since nothing precedes it.
    fn poll(&self, f: &Function) -> Option<Value> {
        let first = f[self.each.header].insts.iter().find(|&&value| !f[value].op.is_description());
        first.copied().filter(|&value| f[value].op == Op::Poll)
    }

    /// Makes the preheader jump to a new, empty block, with parameters like the header's. Returns it and them.
    fn add_block_ahead(&self, f: &mut Function) -> (Block, Vec<Value>) {
        let (originals, block) = (f[self.each.header].params.clone(), f.add_block());
        f[self.preheader].end.edges[0].target = block;
        (block, originals.into_iter().map(|param| f.add_param(block, f[param].ty)).collect())
    }

    /// Appends to `block`, which jumps to the header, the state in which it does so.
    fn state_leaving(&self, f: &mut Function, poll: Value, block: Block) -> Value {
        shape::state_on_jump(f, block, self.each.header, poll)
    }
}

/// The edge from a preheader or latch.
fn way_in(f: &Function, from: Block) -> &Edge {
    &f[from].end.edges[0]
}

fn way_in_args_mut(f: &mut Function, from: Block) -> &mut Values {
    f.edge_args_mut(EdgeRef { from, index: 0 })
}
