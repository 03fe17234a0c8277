//! What expansions share: checks of their arguments, addresses in arrays, fields, and calls of routines.
//!
//! A check that fails deoptimizes, and the interpreter runs the call. The next compilation does without the expansion.

use lanner_ir::{Binary, Builder, Cond, Op, Routine, Type, Value};
use lanner_metadata::{ClassId, Kind};
use lanner_profile::Reason;

use super::{Expansion, Outcome, Support};
use crate::parser::field_access;

/// An object or null, and a byte offset.
pub type Address = [Value; 2];

/// An array, and the unit that its indices count in. A UTF-16 string has units of chars in an array of bytes.
#[derive(Clone, Copy)]
pub struct ArrayView {
    pub array: Value,
    pub elements: Kind,
    /// It is no smaller than an element.
    pub unit: Kind,
}

impl ArrayView {
    pub fn of(array: Value, elements: Kind) -> ArrayView {
        ArrayView { array, elements, unit: elements }
    }

    pub fn of_string(array: Value, unit: Kind) -> ArrayView {
        ArrayView { array, elements: Kind::Byte, unit }
    }
}

impl Support {
    /// The address of the `index`th unit of `1 << shift` bytes in an array of `kind`.
    pub fn address(&self, b: &mut Builder, array: Value, kind: Kind, index: Value, shift: u32) -> Address {
        let index = b.convert(index, Type::Long);
        let shift = b.int(shift as i32);
        let scaled = b.binary(Binary::Shl, index, shift);
        let base = b.long(self.array_bases[kind.shift() as usize].into());
        [array, b.binary(Binary::Add, scaled, base)]
    }
}

impl Expansion<'_, '_, '_> {
    /// False once a check of this call's expansion has failed.
    pub(super) fn may_check(&self) -> bool {
        self.e.may_speculate(Reason::Intrinsic, self.state)
    }

    pub(super) fn may_use_routines(&self) -> bool {
        !self.support.routines.is_empty() && self.may_check()
    }

    pub(super) fn require(&mut self, cond: Cond, left: Value, right: Value) {
        let holds = self.e.compare(cond, left, right);
        self.e.check(holds, Reason::Intrinsic, self.state);
    }

    pub(super) fn require_non_null(&mut self, object: Value) {
        self.e.check_zero(Cond::Ne, object, Reason::Intrinsic, self.state);
    }

    /// It checks nothing.
    pub(super) fn address(&mut self, view: ArrayView, index: Value) -> Address {
        self.support.address(self.e, view.array, view.elements, index, view.unit.shift())
    }

    /// It checks only for null, so the JDK must have checked the bounds.
    pub(super) fn element(&mut self, array: Value, elements: Kind, index: Value) -> Address {
        self.require_non_null(array);
        self.address(ArrayView::of(array, elements), index)
    }

    pub(super) fn first_element(&mut self, array: Value, elements: Kind) -> Address {
        let zero = self.e.int(0);
        self.element(array, elements, zero)
    }

    /// Checks that the array has `count` units from the `first`, and gives the address of that one.
    pub(super) fn checked_range(&mut self, view: ArrayView, first: Value, count: Value) -> Address {
        self.require_non_null(view.array);
        let signs = self.e.binary(Binary::Or, first, count);
        let end = self.e.binary(Binary::Add, first, count);
        self.e.check_zero(Cond::Ge, signs, Reason::Intrinsic, self.state);
        let length = self.length_in_units(view);
        // Neither is negative, so their sum is exact when unsigned.
        self.require(Cond::BelowEq, end, length);
        self.address(view, first)
    }

    pub(super) fn length_in_units(&mut self, view: ArrayView) -> Value {
        let length = self.e.length(view.array);
        let shift = self.e.int((view.unit.shift() - view.elements.shift()) as i32);
        self.e.binary(Binary::Shr, length, shift)
    }

    /// The class that declares the intrinsic.
    pub(super) fn holder(&self) -> ClassId {
        self.e.meta.method(self.method).holder
    }

    /// Loads a reference field of an instance of `class`, and checks that it is not null.
    pub(super) fn non_null_field(&mut self, object: Value, class: ClassId, name: &str) -> Option<Value> {
        let field = self.e.meta.find_field(class, name).filter(|field| field.kind == Kind::Reference)?;
        let access = field_access(self.e.meta, &field);
        let value = self.e.emit(Op::Load(access), Type::Ref, &[object]);
        self.require_non_null(value);
        Some(value)
    }

    /// The address of the first element of the array in a field.
    pub(super) fn array_in_field(&mut self, object: Value, class: ClassId, name: &str) -> Option<Address> {
        let array_class = self.e.meta.find_field(class, name)?.class?;
        let elements = self.e.meta.class(array_class).element?;
        let array = self.non_null_field(object, class, name)?;
        Some(self.first_element(array, elements))
    }

    /// None if the runtime lacks the routine, or the checks ahead of it have failed before.
    pub(super) fn call_routine(&mut self, routine: Routine, operands: &[&[Value]]) -> Option<Outcome> {
        if !self.may_check() || !self.support.routines.contains(&routine) {
            return None;
        }
        let (_, result_type) = routine.shape();
        let result = self.e.emit(Op::Routine(routine), result_type, &operands.concat());
        Some(self.outcome_of(result))
    }
}
