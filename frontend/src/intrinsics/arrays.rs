//! Copying, cloning and reflective allocation of arrays, and index checks.

use lanner_ir::{Binary, Cond, Op, Primitive, Type, Value};
use lanner_metadata::{ClassId, Kind};
use lanner_profile::Reason;

use super::{Expansion, Outcome};

impl Expansion<'_, '_, '_> {
    pub(super) fn array(&mut self, class: &str, name: &str) -> Option<Outcome> {
        let (args, state) = (self.args, self.state);
        let may_trap = self.e.may_speculate(Reason::Intrinsic, state);
        Some(Outcome::Value(match (class, name) {
            ("java.lang.System", "arraycopy") => return self.array_copy(may_trap),
            ("java.lang.Object", "clone") => return self.clone_array(),
            ("java.lang.reflect.Array", "newArray") => {
                let is_class = self.e.compare_zero(Cond::Ne, args[0]);
                self.slow_unless(is_class);
                self.try_allocate(Primitive::TryNewArrayOf, args[0], args[1])
            }
            ("java.lang.reflect.Array", "getLength") if may_trap => {
                self.e.check_zero(Cond::Ne, args[0], Reason::Intrinsic, state);
                let is_array = self.e.primitive(Primitive::IsArray, args);
                self.e.check(is_array, Reason::Intrinsic, state);
                self.e.length(args[0])
            }
            // As a bounds check, it can be hoisted out of loops.
            ("jdk.internal.util.Preconditions", "checkIndex") if self.e.may_speculate(Reason::BoundsCheck, state) => {
                self.e.check_zero(Cond::Ge, args[1], Reason::BoundsCheck, state);
                let is_inside = self.e.compare(Cond::Below, args[0], args[1]);
                self.e.check(is_inside, Reason::BoundsCheck, state);
                args[0]
            }
            _ => return None,
        }))
    }

    fn try_allocate(&mut self, how: Primitive, model: Value, length: Value) -> Value {
        let array = self.e.primitive(how, &[model, length]);
        let is_allocated = self.e.compare_zero(Cond::Ne, array);
        self.slow_unless(is_allocated);
        array
    }

    /// The class of argument `index` and the kind of its elements, if it is an array of primitives.
    fn primitive_array(&self, index: usize) -> Option<(ClassId, Kind)> {
        let known = self.types[index];
        known.class.zip(known.element(self.e.meta).filter(|&kind| kind != Kind::Reference))
    }

    fn array_copy(&mut self, may_trap: bool) -> Option<Outcome> {
        let &[source, from, destination, to, count] = self.args else { return None };
        let Some((class, kind)) = self.primitive_array(0).or(self.primitive_array(2)).filter(|_| may_trap) else {
            if may_trap && !self.is_last_chance && self.types[0].element(self.e.meta).is_none() {
                return self.wait();
            }
            let is_copied = self.e.primitive(Primitive::TryCopy, self.args);
            self.slow_unless(is_copied);
            return Some(Outcome::Void);
        };
        let (e, state) = (&mut *self.e, self.state);
        let signs = e.binary(Binary::Or, from, to);
        let signs = e.binary(Binary::Or, signs, count);
        e.check_zero(Cond::Ge, signs, Reason::Intrinsic, state);
        for (array, start) in [(source, from), (destination, to)] {
            let is_array = e.emit(Op::InstanceOf(class), Type::Bool, &[array]);
            e.check(is_array, Reason::Intrinsic, state);
            // Neither is negative, so their sum is exact when unsigned.
            let (end, length) = (e.binary(Binary::Add, start, count), e.length(array));
            let fits = e.compare(Cond::BelowEq, end, length);
            e.check(fits, Reason::Intrinsic, state);
        }
        self.copy(kind, [source, from, destination, to, count]);
        Some(Outcome::Void)
    }

    /// Arrays of bytes and of chars have their first element at the same offset.
    pub(super) fn copy(&mut self, kind: Kind, [source, from, destination, to, count]: [Value; 5]) {
        let copy = [Primitive::Copy8, Primitive::Copy16, Primitive::Copy32, Primitive::Copy64][kind.shift() as usize];
        let e = &mut *self.e;
        let shift = e.int(kind.shift() as i32);
        let [from, to, count] = [from, to, count].map(|it| e.convert(it, Type::Long));
        let [from, to] = [from, to].map(|it| e.binary(Binary::Shl, it, shift));
        e.primitive(copy, &[source, from, destination, to, count]);
    }

    fn clone_array(&mut self) -> Option<Outcome> {
        if self.types[0].element(self.e.meta).is_none() {
            return self.clone_object();
        }
        let array = self.args[0];
        let (zero, length) = (self.e.int(0), self.e.length(array));
        let copy = if let Some((class, kind)) = self.primitive_array(0) {
            let copy = self.e.emit(Op::NewArray(class), Type::Ref, &[length, self.state]);
            self.copy(kind, [array, zero, copy, zero, length]);
            copy
        } else {
            let copy = self.try_allocate(Primitive::TryNewArrayLike, array, length);
            self.e.primitive(Primitive::TryCopy, &[array, zero, copy, zero, length]);
            copy
        };
        Some(Outcome::Value(copy))
    }
}
