//! Questions about the uses of LLVM's values.

use inkwell::values::InstructionValue;

pub fn has_one_use(instruction: InstructionValue) -> bool {
    instruction.get_first_use().is_some_and(|first| first.get_next_use().is_none())
}
