//! Making masks, asking about them, and choosing by them.

use lanner_ir::{Binary, Cond, Shape, Type, Unary, Value};

use crate::intrinsics::Expansion;

// The numbers of `VectorSupport`.
const ALL_TRUE: i64 = 2;
const ANY_TRUE: i64 = 4;
const TRUE_COUNT: i64 = 20;
const FIRST_TRUE: i64 = 21;
const LAST_TRUE: i64 = 22;
const TO_LONG: i64 = 23;

impl Expansion<'_, '_, '_> {
    /// The JDK calls it only if the limit lies within the lanes.
    pub(super) fn lanes_below_limit(&mut self) -> Option<Value> {
        let &[class, _, lanes, offset, limit, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let count = self.e.binary(Binary::Sub, limit, offset);
        let mask = self.first_lanes(species.vectors, count);
        Some(self.boxed(species, mask))
    }

    /// The mask of the first `count` lanes, from a comparison at the width of the vectors that it is for.
    pub(super) fn first_lanes(&mut self, vectors: Shape, count: Value) -> Value {
        let (numbers, counts) =
            (self.e.lane_numbers(vectors.integral()), self.splat_integer(vectors.integral(), count));
        self.e.compare_lanes(Cond::Lt, numbers, counts)
    }

    pub(super) fn test_mask(&mut self) -> Option<Value> {
        let &[number, class, _, lanes, object, _, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let mask = self.unbox(species, object);
        let bits = self.e.mask_bits(mask);
        let holds = match self.e.f.as_integer(number)? {
            ANY_TRUE => self.e.compare_zero(Cond::Ne, bits),
            ALL_TRUE => {
                let all = self.e.long((u64::MAX >> (64 - species.shape.lanes)).cast_signed());
                self.e.compare(Cond::Eq, bits, all)
            }
            _ => return None,
        };
        Some(self.e.convert(holds, Type::Int))
    }

    pub(super) fn reduce_mask(&mut self) -> Option<Value> {
        let &[number, class, _, lanes, object, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let mask = self.unbox(species, object);
        let bits = self.e.mask_bits(mask);
        Some(match self.e.f.as_integer(number)? {
            TRUE_COUNT => self.e.unary(Unary::BitCount, bits),
            FIRST_TRUE => {
                let lane = self.e.first_lane(mask);
                self.e.convert(lane, Type::Long)
            }
            LAST_TRUE => {
                let (highest, above) = (self.e.long(63), self.e.unary(Unary::LeadingZeros, bits));
                self.e.binary(Binary::Sub, highest, above)
            }
            TO_LONG => bits,
            _ => return None,
        })
    }

    pub(super) fn blend(&mut self) -> Option<Value> {
        let &[class, mask_class, _, lanes, unset, set, mask, _] = self.args else { return None };
        let (species, masks) = (self.species(class, lanes)?, self.species(mask_class, lanes)?);
        let (mask, set, unset) = (self.unbox(masks, mask), self.unbox(species, set), self.unbox(species, unset));
        let result = self.e.blend(mask, set, unset);
        Some(self.boxed(species, result))
    }
}
