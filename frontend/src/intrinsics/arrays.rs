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
                self.try_allocate(Primitive::TryNewArrayOf, args)
            }
            ("java.util.Arrays", "copyOf" | "copyOfRange") => self.may_use_routines().map(|()| self.copy_of())?,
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

    fn try_allocate(&mut self, how: Primitive, operands: &[Value]) -> Value {
        let array = self.e.primitive(how, operands);
        let is_allocated = self.e.compare_zero(Cond::Ne, array);
        self.slow_unless(is_allocated);
        array
    }

    /// Of an array of references.
    fn copy_of(&mut self) -> Value {
        let (args, zero) = (self.args, self.e.int(0));
        let (from, to) = if args.len() == 4 { (args[1], args[2]) } else { (zero, args[1]) };
        let (original, class) = (self.non_null(args[0]), self.non_null(args[args.len() - 1]));
        let available = self.e.length(original);
        self.require(Cond::BelowEq, from, available);
        self.require(Cond::Ge, to, from);
        let [length, left] = [to, available].map(|end| self.e.binary(Binary::Sub, end, from));
        let count = self.e.binary(Binary::Min, length, left);
        self.try_allocate(Primitive::TryCopyOf, &[original, from, count, length, class])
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
        for (array, start) in [(source, from), (destination, to)] {
            let is_array = self.e.emit(Op::InstanceOf(class), Type::Bool, &[array]);
            self.e.check(is_array, Reason::Intrinsic, self.state);
            self.range((array, kind), start, count, kind.shift());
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
            let class = self.e.primitive(Primitive::ClassOf, &[array]);
            self.try_allocate(Primitive::TryCopyOf, &[array, zero, length, length, class])
        };
        Some(Outcome::Value(copy))
    }
}
