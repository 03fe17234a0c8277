//! Lanner's own loops over arrays, which search, hash and recode. They are written in the IR's vectors, and become late
//! helpers: LLVM's optimizer sees only a call, and the loop is inlined once the statepoints exist.

mod find;
mod hash;
mod helper;
mod recode;
mod scan;
mod steps;

use std::fmt;

use lanner_ir::{Builder, Cond, Function, Op, Routine, Type};
use lanner_metadata::Kind;

pub use self::helper::OFFSET_IN_PAGE;
use crate::helpers::built::Signature;

/// The width of the vectors that every processor gets.
const VECTOR_BYTES: u8 = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum ArrayLoop {
    Scan { kind: Kind, cond: Cond, has_two_arrays: bool },
    Routine(Routine),
}

impl ArrayLoop {
    /// None for an instruction that is no such loop.
    pub fn of(op: Op, operand_count: usize) -> Option<ArrayLoop> {
        use Routine::*;
        match op {
            Op::Scan(kind, cond) => Some(ArrayLoop::Scan { kind, cond, has_two_arrays: operand_count == 5 }),
            Op::Routine(
                routine @ (HashBytes | HashUnsignedBytes | HashShorts | HashChars | HashInts | Widen | Narrow
                | NarrowWhile | MatchWide | FindBytes | FindChars | FindBytesInChars),
            ) => Some(ArrayLoop::Routine(routine)),
            _ => None,
        }
    }

    /// From the name of its helper.
    pub fn named(helper: &str) -> Option<ArrayLoop> {
        match helper.split('.').collect::<Vec<_>>()[..] {
            ["vm", routine] => ArrayLoop::of(Op::Routine(routine.parse().ok()?), 0),
            ["scan", kind, cond, other] => Some(ArrayLoop::Scan {
                kind: kind.parse().ok()?,
                cond: cond.parse().ok()?,
                has_two_arrays: other == "array",
            }),
            _ => None,
        }
    }

    fn signature(self) -> Signature {
        use Type::{Int, Long, Ref};
        let (operands, result) = match self {
            ArrayLoop::Scan { has_two_arrays: true, .. } => (vec![Ref, Long, Ref, Long, Int], Int),
            ArrayLoop::Scan { kind, .. } => (vec![Ref, Long, Type::of(kind), Int], Int),
            ArrayLoop::Routine(routine) => (routine.operands(), routine.shape().1),
        };
        Signature { name: self.to_string(), operands, result }
    }

    /// With `has_wide_scans`, a scan takes vectors of twice the usual width while the count allows.
    fn build(self, has_wide_scans: bool) -> Function {
        let mut f = Function::default();
        let entry = f.entry;
        let args: Vec<_> = self.signature().operands.into_iter().map(|ty| f.add_param(entry, ty)).collect();
        let b = &mut Builder::at_end(&mut f, entry);
        match self {
            ArrayLoop::Scan { kind, cond, .. } => scan::scan(b, &args, kind, cond, has_wide_scans),
            ArrayLoop::Routine(Routine::HashBytes) => hash::hash(b, &args, Kind::Byte),
            ArrayLoop::Routine(Routine::HashUnsignedBytes) => hash::hash(b, &args, UNSIGNED_BYTE),
            ArrayLoop::Routine(Routine::HashShorts) => hash::hash(b, &args, Kind::Short),
            ArrayLoop::Routine(Routine::HashChars) => hash::hash(b, &args, Kind::Char),
            ArrayLoop::Routine(Routine::HashInts) => hash::hash(b, &args, Kind::Int),
            ArrayLoop::Routine(Routine::Widen) => recode::recode(b, &args, Kind::Byte, Kind::Short),
            ArrayLoop::Routine(Routine::Narrow) => recode::recode(b, &args, Kind::Short, Kind::Byte),
            ArrayLoop::Routine(Routine::NarrowWhile) => recode::narrow_while(b, &args),
            ArrayLoop::Routine(Routine::MatchWide) => recode::match_wide(b, &args),
            ArrayLoop::Routine(Routine::FindBytes) => find::find(b, &args, Kind::Byte, Kind::Byte),
            ArrayLoop::Routine(Routine::FindChars) => find::find(b, &args, Kind::Short, Kind::Short),
            ArrayLoop::Routine(Routine::FindBytesInChars) => find::find(b, &args, Kind::Short, Kind::Byte),
            ArrayLoop::Routine(other) => unreachable!("`of` leaves {other} to the VM"),
        }
        f
    }
}

/// A boolean is stored in a byte, and is extended with zeros.
const UNSIGNED_BYTE: Kind = Kind::Boolean;

/// The name of its helper.
impl fmt::Display for ArrayLoop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            ArrayLoop::Scan { kind, cond, has_two_arrays } => {
                write!(out, "scan.{kind}.{cond}.{}", if has_two_arrays { "array" } else { "value" })
            }
            ArrayLoop::Routine(routine) => write!(out, "vm.{routine}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn every_loop_is_valid_ir_and_is_found_by_its_name() {
        let scans = [Kind::Byte, Kind::Char, Kind::Int, Kind::Long].map(|kind| Op::Scan(kind, Cond::Below));
        let ops: Vec<_> = Routine::iter().map(Op::Routine).chain(scans).collect();
        let loops: Vec<_> = ops.iter().flat_map(|&op| [4, 5].map(|count| ArrayLoop::of(op, count))).flatten().collect();
        assert_eq!(loops.len(), 2 * (12 + scans.len()));
        for each in loops {
            assert!(ArrayLoop::named(&each.to_string()) == Some(each), "{each}");
            for has_wide_scans in [false, true] {
                assert_eq!(lanner_ir::verify(&each.build(has_wide_scans)), Ok(()), "{each}");
            }
        }
    }
}
