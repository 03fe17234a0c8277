//! Something that is set in a block, and then holds in all the blocks that it dominates.
//!
//! Reverse postorder leaves a subtree of dominators and comes back to it, so a stack of scopes would not do. But each
//! subtree is a range in the tree's preorder numbering, and so a look-up is a binary search among those ranges' ends.

use lanner_ir::Block;
use lanner_ir::analysis::Dominators;
use smallvec::SmallVec;

pub struct Scoped<T> {
    /// In rising order. Each lasts until the next starts.
    runs: SmallVec<[Run<T>; 2]>,
}

struct Run<T> {
    start: u32,
    item: Option<T>,
}

impl<T> Default for Scoped<T> {
    fn default() -> Self {
        Scoped { runs: SmallVec::new() }
    }
}

impl<T: Copy> Scoped<T> {
    /// The item that was set last in a block that dominates this one.
    pub fn get(&self, dominators: &Dominators, block: Block) -> Option<T> {
        let number = dominators.subtree(block).start;
        self.runs[..self.runs.partition_point(|run| run.start <= number)].last()?.item
    }

    pub fn set(&mut self, dominators: &Dominators, block: Block, item: T) {
        let subtree = dominators.subtree(block);
        let first = self.runs.partition_point(|run| run.start < subtree.start);
        let beyond = self.runs.partition_point(|run| run.start <= subtree.end);
        let resumed = self.runs[..beyond].last().and_then(|run| run.item);
        if first < beyond {
            self.runs.drain(first..beyond);
        }
        self.runs.insert(first, Run { start: subtree.start, item: Some(item) });
        self.runs.insert(first + 1, Run { start: subtree.end, item: resumed });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_last_item_that_was_set_in_a_dominator() {
        let text = "b0(v0: bool):\n branch v0, b1, b4\nb1:\n branch v0, b2, b3\nb2:\n jump b5\nb3:\n return\n\
                    b4:\n jump b5\nb5:\n return";
        let f = lanner_ir::text::parse(text).unwrap();
        let (cfg, dominators) = (f.cfg(), f.dominators());
        let blocks = &cfg.order;
        let count = blocks.len();
        for choice in 0..count.pow(3) {
            let homes = [choice % count, choice / count % count, choice / count / count].map(|index| blocks[index]);
            let mut scoped = Scoped::default();
            for (item, &home) in homes.iter().enumerate() {
                scoped.set(&dominators, home, item);
            }
            for &block in blocks {
                let expected = homes.iter().rposition(|&home| dominators.dominates(home, block));
                assert_eq!(scoped.get(&dominators, block), expected, "{block} after {homes:?}");
            }
        }
    }
}
