//! Natural loops. A cycle with several entries is not one.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;

use super::{Cfg, Dominators, EdgeRef};
use crate::{Block, Function};

pub struct Loop {
    pub header: Block,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    pub entries: Vec<EdgeRef>,
    pub back_edges: Vec<EdgeRef>,
    /// It holds no other cycle.
    pub is_innermost: bool,
    members: FixedBitSet,
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(block.index())
    }
}

pub struct Loops {
    /// Inner loops come before those around them.
    pub all: Vec<Loop>,
    by_header: SecondaryMap<Block, Option<usize>>,
}

impl Loops {
    pub fn new(f: &Function, cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: Vec::new(), by_header: SecondaryMap::new() };
        for &header in cfg.order.iter().rev() {
            let is_back_edge = |edge: &EdgeRef| dominators.dominates(header, edge.from);
            if !cfg.predecessors(header).iter().any(is_back_edge) {
                continue;
            }
            let (back_edges, entries): (Vec<_>, Vec<_>) =
                cfg.predecessors(header).iter().copied().partition(is_back_edge);
            let mut members = FixedBitSet::with_capacity(f.block_count());
            members.insert(header.index());
            let mut work: Vec<Block> = back_edges.iter().map(|edge| edge.from).collect();
            while let Some(block) = work.pop() {
                if !members.put(block.index()) {
                    work.extend(cfg.predecessors(block).iter().map(|edge| edge.from));
                }
            }
            let mut blocks: Vec<Block> = members.ones().map(Block::new).collect();
            blocks.sort_by_key(|&block| cfg.position(block));
            let closes_cycle = |&to: &Block| cfg.predecessors(to).iter().any(|edge| cfg.is_retreating(edge.from, to));
            let is_innermost = !blocks[1..].iter().any(closes_cycle);
            loops.by_header[header] = Some(loops.all.len());
            loops.all.push(Loop { header, blocks, entries, back_edges, is_innermost, members });
        }
        loops
    }

    pub fn headed_by(&self, block: Block) -> Option<&Loop> {
        self.by_header[block].map(|index| &self.all[index])
    }
}
