//! Java's arithmetic in LLVM's terms. No flag or instruction that could make a defined case undefined is used.

use inkwell::types::IntType;
use inkwell::values::{BasicValueEnum, FloatValue, IntValue};
use inkwell::{FloatPredicate, IntPredicate};
use lanner_ir::{Binary, Cond, Inst, Op, Type, Unary};

use super::Codegen;
use crate::Result;

impl<'ctx> Codegen<'ctx, '_> {
    pub(super) fn arithmetic(&self, inst: &Inst, args: &[BasicValueEnum<'ctx>]) -> Result<BasicValueEnum<'ctx>> {
        match inst.op {
            Op::Unary(Unary::Convert) => self.convert(args[0], self.f[inst.args[0]].ty, inst.ty),
            Op::Unary(op) => self.unary(op, inst.ty, args[0]),
            Op::Binary(op) if inst.ty.is_float() => {
                self.float_binary(op, args[0].into_float_value(), args[1].into_float_value())
            }
            Op::Binary(op) => {
                self.integer_binary(op, args[0].into_int_value(), args[1].into_int_value()).map(Into::into)
            }
            Op::Compare(cond) => self.compare(cond, args[0], args[1]).map(Into::into),
            Op::Select => Ok(self.builder.build_select(args[0].into_int_value(), args[1], args[2], "")?),
            _ => self.overloaded("llvm.fma", args),
        }
    }

    /// An intrinsic that is overloaded on the type of its first argument.
    pub(super) fn overloaded(&self, name: &str, args: &[BasicValueEnum<'ctx>]) -> Result<BasicValueEnum<'ctx>> {
        self.intrinsic(name, &[args[0].get_type()], args)
    }

    fn convert(&self, value: BasicValueEnum<'ctx>, from: Type, to: Type) -> Result<BasicValueEnum<'ctx>> {
        let (b, target) = (&self.builder, self.ty(to));
        Ok(match (from.is_float(), to.is_float()) {
            (false, false) => b
                .build_int_cast_sign_flag(value.into_int_value(), target.into_int_type(), from != Type::Bool, "")?
                .into(),
            (false, true) if from == Type::Bool => {
                b.build_unsigned_int_to_float(value.into_int_value(), target.into_float_type(), "")?.into()
            }
            (false, true) => b.build_signed_int_to_float(value.into_int_value(), target.into_float_type(), "")?.into(),
            (true, false) => self.truncate(value.into_float_value(), target.into_int_type())?,
            (true, true) => b.build_float_cast(value.into_float_value(), target.into_float_type(), "")?.into(),
        })
    }

    /// Saturates out of line. `llvm.fptosi.sat` would put that on the critical path, and vectorizes badly.
    fn truncate(&self, value: FloatValue<'ctx>, to: IntType<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        let (b, from, bits) = (&self.builder, value.get_type(), to.get_bit_width() - 1);
        let (here, usual) = (self.block(), b.build_float_to_signed_int(value, to, "")?);
        let (extreme, rest) = (self.add_block("saturate"), self.context.insert_basic_block_after(here, ""));
        let size = self.overloaded("llvm.fabs", &[value.into()])?;
        self.likely(self.compare(Cond::Lt, size, from.const_float((1_u64 << bits) as f64).into())?, rest, extreme)?;

        b.position_at_end(extreme);
        let mut saturated = to.const_zero();
        for (cond, end) in [(Cond::Gt, (1 << bits) - 1), (Cond::Lt, 1 << bits)] {
            let is_there = self.compare(cond, value.into(), from.const_zero().into())?;
            saturated = b.build_select(is_there, to.const_int(end, false), saturated, "")?.into_int_value();
        }
        b.build_unconditional_branch(rest)?;
        b.position_at_end(rest);
        let result = b.build_phi(to, "")?;
        result.add_incoming(&[(&usual, here), (&saturated, extreme)]);
        Ok(result.as_basic_value())
    }

    pub(super) fn unary(&self, op: Unary, ty: Type, value: BasicValueEnum<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        let b = &self.builder;
        let narrow = |to, is_signed| -> Result<BasicValueEnum<'ctx>> {
            let low = b.build_int_truncate(value.into_int_value(), to, "")?;
            Ok(b.build_int_cast_sign_flag(low, self.context.i32_type(), is_signed, "")?.into())
        };
        let no_poison = self.context.bool_type().const_zero().into();
        match op {
            Unary::Neg if ty.is_float() => Ok(b.build_float_neg(value.into_float_value(), "")?.into()),
            Unary::Neg => Ok(b.build_int_neg(value.into_int_value(), "")?.into()),
            Unary::Not => Ok(b.build_not(value.into_int_value(), "")?.into()),
            Unary::Bitcast | Unary::Convert => Ok(b.build_bit_cast(value, self.ty(ty), "")?),
            Unary::ToByte => narrow(self.context.i8_type(), true),
            Unary::ToShort => narrow(self.context.i16_type(), true),
            Unary::ToChar => narrow(self.context.i16_type(), false),
            Unary::Abs if ty.is_float() => self.overloaded("llvm.fabs", &[value]),
            Unary::Abs => self.overloaded("llvm.abs", &[value, no_poison]),
            Unary::Sqrt => self.overloaded("llvm.sqrt", &[value]),
            Unary::Floor => self.overloaded("llvm.floor", &[value]),
            Unary::Ceil => self.overloaded("llvm.ceil", &[value]),
            Unary::Rint => self.overloaded("llvm.roundeven", &[value]),
            Unary::BitCount => self.overloaded("llvm.ctpop", &[value]),
            Unary::LeadingZeros => self.overloaded("llvm.ctlz", &[value, no_poison]),
            Unary::TrailingZeros => self.overloaded("llvm.cttz", &[value, no_poison]),
            Unary::ReverseBytes => self.overloaded("llvm.bswap", &[value]),
            Unary::ReverseBits => self.overloaded("llvm.bitreverse", &[value]),
        }
    }

    fn float_binary(
        &self,
        op: Binary,
        left: FloatValue<'ctx>,
        right: FloatValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let (b, both) = (&self.builder, [left.into(), right.into()]);
        Ok(match op {
            Binary::Add => b.build_float_add(left, right, "")?.into(),
            Binary::Sub => b.build_float_sub(left, right, "")?.into(),
            Binary::Mul => b.build_float_mul(left, right, "")?.into(),
            Binary::Div => b.build_float_div(left, right, "")?.into(),
            Binary::Rem => b.build_float_rem(left, right, "")?.into(),
            Binary::Min => self.overloaded("llvm.minimum", &both)?,
            Binary::Max => self.overloaded("llvm.maximum", &both)?,
            _ => self.overloaded("llvm.copysign", &both)?,
        })
    }

    fn integer_binary(&self, op: Binary, left: IntValue<'ctx>, right: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
        let (b, ty) = (&self.builder, left.get_type());
        let count = || {
            let count = b.build_int_cast_sign_flag(right, ty, false, "")?;
            b.build_and(count, ty.const_int(u64::from(ty.get_bit_width() - 1), false), "")
        };
        Ok(match op {
            Binary::Add => b.build_int_add(left, right, "")?,
            Binary::Sub => b.build_int_sub(left, right, "")?,
            Binary::Mul => b.build_int_mul(left, right, "")?,
            Binary::AddNoWrap => b.build_int_nsw_add(left, right, "")?,
            Binary::MulNoWrap => b.build_int_nsw_mul(left, right, "")?,
            Binary::Div | Binary::Rem => self.divide(op, left, right)?,
            Binary::UnsignedDiv => b.build_int_unsigned_div(left, right, "")?,
            Binary::UnsignedRem => b.build_int_unsigned_rem(left, right, "")?,
            Binary::And => b.build_and(left, right, "")?,
            Binary::Or => b.build_or(left, right, "")?,
            Binary::Xor | Binary::CopySign => b.build_xor(left, right, "")?,
            Binary::Shl => b.build_left_shift(left, count()?, "")?,
            Binary::Shr | Binary::Ushr => b.build_right_shift(left, count()?, op == Binary::Shr, "")?,
            Binary::Min => self.overloaded("llvm.smin", &[left.into(), right.into()])?.into_int_value(),
            Binary::Max => self.overloaded("llvm.smax", &[left.into(), right.into()])?.into_int_value(),
            Binary::MulHigh | Binary::UnsignedMulHigh => {
                let wide = self.context.i128_type();
                let widen = |it| b.build_int_cast_sign_flag(it, wide, op == Binary::MulHigh, "");
                let product = b.build_int_mul(widen(left)?, widen(right)?, "")?;
                b.build_int_truncate(b.build_right_shift(product, wide.const_int(64, false), false, "")?, ty, "")?
            }
        })
    }

    /// `MIN / -1` is undefined to LLVM, so -1 is handled as dividing the negation by 1.
    fn divide(&self, op: Binary, left: IntValue<'ctx>, right: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
        let (b, ty) = (&self.builder, left.get_type());
        let is_minus_one = b.build_int_compare(IntPredicate::EQ, right, ty.const_all_ones(), "")?;
        let right = b.build_select(is_minus_one, ty.const_int(1, false), right, "")?.into_int_value();
        if op == Binary::Rem {
            return Ok(b.build_int_signed_rem(left, right, "")?);
        }
        let quotient = b.build_int_signed_div(left, right, "")?;
        Ok(b.build_select(is_minus_one, b.build_int_neg(left, "")?, quotient, "")?.into_int_value())
    }

    pub fn compare(
        &self,
        cond: Cond,
        left: BasicValueEnum<'ctx>,
        right: BasicValueEnum<'ctx>,
    ) -> Result<IntValue<'ctx>> {
        let (integer, float) = predicates(cond);
        let b = &self.builder;
        Ok(match left {
            BasicValueEnum::FloatValue(left) => b.build_float_compare(float, left, right.into_float_value(), "")?,
            BasicValueEnum::PointerValue(left) => b.build_int_compare(integer, left, right.into_pointer_value(), "")?,
            _ => b.build_int_compare(integer, left.into_int_value(), right.into_int_value(), "")?,
        })
    }
}

/// For integers, and for floats.
pub fn predicates(cond: Cond) -> (IntPredicate, FloatPredicate) {
    match cond {
        Cond::Eq => (IntPredicate::EQ, FloatPredicate::OEQ),
        Cond::Ne => (IntPredicate::NE, FloatPredicate::UNE),
        Cond::Lt => (IntPredicate::SLT, FloatPredicate::OLT),
        Cond::Le => (IntPredicate::SLE, FloatPredicate::OLE),
        Cond::Gt => (IntPredicate::SGT, FloatPredicate::OGT),
        Cond::Ge => (IntPredicate::SGE, FloatPredicate::OGE),
        Cond::Below => (IntPredicate::ULT, FloatPredicate::ULT),
        Cond::BelowEq => (IntPredicate::ULE, FloatPredicate::ULE),
        Cond::Above => (IntPredicate::UGT, FloatPredicate::UGT),
        Cond::AboveEq => (IntPredicate::UGE, FloatPredicate::UGE),
    }
}
