//! A function as a petgraph graph: the nodes are its reachable blocks, and the edges those of their terminators.

use std::{iter, slice};

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use petgraph::Direction;
use petgraph::visit::{GraphBase, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers, VisitMap, Visitable};

use super::EdgeRef;
use crate::{Block, Edge, Function};

impl GraphBase for Function {
    type NodeId = Block;
    type EdgeId = EdgeRef;
}

impl Visitable for Function {
    type Map = FixedBitSet;

    fn visit_map(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.block_count())
    }

    fn reset_map(&self, map: &mut FixedBitSet) {
        map.clear();
        map.grow(self.block_count());
    }
}

impl VisitMap<Block> for FixedBitSet {
    fn visit(&mut self, block: Block) -> bool {
        !self.put(block.index())
    }

    fn is_visited(&self, block: &Block) -> bool {
        self.contains(block.index())
    }

    fn unvisit(&mut self, block: Block) -> bool {
        let was_visited = self.is_visited(&block);
        self.remove(block.index());
        was_visited
    }
}

/// The block at the other end of each edge.
pub enum Neighbors<'f> {
    Successors(slice::Iter<'f, Edge>),
    Predecessors(slice::Iter<'f, EdgeRef>),
}

impl Iterator for Neighbors<'_> {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        match self {
            Neighbors::Successors(edges) => edges.next().map(|edge| edge.target),
            Neighbors::Predecessors(edges) => edges.next().map(|edge| edge.from),
        }
    }
}

/// It reads only the terminators, so the cached graph can be built from it.
impl<'f> IntoNeighbors for &'f Function {
    type Neighbors = Neighbors<'f>;

    fn neighbors(self, block: Block) -> Neighbors<'f> {
        Neighbors::Successors(self[block].end.edges.iter())
    }
}

impl<'f> IntoNeighborsDirected for &'f Function {
    type NeighborsDirected = Neighbors<'f>;

    fn neighbors_directed(self, block: Block, direction: Direction) -> Neighbors<'f> {
        match direction {
            Direction::Outgoing => self.neighbors(block),
            Direction::Incoming => Neighbors::Predecessors(self.borrow_cfg().predecessors(block).iter()),
        }
    }
}

impl<'f> IntoNodeIdentifiers for &'f Function {
    type NodeIdentifiers = iter::Copied<slice::Iter<'f, Block>>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        self.borrow_cfg().order.iter().copied()
    }
}
