//! From the arguments that name a vector's class to its shape, and between vectors and their objects.

use lanner_ir::{Const, Op, Shape, Type, Unary, Value, VectorBox};
use lanner_metadata::Kind;
use lanner_profile::Reason;

use super::PACKAGE;
use crate::intrinsics::Expansion;

/// The name of each class starts with that of its elements, as in `Float256Vector$Float256Mask`.
const ELEMENTS: [(&str, Kind); 6] = [
    ("Byte", Kind::Byte),
    ("Short", Kind::Short),
    ("Int", Kind::Int),
    ("Long", Kind::Long),
    ("Float", Kind::Float),
    ("Double", Kind::Double),
];

/// A class of vectors, masks or shuffles.
#[derive(Clone, Copy)]
pub struct Species {
    pub boxed: VectorBox,
    /// What its objects hold. For a shuffle that is integers.
    pub shape: Shape,
    /// The vectors that it belongs to.
    pub vectors: Shape,
}

impl Expansion<'_, '_, '_> {
    /// None until both are constants.
    pub(super) fn species(&mut self, mirror: Value, lanes: Value) -> Option<Species> {
        let class = self.e.meta.object(self.e.f.as_object(mirror)?).mirror_of?;
        let lanes = self.e.f.as_integer(lanes)?.try_into().ok()?;
        let known = self.e.meta.class(class);
        let name = known.name.strip_prefix(PACKAGE)?;
        let &(_, element) = ELEMENTS.iter().find(|(prefix, _)| name.starts_with(prefix))?;
        let vectors = Shape::new(element, lanes);
        let shape = match name {
            _ if name.ends_with("Mask") => vectors.mask(),
            _ if name.ends_with("Shuffle") => vectors.integral(),
            _ => vectors,
        };
        // The VM reads the class's static fields when it makes an object for the interpreter.
        if !known.is_initialized || !known.is_leaf || !shape.is_valid() {
            return None;
        }
        let payload = self.e.meta.find_field(class, "payload")?.offset;
        Some(Species { boxed: VectorBox { class, payload }, shape, vectors })
    }

    /// `simplify` nearly always decides its checks.
    pub(super) fn unbox(&mut self, species: Species, object: Value) -> Value {
        self.require_non_null(object);
        let has_class = self.e.emit(Op::HasClass(species.boxed.class), Type::Bool, &[object]);
        self.e.check(has_class, Reason::Intrinsic, self.state);
        self.e.emit(Op::UnboxVector(species.boxed), Type::Vector(species.shape), &[object])
    }

    pub(super) fn boxed(&mut self, species: Species, vector: Value) -> Value {
        self.e.emit(Op::BoxVector(species.boxed), Type::Ref, &[vector])
    }

    /// The mask of an operation that may have none, in which case it is set in every lane.
    pub(super) fn mask_or_all(&mut self, mirror: Value, lanes: Value, object: Value, vectors: Shape) -> Option<Value> {
        if self.e.f.as_const(object) == Some(Const::NULL) {
            let set = self.e.bool(true);
            return Some(self.e.splat(vectors.mask(), set));
        }
        let species = self.species(mirror, lanes)?;
        Some(self.unbox(species, object))
    }

    /// `VectorSupport` passes a lane as a long, which holds a float's bits.
    pub(super) fn lane_from_bits(&mut self, shape: Shape, bits: Value) -> Value {
        let whole = self.e.convert(bits, shape.integral().scalar());
        if shape.is_float() { self.e.emit(Op::Unary(Unary::Bitcast), shape.scalar(), &[whole]) } else { whole }
    }

    pub(super) fn lane_to_bits(&mut self, shape: Shape, mut lane: Value) -> Value {
        if shape.is_float() {
            lane = self.e.emit(Op::Unary(Unary::Bitcast), shape.integral().scalar(), &[lane]);
        }
        self.e.convert(lane, Type::Long)
    }

    /// The integer, converted to the shape's elements, in every lane.
    pub(super) fn splat_integer(&mut self, shape: Shape, integer: Value) -> Value {
        let scalar = self.e.convert(integer, shape.scalar());
        self.e.splat(shape, scalar)
    }

    pub(super) fn splat_constant(&mut self, shape: Shape, constant: i64) -> Value {
        let integer = self.e.long(constant);
        self.splat_integer(shape, integer)
    }

    pub(super) fn zero_unless(&mut self, mask: Value, vector: Value) -> Value {
        let shape = self.e.shape(vector);
        let zeros = self.e.zeros(shape);
        self.e.blend(mask, vector, zeros)
    }
}
