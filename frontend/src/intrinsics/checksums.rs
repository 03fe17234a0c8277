//! CRC-32, CRC-32C and Adler-32, over an array or native memory.

use lanner_ir::{Binary, Const, Primitive, Routine, Type, Value};
use lanner_metadata::Kind;

use super::operands::ArrayView;
use super::{Expansion, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChecksumOp {
    Crc32OfByte,
    Crc32,
    Crc32c,
    Adler32,
}

impl Expansion<'_, '_, '_> {
    pub(super) fn checksum(&mut self, op: ChecksumOp) -> Option<Outcome> {
        // The step for one byte reads the table of the routine for many.
        let routine = match op {
            ChecksumOp::Crc32OfByte | ChecksumOp::Crc32 => Routine::Crc32,
            ChecksumOp::Crc32c => Routine::Crc32c,
            ChecksumOp::Adler32 => Routine::Adler32,
        };
        if !self.support.routines.contains(&routine) {
            return None;
        }
        match op {
            ChecksumOp::Crc32OfByte => Some(Outcome::Value(self.crc32_of_byte())),
            ChecksumOp::Crc32 | ChecksumOp::Adler32 => self.checksum_of_range(routine, self.arguments()),
            ChecksumOp::Crc32c => {
                let [sum, data, offset, end] = self.arguments();
                let count = self.e.binary(Binary::Sub, end, offset);
                self.checksum_of_range(routine, [sum, data, offset, count])
            }
        }
    }

    fn crc32_of_byte(&mut self) -> Value {
        let [sum, byte] = self.arguments();
        let all_ones = self.e.int(-1);
        let inverted = self.e.binary(Binary::Xor, sum, all_ones);
        let next = self.e.primitive(Primitive::Crc32Step, &[inverted, byte]);
        self.e.binary(Binary::Xor, next, all_ones)
    }

    /// `data` is an array of bytes, or a native address.
    fn checksum_of_range(&mut self, routine: Routine, [sum, data, offset, count]: [Value; 4]) -> Option<Outcome> {
        let bytes = if self.e.f[data].ty == Type::Ref {
            self.checked_range(ArrayView::of(data, Kind::Byte), offset, count)
        } else {
            let offset = self.e.convert(offset, Type::Long);
            [self.e.f.constant(Const::NULL), self.e.binary(Binary::Add, data, offset)]
        };
        self.call_routine(routine, &[&[sum], &bytes, &[count]])
    }
}
