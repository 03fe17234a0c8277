//! A copy of an LLVM function for analyses to read, since inkwell cannot look at instructions that involve tokens.

use inkwell::values::{AsValueRef, FunctionValue, InstructionValue};
use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use llvm_sys::{LLVMTypeKind, core};

pub struct Instruction<'ctx> {
    /// The instruction in LLVM, for changing it.
    pub handle: InstructionValue<'ctx>,
    /// Its identity among the operands of others.
    pub value: LLVMValueRef,
    pub opcode: LLVMOpcode,
    pub operands: Vec<LLVMValueRef>,
    /// For a phi, where each operand comes from.
    pub sources: Vec<LLVMBasicBlockRef>,
    /// The width of the first operand, if that is an integer.
    pub operand_bits: Option<u32>,
    /// The second operand, if that is a constant integer.
    pub constant: Option<u64>,
    /// It turns a reference into an integer, or the reverse.
    pub converts: bool,
    pub is_safepoint: bool,
}

pub struct Block<'ctx> {
    pub handle: LLVMBasicBlockRef,
    /// The last is the terminator.
    pub instructions: Vec<Instruction<'ctx>>,
    pub successors: Vec<LLVMBasicBlockRef>,
}

/// The entry block comes first.
pub fn read(function: FunctionValue) -> Vec<Block> {
    let mut blocks = Vec::new();
    for block in function.get_basic_block_iter() {
        let instructions: Vec<_> = block.get_instructions().map(read_instruction).collect();
        let handle = block.as_mut_ptr();
        // SAFETY: the block is live and, being verified IR, has a terminator. The indices are below LLVM's count.
        let successors = unsafe {
            let end = core::LLVMGetBasicBlockTerminator(handle);
            (0..core::LLVMGetNumSuccessors(end)).map(|index| core::LLVMGetSuccessor(end, index)).collect()
        };
        blocks.push(Block { handle, instructions, successors });
    }
    blocks
}

fn read_instruction(handle: InstructionValue) -> Instruction {
    let value = handle.as_value_ref();
    // SAFETY: these only read a live instruction, with indices below the counts that LLVM gives, and each getter is
    // applied to the kind of value that it is for.
    unsafe {
        let is_reference = |value| {
            let mut ty = core::LLVMTypeOf(value);
            if core::LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMVectorTypeKind {
                ty = core::LLVMGetElementType(ty);
            }
            core::LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMPointerTypeKind && core::LLVMGetPointerAddressSpace(ty) == 1
        };
        let bits = |value| {
            let ty = core::LLVMTypeOf(value);
            (core::LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMIntegerTypeKind).then(|| core::LLVMGetIntTypeWidth(ty))
        };
        let is_small_constant =
            |value| !core::LLVMIsAConstantInt(value).is_null() && bits(value).is_some_and(|width| width <= 64);

        let opcode = core::LLVMGetInstructionOpcode(value);
        let operands: Vec<_> =
            (0..core::LLVMGetNumOperands(value) as u32).map(|index| core::LLVMGetOperand(value, index)).collect();
        let sources = if opcode == LLVMPHI { core::LLVMCountIncoming(value) } else { 0 };
        let gives_token = core::LLVMGetTypeKind(core::LLVMTypeOf(value)) == LLVMTypeKind::LLVMTokenTypeKind;
        let constant = match operands.get(1) {
            Some(&second) if is_small_constant(second) => Some(core::LLVMConstIntGetZExtValue(second)),
            _ => None,
        };
        Instruction {
            handle,
            value,
            opcode,
            sources: (0..sources).map(|index| core::LLVMGetIncomingBlock(value, index)).collect(),
            operand_bits: operands.first().and_then(|&first| bits(first)),
            constant,
            converts: match opcode {
                LLVMPtrToInt => is_reference(operands[0]),
                LLVMIntToPtr => is_reference(value),
                _ => false,
            },
            is_safepoint: gives_token && matches!(opcode, LLVMCall | LLVMInvoke),
            operands,
        }
    }
}
