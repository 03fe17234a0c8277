//! Classes, identity and references.

use lanner_ir::{Access, Barrier, Binary, Cond, Const, Fence, Op, Order, Primitive, Type, Value};
use lanner_metadata::ClassId;
use lanner_profile::Reason;

use super::{Expansion, Outcome};
use crate::parser::field_access;

const MAX_CLONED_FIELDS: u32 = 8;
const REFLECTIVE_PACKAGES: [&str; 3] = ["java.lang.reflect.", "java.lang.invoke.", "jdk.internal.reflect."];

impl Expansion<'_, '_, '_> {
    pub(super) fn object(&mut self, class: &str, name: &str) -> Option<Outcome> {
        let args = self.args;
        Some(Outcome::Value(match (class, name) {
            ("java.lang.Object", "getClass") => self.e.primitive(Primitive::ClassOf, args),
            ("java.lang.Object", "hashCode") | ("java.lang.System", "identityHashCode") => {
                let is_object = self.e.compare_zero(Cond::Ne, args[0]);
                self.slow_unless(is_object);
                let hash = self.e.primitive(Primitive::KnownHash, args);
                let is_known = self.e.compare_zero(Cond::Ne, hash);
                self.slow_unless(is_known);
                hash
            }
            ("java.lang.Class", "isInstance") => {
                let is_instance = self.e.primitive(Primitive::IsInstance, args);
                self.e.convert(is_instance, Type::Int)
            }
            ("java.lang.Class", "getSuperclass") => self.e.primitive(Primitive::Superclass, args),
            ("java.lang.Class", "isHidden") => {
                let is_hidden = self.e.primitive(Primitive::IsHidden, args);
                self.e.convert(is_hidden, Type::Int)
            }
            ("java.lang.Class", "isAssignableFrom") => {
                self.e.check_not_null(args[1], self.state);
                let is_assignable = self.e.primitive(Primitive::IsAssignableFrom, args);
                self.e.convert(is_assignable, Type::Int)
            }
            // Its bytecode's profile is shared by every caller.
            ("java.lang.Class", "cast") if self.e.may_speculate(Reason::ClassCast, self.state) => {
                let is_null = self.e.compare_zero(Cond::Eq, args[1]);
                let is_instance = self.e.primitive(Primitive::IsInstance, args);
                let passes = self.e.binary(Binary::Or, is_null, is_instance);
                self.e.check(passes, Reason::ClassCast, self.state);
                args[1]
            }
            ("java.lang.ref.Reference" | "java.lang.ref.PhantomReference", "refersTo0") => {
                let field = self.e.meta.find_field(self.holder(), "referent")?;
                let offset = self.e.long(field.offset.into());
                let is_same = self.e.primitive(Primitive::RefersTo, &[args[0], offset, args[1]]);
                self.e.convert(is_same, Type::Int)
            }
            ("java.lang.ref.Reference" | "java.lang.ref.PhantomReference", "clear0") => {
                let field = self.e.meta.find_field(self.holder(), "referent")?;
                // Marking need not hear of the old referent, and null dirties no card.
                let access =
                    Access { order: Order::Plain, barrier: Barrier::Elided, ..field_access(self.e.meta, &field) };
                let null = self.e.f.constant(Const::NULL);
                self.e.emit(Op::Store(access), Type::Void, &[args[0], null]);
                return Some(Outcome::Void);
            }
            ("jdk.internal.reflect.Reflection", "getCallerClass") => self.caller_class()?,
            ("java.lang.invoke.MethodHandleImpl", "profileBoolean") => args[0],
            ("java.lang.invoke.MethodHandleImpl", "isCompileConstant") => match self.e.f.as_const(args[0]) {
                None if !self.is_last_chance => return self.wait(),
                constant => self.e.int(constant.is_some().into()),
            },
            _ => return None,
        }))
    }

    /// Known once the method that asks is inlined, unless its caller is one that the VM would skip.
    fn caller_class(&mut self) -> Option<Value> {
        let methods: Vec<_> = self.e.f.frames(self.state).take(2).map(|it| it.frame.method).collect();
        let [asker, caller] = methods[..] else { return None };
        let meta = &mut *self.e.meta;
        let holder = meta.method(caller).holder;
        let may_be_skipped = REFLECTIVE_PACKAGES.iter().any(|it| meta.class(holder).name.starts_with(it));
        let mirror = (meta.method(asker).is_caller_sensitive && !may_be_skipped).then(|| meta.mirror(holder))??;
        Some(self.e.f.constant(Const::Java(mirror)))
    }

    pub(super) fn clone_object(&mut self) -> Option<Outcome> {
        if let Some(copy) = self.types[0].exact_class().and_then(|class| self.clone_by_fields(class)) {
            return Some(Outcome::Value(copy));
        }
        if !self.is_last_chance {
            return self.wait();
        }
        let copy = self.e.primitive(Primitive::TryClone, self.args);
        let is_copied = self.e.compare_zero(Cond::Ne, copy);
        self.slow_unless(is_copied);
        Some(Outcome::Value(copy))
    }

    /// Escape analysis sees through this. The VM gives some classes of `java.lang` hidden fields and duties.
    fn clone_by_fields(&mut self, class: ClassId) -> Option<Value> {
        let meta = &mut *self.e.meta;
        let is_plain =
            meta.ancestors(class).all(|it| meta.is_object(it) || !meta.class(it).name.starts_with("java.lang."));
        (is_plain && meta.class(class).instance_size.is_some() && !meta.class(class).has_finalizer).then_some(())?;
        let cloneable = meta.jdk_class("java.lang.Cloneable")?;
        meta.is_subtype(class, cloneable)?.then_some(())?;
        let fields = meta.instance_fields(class, MAX_CLONED_FIELDS)?;
        self.e.check_initialized(class, self.state);
        let copy = self.e.emit(Op::New(class), Type::Ref, &[self.state]);
        for field in fields {
            let access = Access { order: Order::Plain, ..field_access(self.e.meta, &field) };
            let value = self.e.emit(Op::Load(access), Type::of(field.kind), &self.args[..1]);
            self.e.emit(Op::Store(access), Type::Void, &[copy, value]);
        }
        self.e.emit(Op::Fence(Fence::Publish), Type::Void, &[copy]);
        Some(copy)
    }

    pub(super) fn allocate_instance(&mut self) -> Option<Outcome> {
        let Some(mirror) = self.e.f.as_object(self.args[1]) else { return self.wait() };
        let class = self.e.meta.object(mirror).mirror_of?;
        self.e.meta.class(class).instance_size?;
        self.e.check_initialized(class, self.state);
        Some(Outcome::Value(self.e.emit(Op::New(class), Type::Ref, &[self.state])))
    }
}
