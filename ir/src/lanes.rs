//! Turns scalar instructions into those that do the same in each lane of a [vector](crate::Shape), for the passes that
//! run several iterations of a loop at once. A lane is as wide as its scalar's type.

use lanner_metadata::Kind;

use crate::{Binary, Builder, Function, Inst, Lanewise, Op, Shape, Type, Unary, Value, Values, VectorOp};

/// Whether the instruction can work on lanes. None of these can fail, so a lane may hold anything.
pub fn has_lane_form(f: &Function, inst: &Inst) -> bool {
    if inst.args.iter().any(|&arg| matches!(f[arg].ty, Type::Ref | Type::Vector(_))) {
        return false;
    }
    match inst.op {
        Op::Unary(Unary::Convert) => inst.ty.is_float() || !f[inst.args[0]].ty.is_float(),
        Op::Unary(Unary::Bitcast | Unary::ToByte | Unary::ToShort | Unary::ToChar) => true,
        Op::Binary(Binary::Div) => inst.ty.is_float(),
        Op::Compare(_) | Op::Select => true,
        op => lanewise(op).is_some(),
    }
}

fn lanewise(op: Op) -> Option<Lanewise> {
    Some(match op {
        Op::Unary(Unary::Neg) => Lanewise::Neg,
        Op::Unary(Unary::Not) => Lanewise::Not,
        Op::Unary(Unary::Abs) => Lanewise::Abs,
        Op::Unary(Unary::Sqrt) => Lanewise::Sqrt,
        Op::Unary(Unary::BitCount) => Lanewise::BitCount,
        Op::Binary(Binary::Add) => Lanewise::Add,
        Op::Binary(Binary::Sub) => Lanewise::Sub,
        Op::Binary(Binary::Mul) => Lanewise::Mul,
        Op::Binary(Binary::Div) => Lanewise::Div,
        Op::Binary(Binary::And) => Lanewise::And,
        Op::Binary(Binary::Or) => Lanewise::Or,
        Op::Binary(Binary::Xor) => Lanewise::Xor,
        Op::Binary(Binary::Shl) => Lanewise::Shl,
        Op::Binary(Binary::Shr) => Lanewise::Shr,
        Op::Binary(Binary::Ushr) => Lanewise::Ushr,
        Op::Binary(Binary::Min) => Lanewise::Min,
        Op::Binary(Binary::Max) => Lanewise::Max,
        _ => return None,
    })
}

impl Builder<'_> {
    /// As `emit`, but where a scalar instruction gets a vector for an operand, it emits the lane form. The other
    /// operands are then the same in all lanes.
    pub fn emit_in_lanes(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let is_scalar =
            matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select) && ty.shape().is_none();
        let Some(Shape { lanes, .. }) = args.iter().find_map(|&arg| self.f[arg].ty.shape()).filter(|_| is_scalar)
        else {
            return self.emit(op, ty, args);
        };
        let mut args: Values = args.iter().map(|&arg| self.in_all_lanes(arg, lanes)).collect();
        let result = Shape::of_scalars(ty, lanes);
        match op {
            Op::Compare(cond) => self.compare_lanes(cond, args[0], args[1]),
            Op::Select => self.blend(args[0], args[1], args[2]),
            Op::Unary(Unary::Bitcast) => self.vector(VectorOp::Reinterpret, result, &args),
            Op::Unary(Unary::Convert) if self.shape(args[0]).is_mask() => {
                let numbers = self.zero_extend_lanes(args[0], result.integral().element);
                self.cast_lanes(numbers, result.element)
            }
            Op::Unary(Unary::Convert) => self.cast_lanes(args[0], result.element),
            Op::Unary(Unary::ToByte) => self.narrow_lanes(args[0], Kind::Byte),
            Op::Unary(Unary::ToShort) => self.narrow_lanes(args[0], Kind::Short),
            Op::Unary(Unary::ToChar) => self.narrow_lanes(args[0], Kind::Char),
            _ => {
                if let Op::Binary(Binary::Shl | Binary::Shr | Binary::Ushr) = op {
                    args[1] = self.zero_extend_lanes(args[1], result.element);
                }
                self.lanewise(lanewise(op).expect("the caller has checked that there is a lane form"), &args)
            }
        }
    }

    /// As `binary`, for operands that may be in lanes.
    pub fn binary_in_lanes(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let ty = self.f[left].ty;
        self.emit_in_lanes(Op::Binary(op), ty.shape().map_or(ty, Shape::scalar), &[left, right])
    }

    /// Neighbouring elements, each as a scalar load would give it. The index is a `Long`.
    pub fn load_lanes(&mut self, kind: Kind, lanes: u8, array: Value, index: Value) -> Value {
        let stored = self.emit(Op::LoadLanes(kind), Type::Vector(Shape::of_elements(kind, lanes)), &[array, index]);
        self.widen_lanes(stored, kind)
    }

    /// The first lane in which a mask is set, or the number of its lanes, as an `Int`.
    pub fn first_lane(&mut self, mask: Value) -> Value {
        let (bits, lanes) = (self.mask_bits(mask), self.shape(mask).lanes);
        // A whole word of zeros needs no bit behind it.
        let end = self.long(1_i64.checked_shl(lanes.into()).unwrap_or(0));
        let ended = self.binary(Binary::Or, bits, end);
        let lane = self.unary(Unary::TrailingZeros, ended);
        self.convert(lane, Type::Int)
    }

    pub fn in_all_lanes(&mut self, value: Value, lanes: u8) -> Value {
        match self.f[value].ty {
            Type::Vector(_) => value,
            ty => self.splat(Shape::of_scalars(ty, lanes), value),
        }
    }

    fn narrow_lanes(&mut self, ints: Value, kind: Kind) -> Value {
        let narrow = self.reshape(VectorOp::Cast, ints, Shape::of_elements(kind, self.shape(ints).lanes));
        self.widen_lanes(narrow, kind)
    }

    /// From the lanes that hold elements of this kind to those of their scalar type.
    pub fn widen_lanes(&mut self, elements: Value, kind: Kind) -> Value {
        match kind {
            Kind::Boolean | Kind::Char => self.zero_extend_lanes(elements, Kind::Int),
            Kind::Byte | Kind::Short => self.cast_lanes(elements, Kind::Int),
            _ => elements,
        }
    }
}
