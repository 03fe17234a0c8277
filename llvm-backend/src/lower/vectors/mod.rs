//! Vectors and masks, as LLVM's. A mask is a vector of `i1`. LLVM expands whatever the processor lacks.

mod lanewise;
mod memory;
mod shuffles;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::{BasicMetadataTypeEnum, BasicTypeEnum, IntType, VectorType};
use inkwell::values::{
    BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, InstructionOpcode, IntValue, VectorValue,
};
use inkwell::{AddressSpace, IntPredicate};
use lanner_ir::{Cond, Inst, Op, Shape, VectorOp};
use lanner_metadata::Kind;

pub use self::shuffles::define_permutes;
use super::{Codegen, Runtime};
use crate::{Error, Result, llvm_error};

/// The width of the narrowest vector registers.
const MIN_REGISTER_BITS: u32 = 128;

impl<'ctx> Codegen<'ctx, '_> {
    /// Any instruction on vectors that does not touch memory.
    pub(super) fn vector_instruction(
        &self,
        runtime: &dyn Runtime<'ctx>,
        inst: &Inst,
        args: &[BasicValueEnum<'ctx>],
    ) -> Result<BasicValueEnum<'ctx>> {
        let operand = inst.args.iter().find_map(|&arg| self.f[arg].ty.shape());
        let (Some(from), Some(to)) = (operand.or(inst.ty.shape()), inst.ty.shape().or(operand)) else {
            return Err(Error::Unsupported(format!("{:?} on scalars", inst.op)));
        };
        let (b, vector) = (&self.builder, |index: usize| args[index].into_vector_value());
        let op = match inst.op {
            Op::Lanewise(op) => return self.lanewise(op, to, args),
            Op::CompareLanes(cond) => return self.compare_lanes(cond, from, vector(0), vector(1)).map(Into::into),
            Op::Reduce(op) => return self.reduce(op, from, vector(0)),
            Op::Vector(op) => op,
            op => return Err(Error::Unsupported(format!("{op:?} on vectors"))),
        };
        Ok(match op {
            VectorOp::Splat => self.splat(to, self.narrow_to_lane(to, args[0])?)?.into(),
            VectorOp::Pack => self.pack(to, args)?.into(),
            VectorOp::Extract => {
                self.widen_from_lane(from, b.build_extract_element(vector(0), self.lane_index(from, args[1])?, "")?)?
            }
            VectorOp::Insert => {
                let (scalar, index) = (self.narrow_to_lane(to, args[2])?, self.lane_index(to, args[1])?);
                b.build_insert_element(vector(0), scalar, index, "")?.into()
            }
            VectorOp::Blend => b.build_select(vector(0), vector(1), vector(2), "")?,
            VectorOp::Cast => self.cast_lanes(vector(0), from, to)?,
            VectorOp::ZeroExtend => b.build_int_cast_sign_flag(vector(0), self.vector_type(to), false, "")?.into(),
            VectorOp::Reinterpret => b.build_bit_cast(vector(0), self.vector_type(to), "")?,
            VectorOp::Resize => self.resize(vector(0), to.lanes.into())?.into(),
            VectorOp::Permute => self.permute(to, vector(0), vector(1))?.into(),
            VectorOp::CompressLanes => self.compress(runtime, to, vector(0), vector(1))?,
            VectorOp::ExpandLanes => self.expand(runtime, to, vector(0), vector(1))?,
            VectorOp::ToBits => self.mask_bits(vector(0))?.into(),
            VectorOp::FromBits => {
                let bits =
                    b.build_int_truncate_or_bit_cast(args[0].into_int_value(), self.bits_type(to.lanes.into())?, "")?;
                b.build_bit_cast(bits, self.vector_type(to), "")?
            }
            VectorOp::CallLibrary => self.call_library(to, args[0].into_int_value(), &args[1..])?.into(),
        })
    }

    pub fn vector_type(&self, shape: Shape) -> VectorType<'ctx> {
        match self.lane_type(shape) {
            BasicTypeEnum::FloatType(float) => float.vec_type(shape.lanes.into()),
            other => other.into_int_type().vec_type(shape.lanes.into()),
        }
    }

    /// A vector as a frame state holds it: in at least one whole register, and a mask as bytes of 0 or 1.
    pub fn vector_in_state(&self, mut shape: Shape, mut vector: VectorValue<'ctx>) -> Result<VectorValue<'ctx>> {
        if shape.is_mask() {
            shape = shape.with(Kind::Byte);
            vector = self.builder.build_int_z_extend(vector, self.vector_type(shape), "")?;
        }
        self.fill_register(shape, vector)
    }

    fn fill_register(&self, shape: Shape, vector: VectorValue<'ctx>) -> Result<VectorValue<'ctx>> {
        self.resize(vector, shape.bits().max(MIN_REGISTER_BITS) / shape.lane_bits())
    }

    fn lane_type(&self, shape: Shape) -> BasicTypeEnum<'ctx> {
        if shape.is_mask() { self.context.bool_type().into() } else { self.storage(shape.element).0 }
    }

    fn bits_type(&self, bits: u32) -> Result<IntType<'ctx>> {
        self.context.custom_width_int_type(bits.try_into().map_err(llvm_error)?).map_err(llvm_error)
    }

    fn narrow_to_lane(&self, shape: Shape, scalar: BasicValueEnum<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        let BasicTypeEnum::IntType(lane) = self.lane_type(shape) else { return Ok(scalar) };
        Ok(self.builder.build_int_truncate_or_bit_cast(scalar.into_int_value(), lane, "")?.into())
    }

    fn widen_from_lane(&self, shape: Shape, lane: BasicValueEnum<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        let BasicTypeEnum::IntType(scalar) = self.ty(shape.scalar()) else { return Ok(lane) };
        Ok(self.builder.build_int_s_extend_or_bit_cast(lane.into_int_value(), scalar, "")?.into())
    }

    /// LLVM makes poison of an index that is too large.
    fn lane_index(&self, shape: Shape, index: BasicValueEnum<'ctx>) -> Result<IntValue<'ctx>> {
        Ok(self.builder.build_and(index.into_int_value(), self.int(i32::from(shape.lanes) - 1), "")?)
    }

    fn splat(&self, shape: Shape, lane: BasicValueEnum<'ctx>) -> Result<VectorValue<'ctx>> {
        let first = self.builder.build_insert_element(self.vector_type(shape).get_poison(), lane, self.int(0), "")?;
        self.shuffle(first, (0..shape.lanes).map(|_| 0))
    }

    /// For a shape of integers.
    fn splat_number(&self, shape: Shape, number: i64) -> VectorValue<'ctx> {
        let lane = self.lane_type(shape).into_int_type().const_int(number as u64, true);
        VectorType::const_vector(&vec![lane; shape.lanes.into()])
    }

    fn pack(&self, shape: Shape, scalars: &[BasicValueEnum<'ctx>]) -> Result<VectorValue<'ctx>> {
        let mut vector = self.vector_type(shape).get_poison();
        for (&scalar, lane) in scalars.iter().zip(0..) {
            vector =
                self.builder.build_insert_element(vector, self.narrow_to_lane(shape, scalar)?, self.int(lane), "")?;
        }
        Ok(vector)
    }

    fn mask_bits(&self, mask: VectorValue<'ctx>) -> Result<IntValue<'ctx>> {
        let bits = self.builder.build_bit_cast(mask, self.bits_type(mask.get_type().get_size())?, "")?;
        Ok(self.builder.build_int_z_extend_or_bit_cast(bits.into_int_value(), self.context.i64_type(), "")?)
    }

    fn cast_lanes(&self, vector: VectorValue<'ctx>, from: Shape, to: Shape) -> Result<BasicValueEnum<'ctx>> {
        let (b, target) = (&self.builder, self.vector_type(to));
        Ok(match (from.is_float(), to.is_float()) {
            (false, false) => b.build_int_cast_sign_flag(vector, target, true, "")?.into(),
            (false, true) => b.build_cast(InstructionOpcode::SIToFP, vector, target, "")?,
            (true, true) => b.build_float_cast(vector, target, "")?.into(),
            (true, false) => {
                // Java goes to a byte or a short by way of an int.
                let whole = if to.element == Kind::Long { to } else { to.with(Kind::Int) };
                b.build_int_cast_sign_flag(self.truncate_lanes(vector, from, whole)?, target, true, "")?.into()
            }
        })
    }

    /// Saturates out of line, as for a scalar.
    fn truncate_lanes(&self, vector: VectorValue<'ctx>, from: Shape, to: Shape) -> Result<VectorValue<'ctx>> {
        let (b, target) = (&self.builder, self.vector_type(to));
        let (here, usual) = (self.block(), b.build_cast(InstructionOpcode::FPToSI, vector, target, "")?);
        let (extreme, rest) = (self.add_block("saturate"), self.context.insert_basic_block_after(here, ""));
        let sizes = self.overloaded("llvm.fabs", &[vector.into()])?.into_vector_value();
        let limit = self.lane_type(from).into_float_type().const_float((1_u64 << (to.lane_bits() - 1)) as f64);
        let are_extreme = self.compare_lanes(Cond::AboveEq, from, sizes, self.splat(from, limit.into())?)?;
        self.likely(
            b.build_int_compare(IntPredicate::EQ, self.mask_bits(are_extreme)?, self.long(0), "")?,
            rest,
            extreme,
        )?;

        b.position_at_end(extreme);
        let saturated =
            self.intrinsic("llvm.fptosi.sat", &[target.into(), vector.get_type().into()], &[vector.into()])?;
        b.build_unconditional_branch(rest)?;
        b.position_at_end(rest);
        let result = b.build_phi(target, "")?;
        result.add_incoming(&[(&usual, here), (&saturated, extreme)]);
        Ok(result.as_basic_value().into_vector_value())
    }

    /// The function takes whole registers.
    fn call_library(
        &self,
        shape: Shape,
        address: IntValue<'ctx>,
        vectors: &[BasicValueEnum<'ctx>],
    ) -> Result<VectorValue<'ctx>> {
        let registers = vectors.iter().map(|vector| self.fill_register(shape, vector.into_vector_value()));
        let registers = registers.collect::<Result<Vec<_>>>()?;
        let register = registers[0].get_type();
        let signature = register.fn_type(&vec![BasicMetadataTypeEnum::from(register); registers.len()], false);
        let function = self.builder.build_int_to_ptr(address, self.context.ptr_type(AddressSpace::default()), "")?;
        let args: Vec<BasicMetadataValueEnum> = registers.into_iter().map(Into::into).collect();
        let call = self.builder.build_indirect_call(signature, function, &args, "")?;
        self.resize(self.result_of_pure_call(call)?, shape.lanes.into())
    }

    /// Tells LLVM that the call only computes a vector.
    fn result_of_pure_call(&self, call: CallSiteValue<'ctx>) -> Result<VectorValue<'ctx>> {
        for name in ["memory", "nounwind", "willreturn"] {
            let attribute = self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
            call.add_attribute(AttributeLoc::Function, attribute);
        }
        call.add_attribute(AttributeLoc::Function, self.context.create_string_attribute("gc-leaf-function", ""));
        let result =
            call.try_as_basic_value().basic().ok_or_else(|| llvm_error("a call for a vector has no result"))?;
        Ok(result.into_vector_value())
    }
}
