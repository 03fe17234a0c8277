//! Which locals will still be read, and as what type. Dead ones stay out of states and block parameters.

use fixedbitset::FixedBitSet;
use lanner_ir::Type;

use crate::Unparsable;
use crate::bytecode::{Bytecode, LOCAL_TYPES};
use crate::flow::Flow;

/// One bit for each type of each local.
#[derive(Clone, PartialEq)]
pub struct Live(FixedBitSet);

impl Live {
    pub fn type_of(&self, local: usize) -> Option<Type> {
        LOCAL_TYPES.into_iter().zip(local * LOCAL_TYPES.len()..).find(|&(_, bit)| self.0[bit]).map(|(ty, _)| ty)
    }

    fn step_back(&mut self, code: &Bytecode) {
        if let Some((ty, local)) = local_of(code) {
            let first = local * LOCAL_TYPES.len();
            if matches!(code, Bytecode::Store(..)) {
                self.0.remove_range(first..first + LOCAL_TYPES.len() * (1 + usize::from(ty.is_wide())));
            } else {
                self.0.insert(first + LOCAL_TYPES.iter().take_while(|&&other| other != ty).count());
            }
        }
    }
}

fn local_of(code: &Bytecode) -> Option<(Type, usize)> {
    match *code {
        Bytecode::Load(ty, local) | Bytecode::Store(ty, local) => Some((ty, local)),
        Bytecode::Increment(local, _) => Some((Type::Int, local)),
        _ => None,
    }
}

pub struct Liveness {
    at_entry: Vec<Live>,
}

impl Liveness {
    pub fn new(flow: &Flow, locals: usize) -> Result<Liveness, Unparsable> {
        for instruction in &flow.instructions {
            if local_of(&instruction.code).is_some_and(|(ty, local)| local + usize::from(ty.is_wide()) >= locals) {
                return Err(Unparsable::Malformed(instruction.bci));
            }
        }
        let nothing = Live(FixedBitSet::with_capacity(locals * LOCAL_TYPES.len()));
        let mut liveness = Liveness { at_entry: vec![nothing; flow.blocks.len()] };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in (0..flow.blocks.len()).rev() {
                let live = liveness.walk_back(flow, block, |_| ());
                changed |= live != liveness.at_entry[block];
                liveness.at_entry[block] = live;
            }
        }
        Ok(liveness)
    }

    pub fn at_entry(&self, block: usize) -> &Live {
        &self.at_entry[block]
    }

    /// Before each instruction of the block.
    pub fn within(&self, flow: &Flow, block: usize) -> Vec<Live> {
        let mut all = Vec::new();
        self.walk_back(flow, block, |live| all.push(live.clone()));
        all.reverse();
        all
    }

    fn walk_back(&self, flow: &Flow, block: usize, mut visit: impl FnMut(&Live)) -> Live {
        let union = |blocks: &[usize]| {
            let mut bits = FixedBitSet::with_capacity(self.at_entry[block].0.len());
            blocks.iter().for_each(|&block| bits.union_with(&self.at_entry[block].0));
            bits
        };
        let in_handlers = union(&flow.blocks[block].handlers);
        let mut live = Live(union(&flow.blocks[block].successors));
        for instruction in flow.code(block).iter().rev() {
            live.step_back(&instruction.code);
            live.0.union_with(&in_handlers);
            visit(&live);
        }
        live
    }
}
