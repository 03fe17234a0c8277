//! Vectors and masks: their types and operations. `docs/ir.md` gives the text form.

use std::fmt;
use std::str::FromStr;

use lanner_metadata::Kind;
use serde::{Deserialize, Serialize};

use crate::op::words;
use crate::{Builder, Cond, Const, Effects, Function, Op, Type, Value};

/// The type of a vector. A mask is a vector of booleans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    /// It is neither `Char` nor `Reference`.
    pub element: Kind,
    /// A power of two, up to 64.
    pub lanes: u8,
}

words! {
    /// An operation on each lane by itself. Its operands and its result have one shape. As for scalars, overflow wraps,
    /// and a count is masked by the width of a lane.
    Lanewise {
        Neg,
        Not,
        Abs,
        Sqrt,
        BitCount,
        LeadingZeros,
        TrailingZeros,
        ReverseBytes,
        ReverseBits,
        Add,
        Sub,
        Mul,
        /// No lane of an integer divisor is zero.
        Div,
        Min,
        Max,
        UnsignedMin,
        UnsignedMax,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Ushr,
        RotateLeft,
        RotateRight,
        SaturatingAdd,
        SaturatingSub,
        UnsignedSaturatingAdd,
        UnsignedSaturatingSub,
        Fma,
    }

    /// The other operations on vectors. The scalar for a lane of bytes or shorts is an `Int`.
    VectorOp {
        /// Its operand in every lane.
        Splat,
        /// Its operands, one in each lane.
        Pack,
        /// (vector, index). The index is masked by the number of lanes.
        Extract,
        /// (vector, index, scalar).
        Insert,
        /// (mask, the vector where it is set, the vector elsewhere).
        Blend,
        /// To as many lanes of another kind, by Java's rules.
        Cast,
        /// To as many wider integers. A mask gives 0 or 1.
        ZeroExtend,
        /// The same bits in another shape, with the first lane lowest.
        Reinterpret,
        /// To fewer or more lanes. New ones are zero.
        Resize,
        /// (vector, integers of the same width). Each lane gets the one that its index names, masked as for `Extract`.
        Permute,
        /// (vector, mask). The lanes that are set move to the start, and the rest are zero.
        CompressLanes,
        /// (vector, mask). The first lanes move to those that are set, and the rest are zero.
        ExpandLanes,
        /// A mask as a `Long`, with the first lane lowest.
        ToBits,
        FromBits,
        /// (the address of a C function without effects, one or two vectors).
        CallLibrary,
    }
}

impl Shape {
    pub const fn new(element: Kind, lanes: u8) -> Shape {
        Shape { element, lanes }
    }

    /// The shape that holds these elements of an array bit for bit.
    pub fn of_elements(kind: Kind, lanes: u8) -> Shape {
        match kind {
            Kind::Boolean => Shape::new(Kind::Byte, lanes),
            Kind::Char => Shape::new(Kind::Short, lanes),
            _ => Shape::new(kind, lanes),
        }
    }

    /// The shape in which each lane holds a value of a scalar type.
    pub fn of_scalars(ty: Type, lanes: u8) -> Shape {
        let element = match ty {
            Type::Bool => Kind::Boolean,
            Type::Long => Kind::Long,
            Type::Float => Kind::Float,
            Type::Double => Kind::Double,
            _ => Kind::Int,
        };
        Shape::new(element, lanes)
    }

    pub fn with(self, element: Kind) -> Shape {
        Shape { element, ..self }
    }

    pub fn mask(self) -> Shape {
        self.with(Kind::Boolean)
    }

    /// With integers of the same width.
    pub fn integral(self) -> Shape {
        self.with([Kind::Byte, Kind::Short, Kind::Int, Kind::Long][self.element.shift() as usize])
    }

    pub fn is_mask(self) -> bool {
        self.element == Kind::Boolean
    }

    pub fn is_float(self) -> bool {
        matches!(self.element, Kind::Float | Kind::Double)
    }

    pub fn is_integer(self) -> bool {
        !self.is_mask() && !self.is_float()
    }

    /// A mask counts as it is stored, with a byte for each lane.
    pub fn lane_bits(self) -> u32 {
        8 << self.element.shift()
    }

    pub fn bits(self) -> u32 {
        self.lane_bits() * u32::from(self.lanes)
    }

    /// The type of what one lane holds.
    pub fn scalar(self) -> Type {
        if self.is_mask() { Type::Bool } else { Type::of(self.element) }
    }

    pub fn is_valid(self) -> bool {
        !matches!(self.element, Kind::Char | Kind::Reference) && self.lanes.is_power_of_two() && self.lanes <= 64
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_mask() { write!(out, "mask*{}", self.lanes) } else { write!(out, "{}*{}", self.element, self.lanes) }
    }
}

impl FromStr for Shape {
    type Err = ();

    fn from_str(text: &str) -> Result<Shape, ()> {
        let (element, lanes) = text.split_once('*').ok_or(())?;
        let element = if element == "mask" { Kind::Boolean } else { element.parse().map_err(drop)? };
        Some(Shape::new(element, lanes.parse().map_err(drop)?)).filter(|shape| shape.is_valid()).ok_or(())
    }
}

impl Lanewise {
    pub fn operand_count(self) -> usize {
        use Lanewise::*;
        match self {
            Neg | Not | Abs | Sqrt | BitCount | LeadingZeros | TrailingZeros | ReverseBytes | ReverseBits => 1,
            Fma => 3,
            _ => 2,
        }
    }

    pub fn applies_to(self, shape: Shape) -> bool {
        use Lanewise::*;
        match self {
            Not | And | Or | Xor => !shape.is_float(),
            Neg | Abs | Add | Sub | Mul | Div | Min | Max => !shape.is_mask(),
            Sqrt | Fma => shape.is_float(),
            _ => shape.is_integer(),
        }
    }

    /// Whether it can combine all the lanes of a vector.
    pub fn reduces(self, shape: Shape) -> bool {
        use Lanewise::*;
        matches!(self, Add | Mul | Min | Max | And | Or | Xor) && self.applies_to(shape) && !shape.is_mask()
    }
}

impl VectorOp {
    pub(crate) fn effects(self) -> Effects {
        if self == VectorOp::CallLibrary { Effects::PINNED } else { Effects::PURE }
    }

    pub(crate) fn accepts(self, operands: &[Type], result: Type) -> bool {
        use Type::{Int, Long, Vector};
        use VectorOp::*;
        match (self, operands, result) {
            (Splat, &[scalar], Vector(to)) => scalar == to.scalar(),
            (Pack, _, Vector(to)) => operands.len() == to.lanes.into() && operands.iter().all(|&ty| ty == to.scalar()),
            (Extract, &[Vector(from), Int], _) => result == from.scalar(),
            (Insert, &[Vector(from), Int, scalar], Vector(to)) => from == to && scalar == to.scalar(),
            (Blend, &[Vector(mask), Vector(yes), Vector(no)], Vector(to)) => [mask, yes, no] == [to.mask(), to, to],
            (Cast, &[Vector(from)], Vector(to)) => from.lanes == to.lanes && !from.is_mask() && !to.is_mask(),
            (ZeroExtend, &[Vector(from)], Vector(to)) => {
                from.lanes == to.lanes && !from.is_float() && to.is_integer() && from.bits() <= to.bits()
            }
            (Reinterpret, &[Vector(from)], Vector(to)) => from.bits() == to.bits() && !from.is_mask() && !to.is_mask(),
            (Resize, &[Vector(from)], Vector(to)) => from.element == to.element,
            (Permute, &[Vector(from), Vector(indices)], Vector(to)) => {
                from == to && indices == to.integral() && !to.is_mask()
            }
            (CompressLanes | ExpandLanes, &[Vector(from), Vector(mask)], Vector(to)) => {
                from == to && mask == to.mask() && !to.is_mask()
            }
            (ToBits, &[Vector(from)], Long) => from.is_mask(),
            (FromBits, &[Long], Vector(to)) => to.is_mask(),
            (CallLibrary, [Long, vectors @ ..], Vector(to)) => {
                to.is_float() && matches!(vectors.len(), 1 | 2) && vectors.iter().all(|&ty| ty == result)
            }
            _ => false,
        }
    }
}

impl Function {
    /// Whether a load or a store is that of a vector.
    pub fn accesses_vector(&self, access: Value) -> bool {
        let stored = self[access].args.get(2);
        self[*stored.unwrap_or(&access)].ty.shape().is_some()
    }
}

impl Builder<'_> {
    /// Of a vector.
    pub fn shape(&self, vector: Value) -> Shape {
        self.f[vector].ty.shape().expect("the caller passes a vector")
    }

    pub fn vector(&mut self, op: VectorOp, shape: Shape, args: &[Value]) -> Value {
        self.emit(Op::Vector(op), Type::Vector(shape), args)
    }

    pub fn lanewise(&mut self, op: Lanewise, args: &[Value]) -> Value {
        self.emit(Op::Lanewise(op), self.f[args[0]].ty, args)
    }

    pub fn compare_lanes(&mut self, cond: Cond, left: Value, right: Value) -> Value {
        self.emit(Op::CompareLanes(cond), Type::Vector(self.shape(left).mask()), &[left, right])
    }

    pub fn reduce(&mut self, op: Lanewise, vector: Value) -> Value {
        self.emit(Op::Reduce(op), self.shape(vector).scalar(), &[vector])
    }

    pub fn splat(&mut self, shape: Shape, scalar: Value) -> Value {
        self.vector(VectorOp::Splat, shape, &[scalar])
    }

    pub fn zeros(&mut self, shape: Shape) -> Value {
        let zero = if shape.is_mask() { self.bool(false) } else { self.f.constant(Const::zero(shape.scalar())) };
        self.splat(shape, zero)
    }

    /// Integers that count the lanes from 0.
    pub fn lane_numbers(&mut self, shape: Shape) -> Value {
        let numbers: Vec<_> =
            (0..shape.lanes).map(|lane| self.f.constant(Const::integer(shape.scalar(), lane.into()))).collect();
        self.vector(VectorOp::Pack, shape, &numbers)
    }

    /// Of scalars that fill their lanes.
    pub fn pack(&mut self, scalars: &[Value]) -> Value {
        self.vector(VectorOp::Pack, Shape::of_scalars(self.f[scalars[0]].ty, scalars.len() as u8), scalars)
    }

    pub fn extract(&mut self, vector: Value, index: Value) -> Value {
        self.emit(Op::Vector(VectorOp::Extract), self.shape(vector).scalar(), &[vector, index])
    }

    pub fn lane(&mut self, vector: Value, lane: u8) -> Value {
        let index = self.int(lane.into());
        self.extract(vector, index)
    }

    pub fn blend(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        self.vector(VectorOp::Blend, self.shape(yes), &[mask, yes, no])
    }

    /// One of the operations that only change a shape. It is left out if the vector has that shape.
    pub fn reshape(&mut self, op: VectorOp, vector: Value, shape: Shape) -> Value {
        if self.shape(vector) == shape { vector } else { self.vector(op, shape, &[vector]) }
    }

    pub fn cast_lanes(&mut self, vector: Value, element: Kind) -> Value {
        self.reshape(VectorOp::Cast, vector, self.shape(vector).with(element))
    }

    pub fn zero_extend_lanes(&mut self, vector: Value, element: Kind) -> Value {
        self.reshape(VectorOp::ZeroExtend, vector, self.shape(vector).with(element))
    }

    pub fn resize(&mut self, vector: Value, lanes: u8) -> Value {
        self.reshape(VectorOp::Resize, vector, Shape { lanes, ..self.shape(vector) })
    }

    pub fn mask_bits(&mut self, mask: Value) -> Value {
        self.emit(Op::Vector(VectorOp::ToBits), Type::Long, &[mask])
    }
}
