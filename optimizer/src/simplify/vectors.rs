//! Vectors that are boxed or constant, and masks that are set in every lane.

use lanner_ir::{Const, Lanewise, Op, Shape, Type, Value, VectorBox, VectorOp};
use lanner_metadata::{Constant, Kind, ObjectId};

use super::Simplifier;

impl Simplifier<'_, '_, '_> {
    pub(super) fn fold_vector(&mut self, value: Value) -> Option<Value> {
        let inst = &self.f[value];
        match (inst.op, &inst.args[..]) {
            (Op::UnboxVector(boxed), &[object]) => match self.f.as_object(object) {
                Some(constant) => self.constant_vector(constant, boxed, inst.ty.shape()?),
                None => (self.f[object].op == Op::BoxVector(boxed)).then(|| self.f[object].args[0]),
            },
            (Op::Vector(VectorOp::Blend), &[mask, vector, _]) | (Op::Lanewise(Lanewise::And), &[vector, mask]) => {
                self.is_set_everywhere(mask).then_some(vector)
            }
            _ => None,
        }
    }

    fn is_set_everywhere(&self, mask: Value) -> bool {
        let mask = &self.f[mask];
        mask.op == Op::Vector(VectorOp::Splat) && self.f.as_const(mask.args[0]) == Some(Const::Bool(true))
    }

    /// The JDK never changes the array of a vector.
    fn constant_vector(&mut self, object: ObjectId, boxed: VectorBox, shape: Shape) -> Option<Value> {
        let meta = &mut *self.cx.meta;
        // Code that cannot run may unbox an object of another class.
        if meta.object(object).class != boxed.class {
            return None;
        }
        let field = meta.find_field(boxed.class, "payload")?;
        let Constant::Object(array) = meta.read_field(object, field.holder, field.offset, Kind::Reference, true)?
        else {
            return None;
        };
        let mut lanes = Vec::new();
        for index in 0..shape.lanes {
            let lane = meta.read_fixed_element(array, index.into())?;
            lanes.push(self.f.constant(if shape.is_mask() { Const::Bool(!lane.is_zero()) } else { Const::Java(lane) }));
        }
        Some(self.emit(Op::Vector(VectorOp::Pack), Type::Vector(shape), &lanes))
    }
}
