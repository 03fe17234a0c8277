//! Opens a floating-point difference, such as `energy -= term`, to the vectorizer. With `-force-ordered-reductions` it
//! computes the terms of a sum in vectors, and adds them one by one in their order. It does that only for additions.

use inkwell::context::ContextRef;
use inkwell::values::BasicValue;
use llvm_sys::LLVMOpcode::{LLVMFSub, LLVMPHI};

use crate::Result;
use crate::innermost::InnermostLoop;

/// `a - b` is exactly `a + -b`. instcombine would undo this, so it comes right before the vectorizer.
pub fn add_negated_terms<'ctx>(context: ContextRef<'ctx>, each: &InnermostLoop<'_, 'ctx>) -> Result<()> {
    let builder = context.create_builder();
    let phis: Vec<_> = each.blocks[0].instructions.iter().filter(|instruction| instruction.opcode == LLVMPHI).collect();
    for difference in each.instructions().filter(|instruction| instruction.opcode == LLVMFSub) {
        let is_carried =
            phis.iter().any(|phi| phi.value == difference.operands[0] && phi.operands.contains(&difference.value));
        let operand = |index| difference.handle.get_operand(index)?.value();
        let Some((sum, term)) = operand(0).zip(operand(1)).filter(|(sum, _)| is_carried && sum.is_float_value()) else {
            continue;
        };
        builder.position_before(&difference.handle);
        let negated = builder.build_float_neg(term.into_float_value(), "")?;
        if let Some(addition) = builder.build_float_add(sum.into_float_value(), negated, "")?.as_instruction_value() {
            difference.handle.replace_all_uses_with(&addition);
            difference.handle.erase_from_basic_block();
        }
    }
    Ok(())
}
