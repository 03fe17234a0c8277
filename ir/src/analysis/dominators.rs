//! The dominator tree, numbered so that a test of dominance takes constant time.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::{Block, Function};

#[derive(Debug, PartialEq)]
pub struct Dominators {
    subtrees: SecondaryMap<Block, Range<u32>>,
}

impl Dominators {
    pub fn new(f: &Function, cfg: &Cfg) -> Dominators {
        let tree = petgraph::algo::dominators::simple_fast(f, f.entry);
        let parent_position = |&block: &Block| tree.immediate_dominator(block).map(|parent| cfg.position(parent));
        let parents: Vec<_> = cfg.order.iter().map(parent_position).collect();

        // A dominator comes first in reverse postorder, so sizes add up backwards and ranges are dealt forwards.
        let mut sizes = vec![1; parents.len()];
        for (child, &parent) in parents.iter().enumerate().rev() {
            if let Some(parent) = parent {
                sizes[parent] += sizes[child];
            }
        }
        let mut next_free = vec![0; parents.len()];
        let mut subtrees = SecondaryMap::new();
        subtrees.resize(f.block_count());
        for (child, &parent) in parents.iter().enumerate() {
            let mut start = 0;
            if let Some(parent) = parent {
                start = next_free[parent];
                next_free[parent] += sizes[child];
            }
            next_free[child] = start + 1;
            subtrees[cfg.order[child]] = start..start + sizes[child];
        }
        Dominators { subtrees }
    }

    /// The blocks that this one dominates, in a preorder numbering of the tree. Its own number is the first.
    #[inline]
    pub fn subtree(&self, block: Block) -> Range<u32> {
        self.subtrees[block].clone()
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.subtrees[above].contains(&self.subtrees[below].start)
    }
}
