//! Moves each constant offset from a reference down to its uses. LLVM hoists and shares these, and each would then be
//! one more pointer to keep in a register and to report at every safepoint. At its use it is part of an addressing mode.

use inkwell::values::{AsValueRef, FunctionValue};
use llvm_sys::{LLVMOpcode, LLVMTypeKind, core};

/// To be run just before the statepoints are made.
pub fn sink_offsets(function: FunctionValue) {
    let builder = function.get_type().get_context().create_builder();
    // SAFETY: every handle is of this live function, and each getter is applied to the kind of value that it is for.
    // A copy goes right before a use that its original dominates. Nothing is deleted, so the walk stays valid.
    unsafe {
        let is_offset = |value| {
            let ty = core::LLVMTypeOf(value);
            !core::LLVMIsAGetElementPtrInst(value).is_null()
                && core::LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMPointerTypeKind
                && core::LLVMGetPointerAddressSpace(ty) == 1
                && (1..core::LLVMGetNumOperands(value) as u32)
                    .all(|index| core::LLVMIsConstant(core::LLVMGetOperand(value, index)) != 0)
        };
        let mut block = core::LLVMGetFirstBasicBlock(function.as_value_ref());
        while !block.is_null() {
            // Backwards, so that each copy has its turn as a user.
            let mut user = core::LLVMGetLastInstruction(block);
            while !user.is_null() {
                let is_phi = core::LLVMGetInstructionOpcode(user) == LLVMOpcode::LLVMPHI;
                for index in (0..core::LLVMGetNumOperands(user) as u32).filter(|_| !is_phi) {
                    let operand = core::LLVMGetOperand(user, index);
                    if is_offset(operand) && core::LLVMGetPreviousInstruction(user) != operand {
                        let copy = core::LLVMInstructionClone(operand);
                        core::LLVMPositionBuilderBefore(builder.as_mut_ptr(), user);
                        core::LLVMInsertIntoBuilder(builder.as_mut_ptr(), copy);
                        core::LLVMSetOperand(user, index, copy);
                    }
                }
                user = core::LLVMGetPreviousInstruction(user);
            }
            block = core::LLVMGetNextBasicBlock(block);
        }
    }
}
