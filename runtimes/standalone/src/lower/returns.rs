//! A function's only return. Several would become a phi of structs when it is inlined, and LLVM's SPIR-V back end reads
//! out of bounds on such a phi.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValueEnum, PhiValue};
use lanner_llvm_backend::{Codegen, Result};

#[derive(Default)]
pub struct Returns<'ctx> {
    /// The block that returns, and a phi for each field of the result.
    shared: Option<(BasicBlock<'ctx>, Vec<PhiValue<'ctx>>)>,
}

impl<'ctx> Returns<'ctx> {
    /// Ends the current block. The fields that `parts` does not reach are poison.
    pub fn add(&mut self, cg: &Codegen<'ctx, '_>, parts: &[BasicValueEnum<'ctx>]) -> Result<()> {
        let from = cg.block();
        let (block, fields) = match &self.shared {
            Some(shared) => shared,
            None => self.shared.insert(build_return(cg)?),
        };
        for (index, field) in fields.iter().enumerate() {
            let part = parts.get(index).copied().unwrap_or_else(|| poison_like(field.as_basic_value()));
            field.add_incoming(&[(&part, from)]);
        }
        cg.builder.position_at_end(from);
        cg.builder.build_unconditional_branch(*block)?;
        Ok(())
    }
}

fn build_return<'ctx>(cg: &Codegen<'ctx, '_>) -> Result<(BasicBlock<'ctx>, Vec<PhiValue<'ctx>>)> {
    let ty = cg.function().get_type().get_return_type().expect("it returns a status").into_struct_type();
    let block = cg.add_block("return");
    cg.builder.position_at_end(block);
    let mut fields = Vec::new();
    for field_type in ty.get_field_types_iter() {
        fields.push(cg.builder.build_phi(field_type, "")?);
    }
    let mut all = ty.get_poison();
    for (index, field) in (0..).zip(&fields) {
        all = cg.builder.build_insert_value(all, field.as_basic_value(), index, "")?.into_struct_value();
    }
    cg.builder.build_return(Some(&all))?;
    Ok((block, fields))
}

fn poison_like(value: BasicValueEnum) -> BasicValueEnum {
    match value {
        BasicValueEnum::IntValue(int) => int.get_type().get_poison().into(),
        BasicValueEnum::FloatValue(float) => float.get_type().get_poison().into(),
        pointer => pointer.into_pointer_value().get_type().get_poison().into(),
    }
}
