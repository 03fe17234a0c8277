//! Arithmetic on each lane, which means what its scalar form in `arithmetic.rs` does, and reductions.

use inkwell::values::{BasicValueEnum, InstructionOpcode, VectorValue};
use lanner_ir::{Cond, Lanewise, Shape};

use crate::Result;
use crate::lower::Codegen;
use crate::lower::arithmetic::predicates;

impl<'ctx> Codegen<'ctx, '_> {
    pub(super) fn lanewise(
        &self,
        op: Lanewise,
        shape: Shape,
        args: &[BasicValueEnum<'ctx>],
    ) -> Result<BasicValueEnum<'ctx>> {
        use InstructionOpcode as Code;
        let (b, first) = (&self.builder, args[0].into_vector_value());
        let intrinsic = |name| self.overloaded(name, args);
        let total = |name| self.overloaded(name, &[args[0], self.context.bool_type().const_zero().into()]);
        let rotate = |name| self.overloaded(name, &[args[0], args[0], args[1]]);
        let instruction = |code| Ok(b.build_binop(code, first, args[1].into_vector_value(), "")?);
        let shift = |code| {
            let widest = self.splat_number(shape, i64::from(shape.lane_bits()) - 1);
            Ok(b.build_binop(code, first, b.build_and(args[1].into_vector_value(), widest, "")?, "")?)
        };
        match (op, shape.is_float()) {
            (Lanewise::Neg, true) => Ok(b.build_float_neg(first, "")?.into()),
            (Lanewise::Abs, true) => intrinsic("llvm.fabs"),
            (Lanewise::Add, true) => instruction(Code::FAdd),
            (Lanewise::Sub, true) => instruction(Code::FSub),
            (Lanewise::Mul, true) => instruction(Code::FMul),
            (Lanewise::Div, true) => instruction(Code::FDiv),
            (Lanewise::Min, true) => intrinsic("llvm.minimum"),
            (Lanewise::Max, true) => intrinsic("llvm.maximum"),
            (Lanewise::Sqrt, _) => intrinsic("llvm.sqrt"),
            (Lanewise::Fma, _) => intrinsic("llvm.fma"),
            (Lanewise::Neg, false) => Ok(b.build_int_neg(first, "")?.into()),
            (Lanewise::Abs, false) => total("llvm.abs"),
            (Lanewise::Add, false) => instruction(Code::Add),
            (Lanewise::Sub, false) => instruction(Code::Sub),
            (Lanewise::Mul, false) => instruction(Code::Mul),
            (Lanewise::Div, false) => self.divide_lanes(shape, first, args[1].into_vector_value()),
            (Lanewise::Min, false) => intrinsic("llvm.smin"),
            (Lanewise::Max, false) => intrinsic("llvm.smax"),
            (Lanewise::UnsignedMin, _) => intrinsic("llvm.umin"),
            (Lanewise::UnsignedMax, _) => intrinsic("llvm.umax"),
            (Lanewise::Not, _) => Ok(b.build_not(first, "")?.into()),
            (Lanewise::And, _) => instruction(Code::And),
            (Lanewise::Or, _) => instruction(Code::Or),
            (Lanewise::Xor, _) => instruction(Code::Xor),
            (Lanewise::Shl, _) => shift(Code::Shl),
            (Lanewise::Shr, _) => shift(Code::AShr),
            (Lanewise::Ushr, _) => shift(Code::LShr),
            (Lanewise::RotateLeft, _) => rotate("llvm.fshl"),
            (Lanewise::RotateRight, _) => rotate("llvm.fshr"),
            (Lanewise::BitCount, _) => intrinsic("llvm.ctpop"),
            (Lanewise::LeadingZeros, _) => total("llvm.ctlz"),
            (Lanewise::TrailingZeros, _) => total("llvm.cttz"),
            (Lanewise::ReverseBytes, _) if shape.lane_bits() == 8 => Ok(args[0]),
            (Lanewise::ReverseBytes, _) => intrinsic("llvm.bswap"),
            (Lanewise::ReverseBits, _) => intrinsic("llvm.bitreverse"),
            (Lanewise::SaturatingAdd, _) => intrinsic("llvm.sadd.sat"),
            (Lanewise::SaturatingSub, _) => intrinsic("llvm.ssub.sat"),
            (Lanewise::UnsignedSaturatingAdd, _) => intrinsic("llvm.uadd.sat"),
            (Lanewise::UnsignedSaturatingSub, _) => intrinsic("llvm.usub.sat"),
        }
    }

    /// `MIN / -1` is undefined to LLVM, so -1 is handled as dividing the negation by 1.
    fn divide_lanes(
        &self,
        shape: Shape,
        left: VectorValue<'ctx>,
        right: VectorValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let b = &self.builder;
        let is_minus_one = self.compare_lanes(Cond::Eq, shape, right, self.splat_number(shape, -1))?;
        let right = b.build_select(is_minus_one, self.splat_number(shape, 1), right, "")?.into_vector_value();
        let quotient = b.build_int_signed_div(left, right, "")?;
        Ok(b.build_select(is_minus_one, b.build_int_neg(left, "")?, quotient, "")?)
    }

    pub(super) fn compare_lanes(
        &self,
        cond: Cond,
        shape: Shape,
        left: VectorValue<'ctx>,
        right: VectorValue<'ctx>,
    ) -> Result<VectorValue<'ctx>> {
        let (integer, float) = predicates(cond);
        if shape.is_float() {
            return Ok(self.builder.build_float_compare(float, left, right, "")?);
        }
        Ok(self.builder.build_int_compare(integer, left, right, "")?)
    }

    pub(super) fn reduce(&self, op: Lanewise, shape: Shape, vector: VectorValue<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        if shape.is_float() {
            return self.reduce_by_halves(op, shape, vector);
        }
        let name = match op {
            Lanewise::Min => "smin".into(),
            Lanewise::Max => "smax".into(),
            _ => op.to_string(),
        };
        self.widen_from_lane(shape, self.overloaded(&format!("llvm.vector.reduce.{name}"), &[vector.into()])?)
    }

    /// Rounding depends on the order, so that is not left to LLVM.
    fn reduce_by_halves(
        &self,
        op: Lanewise,
        mut shape: Shape,
        mut vector: VectorValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        while shape.lanes > 1 {
            shape.lanes /= 2;
            let half = u32::from(shape.lanes);
            let halves = [self.shuffle(vector, 0..half)?.into(), self.shuffle(vector, half..2 * half)?.into()];
            vector = self.lanewise(op, shape, &halves)?.into_vector_value();
        }
        Ok(self.builder.build_extract_element(vector, self.int(0), "")?)
    }
}
