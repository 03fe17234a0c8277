//! Terminators and guards, with their branch weights.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicMetadataValueEnum, InstructionValue, IntValue, MetadataValue, PhiValue};
use lanner_ir::{Binary, Block, Cond, Const, Edge, Exit, Flow, Op, Value};

use super::{Codegen, Runtime};
use crate::{Error, Result, llvm_error};

const TOTAL_WEIGHT: f32 = 1e7;
/// How deep a guard's condition is taken apart.
const MAX_SPLIT: usize = 8;

impl<'ctx> Codegen<'ctx, '_> {
    pub(super) fn terminator(&mut self, runtime: &mut dyn Runtime<'ctx>, block: Block) -> Result<()> {
        let end = &self.f[block].end;
        let args = self.operands(runtime, &end.args)?;
        let choice = match &end.flow {
            Flow::Open => return Err(Error::Unsupported("an end for a block".into())),
            Flow::Jump | Flow::Invoke => return self.jump(runtime, &end.edges[0]),
            Flow::Return => return runtime.leave(self, args.first().copied()),
            Flow::Throw => return runtime.throw(self, args[0]),
            Flow::Trap(exit) => return runtime.trap(self, *exit, end.args[0]),
            Flow::Branch => {
                let targets = self.targets(runtime, &end.edges)?;
                self.builder.build_conditional_branch(args[0].into_int_value(), targets[0], targets[1])?
            }
            Flow::Switch(keys) => {
                let targets = self.targets(runtime, &end.edges)?;
                let cases: Vec<_> = keys.iter().map(|&key| self.int(key)).zip(targets.iter().copied()).collect();
                self.builder.build_switch(args[0].into_int_value(), targets[keys.len()], &cases)?
            }
        };
        // Rotation makes a header's test the latch. With no hint of its own, it may have got that of the loop around it,
        // which LLVM hands to the predecessors of a latch that has become empty.
        if let Some(&hint) = self.loop_hints.get(&block) {
            self.attach(choice, "llvm.loop", hint)?;
        }
        let mut shares: Vec<_> = end.edges.iter().map(|edge| edge.probability).collect();
        if end.flow != Flow::Branch {
            // LLVM lists the default first.
            shares.rotate_right(1);
        }
        self.weigh(choice, &shares)
    }

    fn jump(&mut self, runtime: &mut dyn Runtime<'ctx>, edge: &Edge) -> Result<()> {
        let args = self.operands(runtime, &edge.args)?;
        let (target, phis) = &self.blocks[&edge.target];
        phis.iter().zip(args).for_each(|(phi, arg)| phi.add_incoming(&[(&arg, self.block())]));
        let jump = self.builder.build_unconditional_branch(*target)?;
        // A header is lowered before its latches, and after its other predecessors.
        match self.loop_hints.get(&edge.target).filter(|_| target.get_terminator().is_some()) {
            Some(&hint) => self.attach(jump, "llvm.loop", hint),
            None => Ok(()),
        }
    }

    /// An edge with arguments gets a block of its own, since a phi tells its inputs apart only by their block.
    fn targets(&mut self, runtime: &mut dyn Runtime<'ctx>, edges: &[Edge]) -> Result<Vec<BasicBlock<'ctx>>> {
        let here = self.block();
        let mut targets: Vec<BasicBlock> = Vec::new();
        for (index, edge) in edges.iter().enumerate() {
            if edge.args.is_empty() {
                targets.push(self.blocks[&edge.target].0);
            } else if index > 0 && (edges[index - 1].target, &edges[index - 1].args) == (edge.target, &edge.args) {
                targets.push(targets[index - 1]);
            } else {
                targets.push(self.add_block("edge"));
                self.builder.position_at_end(targets[index]);
                self.jump(runtime, edge)?;
            }
        }
        self.builder.position_at_end(here);
        Ok(targets)
    }

    pub(super) fn guard(
        &mut self,
        runtime: &mut dyn Runtime<'ctx>,
        exit: Exit,
        condition: Value,
        state: Value,
    ) -> Result<()> {
        if !self.exits.contains_key(&(exit, state)) {
            let (here, block) = (self.block(), self.add_block(&exit.reason.to_string()));
            self.builder.position_at_end(block);
            let origin = self.builder.build_phi(self.context.i32_type(), "")?;
            runtime.keep_apart(self, origin.as_basic_value())?;
            self.exits.insert((exit, state), (block, origin));
            runtime.trap(self, exit, state)?;
            self.builder.position_at_end(here);
        }
        self.require(condition, self.exits[&(exit, state)], exit.speculative, MAX_SPLIT)
    }

    /// Makes a branch of each part of the condition. The phi gets another number from each, or LLVM would merge them.
    fn require(
        &self,
        condition: Value,
        exit: (BasicBlock<'ctx>, PhiValue<'ctx>),
        is_rare: bool,
        depth: usize,
    ) -> Result<()> {
        let test = &self.f[condition];
        if test.op == Op::Binary(Binary::And) && depth > 0 {
            return test.args.iter().try_for_each(|&part| self.require(part, exit, is_rare, depth - 1));
        }
        let rest = self.context.insert_basic_block_after(self.block(), "");
        if test.op == Op::Binary(Binary::Or) && depth > 0 {
            let second = self.context.insert_basic_block_after(self.block(), "");
            self.builder.build_conditional_branch(self.value(test.args[0])?.into_int_value(), rest, second)?;
            self.builder.position_at_end(second);
            self.require(test.args[1], exit, is_rare, depth - 1)?;
            self.builder.build_unconditional_branch(rest)?;
        } else {
            exit.1.add_incoming(&[(&self.int(exit.1.count_incoming() as i32), self.block())]);
            let branch = self.likely(self.value(condition)?.into_int_value(), rest, exit.0)?;
            if is_rare && test.op == Op::Compare(Cond::Ne) && self.f.as_const(test.args[1]) == Some(Const::NULL) {
                // A fault is slow, but happens once: it discards the code.
                self.annotate(branch, "make.implicit", &[])?;
            }
        }
        self.builder.position_at_end(rest);
        Ok(())
    }

    /// A branch that all but always goes to `yes`.
    pub fn likely(
        &self,
        condition: IntValue<'ctx>,
        yes: BasicBlock<'ctx>,
        no: BasicBlock<'ctx>,
    ) -> Result<InstructionValue<'ctx>> {
        let branch = self.builder.build_conditional_branch(condition, yes, no)?;
        self.weigh(branch, &[1.0, 0.0]).map(|()| branch)
    }

    fn weigh(&self, branch: InstructionValue<'ctx>, shares: &[f32]) -> Result<()> {
        let weights = shares.iter().map(|share| self.int(((share * TOTAL_WEIGHT) as i32).max(1)).into());
        let name = self.context.metadata_string("branch_weights").into();
        self.annotate(branch, "prof", &[name].into_iter().chain(weights).collect::<Vec<_>>())
    }

    pub fn annotate(
        &self,
        inst: InstructionValue<'ctx>,
        kind: &str,
        parts: &[BasicMetadataValueEnum<'ctx>],
    ) -> Result<()> {
        self.attach(inst, kind, self.context.metadata_node(parts))
    }

    pub(super) fn attach(&self, inst: InstructionValue<'ctx>, kind: &str, node: MetadataValue<'ctx>) -> Result<()> {
        inst.set_metadata(node, self.context.get_kind_id(kind)).map_err(llvm_error)
    }
}
