//! Divides very long blocks, since the code generator takes quadratic time in a block's length. It joins the parts
//! again after it has allocated the registers.

use hashbrown::HashSet;
use inkwell::values::{AsValueRef, FunctionValue};
use llvm_sys::LLVMOpcode::{LLVMAlloca, LLVMLandingPad, LLVMPHI};
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use llvm_sys::{LLVMTypeKind, core};

use crate::listing::{self, Block, Instruction};

/// A block is divided if it has at least two parts of this many instructions.
const PART_LENGTH: usize = 256;

/// To be run just before the code generator.
pub fn divide_long_blocks(function: FunctionValue) {
    for block in listing::read(function) {
        let cuts = cuts(&block.instructions);
        if !cuts.is_empty() {
            divide(function, &block, &cuts);
        }
    }
}

/// Returns the positions at which a new part starts, in order. A statepoint stays with the users of its token.
fn cuts(instructions: &[Instruction]) -> Vec<usize> {
    let mut cuts = Vec::new();
    let mut end_of_part = instructions.len();
    let mut used_tokens = HashSet::new();
    for (position, instruction) in instructions.iter().enumerate().skip(PART_LENGTH).rev() {
        if matches!(instruction.opcode, LLVMPHI | LLVMLandingPad | LLVMAlloca) {
            break;
        }
        used_tokens.remove(&instruction.value);
        used_tokens.extend(instruction.operands.iter().copied().filter(|&operand| is_token(operand)));
        if end_of_part - position >= PART_LENGTH && used_tokens.is_empty() {
            cuts.push(position);
            end_of_part = position;
        }
    }
    cuts.reverse();
    cuts
}

fn is_token(operand: LLVMValueRef) -> bool {
    // SAFETY: it is an operand of a live instruction.
    unsafe { core::LLVMGetTypeKind(core::LLVMTypeOf(operand)) == LLVMTypeKind::LLVMTokenTypeKind }
}

/// The block keeps the last part, so the phis of its successors stay right.
fn divide(function: FunctionValue, block: &Block, cuts: &[usize]) {
    let context = function.get_type().get_context();
    let builder = context.create_builder();
    // SAFETY: all handles are of this live function. Each instruction that is taken out is put back at once, in the
    // same order, and each new block gets a terminator.
    unsafe {
        let new_block = |_| core::LLVMInsertBasicBlockInContext(context.raw(), block.handle, c"".as_ptr());
        let mut parts: Vec<LLVMBasicBlockRef> = cuts.iter().map(new_block).collect();
        parts.push(block.handle);
        for terminator in users_of(block.handle) {
            for index in 0..core::LLVMGetNumSuccessors(terminator) {
                if core::LLVMGetSuccessor(terminator, index) == block.handle {
                    core::LLVMSetSuccessor(terminator, index, parts[0]);
                }
            }
        }
        let mut start = 0;
        for (number, &end) in cuts.iter().enumerate() {
            core::LLVMPositionBuilderAtEnd(builder.as_mut_ptr(), parts[number]);
            for instruction in &block.instructions[start..end] {
                core::LLVMInstructionRemoveFromParent(instruction.value);
                core::LLVMInsertIntoBuilder(builder.as_mut_ptr(), instruction.value);
            }
            core::LLVMBuildBr(builder.as_mut_ptr(), parts[number + 1]);
            // CodeGenPrepare would join the parts at once, unless their addresses have been taken.
            core::LLVMBlockAddress(function.as_value_ref(), parts[number + 1]);
            start = end;
        }
    }
}

/// Returns the terminators that lead to the block.
///
/// # Safety
/// The block must be live.
unsafe fn users_of(block: LLVMBasicBlockRef) -> Vec<LLVMValueRef> {
    let mut users = Vec::new();
    // SAFETY: the walk only reads the live block's list of uses.
    unsafe {
        let mut each = core::LLVMGetFirstUse(core::LLVMBasicBlockAsValue(block));
        while !each.is_null() {
            users.push(core::LLVMGetUser(each));
            each = core::LLVMGetNextUse(each);
        }
        users.retain(|&user| !core::LLVMIsATerminatorInst(user).is_null());
    }
    users
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;

    /// Returns the lengths of the blocks of `@f`, which is a loop around these instructions.
    fn divided(body: &str) -> Vec<usize> {
        let text = format!(
            "declare void @callee()
            declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
            declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
            define void @f(ptr %p, ptr addrspace(1) %object, i1 %again) gc \"statepoint-example\" {{
            entry:
              br label %loop
            loop:
              %value = phi i32 [0, %entry], [1, %loop]
              {body}
              br i1 %again, label %loop, label %exit
            exit:
              %last = phi i32 [%value, %loop]
              ret void
            }}"
        );
        let context = Context::create();
        let module = crate::parse_module(&context, &text).unwrap();
        let function = module.get_function("f").unwrap();
        divide_long_blocks(function);
        module.verify().unwrap();
        listing::read(function).iter().map(|block| block.instructions.len()).collect()
    }

    fn stores(count: usize) -> String {
        "store volatile i32 %value, ptr %p\n".repeat(count)
    }

    #[test]
    fn only_a_long_block_is_divided() {
        assert_eq!(divided(&stores(500)), [1, 502, 2]);
        assert_eq!(divided(&stores(1000)), [1, 491, 257, 256, 2]);
    }

    #[test]
    fn a_statepoint_stays_with_its_relocations() {
        let statepoint = "%token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(\
            i64 0, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0) \
            [\"gc-live\"(ptr addrspace(1) %object)]\n";
        let relocate = "call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)\n";
        let body = [&stores(300), statepoint, &relocate.repeat(10), &stores(250)].concat();
        assert_eq!(divided(&body), [1, 302, 262, 2]);
    }
}
