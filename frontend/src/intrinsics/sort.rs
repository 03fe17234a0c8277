//! The two steps of sorting primitives that the VM has vector routines for.

use lanner_ir::{Op, Routine, Type};
use lanner_metadata::Kind;

use super::{Expansion, Outcome};

impl Expansion<'_, '_, '_> {
    pub(super) fn sort(&mut self, name: &str) -> Option<Outcome> {
        let args = self.args;
        let Some(kind) = self.types[1].element(self.e.meta) else { return self.wait() };
        // The codes of `newarray`.
        let code = self.e.int(match kind {
            Kind::Float => 6,
            Kind::Int => 10,
            Kind::Double if self.support.wide_sort => 7,
            Kind::Long if self.support.wide_sort => 11,
            _ => return None,
        });
        let elements = self.start(args[1], kind);
        if name == "sort" {
            return self.routine(Routine::Sort, &[&elements, &[code], &args[3..5]]);
        }
        let (ints, two) = (self.e.meta.method(self.method).result_class?, self.e.int(2));
        let pivots = self.e.emit(Op::NewArray(ints), Type::Ref, &[two, self.state]);
        let out = self.start(pivots, Kind::Int);
        self.routine(Routine::Partition, &[&elements, &[code], &args[3..5], &out, &args[5..7]])?;
        Some(Outcome::Value(pivots))
    }
}
