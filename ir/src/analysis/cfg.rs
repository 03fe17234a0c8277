//! Block order and predecessors.

use cranelift_entity::SecondaryMap;
use petgraph::visit::{DfsPostOrder, Walker};
use smallvec::SmallVec;

use crate::{Block, Edge, Function};

/// The `index`th edge out of `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeRef {
    pub from: Block,
    pub index: usize,
}

impl EdgeRef {
    #[inline]
    pub fn of(self, f: &Function) -> &Edge {
        &f[self.from].end.edges[self.index]
    }

    /// Discards the cached analyses. [`Function::edge_args_mut`] keeps them.
    pub fn of_mut(self, f: &mut Function) -> &mut Edge {
        &mut f[self.from].end.edges[self.index]
    }
}

#[derive(Debug, PartialEq)]
pub struct Cfg {
    /// The reachable blocks in reverse postorder. Where there is a choice, the target of a first edge comes first.
    pub order: Vec<Block>,
    position: SecondaryMap<Block, Option<u32>>,
    /// By position.
    predecessors: Vec<SmallVec<[EdgeRef; 2]>>,
}

impl Cfg {
    pub fn new(f: &Function) -> Cfg {
        let mut order: Vec<Block> = DfsPostOrder::new(f, f.entry).iter(f).collect();
        order.reverse();
        let mut position = SecondaryMap::new();
        position.resize(f.block_count());
        for (&block, index) in order.iter().zip(0..) {
            position[block] = Some(index);
        }
        let predecessors = order.iter().map(|_| SmallVec::new()).collect();
        let mut cfg = Cfg { order, position, predecessors };
        for &from in &cfg.order {
            for (index, edge) in f[from].end.edges.iter().enumerate() {
                let target = cfg.position(edge.target);
                cfg.predecessors[target].push(EdgeRef { from, index });
            }
        }
        cfg
    }

    /// The edges from reachable blocks, in the order of those blocks.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[EdgeRef] {
        match self.position[block] {
            Some(position) => &self.predecessors[position as usize],
            None => &[],
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block].is_some()
    }

    /// The block's index in `order`.
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.position[block].expect("an unreachable block has no position: the analysis is out of date") as usize
    }

    /// Whether an edge closes a cycle.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }
}
