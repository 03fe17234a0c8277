//! The two steps of sorting primitives that the VM has vector routines for.

use lanner_ir::{Op, Routine, Type};
use lanner_metadata::Kind;
use lanner_metadata::bytecode::element_code;

use super::{Expansion, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortOp {
    Sort,
    /// Splits a range at two pivots, and returns an array of the two boundaries.
    Partition,
}

impl Expansion<'_, '_, '_> {
    pub(super) fn sort(&mut self, op: SortOp) -> Option<Outcome> {
        let [_element_class, array_type] = self.argument_types();
        let Some(kind) = array_type.element(self.e.meta) else { return self.wait() };
        let is_supported = match kind {
            Kind::Int | Kind::Float => true,
            Kind::Long | Kind::Double => self.support.wide_sort,
            _ => false,
        };
        if !is_supported {
            return None;
        }
        let type_code = self.e.int(element_code(kind)?);
        match op {
            SortOp::Sort => {
                let [_element_class, array, _base_offset, low, high, _fallback] = self.arguments();
                let elements = self.first_element(array, kind);
                self.call_routine(Routine::Sort, &[&elements, &[type_code, low, high]])
            }
            SortOp::Partition => {
                let [_element_class, array, _base_offset, low, high, left_pivot, right_pivot, _fallback] =
                    self.arguments();
                let elements = self.first_element(array, kind);
                let int_array = self.e.meta.method(self.method).result_class?;
                let two = self.e.int(2);
                let boundaries = self.e.emit(Op::NewArray(int_array), Type::Ref, &[two, self.state]);
                let output = self.first_element(boundaries, Kind::Int);
                let pivots = [left_pivot, right_pivot];
                self.call_routine(Routine::Partition, &[&elements, &[type_code, low, high], &output, &pivots])?;
                Some(Outcome::Value(boundaries))
            }
        }
    }
}
