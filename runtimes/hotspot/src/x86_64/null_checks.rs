//! Lets the null check of a compressed reference become part of the access behind it.
//!
//! LLVM folds a check into an access only if both use one register. Left alone, it tests the compressed bits and
//! addresses with the decoded ones. So the load goes through a helper that hides where its result came from.

use inkwell::module::Module;
use inkwell::values::{AsValueRef, FunctionValue};
use lanner_llvm_backend::listing::{self, Block, Instruction};
use llvm_sys::LLVMOpcode::{LLVMCall, LLVMGetElementPtr, LLVMICmp};
use llvm_sys::prelude::LLVMValueRef;

/// LLVM looks no further than a few instructions behind the check.
const MAX_DISTANCE: usize = 4;

pub fn prepare_for_folding<'ctx>(module: &Module<'ctx>, function: FunctionValue<'ctx>) {
    let Some(load) = module.get_function("load") else { return };
    let may_fold = module.get_context().get_kind_id("make.implicit");
    let blocks = listing::read(function);
    let by_handle: hashbrown::HashMap<_, _> = blocks.iter().map(|block| (block.handle, block)).collect();
    for block in &blocks {
        let Some(branch) = block.instructions.last().filter(|end| end.handle.get_metadata(may_fold).is_some()) else {
            continue;
        };
        let Some(call) = checked_load(block, branch, load.as_value_ref()) else { continue };
        if block.successors.iter().any(|next| starts_with_access(by_handle[next], call.value)) {
            let opaque = module.get_function("load.opaque");
            let opaque = opaque.unwrap_or_else(|| module.add_function("load.opaque", load.get_type(), None));
            call.handle.set_operand(call.operands.len() as u32 - 1, opaque.as_global_value().as_pointer_value());
        }
    }
}

/// The call of `load` in this block whose result the branch tests.
fn checked_load<'b, 'ctx>(
    block: &'b Block<'ctx>,
    branch: &Instruction,
    load: LLVMValueRef,
) -> Option<&'b Instruction<'ctx>> {
    let find = |value: LLVMValueRef| block.instructions.iter().find(|instruction| instruction.value == value);
    let test = find(*branch.operands.first()?).filter(|test| test.opcode == LLVMICmp)?;
    find(test.operands[0]).filter(|call| call.opcode == LLVMCall && call.operands.last() == Some(&load))
}

fn starts_with_access(block: &Block, object: LLVMValueRef) -> bool {
    block.instructions.iter().take(MAX_DISTANCE).any(|instruction| {
        instruction.opcode == LLVMGetElementPtr && instruction.operands[0] == object && instruction.constant.is_some()
    })
}
