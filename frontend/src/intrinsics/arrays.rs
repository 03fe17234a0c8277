//! Copying, cloning and reflective allocation of arrays, and index checks.

use lanner_ir::{Binary, Cond, Op, Primitive, RefType, Type, Value};
use lanner_metadata::{ClassId, Kind};
use lanner_profile::Reason;

use super::operands::ArrayView;
use super::{Expansion, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayOp {
    /// `System.arraycopy`.
    Copy,
    // These two copy an array of references into a new one of a given class.
    CopyOf,
    CopyOfRange,
    /// Allocates an array, given the class of its elements.
    NewArray,
    GetLength,
    CheckIndex,
}

impl Expansion<'_, '_, '_> {
    pub(super) fn array(&mut self, op: ArrayOp) -> Option<Outcome> {
        Some(Outcome::Value(match op {
            ArrayOp::Copy => return self.array_copy(),
            ArrayOp::CopyOf | ArrayOp::CopyOfRange if !self.may_use_routines() => return None,
            ArrayOp::CopyOf => {
                let [original, length, class] = self.arguments();
                let zero = self.e.int(0);
                self.copy_of_range([original, zero, length, class])
            }
            ArrayOp::CopyOfRange => self.copy_of_range(self.arguments()),
            ArrayOp::NewArray => self.new_array(),
            ArrayOp::GetLength => self.reflective_length()?,
            ArrayOp::CheckIndex => self.check_index()?,
        }))
    }

    fn new_array(&mut self) -> Value {
        let [element_class, length] = self.arguments();
        let has_class = self.e.compare_zero(Cond::Ne, element_class);
        self.slow_unless(has_class);
        self.try_allocate(Primitive::TryNewArrayOf, &[element_class, length])
    }

    fn reflective_length(&mut self) -> Option<Value> {
        if !self.may_check() {
            return None;
        }
        let [object] = self.arguments();
        self.require_non_null(object);
        let is_array = self.e.primitive(Primitive::IsArray, &[object]);
        self.e.check(is_array, Reason::Intrinsic, self.state);
        Some(self.e.length(object))
    }

    /// As a bounds check, it can be hoisted out of loops.
    fn check_index(&mut self) -> Option<Value> {
        if !self.e.may_speculate(Reason::BoundsCheck, self.state) {
            return None;
        }
        let [index, length, _exception_factory] = self.arguments();
        self.e.check_zero(Cond::Ge, length, Reason::BoundsCheck, self.state);
        let is_inside = self.e.compare(Cond::Below, index, length);
        self.e.check(is_inside, Reason::BoundsCheck, self.state);
        Some(index)
    }

    /// `allocator` gives null where it needs the VM, and then the real call is made.
    pub(super) fn try_allocate(&mut self, allocator: Primitive, operands: &[Value]) -> Value {
        let object = self.e.primitive(allocator, operands);
        let is_allocated = self.e.compare_zero(Cond::Ne, object);
        self.slow_unless(is_allocated);
        object
    }

    fn copy_of_range(&mut self, [original, from, to, class]: [Value; 4]) -> Value {
        self.require_non_null(original);
        self.require_non_null(class);
        let original_length = self.e.length(original);
        self.require(Cond::BelowEq, from, original_length);
        self.require(Cond::Ge, to, from);
        let new_length = self.e.binary(Binary::Sub, to, from);
        let available = self.e.binary(Binary::Sub, original_length, from);
        let count = self.e.binary(Binary::Min, new_length, available);
        self.try_allocate(Primitive::TryCopyOf, &[original, from, count, new_length, class])
    }

    /// The class and the kind of its elements, if the type is that of an array of primitives.
    fn primitive_array(&self, known: RefType) -> Option<(ClassId, Kind)> {
        known.class.zip(known.element(self.e.meta).filter(|&kind| kind != Kind::Reference))
    }

    /// Where either array is known to hold primitives, it speculates that the other has the same class.
    fn array_copy(&mut self) -> Option<Outcome> {
        let [source, source_index, destination, destination_index, count] = self.arguments();
        let [source_type, _, destination_type] = self.argument_types();
        if self.may_check() {
            if let Some((class, kind)) = self.primitive_array(source_type).or(self.primitive_array(destination_type)) {
                for (array, index) in [(source, source_index), (destination, destination_index)] {
                    let has_class = self.e.emit(Op::InstanceOf(class), Type::Bool, &[array]);
                    self.e.check(has_class, Reason::Intrinsic, self.state);
                    self.checked_range(ArrayView::of(array, kind), index, count);
                }
                self.copy_elements(kind, self.arguments());
                return Some(Outcome::Void);
            }
            if !self.is_last_chance && source_type.element(self.e.meta).is_none() {
                return Some(Outcome::Later);
            }
        }
        let is_copied = self.e.primitive(Primitive::TryCopy, self.args);
        self.slow_unless(is_copied);
        Some(Outcome::Void)
    }

    /// Takes the operands of `System.arraycopy`, and checks nothing. An array of bytes may stand for one of chars,
    /// since both have their first element at the same offset.
    pub(super) fn copy_elements(&mut self, kind: Kind, operands: [Value; 5]) {
        let [source, source_index, destination, destination_index, count] = operands;
        let copy = [Primitive::Copy8, Primitive::Copy16, Primitive::Copy32, Primitive::Copy64][kind.shift() as usize];
        let e = &mut *self.e;
        let shift = e.int(kind.shift() as i32);
        let indices = [source_index, destination_index].map(|index| e.convert(index, Type::Long));
        let count = e.convert(count, Type::Long);
        let [source_offset, destination_offset] = indices.map(|index| e.binary(Binary::Shl, index, shift));
        e.primitive(copy, &[source, source_offset, destination, destination_offset, count]);
    }

    pub(super) fn clone_array(&mut self, array: Value, array_type: RefType) -> Value {
        let zero = self.e.int(0);
        let length = self.e.length(array);
        if let Some((class, kind)) = self.primitive_array(array_type) {
            let copy = self.e.emit(Op::NewArray(class), Type::Ref, &[length, self.state]);
            self.copy_elements(kind, [array, zero, copy, zero, length]);
            return copy;
        }
        let class = self.e.primitive(Primitive::ClassOf, &[array]);
        self.try_allocate(Primitive::TryCopyOf, &[array, zero, length, length, class])
    }
}
