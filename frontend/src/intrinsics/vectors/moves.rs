//! The operations that move values between lanes, and between shapes.

use lanner_ir::{Binary, Cond, Lanewise, Shape, Type, Unary, Value, VectorOp};
use lanner_metadata::Kind;

use super::species::Species;
use crate::intrinsics::Expansion;

// The numbers of `VectorSupport`.
const CAST: i64 = 17;
const UNSIGNED_CAST: i64 = 18;
const REINTERPRET: i64 = 19;
const COMPRESS: i64 = 26;
const EXPAND: i64 = 27;
const COMPRESS_MASK: i64 = 28;

impl Expansion<'_, '_, '_> {
    pub(super) fn extract_lane(&mut self) -> Option<Value> {
        let &[class, _, lanes, object, index, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let vector = self.unbox(species, object);
        if species.shape.is_mask() {
            let (bits, one) = (self.e.mask_bits(vector), self.e.long(1));
            let shifted = self.e.binary(Binary::Ushr, bits, index);
            return Some(self.e.binary(Binary::And, shifted, one));
        }
        let lane = self.e.extract(vector, index);
        Some(self.lane_to_bits(species.shape, lane))
    }

    pub(super) fn insert_lane(&mut self) -> Option<Value> {
        let &[class, _, lanes, object, index, bits, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let (vector, lane) = (self.unbox(species, object), self.lane_from_bits(species.shape, bits));
        let result = self.e.vector(VectorOp::Insert, species.shape, &[vector, index, lane]);
        Some(self.boxed(species, result))
    }

    /// Lanes that the result has no room for are dropped, and those that nothing fills are zero.
    pub(super) fn convert_vector(&mut self) -> Option<Value> {
        let &[number, from_class, _, from_lanes, to_class, _, to_lanes, object, _, _] = self.args else { return None };
        let (from, to) = (self.species(from_class, from_lanes)?, self.species(to_class, to_lanes)?);
        let vector = self.unbox(from, object);
        let common = from.shape.lanes.min(to.shape.lanes);
        let converted = match self.e.f.as_integer(number)? {
            _ if from.shape == to.shape => vector,
            _ if from.shape.is_mask() || to.shape.is_mask() => return None,
            CAST => {
                let kept = self.e.resize(vector, common);
                self.e.cast_lanes(kept, to.shape.element)
            }
            UNSIGNED_CAST => {
                let kept = self.e.resize(vector, common);
                self.e.zero_extend_lanes(kept, to.shape.element)
            }
            REINTERPRET => {
                let bits = from.shape.bits().min(to.shape.bits());
                let kept = self.e.resize(vector, (bits / from.shape.lane_bits()) as u8);
                let lanes = (bits / to.shape.lane_bits()) as u8;
                self.e.reshape(VectorOp::Reinterpret, kept, Shape { lanes, ..to.shape })
            }
            _ => return None,
        };
        let result = self.e.resize(converted, to.shape.lanes);
        Some(self.boxed(to, result))
    }

    pub(super) fn rearrange(&mut self) -> Option<Value> {
        let &[class, shuffle_class, mask_class, _, lanes, object, shuffle, mask, _] = self.args else { return None };
        let (species, shuffles) = (self.species(class, lanes)?, self.species(shuffle_class, lanes)?);
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let indices = self.unbox(shuffles, shuffle);
        let permuted = self.permute(species, object, indices);
        let result = self.zero_unless(mask, permuted);
        Some(self.boxed(species, result))
    }

    pub(super) fn select_from(&mut self) -> Option<Value> {
        let &[class, mask_class, _, lanes, indices, object, mask, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let indices = self.unbox(species, indices);
        let indices = self.e.cast_lanes(indices, species.shape.integral().element);
        let permuted = self.permute(species, object, indices);
        let result = self.zero_unless(mask, permuted);
        Some(self.boxed(species, result))
    }

    pub(super) fn select_from_two(&mut self) -> Option<Value> {
        let &[class, _, lanes, indices, first, second, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let (mut indices, integers) = (self.unbox(species, indices), species.shape.integral());
        if species.shape.is_float() {
            // Here even a double becomes an int.
            indices = self.e.cast_lanes(indices, Kind::Int);
        }
        let indices = self.e.cast_lanes(indices, integers.element);
        let [first, second] = [first, second].map(|object| self.permute(species, object, indices));
        let (second_bit, zeros) = (self.splat_constant(integers, integers.lanes.into()), self.e.zeros(integers));
        let sources = self.e.lanewise(Lanewise::And, &[indices, second_bit]);
        let is_from_first = self.e.compare_lanes(Cond::Eq, sources, zeros);
        let result = self.e.blend(is_from_first, first, second);
        Some(self.boxed(species, result))
    }

    fn permute(&mut self, species: Species, object: Value, indices: Value) -> Value {
        let vector = self.unbox(species, object);
        self.e.vector(VectorOp::Permute, species.shape, &[vector, indices])
    }

    pub(super) fn compress_or_expand(&mut self) -> Option<Value> {
        let &[number, class, mask_class, _, lanes, object, mask, _] = self.args else { return None };
        let masks = self.species(mask_class, lanes)?;
        let mask = self.unbox(masks, mask);
        let op = match self.e.f.as_integer(number)? {
            COMPRESS => VectorOp::CompressLanes,
            EXPAND => VectorOp::ExpandLanes,
            COMPRESS_MASK => {
                let bits = self.e.mask_bits(mask);
                let count = self.e.unary(Unary::BitCount, bits);
                let count = self.e.convert(count, Type::Int);
                let result = self.first_lanes(masks.vectors, count);
                return Some(self.boxed(masks, result));
            }
            _ => return None,
        };
        let species = self.species(class, lanes)?;
        let vector = self.unbox(species, object);
        let result = self.e.vector(op, species.shape, &[vector, mask]);
        Some(self.boxed(species, result))
    }
}
