//! x86 loads and widens one register's worth of elements in one instruction. LLVM cuts a longer load into such pieces
//! only if it is plain, and a vector load from the heap is volatile. So this cuts them. Each element is still read once.

use inkwell::builder::Builder;
use inkwell::types::{AnyTypeEnum, VectorType};
use inkwell::values::{BasicValue, FunctionValue, InstructionOpcode, InstructionValue, VectorValue};
use lanner_llvm_backend::{Result, has_one_use, llvm_error};

pub fn split_widened_loads(function: FunctionValue, register_bits: u32) -> Result<()> {
    let builder = function.get_type().get_context().create_builder();
    let instructions: Vec<_> = function.get_basic_block_iter().flat_map(|block| block.get_instructions()).collect();
    for extension in instructions {
        let Some((load, wide_bits)) = widened_load(extension) else { continue };
        let (lanes, piece_lanes) = (load.get_type().into_vector_type().get_size(), register_bits / wide_bits);
        if lanes.is_power_of_two() && lanes > piece_lanes {
            builder.position_before(&load);
            extension.set_operand(0, load_in_pieces(&builder, load, 0, lanes, piece_lanes)?);
            load.erase_from_basic_block();
        }
    }
    Ok(())
}

/// The volatile vector load that only this instruction uses, and the width to which it extends each element.
fn widened_load(extension: InstructionValue) -> Option<(InstructionValue, u32)> {
    if !matches!(extension.get_opcode(), InstructionOpcode::ZExt | InstructionOpcode::SExt) {
        return None;
    }
    let AnyTypeEnum::VectorType(wide) = extension.get_type() else { return None };
    let load = extension.get_operand(0)?.value()?.as_instruction_value()?;
    if load.get_opcode() != InstructionOpcode::Load || load.get_volatile() != Ok(true) || !has_one_use(load) {
        return None;
    }
    // An access with no alias class may fault, and `faults.rs` has given it the form that it must keep.
    load.get_metadata(wide.get_context().get_kind_id("tbaa"))?;
    Some((load, wide.get_element_type().into_int_type().get_bit_width()))
}

/// `lanes` of the load's elements from `first` on, as one vector.
fn load_in_pieces<'ctx>(
    b: &Builder<'ctx>,
    load: InstructionValue<'ctx>,
    first: u32,
    lanes: u32,
    piece_lanes: u32,
) -> Result<VectorValue<'ctx>> {
    let element = load.get_type().into_vector_type().get_element_type().into_int_type();
    let (context, half) = (element.get_context(), lanes / 2);
    let int = |value: u32| context.i32_type().const_int(value.into(), false);
    if lanes > piece_lanes {
        let low = load_in_pieces(b, load, first, half, piece_lanes)?;
        let high = load_in_pieces(b, load, first + half, half, piece_lanes)?;
        let in_order: Vec<_> = (0..lanes).map(int).collect();
        return Ok(b.build_shuffle_vector(low, high, VectorType::const_vector(&in_order), "")?);
    }
    let start =
        load.get_operand(0).and_then(|operand| operand.value()).ok_or_else(|| llvm_error("a load has no address"))?;
    // SAFETY: inkwell asks that the indices fit the type, and this is one index into a sized type.
    let address = unsafe { b.build_gep(element, start.into_pointer_value(), &[int(first)], "")? };
    let piece = b.build_load(element.vec_type(lanes), address, "")?.into_vector_value();
    if let Some(instruction) = piece.as_instruction() {
        instruction.set_volatile(true).map_err(llvm_error)?;
        instruction.set_alignment(1).map_err(llvm_error)?;
    }
    Ok(piece)
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;

    #[test]
    fn the_pieces_cover_each_element_once() {
        let context = Context::create();
        let module = lanner_llvm_backend::parse_module(&context, include_str!("test_inputs/widening.ll")).unwrap();
        split_widened_loads(module.get_function("widen").unwrap(), 256).unwrap();
        module.verify().unwrap();

        let text = module.to_string();
        let addresses = text.lines().filter_map(|line| line.split_once("getelementptr i16, ptr addrspace(1) %a, i32 "));
        assert_eq!(addresses.map(|(_, index)| index).collect::<Vec<_>>(), ["0", "8", "16", "24"]);
        assert_eq!([text.matches("load ").count(), text.matches("load volatile <8 x i16>").count()], [4, 4]);
    }
}
