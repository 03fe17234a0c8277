//! The range that an integer has by its definition alone. LLVM would find these too, but a check that goes early takes
//! its state with it, and leaves the inliner more of its budget.

use lanner_ir::{Access, Binary, Cond, Function, Op, Type, Unary, Value};
use lanner_metadata::Kind;

/// How many definitions to look through.
const MAX_DEPTH: usize = 4;

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const BYTE: Range = Range { low: i8::MIN as i64, high: i8::MAX as i64 };
    pub const SHORT: Range = Range { low: i16::MIN as i64, high: i16::MAX as i64 };
    pub const CHAR: Range = Range { low: 0, high: u16::MAX as i64 };
    const INT: Range = Range { low: i32::MIN as i64, high: i32::MAX as i64 };
    const LONG: Range = Range { low: i64::MIN, high: i64::MAX };

    /// Of an `Int` or a `Long`.
    pub fn of(f: &Function, value: Value) -> Range {
        Range::at_depth(f, value, MAX_DEPTH)
    }

    pub fn is_within(self, outer: Range) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    /// The outcome of a comparison, if it is the same for all values of the two ranges.
    pub fn decide(self, cond: Cond, other: Range) -> Option<bool> {
        let is_unsigned_too = self.low >= 0 && other.low >= 0;
        match cond {
            Cond::Eq => (self.high < other.low || other.high < self.low).then_some(false),
            Cond::Lt if self.high < other.low => Some(true),
            Cond::Lt => (self.low >= other.high).then_some(false),
            Cond::Gt => other.decide(Cond::Lt, self),
            Cond::Below if is_unsigned_too => self.decide(Cond::Lt, other),
            Cond::Above if is_unsigned_too => self.decide(Cond::Gt, other),
            Cond::Below | Cond::Above => None,
            _ => self.decide(cond.negated(Type::Long), other).map(|holds| !holds),
        }
    }

    fn at_depth(f: &Function, value: Value, depth: usize) -> Range {
        if let Some(constant) = f.as_integer(value) {
            return Range { low: constant, high: constant };
        }
        let whole = if f[value].ty == Type::Long { Range::LONG } else { Range::INT };
        let exact = depth.checked_sub(1).and_then(|below| Range::without_wrapping(f, value, below));
        exact.filter(|range| range.is_within(whole)).unwrap_or(whole)
    }

    /// What the operation would give with unlimited bits.
    fn without_wrapping(f: &Function, value: Value, depth: usize) -> Option<Range> {
        let inst = &f[value];
        let operand = |index: usize| Range::at_depth(f, inst.args[index], depth);
        Some(match inst.op {
            Op::ArrayLength => Range { low: 0, ..Range::INT },
            Op::Load(Access { kind: Kind::Byte, .. }) | Op::Unary(Unary::ToByte) => Range::BYTE,
            Op::Load(Access { kind: Kind::Short, .. }) | Op::Unary(Unary::ToShort) => Range::SHORT,
            Op::Load(Access { kind: Kind::Char, .. }) | Op::Unary(Unary::ToChar) => Range::CHAR,
            Op::Unary(Unary::BitCount | Unary::LeadingZeros | Unary::TrailingZeros) => Range { low: 0, high: 64 },
            Op::Unary(Unary::Convert) => match f[inst.args[0]].ty {
                Type::Bool => Range { low: 0, high: 1 },
                Type::Int | Type::Long => operand(0),
                _ => return None,
            },
            Op::Binary(op) => Range::of_binary(op, inst.ty, operand(0), operand(1))?,
            _ => return None,
        })
    }

    fn of_binary(op: Binary, ty: Type, left: Range, right: Range) -> Option<Range> {
        let bits = if ty == Type::Long { 64 } else { 32 };
        let count = (right.low == right.high).then_some(right.low & (bits - 1));
        let (low, high) = match op {
            Binary::Add => (left.low.checked_add(right.low)?, left.high.checked_add(right.high)?),
            Binary::Sub => (left.low.checked_sub(right.high)?, left.high.checked_sub(right.low)?),
            Binary::Min => (left.low.min(right.low), left.high.min(right.high)),
            Binary::Max => (left.low.max(right.low), left.high.max(right.high)),
            Binary::And => (0, [left, right].into_iter().filter(|side| side.low >= 0).map(|side| side.high).min()?),
            Binary::Shr | Binary::Ushr if left.low >= 0 => (0, left.high >> count.unwrap_or(0)),
            Binary::Ushr => (0, i64::MAX >> (64 - bits + count.filter(|&count| count > 0)? - 1)),
            _ => return None,
        };
        Some(Range { low, high })
    }
}

#[cfg(test)]
mod tests {
    use super::super::holds;
    use super::*;

    const EDGES: [i64; 9] = [i32::MIN as i64, -129, -1, 0, 1, 5, 31, 255, i32::MAX as i64];

    fn ranges() -> impl Iterator<Item = Range> + Clone {
        EDGES
            .into_iter()
            .flat_map(|low| EDGES.into_iter().filter(move |&high| high >= low).map(move |high| Range { low, high }))
    }

    fn members(range: Range) -> impl Iterator<Item = i64> {
        EDGES.into_iter().filter(move |&edge| Range { low: edge, high: edge }.is_within(range))
    }

    fn for_all_operands(check: impl Fn((Range, i64), (Range, i64))) {
        let all: Vec<_> = ranges().flat_map(|range| members(range).map(move |member| (range, member))).collect();
        all.iter().for_each(|&left| all.iter().for_each(|&right| check(left, right)));
    }

    #[test]
    fn every_result_lies_in_its_range() {
        use Binary::*;
        for_all_operands(|(left, a), (right, b)| {
            for op in [Add, Sub, Min, Max, And, Shr, Ushr] {
                for (ty, whole) in [(Type::Int, Range::INT), (Type::Long, Range::LONG)] {
                    let Some(range) = Range::of_binary(op, ty, left, right).filter(|it| it.is_within(whole)) else {
                        continue;
                    };
                    let result = op.evaluate(ty, a, b).unwrap();
                    let result = if ty == Type::Int { (result as i32).into() } else { result };
                    assert!((range.low..=range.high).contains(&result), "{ty} {op} {a}, {b} is not in {range:?}");
                }
            }
        });
    }

    #[test]
    fn a_decided_comparison_holds_for_all_members() {
        use Cond::*;
        for_all_operands(|(left, a), (right, b)| {
            for cond in [Eq, Ne, Lt, Le, Gt, Ge, Below, BelowEq, Above, AboveEq] {
                assert!(left.decide(cond, right).is_none_or(|truth| truth == holds(cond, a, b)), "{cond} {a}, {b}");
            }
        });
        assert_eq!(Range::CHAR.decide(Ge, Range { low: 0, high: 0 }), Some(true));
    }
}
