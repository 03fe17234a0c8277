//! A barrier for values, which costs no instruction.

use inkwell::attributes::AttributeLoc;
use inkwell::builder::Builder;
use inkwell::context::ContextRef;
use inkwell::types::BasicType;
use inkwell::values::{AnyValue, AnyValueEnum, BasicValueEnum, IntValue, VectorValue};

use crate::Result;

/// The same integer, after a passage through a register of which LLVM knows nothing.
pub fn opaque<'ctx>(b: &Builder<'ctx>, value: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
    Ok(through_register(b, value.get_type().get_context(), value.into(), "=r,0")?.into_int_value())
}

/// The same for a vector that fills one of x86's registers.
pub fn opaque_vector<'ctx>(b: &Builder<'ctx>, value: VectorValue<'ctx>) -> Result<VectorValue<'ctx>> {
    Ok(through_register(b, value.get_type().get_context(), value.into(), "=v,0")?.into_vector_value())
}

fn through_register<'ctx>(
    b: &Builder<'ctx>,
    context: ContextRef<'ctx>,
    value: BasicValueEnum<'ctx>,
    constraints: &str,
) -> Result<AnyValueEnum<'ctx>> {
    let signature = value.get_type().fn_type(&[value.get_type().into()], false);
    let nothing = context.create_inline_asm(signature, String::new(), constraints.into(), false, false, None, false);
    let call = b.build_indirect_call(signature, nothing, &[value.into()], "")?;
    call.add_attribute(AttributeLoc::Function, context.create_string_attribute("gc-leaf-function", ""));
    Ok(call.as_any_value_enum())
}
