//! The bytecode's basic blocks and loops.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;
use lanner_metadata::Body;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, DfsPostOrder, EdgeRef, Reversed, VisitMap, Walker};

use crate::Unparsable;
use crate::bytecode::{Instruction, decode};

/// One set of handlers covers all of a block.
pub struct CodeBlock {
    pub range: Range<usize>,
    pub successors: Vec<usize>,
    pub handlers: Vec<usize>,
    /// The blocks that close a cycle by coming here. Every cycle has one such edge.
    pub latches: Vec<usize>,
    /// How many edges come here. Exceptions count as several.
    pub ways_in: usize,
}

pub struct Flow {
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<CodeBlock>,
    by_bci: HashMap<u32, usize>,
}

impl Flow {
    pub fn new(body: &Body) -> Result<Flow, Unparsable> {
        let instructions = decode(&body.code)?;
        let boundaries = block_boundaries(body, &instructions);
        let by_bci = boundaries[..boundaries.len() - 1].iter().copied().zip(0..).collect();
        let mut flow = Flow { instructions, blocks: Vec::new(), by_bci };
        for bounds in boundaries.windows(2) {
            let block = flow.block_between(body, bounds[0], bounds[1])?;
            flow.blocks.push(block);
        }
        flow.block_at(0)?;
        flow.count_ways_in();
        flow.find_latches();
        Ok(flow)
    }

    pub fn block_at(&self, bci: u32) -> Result<usize, Unparsable> {
        self.by_bci.get(&bci).copied().ok_or(Unparsable::Malformed(bci))
    }

    pub fn code(&self, block: usize) -> &[Instruction] {
        &self.instructions[self.blocks[block].range.clone()]
    }

    fn block_between(&self, body: &Body, start_bci: u32, end_bci: u32) -> Result<CodeBlock, Unparsable> {
        let search = |bci| self.instructions.binary_search_by_key(&bci, |instruction| instruction.bci);
        let start = search(start_bci).map_err(|_| Unparsable::Malformed(start_bci))?;
        let end = search(end_bci).unwrap_or_else(|index| index);
        let last = &self.instructions[end - 1];
        let successors = last.jumps().unwrap_or(vec![last.next]).into_iter().map(|bci| self.block_at(bci));
        let handlers = body.handlers_at(start_bci).into_iter().map(|handler| self.block_at(handler.target));
        Ok(CodeBlock {
            range: start..end,
            successors: successors.collect::<Result<_, _>>()?,
            handlers: handlers.collect::<Result<_, _>>()?,
            latches: Vec::new(),
            ways_in: 0,
        })
    }

    fn count_ways_in(&mut self) {
        for block in 0..self.blocks.len() {
            let CodeBlock { successors, handlers, .. } = &self.blocks[block];
            for target in [&successors[..], handlers, handlers].concat() {
                self.blocks[target].ways_in += 1;
            }
        }
    }

    /// Its nodes are the blocks. One has edges to its handlers only if something in it can throw.
    fn graph(&self) -> DiGraph<(), ()> {
        let mut graph = DiGraph::with_capacity(self.blocks.len(), 2 * self.blocks.len());
        for _ in &self.blocks {
            graph.add_node(());
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let can_throw = self.code(index).iter().any(Instruction::can_throw);
            let handlers = if can_throw { &block.handlers[..] } else { &[] };
            // A depth-first search follows a node's edges in the order in which they were added. That order decides
            // which edge of an irreducible loop closes it.
            for &target in block.successors.iter().chain(handlers).rev() {
                graph.add_edge(NodeIndex::new(index), NodeIndex::new(target), ());
            }
        }
        graph
    }

    /// A back edge is one whose target the search finishes no earlier than its source. Unlike `depth_first_search`,
    /// `DfsPostOrder` does not recurse, so a long method cannot overflow the stack.
    fn find_latches(&mut self) {
        let graph = self.graph();
        let mut postorder = vec![None; self.blocks.len()];
        for (number, node) in DfsPostOrder::new(&graph, NodeIndex::new(0)).iter(&graph).enumerate() {
            postorder[node.index()] = Some(number);
        }
        for edge in graph.edge_references() {
            let source = edge.source().index();
            let target = edge.target().index();
            let is_reachable = postorder[source].is_some();
            if is_reachable && postorder[target] >= postorder[source] {
                self.blocks[target].latches.push(source);
            }
        }
    }

    /// The headers of the other loops that hold `inner`, outermost first.
    pub fn loops_around(&self, inner: usize) -> Vec<usize> {
        let graph = self.graph();
        let mut around = Vec::new();
        for (header, block) in self.blocks.iter().enumerate() {
            if header == inner || block.latches.is_empty() {
                continue;
            }
            // A loop holds the blocks that reach a latch without passing its header.
            let mut search = Dfs::empty(&graph);
            search.discovered.visit(NodeIndex::<u32>::new(header));
            search.stack.extend(block.latches.iter().map(|&latch| NodeIndex::new(latch)));
            let members: Vec<_> = search.iter(Reversed(&graph)).collect();
            if members.contains(&NodeIndex::new(inner)) {
                around.push((members.len(), header));
            }
        }
        around.sort_unstable_by_key(|&size_and_header| Reverse(size_and_header));
        around.into_iter().map(|(_, header)| header).collect()
    }
}

/// Each block's first bytecode index, in order, and then the end of the code.
fn block_boundaries(body: &Body, instructions: &[Instruction]) -> Vec<u32> {
    let mut boundaries = vec![0, body.code.len() as u32];
    boundaries.extend(body.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target]));
    for instruction in instructions {
        if let Some(targets) = instruction.jumps() {
            boundaries.extend(targets);
            boundaries.push(instruction.next);
        }
    }
    boundaries.sort_unstable();
    boundaries.dedup();
    boundaries
}

#[cfg(test)]
mod tests {
    use lanner_metadata::bytecode::Opcode::{self, GOTO, IFEQ, RETURN};
    use lanner_profile::Profile;

    use super::*;

    /// Each branch is a block of its own, and names the block that it goes to. A last block returns.
    fn flow_of(branches: &[(Opcode, i16)]) -> Flow {
        let mut code = Vec::new();
        for (&(opcode, target), block) in branches.iter().zip(0..) {
            code.push(opcode as u8);
            code.extend((3 * (target - block)).to_be_bytes());
        }
        code.push(RETURN as u8);
        let body = Body {
            code,
            handlers: Vec::new(),
            lines: Vec::new(),
            links: Vec::new(),
            dynamic_constants: Vec::new(),
            parameter_classes: Vec::new(),
            profile: Profile { sites: Vec::new(), traps: Vec::new() },
        };
        Flow::new(&body).unwrap()
    }

    /// As pairs of a latch and its header.
    fn back_edges(flow: &Flow) -> Vec<(usize, usize)> {
        let blocks = flow.blocks.iter().enumerate();
        blocks.flat_map(|(header, block)| block.latches.iter().map(move |&latch| (latch, header))).collect()
    }

    #[test]
    fn nested_loops_are_found_outermost_first() {
        let flow = flow_of(&[(GOTO, 1), (GOTO, 2), (IFEQ, 2), (IFEQ, 1), (IFEQ, 0)]);
        assert_eq!(back_edges(&flow), [(4, 0), (3, 1), (2, 2)]);
        assert_eq!(flow.loops_around(2), [0, 1]);
        assert_eq!(flow.loops_around(0), [0; 0]);
    }

    #[test]
    fn an_irreducible_loop_is_entered_by_falling_through() {
        assert_eq!(back_edges(&flow_of(&[(IFEQ, 2), (GOTO, 2), (IFEQ, 1)])), [(2, 1)]);
    }

    #[test]
    fn unreachable_code_closes_no_loop() {
        assert_eq!(back_edges(&flow_of(&[(GOTO, 3), (IFEQ, 1), (GOTO, 0)])), []);
    }
}
