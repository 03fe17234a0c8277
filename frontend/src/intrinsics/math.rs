//! Arithmetic and bit operations.

use lanner_ir::{Binary, Cond, Const, Op, Primitive, Type, Unary, Value};
use lanner_metadata::Constant;
use lanner_profile::Reason;

use super::Expansion;

impl Expansion<'_, '_, '_> {
    pub(super) fn math(&mut self, name: &str) -> Option<Value> {
        if let Some(operation) = name.strip_suffix("Exact") {
            return self.exact(&operation[..3]);
        }
        let (e, args) = (&mut *self.e, self.args);
        Some(match name {
            "abs" => e.unary(Unary::Abs, args[0]),
            "sqrt" => e.unary(Unary::Sqrt, args[0]),
            "floor" | "ceil" | "rint" if self.support.rounding => e.unary(name.parse().ok()?, args[0]),
            "round" if self.support.rounding => self.round(),
            "min" | "max" => e.binary(name.parse().ok()?, args[0], args[1]),
            "copySign" => e.binary(Binary::CopySign, args[0], args[1]),
            "multiplyHigh" => e.binary(Binary::MulHigh, args[0], args[1]),
            "unsignedMultiplyHigh" => e.binary(Binary::UnsignedMulHigh, args[0], args[1]),
            "fma" if self.support.fused_multiply_add => {
                let fma = if e.f[args[0]].ty == Type::Float { Primitive::Fma32 } else { Primitive::Fma64 };
                e.primitive(fma, args)
            }
            // Their bytecode may round differently from the interpreter.
            _ if self.support.math_routines.iter().any(|it| it == name) => e.primitive(name.parse().ok()?, args),
            _ => return None,
        })
    }

    /// Adding a half first would round twice. The fraction is exact wherever it is near a half.
    fn round(&mut self) -> Value {
        let (e, number) = (&mut *self.e, self.args[0]);
        let to = if e.f[number].ty == Type::Float { Type::Int } else { Type::Long };
        let number = e.convert(number, Type::Double);
        let [half, one] = [0.5_f64, 1.0].map(|it| e.f.constant(Const::Java(Constant::Double(it.to_bits()))));
        let below = e.unary(Unary::Floor, number);
        let (fraction, above) = (e.binary(Binary::Sub, number, below), e.binary(Binary::Add, below, one));
        let goes_up = e.compare(Cond::Ge, fraction, half);
        let nearest = e.select(goes_up, above, below);
        e.convert(nearest, to)
    }

    fn exact(&mut self, operation: &str) -> Option<Value> {
        self.may_use_routines()?;
        let (e, args) = (&mut *self.e, self.args);
        let width = if e.f[args[0]].ty == Type::Long { "long_" } else { "" };
        let overflows = e.primitive(format!("{width}{operation}_overflows").parse().ok()?, args);
        let fits = e.unary(Unary::Not, overflows);
        e.check(fits, Reason::Intrinsic, self.state);
        Some(e.binary(operation.parse().ok()?, args[0], args[1]))
    }

    pub(super) fn integer(&mut self, name: &str) -> Option<Value> {
        let (e, args) = (&mut *self.e, self.args);
        let count = match name {
            "bitCount" => Unary::BitCount,
            "numberOfLeadingZeros" => Unary::LeadingZeros,
            "numberOfTrailingZeros" => Unary::TrailingZeros,
            "compress" | "expand" if self.support.bit_gather => {
                let bits = if e.f[args[0]].ty == Type::Int { 32 } else { 64 };
                return Some(e.primitive(format!("{name}{bits}").parse().ok()?, args));
            }
            "reverse" => return Some(e.unary(Unary::ReverseBits, args[0])),
            "reverseBytes" => return Some(e.unary(Unary::ReverseBytes, args[0])),
            "divideUnsigned" | "remainderUnsigned" => {
                e.check_zero(Cond::Ne, args[1], Reason::DivisionByZero, self.state);
                let op = if name == "divideUnsigned" { Binary::UnsignedDiv } else { Binary::UnsignedRem };
                return Some(e.binary(op, args[0], args[1]));
            }
            _ => return None,
        };
        let count = e.unary(count, args[0]);
        Some(e.convert(count, Type::Int))
    }

    pub(super) fn float(&mut self, name: &str) -> Option<Value> {
        let (e, args) = (&mut *self.e, self.args);
        let (to, nan) = match name {
            "float16ToFloat" if self.support.half_floats => return Some(e.primitive(Primitive::FromHalf, args)),
            "floatToFloat16" if self.support.half_floats => return Some(e.primitive(Primitive::ToHalf, args)),
            "floatToRawIntBits" => (Type::Int, None),
            "floatToIntBits" => (Type::Int, Some(0x7fc0_0000)),
            "doubleToRawLongBits" => (Type::Long, None),
            "doubleToLongBits" => (Type::Long, Some(0x7ff8_0000_0000_0000)),
            "intBitsToFloat" => (Type::Float, None),
            "longBitsToDouble" => (Type::Double, None),
            _ => return None,
        };
        let bits = e.emit(Op::Unary(Unary::Bitcast), to, args);
        Some(nan.map_or(bits, |nan| {
            let (is_nan, nan) = (e.compare(Cond::Ne, args[0], args[0]), e.f.constant(Const::integer(to, nan)));
            e.select(is_nan, nan, bits)
        }))
    }
}
