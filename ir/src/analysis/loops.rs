//! Natural loops. A cycle with several entries is not one.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::{Cfg, Dominators, EdgeRef};
use crate::{Block, Function};

#[derive(Debug, PartialEq)]
pub struct Loop {
    pub header: Block,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    pub entries: Vec<EdgeRef>,
    pub back_edges: Vec<EdgeRef>,
    /// It holds no other cycle.
    pub is_innermost: bool,
    /// The same blocks in the order of their numbers, for a binary search.
    members: Vec<Block>,
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        self.members.binary_search(&block).is_ok()
    }
}

#[derive(Debug, PartialEq)]
pub struct Loops {
    /// Inner loops come before those around them.
    pub all: Vec<Loop>,
    by_header: HashMap<Block, usize>,
}

impl Loops {
    pub fn new(f: &Function, cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: Vec::new(), by_header: HashMap::new() };
        let mut seen = FixedBitSet::with_capacity(f.block_count());
        for &header in cfg.order.iter().rev() {
            let is_back_edge = |edge: &EdgeRef| dominators.dominates(header, edge.from);
            if !cfg.predecessors(header).iter().any(is_back_edge) {
                continue;
            }
            let (back_edges, entries): (Vec<_>, Vec<_>) =
                cfg.predecessors(header).iter().copied().partition(is_back_edge);
            let mut members = natural_loop(cfg, header, &back_edges, &mut seen);
            members.sort_unstable();
            let mut blocks = members.clone();
            blocks.sort_by_cached_key(|&block| cfg.position(block));
            let closes_cycle = |&to: &Block| cfg.predecessors(to).iter().any(|edge| cfg.is_retreating(edge.from, to));
            let is_innermost = !blocks[1..].iter().any(closes_cycle);
            loops.by_header.insert(header, loops.all.len());
            loops.all.push(Loop { header, blocks, entries, back_edges, is_innermost, members });
        }
        loops
    }

    pub fn headed_by(&self, block: Block) -> Option<&Loop> {
        self.by_header.get(&block).map(|&index| &self.all[index])
    }
}

/// The header, and the blocks that lead to a back edge without passing it. `seen` is empty before and after, so that
/// all loops can share it.
fn natural_loop(cfg: &Cfg, header: Block, back_edges: &[EdgeRef], seen: &mut FixedBitSet) -> Vec<Block> {
    let mut members = vec![header];
    seen.insert(header.index());
    let mut work: Vec<Block> = back_edges.iter().map(|edge| edge.from).collect();
    while let Some(block) = work.pop() {
        if !seen.put(block.index()) {
            members.push(block);
            work.extend(cfg.predecessors(block).iter().map(|edge| edge.from));
        }
    }
    for block in &members {
        seen.remove(block.index());
    }
    members
}
