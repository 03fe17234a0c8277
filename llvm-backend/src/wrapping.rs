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

    /// The loop reads `%data`, and stores `%value` at `%index`, both of which `body` defines.
    fn is_refused(body: &str) -> bool {
        let text = format!(
            "define void @f(ptr %a, ptr %b, i64 %n) {{\n entry:\n br label %loop\n loop:\n\
             %i = phi i64 [0, %entry], [%next, %loop]\n %from = getelementptr i64, ptr %a, i64 %i\n\
             %data = load i64, ptr %from\n {body}\n %to = getelementptr i64, ptr %b, i64 %index\n\
             store i64 %value, ptr %to\n %next = add i64 %i, 1\n %more = icmp slt i64 %next, %n\n\
             br i1 %more, label %loop, label %done\n done:\n ret void\n }}"
        );
        let context = Context::create();
        let module = crate::parse_module(&context, &text).unwrap();
        let blocks = crate::listing::read(module.get_function("f").unwrap());
        has_narrow_counter(&innermost_loops(&blocks)[0])
    }

    #[test]
    fn a_narrowed_counter_is_refused_as_an_index() {
        let value = "%value = add i64 %data, 1\n";
        assert!(is_refused(&format!("{value}%index = and i64 %i, 3")));
        assert!(is_refused(&format!("{value}%byte = trunc i64 %i to i8\n %index = sext i8 %byte to i64")));
        assert!(is_refused(&format!("{value}%top = shl i64 %i, 48\n %index = ashr i64 %top, 48")));
    }

    #[test]
    fn an_int_index_masked_data_and_a_masked_value_are_vectorized() {
        assert!(!is_refused("%value = add i64 %data, 1\n %index = and i64 %i, 4294967295"));
        assert!(!is_refused("%value = add i64 %data, 1\n %index = and i64 %data, 255"));
        assert!(!is_refused("%value = and i64 %i, 3\n %index = add i64 %i, 1"));
    }
}
