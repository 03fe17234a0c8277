//! Threads, clocks and blackholes.

use lanner_ir::{Primitive, Type};

use super::{Expansion, Outcome};

impl Expansion<'_, '_, '_> {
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

    pub(super) fn system(&mut self, class: &str, name: &str) -> Option<Outcome> {
        let primitive = match (class, name) {
            ("java.lang.Thread", "currentThread") => Primitive::CurrentThread,
            ("java.lang.Thread", "currentCarrierThread") => Primitive::CurrentCarrierThread,
            ("java.lang.Thread", "scopedValueCache") => Primitive::ScopedValueCache,
            ("java.lang.Thread", "onSpinWait") => Primitive::SpinWait,
            ("java.lang.System", "nanoTime") => Primitive::NanoTime,
            ("java.lang.System", "currentTimeMillis") => Primitive::CurrentTimeMillis,
            _ => return None,
        };
        let result = self.e.primitive(primitive, &[]);
        Some(if self.e.f[result].ty == Type::Void { Outcome::Void } else { Outcome::Value(result) })
    }
}
