//! Loads and stores, in arrays and in memory segments. An address is an array or null, and a byte offset.

use lanner_ir::{Access, Binary, Cond, Const, Op, Place, Primitive, Shape, Type, Unary, Value, VectorOp};
use lanner_metadata::Kind;

use crate::intrinsics::operands::{Address, ArrayView};
use crate::intrinsics::{Expansion, Outcome};

/// What the JDK passes to a masked load if even the lanes that are left out are in bounds.
const ALL_IN_RANGE: i64 = 1;

impl Expansion<'_, '_, '_> {
    pub(super) fn load_vector(&mut self) -> Option<Value> {
        let &[class, _, lanes, base, offset, in_segment, _, _, _, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let stored = Shape::of_elements(species.shape.element, species.shape.lanes);
        let access = self.vector_access(stored, base, in_segment)?;
        let mut vector = self.e.emit(Op::Load(access), Type::Vector(stored), &[base, offset]);
        if species.shape.is_mask() {
            let zeros = self.e.zeros(stored);
            vector = self.e.compare_lanes(Cond::Ne, vector, zeros);
        }
        Some(self.boxed(species, vector))
    }

    pub(super) fn load_masked(&mut self) -> Option<Value> {
        let &[class, mask_class, _, lanes, base, offset, in_segment, mask, in_range, _, _, _, _] = self.args else {
            return None;
        };
        let (species, masks) = (self.species(class, lanes)?, self.species(mask_class, lanes)?);
        let (load, ty) = (Op::Load(self.vector_access(species.shape, base, in_segment)?), Type::Vector(species.shape));
        let mask = self.unbox(masks, mask);
        let vector = if self.e.f.as_integer(in_range) == Some(ALL_IN_RANGE) {
            let whole = self.e.emit(load, ty, &[base, offset]);
            self.zero_unless(mask, whole)
        } else {
            self.e.emit(load, ty, &[base, offset, mask])
        };
        Some(self.boxed(species, vector))
    }

    pub(super) fn store_vector(&mut self) -> Option<Outcome> {
        let &[class, _, lanes, base, offset, in_segment, object, _, _, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let stored = Shape::of_elements(species.shape.element, species.shape.lanes);
        let access = self.vector_access(stored, base, in_segment)?;
        let vector = self.unbox(species, object);
        let vector = self.e.reshape(VectorOp::ZeroExtend, vector, stored);
        self.e.emit(Op::Store(access), Type::Void, &[base, offset, vector]);
        Some(Outcome::Void)
    }

    pub(super) fn store_masked(&mut self) -> Option<Outcome> {
        let &[class, mask_class, _, lanes, base, offset, in_segment, object, mask, _, _, _] = self.args else {
            return None;
        };
        let (species, masks) = (self.species(class, lanes)?, self.species(mask_class, lanes)?);
        let access = self.vector_access(species.shape, base, in_segment)?;
        let (vector, mask) = (self.unbox(species, object), self.unbox(masks, mask));
        self.e.emit(Op::Store(access), Type::Void, &[base, offset, vector, mask]);
        Some(Outcome::Void)
    }

    /// `simplify` narrows the place once it knows the base.
    fn vector_access(&mut self, shape: Shape, base: Value, in_segment: Value) -> Option<Access> {
        if self.e.f.as_integer(in_segment)? != 0 {
            return Some(Access::plain(Place::Anywhere, shape.element));
        }
        self.require_non_null(base);
        // Shorts may also be in an array of chars.
        let place = if shape.element == Kind::Short { Place::Heap } else { Place::Within(shape.element) };
        Some(Access::plain(place, shape.element))
    }

    /// It goes lane by lane. The JDK has checked the indices of all lanes, whatever the mask.
    pub(super) fn gather(&mut self) -> Option<Value> {
        let &[class, mask_class, _, lanes, _, array, _, _, mask, _, first, map, map_first, _, _] = self.args else {
            return None;
        };
        let species = self.species(class, lanes)?;
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let load = Op::Load(Access::plain(Place::Element, species.shape.element));
        let indices = self.mapped_indices(species.shape.lanes, array, first, [map, map_first]);
        let elements: Vec<_> =
            indices.into_iter().map(|index| self.e.emit(load, species.shape.scalar(), &[array, index])).collect();
        let vector = self.e.vector(VectorOp::Pack, species.shape, &elements);
        let result = self.zero_unless(mask, vector);
        Some(self.boxed(species, result))
    }

    pub(super) fn scatter(&mut self) -> Option<Outcome> {
        let &[class, mask_class, _, lanes, _, array, _, _, object, mask, _, first, map, map_first, _] = self.args
        else {
            return None;
        };
        let species = self.species(class, lanes)?;
        let is_masked = self.e.f.as_const(mask) != Some(Const::NULL);
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let (vector, kind) = (self.unbox(species, object), species.shape.element);
        // Java reads each index only after the store before it, which matters if the map is the array.
        self.require(Cond::Ne, array, map);
        for (index, lane) in
            self.mapped_indices(species.shape.lanes, array, first, [map, map_first]).into_iter().zip(0..)
        {
            let element = self.e.lane(vector, lane);
            if is_masked {
                let (address, is_set) = (self.address(ArrayView::of(array, kind), index), self.e.lane(mask, lane));
                self.store_if(species.shape, address, element, is_set);
            } else {
                self.e.emit(Op::Store(Access::plain(Place::Element, kind)), Type::Void, &[array, index, element]);
            }
        }
        Some(Outcome::Void)
    }

    /// Each lane's index in the array. They are read and checked again, since another thread may have changed the map.
    fn mapped_indices(&mut self, lanes: u8, array: Value, first: Value, [map, map_first]: [Value; 2]) -> Vec<Value> {
        let count = self.e.int(lanes.into());
        self.checked_range(ArrayView::of(map, Kind::Int), map_first, count);
        self.require_non_null(array);
        let (length, map_first) = (self.e.length(array), self.e.convert(map_first, Type::Long));
        let mut indices = Vec::new();
        for lane in 0..lanes {
            let lane = self.e.long(lane.into());
            let position = self.e.binary(Binary::Add, map_first, lane);
            let mapped = self.e.emit(Op::Load(Access::plain(Place::Element, Kind::Int)), Type::Int, &[map, position]);
            let index = self.e.binary(Binary::Add, first, mapped);
            self.require(Cond::Below, index, length);
            indices.push(index);
        }
        indices
    }

    fn store_if(&mut self, shape: Shape, [array, offset]: Address, mut element: Value, is_wanted: Value) {
        if shape.is_float() {
            element = self.e.emit(Op::Unary(Unary::Bitcast), shape.integral().scalar(), &[element]);
        }
        let stores = [Primitive::StoreIf8, Primitive::StoreIf16, Primitive::StoreIf32, Primitive::StoreIf64];
        self.e.primitive(stores[shape.element.shift() as usize], &[array, offset, element, is_wanted]);
    }
}
