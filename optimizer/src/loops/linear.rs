//! An index as a linear function of a loop's counter.
//!
//! For an `Int`, the form is exact arithmetic that agrees with the index modulo 2^32. So wherever its value is in an
//! array's bounds, it is the index. For a `Long` it wraps as the index does, but spans less than 2^63.

use lanner_ir::{Binary, Builder, Function, Op, Type, Unary, Value};

use super::View;
use super::counted::{Induction, split_constant};

/// These bounds keep every form within 63 bits.
const MAX_FACTOR: u64 = 1 << 20;
const MAX_TERMS: usize = 8;
const MAX_DEPTH: usize = 6;

/// `slope.scale * counter * slope.by + Σ factor * term + offset`.
#[derive(Clone, Default)]
pub struct Linear {
    pub slope: Slope,
    pub offset: i64,
}

/// Indices with equal slopes differ by a constant.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Slope {
    pub scale: i64,
    pub is_long: bool,
    by: Option<Value>,
    terms: Vec<(Value, i64)>,
}

impl Linear {
    pub fn of(f: &Function, view: &View, counter: &Induction, index: Value) -> Option<Linear> {
        let mut form = Linear::default();
        form.slope.is_long = f[index].ty == Type::Long;
        form.add(f, view, counter, index, 1, MAX_DEPTH)?;
        form.slope.terms.sort_unstable();
        let Slope { scale, by, terms, .. } = &form.slope;
        let max_scale = if by.is_some() { 1 } else { MAX_FACTOR };
        ((1..=max_scale).contains(&scale.unsigned_abs()) && terms.len() <= MAX_TERMS).then_some(form)
    }

    /// Adds `factor * value`.
    fn add(
        &mut self,
        f: &Function,
        view: &View,
        counter: &Induction,
        value: Value,
        factor: i64,
        depth: usize,
    ) -> Option<()> {
        let depth = depth.checked_sub(1).filter(|_| factor.unsigned_abs() <= MAX_FACTOR)?;
        let small = |value| f.as_integer(value).filter(|&number| i32::try_from(number).is_ok());
        if let Some(constant) = small(value) {
            self.offset += factor * constant;
        } else if view.is_invariant(value) {
            // An `Int` sum wraps before it is widened.
            let (term, constant) =
                if self.slope.is_long && f[value].ty == Type::Int { (value, 0) } else { split_constant(f, value) };
            self.slope.terms.push((term, factor));
            self.offset += factor * constant;
        } else if value == counter.param {
            self.slope.scale += Some(factor).filter(|_| self.slope.by.is_none())?;
        } else if self.slope.is_long && f[value].ty == Type::Int {
            return None;
        } else if let Some(other) = view.induction(f, value).filter(|other| other.stride % counter.stride == 0) {
            // It moves in step with the counter.
            let ratio = factor * (other.stride / counter.stride);
            for (part, factor) in [(other.initial, factor), (counter.param, ratio), (counter.initial, -ratio)] {
                self.add(f, view, counter, part, factor, 1)?;
            }
        } else {
            let args = &f[value].args[..];
            let parts = match (f[value].op, args.get(1).and_then(|&right| small(right))) {
                (Op::Unary(Unary::Convert), _) if matches!(f[args[0]].ty, Type::Int | Type::Long) => {
                    vec![(args[0], factor)]
                }
                (Op::Binary(Binary::Add | Binary::AddNoWrap), _) => vec![(args[0], factor), (args[1], factor)],
                (Op::Binary(Binary::Sub), _) => vec![(args[0], factor), (args[1], -factor)],
                (Op::Unary(Unary::Neg), _) => vec![(args[0], -factor)],
                (Op::Binary(Binary::Mul), Some(constant)) => vec![(args[0], factor * constant)],
                (Op::Binary(Binary::Shl), Some(count @ 0..32)) => vec![(args[0], factor << count)],
                (Op::Binary(Binary::Mul), None)
                    if self.slope.scale == 0 && !self.slope.is_long && args.contains(&counter.param) =>
                {
                    let &by = args.iter().find(|&&operand| view.is_invariant(operand))?;
                    (self.slope.scale, self.slope.by) = (factor, Some(by));
                    Vec::new()
                }
                _ => return None,
            };
            parts.into_iter().try_for_each(|(part, factor)| self.add(f, view, counter, part, factor, depth))?;
        }
        Some(())
    }
}

/// A slope's invariant parts, as `Long` values.
#[derive(Clone, Copy)]
pub struct Line {
    scale: Value,
    base: Value,
    is_long: bool,
}

/// Addition and multiplication.
fn operations(is_long: bool) -> (Binary, Binary) {
    if is_long { (Binary::Add, Binary::Mul) } else { (Binary::AddNoWrap, Binary::MulNoWrap) }
}

impl Slope {
    /// The sign of `scale` alone tells which way the index goes.
    pub fn is_monotonic(&self) -> bool {
        self.by.is_none() && !self.is_long
    }

    pub fn emit(&self, b: &mut Builder) -> Line {
        let (add, multiply) = operations(self.is_long);
        let product = |b: &mut Builder, value, factor| {
            let value = if self.is_long { value } else { b.convert(value, Type::Int) };
            let (wide, factor) = (b.convert(value, Type::Long), b.long(factor));
            b.binary(multiply, wide, factor)
        };
        let scale = match self.by {
            Some(by) => product(b, by, self.scale),
            None => b.long(self.scale),
        };
        let zero = b.long(0);
        let base = self.terms.iter().fold(zero, |sum, &(term, factor)| {
            let term = product(b, term, factor);
            b.binary(add, sum, term)
        });
        Line { scale, base, is_long: self.is_long }
    }
}

impl Line {
    /// The index when the counter, which must fit an `Int`, has this value.
    pub fn at(self, b: &mut Builder, counter: Value, offset: i64) -> Value {
        let (counter, offset) = (b.convert(counter, Type::Long), b.long(offset));
        let (add, multiply) = operations(self.is_long);
        let (scaled, start) = (b.binary(multiply, counter, self.scale), b.binary(add, self.base, offset));
        b.binary(add, scaled, start)
    }
}
