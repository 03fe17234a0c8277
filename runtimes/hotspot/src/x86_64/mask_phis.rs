//! Without AVX-512, a mask is a vector whose lanes are as wide as the data's. LLVM chooses that width in each block by
//! itself, so it packs a mask that passes through a phi and unpacks it again. This gives such a phi the data's width.

use inkwell::IntPredicate;
use inkwell::builder::Builder;
use inkwell::types::{BasicTypeEnum, VectorType};
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue, InstructionOpcode, InstructionValue, PhiValue};
use lanner_llvm_backend::{Result, llvm_error};

pub fn widen_mask_phis(function: FunctionValue) -> Result<()> {
    let builder = function.get_type().get_context().create_builder();
    let instructions = function.get_basic_block_iter().flat_map(|block| block.get_instructions());
    let selects: Vec<_> =
        instructions.filter(|instruction| instruction.get_opcode() == InstructionOpcode::Select).collect();
    for select in selects {
        if let Some((phi, wide)) = mask_phi(select) {
            widen(&builder, phi, wide)?;
        }
    }
    Ok(())
}

/// The phi that gives a select its mask, and integers as wide as the lanes that it chooses between.
fn mask_phi(select: InstructionValue) -> Option<(PhiValue, VectorType)> {
    let BasicValueEnum::VectorValue(mask) = select.get_operand(0)?.value()? else { return None };
    let phi = PhiValue::try_from(mask.as_instruction()?).ok()?;
    let data = select.get_type().into_vector_type();
    let context = data.get_context();
    let lane = match data.get_element_type() {
        BasicTypeEnum::IntType(int) if int.get_bit_width() >= 8 => int,
        BasicTypeEnum::FloatType(float) if float == context.f32_type() => context.i32_type(),
        BasicTypeEnum::FloatType(float) if float == context.f64_type() => context.i64_type(),
        _ => return None,
    };
    Some((phi, lane.vec_type(data.get_size())))
}

fn widen<'ctx>(b: &Builder<'ctx>, phi: PhiValue<'ctx>, wide: VectorType<'ctx>) -> Result<()> {
    let old = phi.as_instruction();
    b.position_before(&old);
    let new = b.build_phi(wide, "")?;
    for (mask, from) in phi.get_incomings() {
        // A switch may have two edges to the block, and both must carry one value.
        let known = new.get_incomings().find(|&(_, block)| block == from).map(|(value, _)| value);
        b.position_before(&from.get_terminator().ok_or_else(|| llvm_error("a block has no terminator"))?);
        let extended = match known {
            Some(value) => value,
            None => b.build_int_s_extend(mask.into_vector_value(), wide, "")?.as_basic_value_enum(),
        };
        new.add_incoming(&[(&extended, from)]);
    }
    let mut rest = std::iter::successors(Some(old), |instruction| instruction.get_next_instruction());
    let is_ordinary =
        |it: &InstructionValue| !matches!(it.get_opcode(), InstructionOpcode::Phi | InstructionOpcode::LandingPad);
    b.position_before(&rest.find(is_ordinary).ok_or_else(|| llvm_error("a block has only phis"))?);
    let lanes = new.as_basic_value().into_vector_value();
    let mask = b.build_int_compare(IntPredicate::SLT, lanes, wide.const_zero(), "")?;
    phi.as_basic_value().into_vector_value().replace_all_uses_with(mask);
    old.erase_from_basic_block();
    Ok(())
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;

    #[test]
    fn a_mask_that_a_loop_carries_gets_the_width_of_the_data() {
        let context = Context::create();
        let module = lanner_llvm_backend::parse_module(&context, include_str!("test_inputs/mask_phis.ll")).unwrap();
        widen_mask_phis(module.get_function("blend").unwrap()).unwrap();
        module.verify().unwrap();

        let text = module.to_string();
        assert!(text.contains("phi <4 x i64>") && !text.contains("phi <4 x i1>"), "{text}");
    }
}
