//! Loads and stores of vectors.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AnyValue, BasicValue, BasicValueEnum, InstructionValue, PointerValue, VectorValue};
use lanner_ir::{Access, Inst, Op, Place, Shape};

use crate::lower::{Codegen, Lowered, Runtime};
use crate::{Result, llvm_error, workarounds};

impl<'ctx> Codegen<'ctx, '_> {
    /// The access says where the first lane is.
    pub fn load_vector(
        &self,
        runtime: &dyn Runtime<'ctx>,
        access: Access,
        shape: Shape,
        address: &[BasicValueEnum<'ctx>],
    ) -> Result<VectorValue<'ctx>> {
        let loaded = self.builder.build_load(self.vector_type(shape), self.address(runtime, access, address)?, "")?;
        if let Some(load) = loaded.as_instruction_value() {
            self.finish_access(runtime, load, access, self.storage(shape.element).1)?;
        }
        Ok(loaded.into_vector_value())
    }

    pub(in crate::lower) fn vector_access(
        &self,
        runtime: &dyn Runtime<'ctx>,
        inst: &Inst,
        access: Access,
        args: &[BasicValueEnum<'ctx>],
    ) -> Lowered<'ctx> {
        // The first lane may lie outside the array if the mask leaves it out.
        let unchecked_address = || self.address(runtime, Access { place: Place::Heap, ..access }, args);
        match (inst.op, inst.ty.shape(), &args[2..]) {
            (Op::Load(_), Some(shape), []) => Ok(Some(self.load_vector(runtime, access, shape, args)?.into())),
            (Op::Load(_), Some(shape), &[mask]) => {
                self.load_masked(access, shape, unchecked_address()?, mask).map(Some)
            }
            (Op::Store(_), _, &[vector]) => {
                let store = self.builder.build_store(self.address(runtime, access, args)?, vector)?;
                self.finish_access(runtime, store, access, 1).map(|()| None)
            }
            (Op::Store(_), _, &[vector, mask]) => {
                let address = unchecked_address()?.into();
                let types = [vector.get_type(), BasicValueEnum::get_type(&address)];
                self.masked_access("llvm.masked.store", &types, &[vector, address, mask], access).map(|_| None)
            }
            _ => Err(llvm_error("an access to a vector has the wrong operands")),
        }
    }

    fn load_masked(
        &self,
        access: Access,
        shape: Shape,
        address: PointerValue<'ctx>,
        mask: BasicValueEnum<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let ty = self.vector_type(shape);
        let args = [address.into(), mask, ty.const_zero().into()];
        let load = self.masked_access("llvm.masked.load", &[ty.into(), address.get_type().into()], &args, access)?;
        let loaded = load.as_any_value_enum().into_vector_value();
        workarounds::pin_masked_load(self.module, &self.builder, loaded)?;
        Ok(loaded.into())
    }

    fn masked_access(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'ctx>],
        args: &[BasicValueEnum<'ctx>],
        access: Access,
    ) -> Result<InstructionValue<'ctx>> {
        let call = self.call_intrinsic(name, types, args)?;
        let address = args.iter().position(|arg| arg.is_pointer_value()).unwrap_or_default();
        let unaligned = self.context.create_enum_attribute(Attribute::get_named_enum_kind_id("align"), 1);
        call.add_attribute(AttributeLoc::Param(address as u32), unaligned);
        let instruction = self.block().get_last_instruction().ok_or_else(|| llvm_error("a call is in no block"))?;
        self.set_alias_class(instruction, access)?;
        Ok(instruction)
    }
}
