//! Operations on [lanes](lanner_ir::lanes), as LLVM's vectors. They mean what their scalar forms in `arithmetic.rs` do.

use inkwell::types::{BasicTypeEnum, VectorType};
use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode, VectorValue};
use lanner_ir::{Access, Binary, Inst, Op, Place, Type, Unary};
use lanner_metadata::Kind;

use super::arithmetic::predicates;
use super::{Codegen, Runtime};
use crate::{Error, Result, llvm_error};

impl<'ctx> Codegen<'ctx, '_> {
    pub(super) fn load_lanes(
        &self,
        runtime: &dyn Runtime<'ctx>,
        kind: Kind,
        lanes: u8,
        args: &[BasicValueEnum<'ctx>],
    ) -> Result<BasicValueEnum<'ctx>> {
        let (access, (element, size)) = (Access::plain(Place::Element, kind), self.storage(kind));
        let loaded = self.builder.build_load(vector_of(element, lanes), self.address(runtime, access, args)?, "")?;
        if let Some(load) = loaded.as_instruction_value() {
            load.set_alignment(size).map_err(llvm_error)?;
            self.set_alias_class(load, access)?;
        }
        let is_signed = matches!(kind, Kind::Byte | Kind::Short);
        if size < 4 { self.resize(loaded.into_vector_value(), self.ty(Type::Int), is_signed) } else { Ok(loaded) }
    }

    pub(super) fn first_lane(&self, lanes: u8, flags: BasicValueEnum<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        let width = u32::from(lanes).try_into().map_err(llvm_error)?;
        let bits = self.context.custom_width_int_type(width).map_err(llvm_error)?;
        let mask = self.builder.build_bit_cast(self.in_all_lanes(flags, lanes)?, bits, "")?;
        let no_poison = self.context.bool_type().const_zero().into();
        let lane = self.overloaded("llvm.cttz", &[mask, no_poison])?.into_int_value();
        Ok(self.builder.build_int_cast_sign_flag(lane, self.context.i32_type(), false, "")?.into())
    }

    pub(super) fn pack(&self, values: &[BasicValueEnum<'ctx>]) -> Result<BasicValueEnum<'ctx>> {
        let mut vector = vector_of(values[0].get_type(), values.len() as u8).get_poison();
        for (&value, lane) in values.iter().zip(0..) {
            vector = self.builder.build_insert_element(vector, value, self.int(lane), "")?;
        }
        Ok(vector.into())
    }

    /// At least one operand is a vector of this many lanes.
    pub(super) fn on_lanes(
        &self,
        inst: &Inst,
        lanes: u8,
        args: &[BasicValueEnum<'ctx>],
    ) -> Result<BasicValueEnum<'ctx>> {
        let args: Vec<_> = args.iter().map(|&arg| self.in_all_lanes(arg, lanes)).collect::<Result<_>>()?;
        let (b, operand) = (&self.builder, self.f[inst.args[0]].ty);
        Ok(match inst.op {
            Op::Unary(op) => self.unary_on_lanes(op, operand, inst.ty, args[0])?,
            Op::Binary(op) => self.binary_on_lanes(op, inst.ty, args[0], args[1])?,
            Op::Compare(cond) if operand.is_float() => {
                b.build_float_compare(predicates(cond).1, args[0], args[1], "")?.into()
            }
            Op::Compare(cond) => b.build_int_compare(predicates(cond).0, args[0], args[1], "")?.into(),
            _ => b.build_select(args[0], args[1], args[2], "")?,
        })
    }

    fn in_all_lanes(&self, value: BasicValueEnum<'ctx>, lanes: u8) -> Result<VectorValue<'ctx>> {
        if value.is_vector_value() {
            return Ok(value.into_vector_value());
        }
        let empty = vector_of(value.get_type(), lanes).get_poison();
        let first_lane = self.builder.build_insert_element(empty, value, self.int(0), "")?;
        let everywhere = self.context.i32_type().vec_type(lanes.into()).const_zero();
        Ok(self.builder.build_shuffle_vector(first_lane, empty, everywhere, "")?)
    }

    /// Gives integers another width.
    fn resize(
        &self,
        value: VectorValue<'ctx>,
        to: BasicTypeEnum<'ctx>,
        is_signed: bool,
    ) -> Result<BasicValueEnum<'ctx>> {
        Ok(self.builder.build_int_cast_sign_flag(value, vector_of(to, lane_count(value)), is_signed, "")?.into())
    }

    fn unary_on_lanes(
        &self,
        op: Unary,
        from: Type,
        to: Type,
        value: VectorValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let (b, result) = (&self.builder, vector_of(self.ty(to), lane_count(value)));
        let narrow = |kind, is_signed| {
            let low = self.resize(value, self.storage(kind).0, false)?;
            self.resize(low.into_vector_value(), self.ty(Type::Int), is_signed)
        };
        match op {
            Unary::Convert if from.is_float() => Ok(b.build_float_cast(value, result, "")?.into()),
            Unary::Convert if to.is_float() => {
                let cast = if from == Type::Bool { InstructionOpcode::UIToFP } else { InstructionOpcode::SIToFP };
                Ok(b.build_cast(cast, value, result, "")?)
            }
            Unary::Convert => self.resize(value, self.ty(to), from != Type::Bool),
            Unary::Bitcast => Ok(b.build_bit_cast(value, result, "")?),
            Unary::Neg if to.is_float() => Ok(b.build_float_neg(value, "")?.into()),
            Unary::Neg => Ok(b.build_int_neg(value, "")?.into()),
            Unary::Not => Ok(b.build_not(value, "")?.into()),
            Unary::ToByte => narrow(Kind::Byte, true),
            Unary::ToShort => narrow(Kind::Short, true),
            Unary::ToChar => narrow(Kind::Char, false),
            // These are intrinsics, which take vectors as they do scalars.
            _ => self.unary(op, to, value.into()),
        }
    }

    fn binary_on_lanes(
        &self,
        op: Binary,
        ty: Type,
        left: VectorValue<'ctx>,
        mut right: VectorValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        if matches!(op, Binary::Shl | Binary::Shr | Binary::Ushr) {
            let mask = self.in_all_lanes(self.int(if ty == Type::Long { 63 } else { 31 }).into(), lane_count(left))?;
            right = self.resize(self.builder.build_and(right, mask, "")?, self.ty(ty), false)?.into_vector_value();
        }
        let both = [left.into(), right.into()];
        let opcode = match (op, ty.is_float()) {
            (Binary::Min, true) => return self.overloaded("llvm.minimum", &both),
            (Binary::Max, true) => return self.overloaded("llvm.maximum", &both),
            (Binary::Min, false) => return self.overloaded("llvm.smin", &both),
            (Binary::Max, false) => return self.overloaded("llvm.smax", &both),
            (Binary::Add, true) => InstructionOpcode::FAdd,
            (Binary::Sub, true) => InstructionOpcode::FSub,
            (Binary::Mul, true) => InstructionOpcode::FMul,
            (Binary::Div, true) => InstructionOpcode::FDiv,
            (Binary::Add, false) => InstructionOpcode::Add,
            (Binary::Sub, false) => InstructionOpcode::Sub,
            (Binary::Mul, false) => InstructionOpcode::Mul,
            (Binary::And, _) => InstructionOpcode::And,
            (Binary::Or, _) => InstructionOpcode::Or,
            (Binary::Xor, _) => InstructionOpcode::Xor,
            (Binary::Shl, _) => InstructionOpcode::Shl,
            (Binary::Shr, _) => InstructionOpcode::AShr,
            (Binary::Ushr, _) => InstructionOpcode::LShr,
            _ => return Err(Error::Unsupported(format!("{op} on lanes"))),
        };
        Ok(self.builder.build_binop(opcode, left, right, "")?)
    }
}

/// Of a number or a flag.
pub fn vector_of(element: BasicTypeEnum, lanes: u8) -> VectorType {
    match element {
        BasicTypeEnum::FloatType(float) => float.vec_type(lanes.into()),
        _ => element.into_int_type().vec_type(lanes.into()),
    }
}

pub fn lane_count(vector: VectorValue) -> u8 {
    vector.get_type().get_size() as u8
}
