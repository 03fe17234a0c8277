//! The operations that compute on lanes.

use lanner_ir::{Binary, Cond, Const, Lanewise, Primitive, Shape, Type, Value, VectorOp};
use lanner_metadata::{Constant, Kind};

use crate::intrinsics::Expansion;

const COMPRESS_BITS: i64 = 33;
const EXPAND_BITS: i64 = 34;
const MODE_BROADCAST: i64 = 0;

/// By the numbers of `VectorSupport`.
fn operation(number: i64) -> Option<Lanewise> {
    use Lanewise::*;
    Some(match number {
        0 => Abs,
        1 => Neg,
        2 => Sqrt,
        3 => BitCount,
        4 => Add,
        5 => Sub,
        6 => Mul,
        7 => Div,
        8 => Min,
        9 => Max,
        10 => And,
        11 => Or,
        12 => Xor,
        13 => Fma,
        14 => Shl,
        15 => Shr,
        16 => Ushr,
        24 => RotateLeft,
        25 => RotateRight,
        29 => TrailingZeros,
        30 => LeadingZeros,
        31 => ReverseBits,
        32 => ReverseBytes,
        119 => SaturatingAdd,
        120 => SaturatingSub,
        121 => UnsignedSaturatingAdd,
        122 => UnsignedSaturatingSub,
        123 => UnsignedMin,
        124 => UnsignedMax,
        _ => return None,
    })
}

fn condition(number: i64, shape: Shape) -> Option<Cond> {
    Some(match (number, shape.is_float()) {
        (0, _) => Cond::Eq,
        (1, _) => Cond::Gt,
        (3, _) => Cond::Lt,
        (4, _) => Cond::Ne,
        (5, _) => Cond::Le,
        (7, _) => Cond::Ge,
        (17, false) => Cond::Above,
        (19, false) => Cond::Below,
        (21, false) => Cond::BelowEq,
        (23, false) => Cond::AboveEq,
        _ => return None,
    })
}

/// What a lane that the mask leaves out counts as in a reduction.
fn identity(op: Lanewise, shape: Shape) -> Const {
    let largest = i64::MAX >> (64 - shape.lane_bits());
    let (integer, float) = match op {
        Lanewise::Mul => (1, 1.0),
        Lanewise::Min => (largest, f64::INFINITY),
        Lanewise::Max => (!largest, f64::NEG_INFINITY),
        Lanewise::And => (-1, 0.0),
        _ => (0, 0.0),
    };
    match shape.element {
        Kind::Float => Const::Java(Constant::Float((float as f32).to_bits())),
        Kind::Double => Const::Java(Constant::Double(f64::to_bits(float))),
        _ => Const::integer(shape.scalar(), integer),
    }
}

impl Expansion<'_, '_, '_> {
    pub(super) fn vector_from_bits(&mut self) -> Option<Value> {
        let &[class, _, lanes, bits, mode, _, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let vector = match (self.e.f.as_integer(mode)? == MODE_BROADCAST, species.shape.is_mask()) {
            (true, true) => {
                let is_set = self.e.compare_zero(Cond::Ne, bits);
                self.e.splat(species.shape, is_set)
            }
            (true, false) => {
                let lane = self.lane_from_bits(species.shape, bits);
                self.e.splat(species.shape, lane)
            }
            (false, true) => self.e.vector(VectorOp::FromBits, species.shape, &[bits]),
            (false, false) => return None,
        };
        Some(self.boxed(species, vector))
    }

    pub(super) fn add_index(&mut self) -> Option<Value> {
        let &[class, _, lanes, object, step, _, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let (vector, steps) = (self.unbox(species, object), self.splat_integer(species.shape, step));
        let numbers = self.e.lane_numbers(species.shape.integral());
        let numbers = self.e.cast_lanes(numbers, species.shape.element);
        let scaled = self.e.lanewise(Lanewise::Mul, &[numbers, steps]);
        let sum = self.e.lanewise(Lanewise::Add, &[vector, scaled]);
        Some(self.boxed(species, sum))
    }

    pub(super) fn lanewise(&mut self) -> Option<Value> {
        let &[number, class, mask_class, _, lanes, ref objects @ .., mask, _] = self.args else { return None };
        let (number, species) = (self.e.f.as_integer(number)?, self.species(class, lanes)?);
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let vectors: Vec<_> = objects.iter().map(|&object| self.unbox(species, object)).collect();
        let result = match number {
            COMPRESS_BITS | EXPAND_BITS => self.gather_bits(number, species.shape, &vectors)?,
            _ => self.checked_lanewise(operation(number)?, species.shape, &vectors)?,
        };
        let result = self.e.blend(mask, result, vectors[0]);
        Some(self.boxed(species, result))
    }

    pub(super) fn shift_lanes(&mut self) -> Option<Value> {
        let &[number, class, mask_class, _, lanes, object, count, mask, _] = self.args else { return None };
        let (op, species) = (operation(self.e.f.as_integer(number)?)?, self.species(class, lanes)?);
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let vectors = [self.unbox(species, object), self.splat_integer(species.shape, count)];
        let result = self.checked_lanewise(op, species.shape, &vectors)?;
        let result = self.e.blend(mask, result, vectors[0]);
        Some(self.boxed(species, result))
    }

    fn checked_lanewise(&mut self, op: Lanewise, shape: Shape, vectors: &[Value]) -> Option<Value> {
        let is_available = op != Lanewise::Fma || self.support.fused_multiply_add;
        (is_available && op.applies_to(shape) && op.operand_count() == vectors.len())
            .then(|| self.e.lanewise(op, vectors))
    }

    /// No processor does this in vectors.
    fn gather_bits(&mut self, number: i64, shape: Shape, vectors: &[Value]) -> Option<Value> {
        let primitive = match (number, shape.element) {
            _ if !self.support.bit_gather => return None,
            (COMPRESS_BITS, Kind::Int) => Primitive::Compress32,
            (COMPRESS_BITS, Kind::Long) => Primitive::Compress64,
            (EXPAND_BITS, Kind::Int) => Primitive::Expand32,
            (EXPAND_BITS, Kind::Long) => Primitive::Expand64,
            _ => return None,
        };
        let &[values, masks] = vectors else { return None };
        let mut results = Vec::new();
        for lane in 0..shape.lanes {
            let operands = [self.e.lane(values, lane), self.e.lane(masks, lane)];
            results.push(self.e.primitive(primitive, &operands));
        }
        Some(self.e.pack(&results))
    }

    pub(super) fn library_function(&mut self) -> Option<Value> {
        let &[address, class, _, lanes, _, ref objects @ .., _] = self.args else { return None };
        // The function takes each vector in one register, which code for a lesser processor may not have.
        let species = self.species(class, lanes).filter(|it| it.shape.bits() <= self.support.float_vector_bits)?;
        let mut operands = vec![address];
        operands.extend(objects.iter().map(|&object| self.unbox(species, object)));
        let result = self.e.vector(VectorOp::CallLibrary, species.shape, &operands);
        Some(self.boxed(species, result))
    }

    pub(super) fn compare_lanes(&mut self) -> Option<Value> {
        let &[number, class, mask_class, _, lanes, left, right, mask, _] = self.args else { return None };
        let (species, masks) = (self.species(class, lanes)?, self.species(mask_class, lanes)?);
        let cond = condition(self.e.f.as_integer(number)?, species.shape)?;
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let [left, right] = [left, right].map(|object| self.unbox(species, object));
        let holds = self.e.compare_lanes(cond, left, right);
        let result = self.e.lanewise(Lanewise::And, &[holds, mask]);
        Some(self.boxed(masks, result))
    }

    /// The API leaves the order of a floating-point reduction open. This one is C2's, so that both give one result.
    ///
    /// The unsigned minimum and maximum are left to Java, where what they start from depends on the JDK's update.
    pub(super) fn reduce_lanes(&mut self) -> Option<Value> {
        let &[number, class, mask_class, _, lanes, object, mask, _] = self.args else { return None };
        let species = self.species(class, lanes)?;
        let op = operation(self.e.f.as_integer(number)?).filter(|op| op.reduces(species.shape))?;
        let mask = self.mask_or_all(mask_class, lanes, mask, species.shape)?;
        let (vector, identity) = (self.unbox(species, object), self.e.f.constant(identity(op, species.shape)));
        let identities = self.e.splat(species.shape, identity);
        let chosen = self.e.blend(mask, vector, identities);
        let mut result = self.e.reduce(op, chosen);
        if op == Lanewise::Add && matches!(self.e.f[result].ty, Type::Float | Type::Double) {
            // Java's sum starts at 0.0, and so is never -0.0.
            result = self.e.binary(Binary::Add, result, identity);
        }
        Some(self.lane_to_bits(species.shape, result))
    }
}
