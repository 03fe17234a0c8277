//! Loads from constant objects and new boxes, which can never give another value.

use lanner_ir::{Const, Mutability, Op, Order, Place, Type, Unary, Value};
use lanner_metadata::{Constant, Kind};

use super::Simplifier;
use crate::escape::boxes::boxed_in;

impl Simplifier<'_, '_, '_> {
    pub(super) fn fold_load(&mut self, value: Value) -> Option<Value> {
        let Op::Load(access) = self.f[value].op else { return None };
        let holder = &self.f[self.f[value].args[0]];
        if matches!(access.place, Place::Field(field) if boxed_in(&holder.op, self.cx.meta) == Some(field.holder)) {
            // Bytecode may pass any int as a short or char.
            let boxed = holder.args[0];
            return Some(match access.kind {
                Kind::Short => self.emit(Op::Unary(Unary::ToShort), Type::Int, &[boxed]),
                Kind::Char => self.emit(Op::Unary(Unary::ToChar), Type::Int, &[boxed]),
                _ => boxed,
            });
        }
        let object = self.f.as_object(self.f[value].args[0])?;
        let meta = &mut *self.cx.meta;
        let (constant, stable_dimensions) = match access.place {
            Place::Field(field) if field.mutability == Mutability::CallSiteTarget => {
                if self.cx.switches.distrust_call_sites {
                    return None;
                }
                (meta.assume_call_site_target(object)?, 0)
            }
            Place::Field(field) if field.mutability != Mutability::Mutable && access.order == Order::Plain => {
                let holder = meta.class(field.holder).stable_name();
                if self.cx.switches.unfolded.iter().any(|(name, offset)| name == holder && *offset == field.offset) {
                    return None;
                }
                let arrays = std::iter::successors(field.class, |&class| meta.class(class).element_class);
                let dimensions = arrays.filter(|&class| meta.class(class).element.is_some()).count();
                let constant =
                    meta.read_field(object, field.holder, field.offset, access.kind, field.mutability.is_final())?;
                (constant, if field.mutability.is_stable() { dimensions } else { 0 })
            }
            Place::Element => {
                let dimensions = *self.cx.stable_arrays.get(&object)?;
                let index = self.f.as_integer(self.f[value].args[1])?.try_into().ok()?;
                (meta.read_element(object, index)?, dimensions - 1)
            }
            _ => return None,
        };
        // Code that cannot run may load from an array of another kind.
        if Const::Java(constant).ty() != self.f[value].ty {
            return None;
        }
        if let (Constant::Object(array), 1..) = (constant, stable_dimensions) {
            self.cx.stable_arrays.insert(array, stable_dimensions);
        }
        Some(self.f.constant(Const::Java(constant)))
    }
}
