//! What the intrinsics that call routines share: addresses, checks and fields.

use lanner_ir::{Binary, Builder, Cond, Op, Routine, Type, Value};
use lanner_metadata::{ClassId, Kind};
use lanner_profile::Reason;

use super::{Expansion, Outcome, Support};
use crate::parser::field_access;

/// An object or null, and a byte offset.
pub type Address = [Value; 2];

impl Support {
    /// Of the `index`th piece of `1 << shift` bytes in an array of `kind`.
    pub fn address(&self, b: &mut Builder, array: Value, kind: Kind, index: Value, shift: u32) -> Address {
        let (index, shift) = (b.convert(index, Type::Long), b.int(shift as i32));
        let (scaled, base) =
            (b.binary(Binary::Shl, index, shift), b.long(self.array_bases[kind.shift() as usize].into()));
        [array, b.binary(Binary::Add, scaled, base)]
    }
}

impl Expansion<'_, '_, '_> {
    /// A failed check sends the call to the interpreter, and its next compilation does without the intrinsic.
    pub(super) fn may_use_routines(&self) -> Option<()> {
        (!self.support.routines.is_empty() && self.e.may_speculate(Reason::Intrinsic, self.state)).then_some(())
    }

    pub(super) fn require(&mut self, cond: Cond, left: Value, right: Value) {
        let holds = self.e.compare(cond, left, right);
        self.e.check(holds, Reason::Intrinsic, self.state);
    }

    pub(super) fn non_null(&mut self, object: Value) -> Value {
        self.e.check_zero(Cond::Ne, object, Reason::Intrinsic, self.state);
        object
    }

    /// Where the JDK has checked the bounds.
    pub(super) fn element(&mut self, array: Value, kind: Kind, index: Value) -> Address {
        self.non_null(array);
        self.support.address(self.e, array, kind, index, kind.shift())
    }

    pub(super) fn start(&mut self, array: Value, kind: Kind) -> Address {
        let zero = self.e.int(0);
        self.element(array, kind, zero)
    }

    /// Checks that an array of `kind` has `count` pieces of `1 << shift` bytes from the `first`.
    pub(super) fn range(&mut self, (array, kind): (Value, Kind), first: Value, count: Value, shift: u32) -> Address {
        self.non_null(array);
        let (signs, end) = (self.e.binary(Binary::Or, first, count), self.e.binary(Binary::Add, first, count));
        self.e.check_zero(Cond::Ge, signs, Reason::Intrinsic, self.state);
        let length = self.pieces(array, kind, shift);
        // Neither is negative, so their sum is exact when unsigned.
        self.require(Cond::BelowEq, end, length);
        self.support.address(self.e, array, kind, first, shift)
    }

    /// How many pieces of `1 << shift` bytes the array holds. They are no smaller than its elements.
    pub(super) fn pieces(&mut self, array: Value, kind: Kind, shift: u32) -> Value {
        let (length, ratio) = (self.e.length(array), self.e.int((shift - kind.shift()) as i32));
        self.e.binary(Binary::Shr, length, ratio)
    }

    pub(super) fn holder(&self) -> ClassId {
        self.e.meta.method(self.method).holder
    }

    /// A reference field of an instance of `class`, checked not to be null.
    pub(super) fn field(&mut self, object: Value, class: ClassId, name: &str) -> Option<Value> {
        let field = self.e.meta.find_field(class, name).filter(|it| it.kind == Kind::Reference)?;
        let access = field_access(self.e.meta, &field);
        let value = self.e.emit(Op::Load(access), Type::Ref, &[object]);
        Some(self.non_null(value))
    }

    /// The elements of the array in a field.
    pub(super) fn field_start(&mut self, object: Value, class: ClassId, name: &str) -> Option<Address> {
        let kind = self.e.meta.find_field(class, name)?.class.and_then(|it| self.e.meta.class(it).element)?;
        let array = self.field(object, class, name)?;
        Some(self.start(array, kind))
    }

    pub(super) fn routine(&mut self, routine: Routine, operands: &[&[Value]]) -> Option<Outcome> {
        self.may_use_routines().filter(|()| self.support.routines.contains(&routine))?;
        let result = self.e.emit(Op::Routine(routine), routine.shape().1, &operands.concat());
        Some(if routine.shape().1 == Type::Void { Outcome::Void } else { Outcome::Value(result) })
    }
}
