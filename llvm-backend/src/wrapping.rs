//! Finds the loops in which LLVM 22's vectorizer may forget to check that a counter does not wrap.
//!
//! To LLVM, `i & 3` and `(byte) i` are counters of 2 and 8 bits. The vectorizer takes such a counter to be linear, and
//! checks at run time that it does not wrap. It wrongly drops that check if it has one for a wider counter
//! (llvm-project 215690). Any `int` may need one, so only loops whose narrow counters all have 32 bits are safe.

use hashbrown::HashSet;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::prelude::LLVMValueRef;

use crate::innermost::InnermostLoop;
use crate::listing::Instruction;

/// Whether a counter of another width decides an address, an exit, or an induction variable.
pub fn has_narrow_counter(each: &InnermostLoop) -> bool {
    // What depends on a load in the loop is no counter, however it is narrowed.
    let mut from_memory: HashSet<LLVMValueRef> = HashSet::new();
    let mut from_narrow_counter: HashSet<LLVMValueRef> = HashSet::new();
    for instruction in each.instructions() {
        let uses = |values: &HashSet<LLVMValueRef>| instruction.operands.iter().any(|operand| values.contains(operand));
        if instruction.opcode == LLVMLoad {
            from_memory.insert(instruction.value);
            continue;
        }
        let is_data = uses(&from_memory);
        if uses(&from_narrow_counter) || (narrows(instruction) && !is_data) {
            from_narrow_counter.insert(instruction.value);
        }
        if is_data {
            from_memory.insert(instruction.value);
        }
    }

    let is_narrow = |value: &LLVMValueRef| from_narrow_counter.contains(value);
    let decides_address = each.instructions().any(|instruction| match instruction.opcode {
        LLVMLoad | LLVMStore => instruction.operands.last().is_some_and(is_narrow),
        _ => false,
    });
    let exiting = each.blocks.iter().filter(|block| block.successors.iter().any(|&next| !each.contains(next)));
    let decides_exit = exiting.filter_map(|block| block.instructions.last()).any(|end| is_narrow(&end.value));
    let phis = each.blocks[0].instructions.iter().filter(|instruction| instruction.opcode == LLVMPHI);
    let decides_induction =
        phis.flat_map(|phi| &phi.operands).any(|next| is_narrow(next) && !from_memory.contains(next));
    decides_address || decides_exit || decides_induction
}

/// Whether LLVM's scalar evolution may read the instruction as the extension of a value that has not 32 bits.
fn narrows(instruction: &Instruction) -> bool {
    let is_long = instruction.operand_bits == Some(64);
    match instruction.opcode {
        LLVMZExt | LLVMSExt => instruction.operand_bits != Some(32),
        LLVMAnd => instruction.constant.is_some_and(|mask| !is_long || mask != u64::from(u32::MAX)),
        LLVMAShr => instruction.constant.is_some_and(|count| !is_long || count != 32),
        LLVMURem => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;
    use crate::innermost::innermost_loops;

    fn is_refused(function: &str) -> bool {
        let context = Context::create();
        let module = crate::parse_module(&context, include_str!("test_inputs/wrapping.ll")).unwrap();
        let blocks = crate::listing::read(module.get_function(function).unwrap());
        has_narrow_counter(&innermost_loops(&blocks)[0])
    }

    #[test]
    fn a_narrowed_counter_is_refused_as_an_index() {
        assert!(is_refused("masked_counter"));
        assert!(is_refused("truncated_counter"));
        assert!(is_refused("shifted_counter"));
    }

    #[test]
    fn an_int_index_masked_data_and_a_masked_value_are_vectorized() {
        assert!(!is_refused("int_index"));
        assert!(!is_refused("masked_data"));
        assert!(!is_refused("masked_value"));
    }
}
