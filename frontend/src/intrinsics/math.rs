//! The methods of `Math` and `StrictMath`.

use lanner_ir::{Binary, Cond, Const, Edge, Primitive, Type, Unary, Value};
use lanner_metadata::Constant;
use lanner_profile::Reason;

use super::Expansion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathOp {
    Unary(Unary),
    Binary(Binary),
    /// Rounds a double to a whole double.
    ToIntegral(Unary),
    /// Rounds to the nearest integer of this type, with ties going up.
    Round(Type),
    FusedMultiplyAdd(Primitive),
    /// Arithmetic that throws where `overflows` holds.
    Exact {
        operation: Binary,
        overflows: Primitive,
    },
    /// A function whose bytecode may round differently from the interpreter's routine.
    Routine(Primitive),
}

impl Expansion<'_, '_, '_> {
    pub(super) fn math(&mut self, op: MathOp) -> Option<Value> {
        let is_supported = match op {
            MathOp::Unary(_) | MathOp::Binary(_) => true,
            MathOp::ToIntegral(_) | MathOp::Round(_) => self.support.rounding,
            MathOp::FusedMultiplyAdd(_) => self.support.fused_multiply_add,
            MathOp::Exact { .. } => !self.support.routines.is_empty(),
            MathOp::Routine(function) => self.support.math_routines.contains(&function),
        };
        if !is_supported {
            return None;
        }
        Some(match op {
            MathOp::Unary(operation) | MathOp::ToIntegral(operation) => {
                let [number] = self.arguments();
                self.e.unary(operation, number)
            }
            MathOp::Binary(operation) => {
                let [left, right] = self.arguments();
                self.e.binary(operation, left, right)
            }
            MathOp::Round(result_type) => self.round(result_type),
            MathOp::FusedMultiplyAdd(function) | MathOp::Routine(function) => self.e.primitive(function, self.args),
            MathOp::Exact { operation, overflows } => self.exact(operation, overflows)?,
        })
    }

    /// Adding a half first would round twice. The fraction is exact wherever it is near a half.
    fn round(&mut self, result_type: Type) -> Value {
        let [number] = self.arguments();
        let e = &mut *self.e;
        let number = e.convert(number, Type::Double);
        let [half, one] = [0.5_f64, 1.0].map(|value| e.f.constant(Const::Java(Constant::Double(value.to_bits()))));
        let below = e.unary(Unary::Floor, number);
        let fraction = e.binary(Binary::Sub, number, below);
        let above = e.binary(Binary::Add, below, one);
        let goes_up = e.compare(Cond::Ge, fraction, half);
        let nearest = e.select(goes_up, above, below);
        e.convert(nearest, result_type)
    }

    /// An overflow deoptimizes, and the interpreter throws. Once that keeps happening, it throws as a division does.
    fn exact(&mut self, operation: Binary, overflows: Primitive) -> Option<Value> {
        const OVERFLOW_PROBABILITY: f32 = 0.02;
        let [left, right] = self.arguments();
        let overflows = self.e.primitive(overflows, &[left, right]);
        let fits = self.e.unary(Unary::Not, overflows);
        if self.may_check() {
            self.e.check(fits, Reason::Intrinsic, self.state);
        } else {
            let exception = self.e.meta.preallocated_exception("ArithmeticException")?;
            if self.e.may_speculate(Reason::ThrowsAgain, self.state) {
                self.e.check(fits, Reason::ThrowsAgain, self.state);
            } else {
                let exception = self.e.f.constant(Const::Java(exception));
                self.e.leave_if(overflows, OVERFLOW_PROBABILITY, Edge::to(self.throw_path, &[exception]));
            }
        }
        Some(self.e.binary(operation, left, right))
    }
}
