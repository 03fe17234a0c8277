//! A barrier for values, which costs no instruction.

use inkwell::attributes::AttributeLoc;
use inkwell::builder::Builder;
use inkwell::values::{AnyValue, IntValue};

use crate::Result;

/// The same integer, after a passage through a register of which LLVM knows nothing.
pub fn opaque<'ctx>(b: &Builder<'ctx>, value: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
    let ty = value.get_type();
    let (context, signature) = (ty.get_context(), ty.fn_type(&[ty.into()], false));
    let nothing = context.create_inline_asm(signature, String::new(), "=r,0".into(), false, false, None, false);
    let call = b.build_indirect_call(signature, nothing, &[value.into()], "")?;
    call.add_attribute(AttributeLoc::Function, context.create_string_attribute("gc-leaf-function", ""));
    Ok(call.as_any_value_enum().into_int_value())
}
