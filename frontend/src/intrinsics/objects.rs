//! Classes, identity, cloning and references.

use lanner_ir::{Access, Barrier, Binary, Cond, Const, Fence, Op, Order, Primitive, Type, Value};
use lanner_metadata::ClassId;
use lanner_profile::Reason;

use super::{Expansion, Outcome};
use crate::parser::field_access;

const MAX_CLONED_FIELDS: u32 = 8;
const REFLECTIVE_PACKAGES: [&str; 3] = ["java.lang.reflect.", "java.lang.invoke.", "jdk.internal.reflect."];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectOp {
    GetClass,
    IdentityHashCode,
    Clone,
    /// Allocates an object and runs no constructor.
    AllocateInstance,
    IsInstance,
    IsAssignableFrom,
    IsHidden,
    GetSuperclass,
    Cast,
    /// With the barrier that says how strong the referent is.
    RefersTo(Barrier),
    ClearReferent(Barrier),
    GetCallerClass,
    /// Returns its first argument, which the interpreter also counts.
    ProfileBoolean,
    IsCompileConstant,
}

impl Expansion<'_, '_, '_> {
    pub(super) fn object(&mut self, op: ObjectOp) -> Option<Outcome> {
        Some(Outcome::Value(match op {
            ObjectOp::GetClass => self.e.primitive(Primitive::ClassOf, self.args),
            ObjectOp::IdentityHashCode => self.identity_hash_code(),
            ObjectOp::Clone => return self.clone_object(),
            ObjectOp::AllocateInstance => return self.allocate_instance(),
            ObjectOp::IsInstance => self.test(Primitive::IsInstance, self.args),
            ObjectOp::IsAssignableFrom => {
                let [class, other] = self.arguments();
                self.e.check_not_null(other, self.state);
                self.test(Primitive::IsAssignableFrom, &[class, other])
            }
            ObjectOp::IsHidden => self.test(Primitive::IsHidden, self.args),
            ObjectOp::GetSuperclass => self.e.primitive(Primitive::Superclass, self.args),
            ObjectOp::Cast => self.cast()?,
            ObjectOp::RefersTo(strength) => self.refers_to(strength)?,
            ObjectOp::ClearReferent(strength) => return self.clear_referent(strength),
            ObjectOp::GetCallerClass => self.caller_class()?,
            ObjectOp::ProfileBoolean => {
                let [result, _counters] = self.arguments();
                result
            }
            ObjectOp::IsCompileConstant => {
                let [object] = self.arguments();
                let is_constant = self.e.f.as_const(object).is_some();
                if !is_constant && !self.is_last_chance {
                    return Some(Outcome::Later);
                }
                self.e.int(is_constant.into())
            }
        }))
    }

    /// Gives the result as a Java boolean.
    fn test(&mut self, predicate: Primitive, operands: &[Value]) -> Value {
        let holds = self.e.primitive(predicate, operands);
        self.e.convert(holds, Type::Int)
    }

    /// The real call is made for null, and for an object that has no hash yet.
    fn identity_hash_code(&mut self) -> Value {
        let [object] = self.arguments();
        let is_object = self.e.compare_zero(Cond::Ne, object);
        self.slow_unless(is_object);
        let hash = self.e.primitive(Primitive::KnownHash, &[object]);
        let is_known = self.e.compare_zero(Cond::Ne, hash);
        self.slow_unless(is_known);
        hash
    }

    /// The bytecode would do as well, but every caller shares its profile.
    fn cast(&mut self) -> Option<Value> {
        if !self.e.may_speculate(Reason::ClassCast, self.state) {
            return None;
        }
        let [class, object] = self.arguments();
        let is_null = self.e.compare_zero(Cond::Eq, object);
        let is_instance = self.e.primitive(Primitive::IsInstance, &[class, object]);
        let passes = self.e.binary(Binary::Or, is_null, is_instance);
        self.e.check(passes, Reason::ClassCast, self.state);
        Some(object)
    }

    fn refers_to(&mut self, strength: Barrier) -> Option<Value> {
        let [reference, object] = self.arguments();
        let referent = self.e.meta.find_field(self.holder(), "referent")?;
        let offset = self.e.long(referent.offset.into());
        let test = if strength == Barrier::Phantom { Primitive::RefersToPhantom } else { Primitive::RefersToWeak };
        Some(self.test(test, &[reference, offset, object]))
    }

    fn clear_referent(&mut self, strength: Barrier) -> Option<Outcome> {
        let [reference] = self.arguments();
        let referent = self.e.meta.find_field(self.holder(), "referent")?;
        let access = Access { barrier: strength, ..field_access(self.e.meta, &referent) };
        let null = self.e.f.constant(Const::NULL);
        self.e.emit(Op::Store(access), Type::Void, &[reference, null]);
        Some(Outcome::Void)
    }

    /// It is known once the method that asks is inlined, unless its caller is one that the VM would skip.
    fn caller_class(&mut self) -> Option<Value> {
        let methods: Vec<_> = self.e.f.frames(self.state).take(2).map(|state| state.frame.method).collect();
        let [asker, caller] = methods[..] else { return None };
        let meta = &mut *self.e.meta;
        let caller_class = meta.method(caller).holder;
        let caller_name = &meta.class(caller_class).name;
        let may_be_skipped = REFLECTIVE_PACKAGES.iter().any(|package| caller_name.starts_with(package));
        if may_be_skipped || !meta.method(asker).is_caller_sensitive {
            return None;
        }
        let mirror = meta.mirror(caller_class)?;
        Some(self.e.f.constant(Const::Java(mirror)))
    }

    fn clone_object(&mut self) -> Option<Outcome> {
        let [object] = self.arguments();
        let [object_type] = self.argument_types();
        if object_type.element(self.e.meta).is_some() {
            return Some(Outcome::Value(self.clone_array(object, object_type)));
        }
        if let Some(copy) = object_type.exact_class().and_then(|class| self.clone_by_fields(object, class)) {
            return Some(Outcome::Value(copy));
        }
        if !self.is_last_chance {
            return Some(Outcome::Later);
        }
        Some(Outcome::Value(self.try_allocate(Primitive::TryClone, &[object])))
    }

    /// Escape analysis sees through this kind of copy.
    fn clone_by_fields(&mut self, object: Value, class: ClassId) -> Option<Value> {
        let meta = &mut *self.e.meta;
        // The VM gives some classes of `java.lang` hidden fields and duties.
        let may_be_special =
            |ancestor| !meta.is_object(ancestor) && meta.class(ancestor).name.starts_with("java.lang.");
        let needs_vm = meta.class(class).instance_size.is_none() || meta.class(class).has_finalizer;
        if needs_vm || meta.ancestors(class).any(may_be_special) {
            return None;
        }
        let cloneable = meta.jdk_class("java.lang.Cloneable")?;
        if !meta.is_subtype(class, cloneable)? {
            return None;
        }
        let fields = meta.instance_fields(class, MAX_CLONED_FIELDS)?;
        let copy = self.new_instance(class);
        for field in fields {
            let access = Access { order: Order::Plain, ..field_access(self.e.meta, &field) };
            let value = self.e.emit(Op::Load(access), Type::of(field.kind), &[object]);
            self.e.emit(Op::Store(access), Type::Void, &[copy, value]);
        }
        self.e.emit(Op::Fence(Fence::Publish), Type::Void, &[copy]);
        Some(copy)
    }

    fn allocate_instance(&mut self) -> Option<Outcome> {
        let [_unsafe, mirror] = self.arguments();
        let Some(mirror) = self.e.f.as_object(mirror) else { return self.wait() };
        let class = self.e.meta.object(mirror).mirror_of?;
        let needs_vm = self.e.meta.class(class).instance_size.is_none();
        if needs_vm {
            return None;
        }
        Some(Outcome::Value(self.new_instance(class)))
    }

    fn new_instance(&mut self, class: ClassId) -> Value {
        self.e.check_initialized(class, self.state);
        self.e.emit(Op::New(class), Type::Ref, &[self.state])
    }
}
