//! Integer and boolean identities. Floats are left to LLVM: no Java-level decision depends on them.

use lanner_ir::{Binary, Cond, Const, Op, Type, Unary, Value};

use super::Simplifier;
use super::ranges::Range;

impl Simplifier<'_, '_, '_> {
    pub(super) fn fold_arithmetic(&mut self, value: Value) -> Option<Value> {
        let inst = &self.f[value];
        match (inst.op, &inst.args[..]) {
            (Op::Unary(op), &[operand]) => self.fold_unary(op, inst.ty, operand),
            (Op::Binary(op), &[left, right]) if inst.ty == Type::Bool => self.fold_logic(op, left, right),
            (Op::Binary(op), &[left, right]) if !inst.ty.is_float() => self.fold_binary(op, inst.ty, left, right),
            (Op::Compare(cond), &[left, right]) if !self.f[left].ty.is_float() => self.fold_compare(cond, left, right),
            (Op::Select, &[_, yes, no]) if yes == no => Some(yes),
            (Op::Select, &[condition, yes, no]) => self.decide(condition).map(|holds| if holds { yes } else { no }),
            _ => None,
        }
    }

    pub(super) fn integer(&mut self, ty: Type, value: i64) -> Value {
        self.f.constant(Const::integer(ty, value))
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        self.emit(Op::Unary(Unary::Not), Type::Bool, &[condition])
    }

    fn fold_unary(&mut self, op: Unary, ty: Type, operand: Value) -> Option<Value> {
        let inner = self.f[operand].clone();
        let result = match (op, inner.op, self.f.as_integer(operand)) {
            (Unary::Not, Op::Const(Const::Bool(truth)), _) => return Some(self.bool(!truth)),
            (Unary::Not, Op::Unary(Unary::Not), _) => return Some(inner.args[0]),
            (Unary::Not, Op::Compare(cond), _) => {
                return Some(self.emit(Op::Compare(cond.negated(self.f[inner.args[0]].ty)), ty, &inner.args));
            }
            _ if ty.is_float() => return None,
            (Unary::Convert, Op::Const(Const::Bool(truth)), _) => truth.into(),
            (Unary::Convert, _, Some(number)) => number,
            (Unary::Neg, _, Some(number)) => number.wrapping_neg(),
            (Unary::ToByte, _, Some(number)) => (number as i8).into(),
            (Unary::ToShort, _, Some(number)) => (number as i16).into(),
            (Unary::ToChar, _, Some(number)) => (number as u16).into(),
            (Unary::ToByte, ..) if Range::of(self.f, operand).is_within(Range::BYTE) => return Some(operand),
            (Unary::ToShort, ..) if Range::of(self.f, operand).is_within(Range::SHORT) => return Some(operand),
            (Unary::ToChar, ..) if Range::of(self.f, operand).is_within(Range::CHAR) => return Some(operand),
            _ => return None,
        };
        Some(self.integer(ty, result))
    }

    fn fold_logic(&mut self, op: Binary, left: Value, right: Value) -> Option<Value> {
        let (truth, other) =
            self.decide(left).map(|truth| (truth, right)).or(self.decide(right).map(|truth| (truth, left)))?;
        match (op, truth) {
            (Binary::And, false) | (Binary::Or, true) => Some(self.bool(truth)),
            (Binary::Xor, true) => Some(self.not(other)),
            _ => Some(other),
        }
    }

    /// The condition, if the value is one as 0 or 1.
    fn as_condition(&self, value: Value) -> Option<Value> {
        let inst = &self.f[value];
        (inst.op == Op::Unary(Unary::Convert) && self.f[inst.args[0]].ty == Type::Bool).then(|| inst.args[0])
    }

    fn fold_binary(&mut self, op: Binary, ty: Type, left: Value, right: Value) -> Option<Value> {
        use Binary::*;
        match (op, self.f.as_integer(left), self.f.as_integer(right)) {
            (_, Some(a), Some(b)) => op.evaluate(ty, a, b).map(|result| self.integer(ty, result)),
            (Add | Mul | And | Or | Xor, Some(_), None) => Some(self.emit(Op::Binary(op), ty, &[right, left])),
            (Add | Sub | Or | Xor | Shl | Shr | Ushr, _, Some(0)) | (Mul | Div, _, Some(1)) | (And, _, Some(-1)) => {
                Some(left)
            }
            (Mul | And, _, Some(0)) => Some(right),
            (Shl | Shr | Ushr, Some(0), _) => Some(left),
            (And, _, Some(1)) => self.as_condition(left).map(|_| left),
            (Sub, _, Some(amount)) => {
                let negated = self.integer(ty, amount.wrapping_neg());
                Some(self.emit(Op::Binary(Add), ty, &[left, negated]))
            }
            (Add, _, Some(amount)) if self.f[left].op == Op::Binary(Add) => {
                let (base, earlier) = (self.f[left].args[0], self.f.as_integer(self.f[left].args[1])?);
                let total = self.integer(ty, earlier.wrapping_add(amount));
                Some(self.emit(Op::Binary(Add), ty, &[base, total]))
            }
            _ => None,
        }
    }

    fn fold_compare(&mut self, cond: Cond, left: Value, right: Value) -> Option<Value> {
        if self.f[left].ty != Type::Ref
            && let Some(truth) = Range::of(self.f, left).decide(cond, Range::of(self.f, right))
        {
            return Some(self.bool(truth));
        }
        let truth = match (self.f.as_integer(left), self.f.as_integer(right)) {
            _ if left == right => holds(cond, 0, 0),
            (Some(a), Some(b)) => holds(cond, a, b),
            _ if self.f.as_const(left).is_some() && self.f.as_const(right).is_some() => cond == Cond::Ne,
            // A bounds check keeps its index first.
            _ if self.f.as_const(left).is_some() && cond != Cond::Below => {
                return Some(self.emit(Op::Compare(cond.swapped()), Type::Bool, &[right, left]));
            }
            (_, Some(constant)) => {
                let condition = self.as_condition(left)?;
                match (holds(cond, 1, constant), holds(cond, 0, constant)) {
                    (true, false) => return Some(condition),
                    (false, true) => return Some(self.not(condition)),
                    (same, _) => same,
                }
            }
            _ => return None,
        };
        Some(self.bool(truth))
    }
}

/// Sign extension keeps unsigned order, so one width serves both types.
pub fn holds(cond: Cond, a: i64, b: i64) -> bool {
    match cond {
        Cond::Eq => a == b,
        Cond::Lt => a < b,
        Cond::Le => a <= b,
        Cond::Below => (a as u64) < b as u64,
        Cond::BelowEq => a as u64 <= b as u64,
        _ => !holds(cond.negated(Type::Long), a, b),
    }
}
