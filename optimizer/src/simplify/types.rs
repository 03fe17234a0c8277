//! Null and type tests, decided or made cheaper by what is known of their operands.

use lanner_ir::{Access, Barrier, Cond, Const, Exit, FieldRef, Mutability, Op, Place, Primitive, RefType, Type, Value};
use lanner_metadata::{ClassId, Kind};
use lanner_profile::Reason;

use super::Simplifier;

/// Each field of a class costs a question.
const MAX_FIELDS: u32 = 32;

impl Simplifier<'_, '_, '_> {
    pub(super) fn fold_type(&mut self, value: Value) -> Option<Value> {
        let &object = self.f[value].args.first().filter(|&&operand| self.f[operand].ty == Type::Ref)?;
        let inst = self.f[value].clone();
        let known = self.type_of(object);
        let element = known.element(self.cx.meta);
        let truth = match inst.op {
            Op::Compare(cond) => {
                let is_same = self.fold_identity(object, inst.args[1])?;
                return Some(if cond == Cond::Eq { is_same } else { self.not(is_same) });
            }
            Op::Load(access) | Op::Store(access)
                if matches!(access.place, Place::Heap | Place::Anywhere) && known.non_null =>
            {
                let place = match element {
                    Some(Kind::Boolean) => Place::Within(Kind::Byte),
                    Some(kind) if kind != Kind::Reference && access.kind != Kind::Reference => Place::Within(kind),
                    _ => self.field_at(known, access, inst.args[1]).map_or(Place::Heap, Place::Field),
                };
                if let Place::Field(_) = place {
                    let access = Access { place, ..access };
                    let op = if inst.ty == Type::Void { Op::Store(access) } else { Op::Load(access) };
                    return Some(self.emit(op, inst.ty, &[&[object], &inst.args[2..]].concat()));
                }
                if place != access.place
                    && let Op::Load(access) | Op::Store(access) = &mut self.f[value].op
                {
                    access.place = place;
                }
                return None;
            }
            Op::Load(access) | Op::Store(access)
                if access.place == Place::Anywhere && self.f.as_const(object) == Some(Const::NULL) =>
            {
                if let Op::Load(access) | Op::Store(access) = &mut self.f[value].op {
                    access.place = Place::Native;
                }
                return None;
            }
            Op::Primitive(Primitive::IsAssignableFrom) => {
                let (class, of) = (self.mirrored(inst.args[1])?, self.mirrored(object)?);
                self.cx.meta.is_subtype(class, of)?
            }
            Op::Count(site) if known.non_null => {
                return Some(self.emit(Op::CountClass(site, known.exact_class()?), Type::Void, &[]));
            }
            Op::InstanceOf(class) => return self.fold_instance_of(object, known, class),
            Op::HasClass(class) => match known.class? {
                exact if known.exact => exact == class,
                bound => self.cx.meta.is_subtype(class, bound).filter(|fits| !fits)?,
            },
            Op::ArrayLength => match self.f[object].op {
                Op::NewArray(_) => return Some(self.f[object].args[0]),
                _ => {
                    let length = self.cx.meta.array_length(self.f.as_object(object)?)?;
                    return Some(self.integer(Type::Int, length.into()));
                }
            },
            Op::Primitive(Primitive::ClassOf) => {
                let mirror = self.cx.meta.mirror(known.exact_class()?)?;
                return Some(self.f.constant(Const::Java(mirror)));
            }
            Op::Primitive(Primitive::SameClass) => {
                let other = inst.args[1];
                let (class, tested) = known
                    .exact_class()
                    .map(|class| (class, other))
                    .or(self.type_of(other).exact_class().map(|class| (class, object)))?;
                return Some(self.emit(Op::HasClass(class), Type::Bool, &[tested]));
            }
            Op::Primitive(Primitive::IsInstance) => {
                let class = self.mirrored(object)?;
                return Some(self.emit(Op::InstanceOf(class), Type::Bool, &inst.args[1..]));
            }
            Op::Primitive(Primitive::CanStore) => {
                self.always_fits(known.exact_class(), inst.args[1]).then_some(true)?
            }
            Op::Primitive(Primitive::ElementShift) => {
                let kind = element.filter(|&kind| kind != Kind::Reference)?;
                return Some(self.integer(Type::Int, kind.shift().into()));
            }
            Op::Primitive(Primitive::IsArray) => element.map(|_| true)?,
            Op::Primitive(Primitive::IsReferenceArray) => element? == Kind::Reference,
            Op::Primitive(Primitive::IsBooleanArray) => element? == Kind::Boolean,
            Op::Primitive(Primitive::HasFinalizer) => match known.class? {
                class if known.exact => self.cx.meta.class(class).has_finalizer,
                class if self.cx.meta.class(class).is_interface => return None,
                class => self.cx.meta.assume_no_finalizable_subclass(class).then_some(false)?,
            },
            _ => return None,
        };
        Some(self.bool(truth))
    }

    /// The field that a `VarHandle` or `Unsafe` reaches at this offset. It must be one whose accesses mean the same
    /// as those of bytecode, so it is neither final, narrow, nor perhaps a weak referent.
    fn field_at(&mut self, known: RefType, access: Access, offset: Value) -> Option<FieldRef> {
        let (class, offset) = (known.class?, self.f.as_integer(offset)?);
        let is_whole = matches!(access.kind, Kind::Int | Kind::Long | Kind::Float | Kind::Double | Kind::Reference);
        if !is_whole || access.barrier != Barrier::Usual || self.cx.meta.class(class).instance_size.is_none() {
            return None;
        }
        let fields = self.cx.meta.instance_fields(class, MAX_FIELDS)?;
        let field = fields.iter().find(|field| i64::from(field.offset) == offset && field.kind == access.kind)?;
        match lanner_frontend::field_access(self.cx.meta, field) {
            Access { place: Place::Field(found), barrier: Barrier::Usual, .. } => {
                (found.mutability == Mutability::Mutable).then_some(found)
            }
            _ => None,
        }
    }

    fn mirrored(&self, value: Value) -> Option<ClassId> {
        self.cx.meta.object(self.f.as_object(value)?).mirror_of
    }

    /// A simpler form of `left == right`. A constant is on the right.
    fn fold_identity(&mut self, left: Value, right: Value) -> Option<Value> {
        let class_of =
            |mirror: Value| (self.f[mirror].op == Op::Primitive(Primitive::ClassOf)).then(|| self.f[mirror].args[0]);
        match (class_of(left), class_of(right), self.mirrored(right)) {
            (Some(a), Some(b), _) => Some(self.emit(Op::Primitive(Primitive::SameClass), Type::Bool, &[a, b])),
            (Some(object), _, Some(class)) => Some(self.emit(Op::HasClass(class), Type::Bool, &[object])),
            _ => (self.f.as_const(right) == Some(Const::NULL) && self.type_of(left).non_null).then(|| self.bool(false)),
        }
    }

    fn fold_instance_of(&mut self, object: Value, known: RefType, class: ClassId) -> Option<Value> {
        let null = self.f.constant(Const::NULL);
        let is_subtype = match known.class {
            _ if object == null => return Some(self.bool(false)),
            _ if self.cx.meta.is_object(class) => true,
            Some(bound) => self.cx.meta.is_subtype(bound, class)?,
            None => false,
        };
        if is_subtype {
            Some(self.emit(Op::Compare(Cond::Ne), Type::Bool, &[object, null]))
        } else if known.exact {
            Some(self.bool(false))
        } else {
            (known.non_null && self.cx.meta.class(class).is_leaf)
                .then(|| self.emit(Op::HasClass(class), Type::Bool, &[object]))
        }
    }

    /// Whether an array of exactly this class accepts the value.
    fn always_fits(&mut self, array: Option<ClassId>, value: Value) -> bool {
        let Some(element) = array.and_then(|class| self.cx.meta.class(class).element_class) else {
            return self.f.as_const(value) == Some(Const::NULL);
        };
        self.cx.meta.is_object(element)
            || self.f.as_const(value) == Some(Const::NULL)
            || self.type_of(value).class.is_some_and(|class| self.cx.meta.is_subtype(class, element) == Some(true))
    }

    /// An array's class is nearly always its declared one. Guarding on that is cheaper, and holds for later stores.
    /// Returns whether it replaced the guard.
    pub(super) fn speculate_on_array_store(&mut self, guard: Value) -> bool {
        let (condition, state) = (self.f[guard].args[0], self.f[guard].args[1]);
        let (Op::Primitive(Primitive::CanStore), &[array, value]) = (self.f[condition].op, &self.f[condition].args[..])
        else {
            return false;
        };
        let (declared, frame) = (self.type_of(array).class, self.f.state(state).frame);
        let Some(class) = declared.filter(|_| self.always_fits(declared, value)) else { return false };
        if !self.cx.meta.may_speculate(frame.method, frame.bci, Reason::ExactArray) {
            return false;
        }
        let is_exact = self.emit(Op::HasClass(class), Type::Bool, &[array]);
        self.emit(Op::Guard(Exit { reason: Reason::ExactArray, speculative: true }), Type::Void, &[is_exact, state]);
        true
    }
}
