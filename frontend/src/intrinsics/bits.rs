//! The methods of `Integer`, `Long`, `Float` and `Double` that work on bits.

use lanner_ir::{Binary, Cond, Const, Op, Primitive, Type, Unary, Value};
use lanner_profile::Reason;

use super::Expansion;

const CANONICAL_FLOAT_NAN: i64 = 0x7fc0_0000;
const CANONICAL_DOUBLE_NAN: i64 = 0x7ff8_0000_0000_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    /// Counts bits. The result is an int, even for a long.
    Count(Unary),
    Reverse(Unary),
    /// An unsigned quotient or remainder.
    Divide(Binary),
    CompareUnsigned,
    /// Compresses or expands the bits that a mask selects.
    Gather(Primitive),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    /// Gives the same bits as this type.
    Bitcast(Type),
    // These two give the same bits for every NaN.
    FloatToIntBits,
    DoubleToLongBits,
    /// Converts to or from a 16-bit float.
    ConvertHalf(Primitive),
}

impl Expansion<'_, '_, '_> {
    pub(super) fn integer(&mut self, op: IntegerOp) -> Option<Value> {
        Some(match op {
            IntegerOp::Count(operation) => {
                let [number] = self.arguments();
                let count = self.e.unary(operation, number);
                self.e.convert(count, Type::Int)
            }
            IntegerOp::Reverse(operation) => {
                let [number] = self.arguments();
                self.e.unary(operation, number)
            }
            IntegerOp::Divide(operation) => {
                let [dividend, divisor] = self.arguments();
                self.e.check_zero(Cond::Ne, divisor, Reason::DivisionByZero, self.state);
                self.e.binary(operation, dividend, divisor)
            }
            IntegerOp::CompareUnsigned => {
                let [left, right] = self.arguments();
                let [above, below] = [Cond::Above, Cond::Below].map(|cond| {
                    let holds = self.e.compare(cond, left, right);
                    self.e.convert(holds, Type::Int)
                });
                self.e.binary(Binary::Sub, above, below)
            }
            IntegerOp::Gather(_) if !self.support.bit_gather => return None,
            IntegerOp::Gather(primitive) => self.e.primitive(primitive, self.args),
        })
    }

    pub(super) fn float(&mut self, op: FloatOp) -> Option<Value> {
        let [number] = self.arguments();
        Some(match op {
            FloatOp::Bitcast(to) => self.bitcast(number, to),
            FloatOp::FloatToIntBits => self.canonical_bits(number, Type::Int, CANONICAL_FLOAT_NAN),
            FloatOp::DoubleToLongBits => self.canonical_bits(number, Type::Long, CANONICAL_DOUBLE_NAN),
            FloatOp::ConvertHalf(_) if !self.support.half_floats => return None,
            FloatOp::ConvertHalf(primitive) => self.e.primitive(primitive, &[number]),
        })
    }

    fn bitcast(&mut self, number: Value, to: Type) -> Value {
        self.e.emit(Op::Unary(Unary::Bitcast), to, &[number])
    }

    fn canonical_bits(&mut self, number: Value, to: Type, nan_bits: i64) -> Value {
        let bits = self.bitcast(number, to);
        let is_nan = self.e.compare(Cond::Ne, number, number);
        let nan_bits = self.e.f.constant(Const::integer(to, nan_bits));
        self.e.select(is_nan, nan_bits, bits)
    }
}
