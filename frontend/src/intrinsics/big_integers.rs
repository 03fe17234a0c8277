//! `BigInteger`'s multiplications. Their callers have checked the lengths, and made the result's array.

use lanner_ir::{Binary, Routine, Type, Value};
use lanner_metadata::Kind;

use super::{Expansion, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BigIntegerOp {
    Multiply,
    Square,
    /// Adds a multiple of one number to another, and returns the carry.
    MultiplyAdd,
    MontgomeryMultiply,
    MontgomerySquare,
}

impl Expansion<'_, '_, '_> {
    pub(super) fn big_integer(&mut self, op: BigIntegerOp) -> Option<Outcome> {
        let (routine, product) = match op {
            BigIntegerOp::Multiply => {
                let [_left, _left_length, _right, _right_length, product] = self.arguments();
                (Routine::Multiply, product)
            }
            BigIntegerOp::Square => {
                let [_number, _length, product, _product_length] = self.arguments();
                (Routine::Square, product)
            }
            BigIntegerOp::MontgomeryMultiply => {
                let [_left, _right, _modulus, _length, _inverse, product] = self.arguments();
                (Routine::MontgomeryMultiply, product)
            }
            BigIntegerOp::MontgomerySquare => {
                let [_number, _modulus, _length, _inverse, product] = self.arguments();
                (Routine::MontgomerySquare, product)
            }
            BigIntegerOp::MultiplyAdd => return self.multiply_add(),
        };
        self.call_on_magnitudes(routine, self.args)?;
        Some(Outcome::Value(product))
    }

    fn multiply_add(&mut self) -> Option<Outcome> {
        let [sum, number, offset_from_end, length, factor] = self.arguments();
        self.require_non_null(sum);
        let sum_length = self.e.length(sum);
        let offset_from_start = self.e.binary(Binary::Sub, sum_length, offset_from_end);
        self.call_on_magnitudes(Routine::MultiplyAdd, &[sum, number, offset_from_start, length, factor])
    }

    /// Passes each array as the address of its ints.
    fn call_on_magnitudes(&mut self, routine: Routine, args: &[Value]) -> Option<Outcome> {
        let mut operands = Vec::new();
        for &arg in args {
            if self.e.f[arg].ty == Type::Ref {
                operands.extend(self.first_element(arg, Kind::Int));
            } else {
                operands.push(arg);
            }
        }
        self.call_routine(routine, &[&operands])
    }
}
