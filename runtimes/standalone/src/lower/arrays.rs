//! New arrays, without a collector. Nothing can store a reference, so an array lives at most until the innermost
//! method that returns no reference does.

use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, IntValue, PointerValue};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Function, Op, Type, Value};
use lanner_llvm_backend::{Codegen, Error, Result};
use lanner_metadata::{ClassId, Kind};

use super::Standalone;
use crate::exceptions::OUT_OF_MEMORY;
use crate::kernel::instructions;

const MAX_STACK_BYTES: i64 = 512;

/// Whether it can be reached under another name, and so still be in use when its `new` runs again or its method ends.
fn escapes(f: &Function, array: Value) -> bool {
    Cfg::new(f).order.iter().any(|&block| f[block].end.uses().any(|value| value == array))
        || instructions(f).any(|inst| f[inst].ty == Type::Ref && f[inst].args.contains(&array))
}

/// A variable of the function, as an ordinary pointer.
fn variable<'ctx>(cg: &Codegen<'ctx, '_>, ty: BasicTypeEnum<'ctx>) -> Result<PointerValue<'ctx>> {
    let (b, entry) = (cg.context.create_builder(), cg.function().get_first_basic_block().expect("it has begun"));
    entry.get_first_instruction().map_or_else(|| b.position_at_end(entry), |first| b.position_before(&first));
    let slot = b.build_alloca(ty, "")?;
    slot.as_instruction_value()
        .map_or(Ok(()), |inst| inst.set_alignment(8))
        .map_err(|error| Error::Llvm(error.to_string()))?;
    if ty.is_pointer_type() {
        b.build_store(slot, ty.const_zero())?;
    }
    Ok(b.build_pointer_cast(slot, cg.reference_type(), "")?)
}

impl<'ctx> Standalone<'ctx, '_> {
    /// Its size in bytes, if it can be on the stack.
    fn on_stack(&self, f: &Function, array: Value, class: ClassId) -> Option<i64> {
        let bytes = f.as_integer(f[array].args[0])? * self.kernel.element(class).size as i64;
        let fits = (0..=MAX_STACK_BYTES).contains(&bytes) && !self.kernel.recursive.contains(&self.method);
        (fits && !escapes(f, array)).then_some(bytes)
    }

    pub(super) fn mark_arena(&mut self, cg: &Codegen<'ctx, '_>) -> Result<()> {
        let allocates = |value: Value| match cg.f[value].op {
            Op::NewArray(class) => self.on_stack(cg.f, value, class).is_none(),
            Op::Call(_) => cg.f[value].ty == Type::Ref,
            _ => false,
        };
        let result = self.kernel.classes.symbols().method(self.method).signature().result;
        if result != Some(Kind::Reference) && instructions(cg.f).any(allocates) && self.kernel.allocates() {
            self.mark = Some(cg.builder.build_load(cg.reference_type(), self.arena(), "mark")?);
        }
        Ok(())
    }

    pub(super) fn new_array(
        &mut self,
        cg: &Codegen<'ctx, '_>,
        array: Value,
        class: ClassId,
        length: IntValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let (b, element, arena) = (&cg.builder, self.kernel.element(class), self.arena().into());
        let data = if let Some(bytes) = self.on_stack(cg.f, array, class) {
            let byte = cg.context.i8_type();
            let data = variable(cg, byte.array_type(bytes.max(1) as u32).into())?;
            b.build_memset(data, 8, byte.const_zero(), cg.int(bytes as i32))?;
            data
        } else {
            let last = (!escapes(cg.f, array)).then(|| variable(cg, cg.reference_type().into())).transpose()?;
            if let Some(last) = last {
                cg.helper("lanner.discard", &[arena, b.build_load(cg.reference_type(), last, "")?])?;
            }
            let size = cg.long(element.size as i64).into();
            let data = cg.helper_value("lanner.allocate", &[arena, length.into(), size])?.into_pointer_value();
            self.fail_unless(cg, b.build_is_not_null(data, "")?, cg.int(OUT_OF_MEMORY))?;
            last.map(|last| b.build_store(last, data)).transpose()?;
            data
        };
        Ok(self.references.define(data, length, cg.int(element.array_tag())))
    }
}
