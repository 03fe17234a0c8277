//! Every way to change a function. Each tells the use lists and the cached analyses what it may change before it hands
//! out a reference, so no pass can leave them out of date.
//!
//! `&mut f[block]` may change anything about the block, and so discards the analyses of control flow. The narrower
//! methods keep them. Those that take a closure or the new contents write only if something differs.

use std::ops::IndexMut;

use super::{Block, BlockData, Function, Inst, Value, Values};
use crate::analysis::EdgeRef;
use crate::{Op, Type};

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        self.cache.clear_properties();
        self.uses.before_editing_inst(value);
        &mut self.values[value]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        self.cache.clear_control_flow();
        self.uses.before_editing_terminator(block);
        self.definitions_mut(block)
    }
}

impl Function {
    /// The caller may change only the block's parameters and its list of instructions.
    fn definitions_mut(&mut self, block: Block) -> &mut BlockData {
        self.cache.clear_properties();
        self.uses.before_editing_definitions(block, &self.blocks[block]);
        &mut self.blocks[block]
    }

    /// The caller may change only the operands of the block's terminator and of its edges.
    fn terminator_operands_mut(&mut self, block: Block) -> &mut BlockData {
        self.cache.clear_properties();
        self.uses.before_editing_terminator(block);
        &mut self.blocks[block]
    }

    pub fn insts_mut(&mut self, block: Block) -> &mut Vec<Value> {
        &mut self.definitions_mut(block).insts
    }

    pub fn params_mut(&mut self, block: Block) -> &mut Vec<Value> {
        &mut self.definitions_mut(block).params
    }

    pub fn terminator_args_mut(&mut self, block: Block) -> &mut Values {
        &mut self.terminator_operands_mut(block).end.args
    }

    pub fn edge_args_mut(&mut self, edge: EdgeRef) -> &mut Values {
        &mut self.terminator_operands_mut(edge.from).end.edges[edge.index].args
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(Op::Param, ty, &[]);
        self.params_mut(block).push(param);
        param
    }

    pub fn set_insts(&mut self, block: Block, insts: &[Value]) {
        if self[block].insts != insts {
            insts.clone_into(self.insts_mut(block));
        }
    }

    /// Asks `keep` once about each instruction, in order.
    pub fn retain_insts(&mut self, block: Block, mut keep: impl FnMut(&Function, Value) -> bool) {
        let insts = &self[block].insts;
        let Some(first_removed) = insts.iter().position(|&value| !keep(self, value)) else { return };
        let rest: Vec<_> = insts[first_removed + 1..].iter().copied().filter(|&value| keep(self, value)).collect();
        self.insts_mut(block).splice(first_removed.., rest);
    }

    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        if self[value].args[index] != operand {
            self[value].args[index] = operand;
        }
    }

    pub fn map_operands(&mut self, value: Value, map: impl Fn(Value) -> Value) {
        if self[value].args.iter().any(|&operand| map(operand) != operand) {
            for operand in &mut self[value].args {
                *operand = map(*operand);
            }
        }
    }

    /// Covers the arguments of the edges too.
    pub fn map_terminator_operands(&mut self, block: Block, map: impl Fn(Value) -> Value) {
        if self[block].end.uses().any(|operand| map(operand) != operand) {
            for operand in self.terminator_operands_mut(block).end.uses_mut() {
                *operand = map(*operand);
            }
        }
    }

    /// Moves the instructions from `index` on, and the terminator, to a new block. Leaves `block` open.
    pub fn split(&mut self, block: Block, index: usize) -> Block {
        let insts = self[block].insts.split_off(index);
        let end = std::mem::take(&mut self[block].end);
        self.blocks.push(BlockData { params: Vec::new(), insts, end })
    }
}
