//! Threads, clocks and blackholes.

use lanner_ir::{Primitive, Type};

use super::{Expansion, Outcome};

impl Expansion<'_, '_, '_> {
    pub(super) fn service(&mut self, primitive: Primitive) -> Outcome {
        let result = self.e.primitive(primitive, &[]);
        self.outcome_of(result)
    }

    pub(super) fn blackhole(&mut self) -> Outcome {
        for &arg in self.args {
            let (keep, value) = match self.e.f[arg].ty {
                Type::Ref => (Primitive::KeepReference, arg),
                Type::Float => (Primitive::KeepFloat, arg),
                Type::Double => (Primitive::KeepDouble, arg),
                _ => (Primitive::KeepInteger, self.e.convert(arg, Type::Long)),
            };
            self.e.primitive(keep, &[value]);
        }
        Outcome::Void
    }
}
