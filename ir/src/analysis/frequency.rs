//! How often each block runs per entry, after Wu and Larus, "Static branch frequency and program profile analysis".

use cranelift_entity::SecondaryMap;

use super::{Cfg, Loops};
use crate::{Block, Function};

/// Keeps a loop that was never seen to end finite.
const MAX_TRIPS: f32 = 10_000.0;

pub type Frequencies = SecondaryMap<Block, f32>;

pub fn frequencies(f: &Function, cfg: &Cfg, loops: &Loops) -> Frequencies {
    let mut trips = SecondaryMap::with_default(1.0);
    let mut frequency = SecondaryMap::with_default(0.0);
    for each in &loops.all {
        propagate(f, cfg, &each.blocks, &trips, &mut frequency);
        let repeats: f32 = each.back_edges.iter().map(|edge| frequency[edge.from] * edge.of(f).probability).sum();
        trips[each.header] = 1.0 / (1.0 - repeats).max(1.0 / MAX_TRIPS);
    }
    propagate(f, cfg, &cfg.order, &trips, &mut frequency);
    frequency
}

/// Spreads one run of the first block over the rest.
fn propagate(f: &Function, cfg: &Cfg, blocks: &[Block], trips: &SecondaryMap<Block, f32>, frequency: &mut Frequencies) {
    frequency[blocks[0]] = 1.0;
    for &block in &blocks[1..] {
        let forward = cfg.predecessors(block).iter().filter(|edge| !cfg.is_retreating(edge.from, block));
        let entered: f32 = forward.map(|edge| frequency[edge.from] * edge.of(f).probability).sum();
        frequency[block] = (entered * trips[block]).min(1e15);
    }
}
