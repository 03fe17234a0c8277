//! Fields, arrays, allocation, type tests and monitors.

use lanner_ir::{
    Access, Barrier, Binary, Cond, Const, FieldRef, Mutability, Op, Order, Place, Primitive, Resume, Type, Value,
};
use lanner_metadata::{ClassId, Field, Kind, Metadata};
use lanner_profile::Reason;

use super::{Parsed, Parser};
use crate::SeenClasses;
use crate::Unparsable;

/// The JDK never rewrites the final fields in these packages, and relies on their being folded.
const TRUSTED_PACKAGES: [&str; 9] = [
    "java.lang",
    "java.lang.invoke",
    "java.lang.reflect",
    "sun.invoke",
    "jdk.internal.foreign",
    "jdk.internal.foreign.layout",
    "jdk.internal.reflect",
    "jdk.internal.vm.vector",
    "jdk.incubator.vector",
];

const MAX_TESTED_CLASSES: usize = 3;

pub fn field_access(meta: &Metadata, field: &Field) -> Access {
    let holder = meta.class(field.holder);
    let is = |class: &str, name: &str| holder.name == class && field.name == name;
    let is_trusted = if field.static_base.is_some() {
        // `System.setOut` and its like rewrite final fields.
        holder.is_initialized && !["in", "out", "err"].iter().any(|name| is("java.lang.System", name))
    } else {
        holder.is_hidden
            || (holder.name.starts_with("java.util.concurrent.atomic.") && holder.name.contains("FieldUpdater$"))
            || holder.superclass.is_some_and(|parent| meta.class(parent).name == "java.lang.Record")
            || holder.name.rsplit_once('.').is_some_and(|(package, _)| TRUSTED_PACKAGES.contains(&package))
    };
    let mutability = match (field.is_final && !field.is_rewritten && is_trusted, field.is_stable) {
        _ if is("java.lang.invoke.CallSite", "target") => Mutability::CallSiteTarget,
        _ if is("jdk.internal.foreign.MemorySessionImpl", "state") => Mutability::ScopeState,
        (true, true) => Mutability::FinalStable,
        (true, false) => Mutability::Final,
        (false, true) => Mutability::Stable,
        (false, false) => Mutability::Mutable,
    };
    let place = Place::Field(FieldRef { holder: field.holder, offset: field.offset, mutability, class: field.class });
    let access = Access::plain(place, field.kind);
    if is("java.lang.ref.Reference", "referent") {
        // The collector clears it at any safepoint.
        return Access { order: Order::Opaque, barrier: Barrier::KeepAlive, ..access };
    }
    if field.is_volatile { Access { order: Order::Volatile, ..access } } else { access }
}

/// The classes that a type test has seen, if they are few and it has seen nothing else, with the reason for the exit.
fn few_classes(seen: Option<SeenClasses>, most: usize) -> Option<(Vec<ClassId>, Reason)> {
    let SeenClasses { site, exit_reason, .. } = seen?;
    let classes: Vec<ClassId> = site.class_shares().into_iter().map(|(class, _)| class).collect();
    if site.null_seen || site.other_classes > 0 || !(1..=most).contains(&classes.len()) {
        return None;
    }
    Some((classes, exit_reason?))
}

impl Parser<'_, '_> {
    fn field_holder(&mut self, field: &Field) -> Parsed<Value> {
        let Some(base) = field.static_base else { return self.pop_non_null() };
        let state = self.before();
        self.e.check_initialized(field.holder, state);
        Ok(self.e.f.constant(Const::object(base)))
    }

    pub(super) fn get_field(&mut self, field: &Field) -> Parsed<Value> {
        let (object, mut access) = (self.field_holder(field)?, field_access(self.e.meta, field));
        // Only `Reference.get` must not see a referent that is alive for a finalizer's sake alone.
        if access.barrier == Barrier::KeepAlive && self.method.name == "get" {
            access.barrier = Barrier::Weak;
        }
        Ok(self.e.emit(Op::Load(access), Type::of(field.kind), &[object]))
    }

    pub(super) fn put_field(&mut self, field: &Field) -> Parsed {
        let value = self.pop().map(|value| self.narrow(value, field.kind))?;
        let (object, access) = (self.field_holder(field)?, field_access(self.e.meta, field));
        self.e.emit(Op::Store(Access { barrier: Barrier::Usual, ..access }), Type::Void, &[object, value]);
        Ok(())
    }

    fn pop_element(&mut self) -> Parsed<[Value; 2]> {
        let (index, array) = (self.pop()?, self.pop_non_null()?);
        let length = self.e.length(array);
        let is_inside = self.e.compare(Cond::Below, index, length);
        self.check(is_inside, Reason::BoundsCheck)?;
        Ok([array, index])
    }

    pub(super) fn load_element(&mut self, kind: Kind) -> Parsed<Value> {
        let address = self.pop_element()?;
        Ok(self.e.emit(Op::Load(Access::plain(Place::Element, kind)), Type::of(kind), &address))
    }

    pub(super) fn store_element(&mut self, kind: Kind) -> Parsed {
        let mut value = self.pop().map(|value| self.narrow(value, kind))?;
        let [array, index] = self.pop_element()?;
        if kind == Kind::Reference {
            let fits = self.e.primitive(Primitive::CanStore, &[array, value]);
            self.check(fits, Reason::ArrayStore)?;
        } else if kind == Kind::Byte {
            let is_boolean = self.e.primitive(Primitive::IsBooleanArray, &[array]);
            let bit = self.narrow(value, Kind::Boolean);
            value = self.e.select(is_boolean, bit, value);
        }
        self.e.emit(Op::Store(Access::plain(Place::Element, kind)), Type::Void, &[array, index, value]);
        Ok(())
    }

    pub(super) fn new_instance(&mut self, class: ClassId) -> Value {
        let state = self.before();
        self.e.check_initialized(class, state);
        if self.e.meta.class(class).is_abstract {
            let never = self.e.bool(false);
            self.e.check(never, Reason::Unresolved, state);
        }
        self.e.emit(Op::New(class), Type::Ref, &[state])
    }

    pub(super) fn new_array(&mut self, class: ClassId, dimensions: usize) -> Parsed<Value> {
        let (mut args, state) = (self.pop_many(dimensions)?, self.before());
        for &length in &args {
            self.e.check_zero(Cond::Ge, length, Reason::NegativeLength, state);
        }
        args.push(state);
        Ok(self.e.emit(Op::NewArray(class), Type::Ref, &args))
    }

    /// If the profile saw one class, guards on it: that decides this test and later calls too. A few classes are still
    /// cheaper to test for than an interface.
    fn test_type(&mut self, object: Value, class: ClassId) -> Value {
        let (state, target) = (self.before(), self.e.meta.class(class).clone());
        let most = if target.display_offset.is_some() { 1 } else { MAX_TESTED_CLASSES };
        let shared = few_classes(self.profiles.shared_classes(self.e.meta, self.bci), most);
        let is_settled = target.is_leaf || shared.as_ref().is_some_and(|(classes, _)| classes.len() == 1);
        if let Some(site) = self.profiles.counted_site(self.bci, 0).filter(|_| !is_settled) {
            self.e.emit(Op::Count(site), Type::Void, &[object]);
        }
        if let Some((seen, reason)) = few_classes(self.profiles.classes(self.e.meta, self.bci), most).or(shared) {
            self.e.check_zero(Cond::Ne, object, reason, state);
            let answers: Option<Vec<_>> = seen.iter().map(|&each| self.e.meta.is_subtype(each, class)).collect();
            if let Some(answers) = answers.filter(|_| !target.is_leaf) {
                let [mut is_seen, mut is_instance] = [self.e.bool(false); 2];
                for (&each, fits) in seen.iter().zip(&answers) {
                    let is_it = self.e.emit(Op::HasClass(each), Type::Bool, &[object]);
                    is_seen = self.e.binary(Binary::Or, is_seen, is_it);
                    if *fits {
                        is_instance = self.e.binary(Binary::Or, is_instance, is_it);
                    }
                }
                self.e.check(is_seen, reason, state);
                return is_instance;
            }
        }
        self.e.emit(Op::InstanceOf(class), Type::Bool, &[object])
    }

    pub(super) fn check_cast(&mut self, class: ClassId) -> Parsed<Value> {
        let object = self.pop()?;
        let is_instance = self.test_type(object, class);
        let is_null = self.e.compare_zero(Cond::Eq, object);
        let passes = self.e.binary(Binary::Or, is_null, is_instance);
        self.check(passes, Reason::ClassCast)?;
        Ok(object)
    }

    pub(super) fn instance_of(&mut self, class: ClassId) -> Parsed<Value> {
        let is_instance = self.pop().map(|object| self.test_type(object, class))?;
        Ok(self.e.convert(is_instance, Type::Int))
    }

    /// A frame that waits for a monitor is only deoptimized once it has it, so it resumes after the bytecode.
    pub(super) fn lock(&mut self, owner: Value, next: u32) {
        self.frame.locks.push(owner);
        let state = self.state(next, Resume::At, &self.frame.stack.clone());
        self.e.emit(Op::Lock, Type::Void, &[owner, state]);
    }

    pub(super) fn monitor_exit(&mut self) -> Parsed {
        let (object, state) = (self.pop()?, self.before());
        let owner = self.frame.locks.pop().ok_or(Unparsable::UnbalancedMonitors)?;
        let is_newest = self.e.compare(Cond::Eq, object, owner);
        self.e.check(is_newest, Reason::LockOrder, state);
        self.e.emit(Op::Unlock, Type::Void, &[owner]);
        Ok(())
    }
}
