//! The arithmetic that bytecode has, on constants. Rust's casts and float operations are Java's.

use std::cmp::Ordering;

use lanner_ir::{Binary, Cond, Inst, Op, Type, Unary};
use lanner_metadata::Constant::{self, *};

fn integer(constant: Constant) -> Option<i64> {
    match constant {
        Int(int) => Some(int.into()),
        Long(long) => Some(long),
        _ => None,
    }
}

fn real(constant: Constant) -> Option<f64> {
    match constant {
        Float(bits) => Some(f32::from_bits(bits).into()),
        Double(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// Either number, converted by Java's rules.
macro_rules! to {
    ($ty:expr, $number:expr) => {
        match $ty {
            Type::Long => Long($number as i64),
            Type::Float => Float(($number as f32).to_bits()),
            Type::Double => Double(($number as f64).to_bits()),
            _ => Int($number as i32),
        }
    };
}

pub fn evaluate(inst: &Inst, args: &[Constant]) -> Option<Constant> {
    let ty = inst.ty;
    Some(match (inst.op, args) {
        (Op::Select, &[condition, yes, no]) => [yes, no][usize::from(condition == Int(0))],
        (Op::Compare(cond), &[left, right]) => Int(compare(cond, left, right).into()),
        (Op::Unary(op), &[operand]) => match (op, integer(operand)) {
            (Unary::Convert, Some(operand)) => to!(ty, operand),
            (Unary::Convert, None) => to!(ty, real(operand)?),
            (Unary::Neg, Some(operand)) => to!(ty, operand.wrapping_neg()),
            (Unary::Neg, None) => to!(ty, -real(operand)?),
            (Unary::Not, Some(operand)) => Int((operand == 0).into()),
            (Unary::ToByte, Some(operand)) => Int((operand as i8).into()),
            (Unary::ToShort, Some(operand)) => Int((operand as i16).into()),
            (Unary::ToChar, Some(operand)) => Int((operand as u16).into()),
            _ => return None,
        },
        // A double has so many more digits that rounding twice gives the float's result.
        (Op::Binary(op), &[left, right]) if ty.is_float() => to!(ty, real_binary(op, real(left)?, real(right)?)?),
        (Op::Binary(op), &[left, right]) => to!(ty, op.evaluate(ty, integer(left)?, integer(right)?)?),
        _ => return None,
    })
}

fn real_binary(op: Binary, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Rem => a % b,
        _ => return None,
    })
}

fn compare(cond: Cond, left: Constant, right: Constant) -> bool {
    let is_unsigned = matches!(cond, Cond::Below | Cond::BelowEq | Cond::Above | Cond::AboveEq);
    let order = match (integer(left).zip(integer(right)), real(left).zip(real(right))) {
        (Some((a, b)), _) if is_unsigned => Some((a as u64).cmp(&(b as u64))),
        (Some((a, b)), _) => Some(a.cmp(&b)),
        (_, Some((a, b))) => a.partial_cmp(&b),
        _ => (left == right).then_some(Ordering::Equal),
    };
    order.map_or(is_unsigned || cond == Cond::Ne, |order| match cond {
        Cond::Eq => order.is_eq(),
        Cond::Ne => order.is_ne(),
        Cond::Lt | Cond::Below => order.is_lt(),
        Cond::Le | Cond::BelowEq => order.is_le(),
        Cond::Gt | Cond::Above => order.is_gt(),
        Cond::Ge | Cond::AboveEq => order.is_ge(),
    })
}
