//! CRC-32, CRC-32C and Adler-32. Their callers have checked the bounds.

use lanner_ir::{Binary, Const, Primitive, Routine, Type};
use lanner_metadata::Kind;

use super::{Expansion, Outcome};

impl Expansion<'_, '_, '_> {
    pub(super) fn checksum(&mut self, class: &str, name: &str) -> Option<Outcome> {
        let routine =
            class.rsplit('.').next()?.to_lowercase().parse().ok().filter(|it| self.support.routines.contains(it))?;
        let &[sum, data, offset, last] = self.args else {
            let all = self.e.int(-1);
            let inverted = self.e.binary(Binary::Xor, self.args[0], all);
            let next = self.e.primitive(Primitive::Crc32Step, &[inverted, self.args[1]]);
            return (name == "update").then(|| Outcome::Value(self.e.binary(Binary::Xor, next, all)));
        };
        let count = if routine == Routine::Crc32c { self.e.binary(Binary::Sub, last, offset) } else { last };
        let bytes = if self.e.f[data].ty == Type::Ref {
            self.range((data, Kind::Byte), offset, count, 0)
        } else {
            let offset = self.e.convert(offset, Type::Long);
            [self.e.f.constant(Const::NULL), self.e.binary(Binary::Add, data, offset)]
        };
        self.routine(routine, &[&[sum], &bytes, &[count]])
    }
}
