//! Lets the code generator load a word at once where Java puts it together from bytes, as in `a[i] << 8 | a[i + 1]`.
//!
//! It does that only for plain loads. These may be plain again, since a byte cannot be split, and since each has one
//! use, in an expression whose result is opaque: nothing is left that could ask for a byte a second time.

use inkwell::module::Module;
use inkwell::types::AnyTypeEnum;
use inkwell::values::InstructionOpcode::{And, Load, Or, SExt, Shl, ZExt};
use inkwell::values::{AnyValue, BasicValue, InstructionValue};

use crate::opaque::opaque;
use crate::{Result, has_one_use, races};

pub fn allow_combining(module: &Module) -> Result<()> {
    let builder = module.get_context().create_builder();
    let blocks = module.get_functions().flat_map(|function| function.get_basic_block_iter());
    for block in blocks {
        // Backwards, so that the outermost `or` claims the bytes.
        let ors: Vec<_> = block.get_instructions().filter(|&instruction| is_word_or(instruction)).collect();
        for word in ors.into_iter().rev() {
            let bytes = bytes_only_for(word);
            let Some(next) = word.get_next_instruction().filter(|_| bytes.len() > 1) else { continue };
            for byte in bytes {
                races::make_plain(byte)?;
            }
            builder.position_before(&next);
            let value = word.as_any_value_enum().into_int_value();
            if let Some(barrier) = opaque(&builder, value)?.as_instruction() {
                word.replace_all_uses_with(&barrier);
                barrier.set_operand(0, value);
            }
        }
    }
    Ok(())
}

fn bits(instruction: InstructionValue) -> Option<u32> {
    match instruction.get_type() {
        AnyTypeEnum::IntType(int) => Some(int.get_bit_width()),
        _ => None,
    }
}

fn is_word_or(instruction: InstructionValue) -> bool {
    instruction.get_opcode() == Or && matches!(bits(instruction), Some(16 | 32 | 64))
}

/// The unordered loads of bytes in the word's block from which every use leads only to the word.
fn bytes_only_for(word: InstructionValue) -> Vec<InstructionValue> {
    let (mut pending, mut bytes) = (vec![word], Vec::new());
    while let Some(user) = pending.pop() {
        let operands = user.get_operands().filter_map(|operand| operand?.value()?.as_instruction_value());
        for part in operands.filter(|part| part.get_parent() == word.get_parent()) {
            match part.get_opcode() {
                Or | And | Shl | ZExt | SExt if has_one_use(part) => pending.push(part),
                Load if has_one_use(part) && bits(part) == Some(8) && races::is_unordered(part) => bytes.push(part),
                _ => {}
            }
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;

    #[test]
    fn only_bytes_that_serve_nothing_but_the_word_become_plain() {
        let context = Context::create();
        let module = crate::parse_module(&context, include_str!("test_inputs/byte_words.ll")).unwrap();
        allow_combining(&module).unwrap();
        module.verify().unwrap();
        let atomic_loads = |name| module.get_function(name).unwrap().to_string().matches("load atomic").count();
        assert_eq!(atomic_loads("stores_the_word"), 0);
        assert_eq!(atomic_loads("stores_a_byte"), 2);
    }
}
