//! The bytecode's basic blocks and loops.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use lanner_metadata::Body;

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
        let mut leaders = vec![0, body.code.len() as u32];
        leaders.extend(body.handlers.iter().flat_map(|it| [it.start, it.end, it.target]));
        for instruction in &instructions {
            leaders
                .extend(instruction.jumps().into_iter().flatten().chain(instruction.jumps().map(|_| instruction.next)));
        }
        leaders.sort_unstable();
        leaders.dedup();

        let by_bci = leaders[..leaders.len() - 1].iter().copied().zip(0..).collect();
        let mut flow = Flow { instructions, blocks: Vec::new(), by_bci };
        for bounds in leaders.windows(2) {
            let search = |bci| flow.instructions.binary_search_by_key(&bci, |it| it.bci);
            let start = search(bounds[0]).map_err(|_| Unparsable::Malformed(bounds[0]))?;
            let end = search(bounds[1]).unwrap_or_else(|index| index);
            let last = &flow.instructions[end - 1];
            let successors = last.jumps().unwrap_or(vec![last.next]).into_iter().map(|bci| flow.block_at(bci));
            let handlers = body.handlers_at(bounds[0]).into_iter().map(|it| flow.block_at(it.target));
            let (successors, handlers) = (successors.collect::<Result<_, _>>()?, handlers.collect::<Result<_, _>>()?);
            flow.blocks.push(CodeBlock { range: start..end, successors, handlers, latches: Vec::new(), ways_in: 0 });
        }
        flow.block_at(0)?;
        for block in 0..flow.blocks.len() {
            let CodeBlock { successors, handlers, .. } = &flow.blocks[block];
            [&successors[..], handlers, handlers].concat().into_iter().for_each(|to| flow.blocks[to].ways_in += 1);
        }
        flow.find_latches();
        Ok(flow)
    }

    pub fn block_at(&self, bci: u32) -> Result<usize, Unparsable> {
        self.by_bci.get(&bci).copied().ok_or(Unparsable::Malformed(bci))
    }

    pub fn code(&self, block: usize) -> &[Instruction] {
        &self.instructions[self.blocks[block].range.clone()]
    }

    /// With the handlers, if anything in the block can throw.
    fn all_successors(&self, block: usize) -> Vec<usize> {
        let data = &self.blocks[block];
        let throws = self.code(block).iter().any(Instruction::can_throw);
        data.successors.iter().chain(data.handlers.iter().filter(|_| throws)).copied().collect()
    }

    fn find_latches(&mut self) {
        let (mut seen, mut active) = (vec![false; self.blocks.len()], vec![false; self.blocks.len()]);
        let mut stack = vec![(0, self.all_successors(0))];
        (seen[0], active[0]) = (true, true);
        while let Some((block, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if active[next] => self.blocks[next].latches.push(*block),
                Some(next) if seen[next] => {}
                Some(next) => {
                    (seen[next], active[next]) = (true, true);
                    stack.push((next, self.all_successors(next)));
                }
                None => {
                    active[*block] = false;
                    stack.pop();
                }
            }
        }
    }

    /// The headers of the other loops that hold `inner`, outermost first.
    pub fn loops_around(&self, inner: usize) -> Vec<usize> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for block in 0..self.blocks.len() {
            self.all_successors(block).into_iter().for_each(|next| predecessors[next].push(block));
        }
        let mut around = Vec::new();
        for (header, data) in self.blocks.iter().enumerate().filter(|(_, data)| !data.latches.is_empty()) {
            let mut members = FixedBitSet::with_capacity(self.blocks.len());
            members.insert(header);
            let mut work = data.latches.clone();
            while let Some(block) = work.pop() {
                if !members.put(block) {
                    work.extend(&predecessors[block]);
                }
            }
            if header != inner && members.contains(inner) {
                around.push((members.count_ones(..), header));
            }
        }
        around.sort_unstable();
        around.into_iter().rev().map(|(_, header)| header).collect()
    }
}
