//! Block order, predecessors and dominators.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};
use smallvec::SmallVec;

use crate::{Block, Edge, Function};

/// The `index`th edge out of `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeRef {
    pub from: Block,
    pub index: usize,
}

impl EdgeRef {
    pub fn of(self, f: &Function) -> &Edge {
        &f[self.from].end.edges[self.index]
    }

    pub fn of_mut(self, f: &mut Function) -> &mut Edge {
        &mut f[self.from].end.edges[self.index]
    }
}

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    position: SecondaryMap<Block, Option<u32>>,
    predecessors: SecondaryMap<Block, SmallVec<[EdgeRef; 2]>>,
}

impl Cfg {
    pub fn new(f: &Function) -> Cfg {
        let mut order = Vec::new();
        let mut seen = vec![false; f.block_count()];
        let mut stack = vec![(f.entry, f[f.entry].end.edges.iter().rev())];
        seen[f.entry.index()] = true;
        while let Some((block, edges)) = stack.last_mut() {
            match edges.next() {
                Some(edge) if std::mem::replace(&mut seen[edge.target.index()], true) => {}
                Some(edge) => stack.push((edge.target, f[edge.target].end.edges.iter().rev())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        let mut cfg = Cfg { order, position: SecondaryMap::new(), predecessors: SecondaryMap::new() };
        for (position, &from) in cfg.order.iter().enumerate() {
            cfg.position[from] = Some(position as u32);
            for (index, edge) in f[from].end.edges.iter().enumerate() {
                cfg.predecessors[edge.target].push(EdgeRef { from, index });
            }
        }
        cfg
    }

    pub fn predecessors(&self, block: Block) -> &[EdgeRef] {
        &self.predecessors[block]
    }

    /// The block's index in `order`.
    pub fn position(&self, block: Block) -> usize {
        self.position[block].expect("an unreachable block has no position: the analysis is out of date") as usize
    }

    /// Whether an edge closes a cycle.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }
}

pub struct Dominators {
    /// Each block's range in a preorder numbering of the tree.
    span: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(f: &Function, cfg: &Cfg) -> Dominators {
        let node = |block| NodeIndex::<u32>::new(cfg.position(block));
        let mut graph = DiGraph::<(), ()>::with_capacity(cfg.order.len(), 2 * cfg.order.len());
        for _ in &cfg.order {
            graph.add_node(());
        }
        for &block in &cfg.order {
            graph.extend_with_edges(f[block].end.edges.iter().map(|edge| (node(block), node(edge.target))));
        }
        let tree = petgraph::algo::dominators::simple_fast(&graph, node(f.entry));
        let parents: Vec<_> = cfg.order.iter().map(|&it| tree.immediate_dominator(node(it))).collect();

        // A dominator comes first in reverse postorder, so sizes add up backwards and ranges are dealt forwards.
        let mut sizes = vec![1; parents.len()];
        for (child, parent) in parents.iter().enumerate().rev() {
            if let Some(parent) = parent {
                sizes[parent.index()] += sizes[child];
            }
        }
        let mut next_free = vec![0; parents.len()];
        let mut span = SecondaryMap::new();
        for (child, parent) in parents.iter().enumerate() {
            let start = parent.map_or(0, |parent| {
                next_free[parent.index()] += sizes[child];
                next_free[parent.index()] - sizes[child]
            });
            next_free[child] = start + 1;
            span[cfg.order[child]] = (start, start + sizes[child]);
        }
        Dominators { span }
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        (self.span[above].0..self.span[above].1).contains(&self.span[below].0)
    }
}
