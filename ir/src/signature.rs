//! The operands and effects of every operation, for the verifier and the passes.

use lanner_profile::CountedSite;

use crate::{Access, Atomic, Binary, Fence, Lanewise, Op, Order, Place, Shape, Type, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    /// Only safe behind the checks that precede it.
    pub pinned: bool,
    /// Two executions with the same operands may differ.
    pub varies: bool,
    /// Must stay although nothing uses its value.
    pub required: bool,
    /// The interpreter could not run it a second time unnoticed.
    pub observable: bool,
    /// The collector may run, and the frame may be deoptimized, while it runs.
    pub safepoint: bool,
}

impl Effects {
    pub const PURE: Effects =
        Effects { pinned: false, varies: false, required: false, observable: false, safepoint: false };
    pub const PINNED: Effects = Effects { pinned: true, ..Effects::PURE };
    pub const READS: Effects = Effects { varies: true, ..Effects::PINNED };
    pub const EXITS: Effects = Effects { required: true, ..Effects::READS };
    pub const WRITES: Effects = Effects { observable: true, ..Effects::EXITS };
    pub const CALLS: Effects = Effects { safepoint: true, ..Effects::WRITES };
}

impl Op {
    #[inline]
    pub fn effects(&self) -> Effects {
        match self {
            Op::Binary(Binary::Div | Binary::Rem | Binary::UnsignedDiv | Binary::UnsignedRem)
            | Op::Binary(Binary::AddNoWrap | Binary::MulNoWrap)
            | Op::ArrayLength
            | Op::InstanceOf(_)
            | Op::HasClass(_)
            | Op::Lanewise(Lanewise::Div)
            | Op::UnboxVector(_) => Effects::PINNED,
            Op::Lanewise(_) | Op::CompareLanes(_) | Op::Reduce(_) | Op::BoxVector(_) => Effects::PURE,
            Op::Vector(op) => op.effects(),
            Op::Const(_) | Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select => Effects::PURE,
            Op::State(_) | Op::Virtual(_) => Effects::PURE,
            Op::Load(Access { order: Order::Plain, .. }) | Op::Param | Op::Initialized(_) => Effects::READS,
            Op::Guard(_) | Op::Caught | Op::Anchor | Op::Fence(Fence::Reachability) => Effects::EXITS,
            Op::Count(_) | Op::CountClass(..) => Effects::EXITS,
            Op::Poll => Effects { safepoint: true, ..Effects::EXITS },
            Op::New(_) => Effects { safepoint: true, ..Effects::READS },
            // An impossible size must still throw.
            Op::NewArray(_) | Op::NewUnfilled(_) => Effects { safepoint: true, ..Effects::EXITS },
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence(_) | Op::Unlock => Effects::WRITES,
            Op::Lock | Op::Call(_) => Effects::CALLS,
            Op::Primitive(primitive) => primitive.signature().2,
            Op::Routine(routine) => routine.effects(),
            Op::Scan(..) | Op::LoadLanes(..) => Effects::READS,
        }
    }

    /// It only tells the interpreter about values, and becomes no code.
    #[inline]
    pub fn is_description(&self) -> bool {
        matches!(self, Op::State(_) | Op::Virtual(_))
    }

    pub fn counted_site(&self) -> Option<CountedSite> {
        match *self {
            Op::Count(site) | Op::CountClass(site, _) => Some(site),
            _ => None,
        }
    }

    /// Whether it can take operands of these types and give `result`. A state is always the last operand.
    pub fn accepts(&self, operands: &[Type], result: Type) -> bool {
        use Type::*;
        let is = |wanted: &[Type], gives: Type| operands == wanted && result == gives;
        let is_java = |ty: &Type| matches!(ty, Int | Long | Float | Double | Ref);
        match *self {
            Op::Const(constant) => is(&[], constant.ty()),
            Op::Param => operands.is_empty() && (is_java(&result) || matches!(result, Bool | Vector(_))),
            Op::Unary(op) => matches!(*operands, [operand] if op.accepts(operand, result)),
            Op::Binary(Binary::Shl | Binary::Shr | Binary::Ushr) => is(&[Int, Int], Int) || is(&[Long, Int], Long),
            Op::Binary(op) => operands == [result, result] && op.accepts(result),
            Op::Compare(_) => matches!(operands, [a, b] if a == b && is_java(a)) && result == Bool,
            Op::Select => operands == [Bool, result, result],
            Op::State(frame) => {
                let slots = (frame.locals + frame.stack) as usize;
                result == State
                    && operands.len() > slots
                    && matches!(operands[0], State | Void)
                    && operands[1..=slots].iter().all(|ty| is_java(ty) || *ty == Void)
                    && operands[slots + 1..].iter().all(|ty| *ty == Ref)
            }
            Op::Guard(_) => is(&[Bool, State], Void),
            Op::Poll | Op::Anchor => is(&[State], Void),
            Op::Virtual(_) => {
                let is_field =
                    |pair: &[Type]| matches!(pair, [Int, value] if is_java(value) || value.shape().is_some());
                result == Ref && (operands.is_empty() || operands[0] == Int && operands[1..].chunks(2).all(is_field))
            }
            Op::Load(access) if result.shape().is_some() => {
                operands.split_at_checked(2).is_some_and(|(address, mask)| access.accepts_vector(address, result, mask))
            }
            Op::Store(access) if operands.get(2).is_some_and(|ty| ty.shape().is_some()) => {
                access.accepts_vector(&operands[..2], operands[2], &operands[3..]) && result == Void
            }
            Op::Load(access) => access.accepts(operands, 0) && result == Type::of(access.kind),
            Op::Store(access) => access.accepts(operands, 1) && result == Void,
            Op::Atomic(Atomic::CompareAndSet, access) => access.accepts(operands, 2) && result == Bool,
            Op::Atomic(op, access) => {
                access.accepts(operands, if op == Atomic::CompareAndExchange { 2 } else { 1 })
                    && result == Type::of(access.kind)
            }
            Op::Fence(Fence::Reachability) => is(&[Ref], Void),
            Op::Fence(_) => is(&[], Void) || is(&[Ref], Void),
            Op::ArrayLength => is(&[Ref], Int),
            Op::InstanceOf(_) | Op::HasClass(_) => is(&[Ref], Bool),
            Op::Initialized(_) => is(&[], Bool),
            Op::New(_) => is(&[State], Ref),
            Op::NewArray(_) => {
                matches!(operands, [Int, more @ .., State] if more.iter().all(|ty| *ty == Int)) && result == Ref
            }
            Op::NewUnfilled(_) => is(&[Int, Long, State], Ref),
            Op::Lock => is(&[Ref, State], Void),
            Op::Unlock => is(&[Ref], Void),
            Op::Call(_) => {
                matches!(operands, [arguments @ .., State] if arguments.iter().all(is_java))
                    && (is_java(&result) || result == Void)
            }
            Op::Caught => is(&[], Ref),
            Op::Count(site) => is(&[if site.counts_classes() { Ref } else { Int }], Void),
            Op::CountClass(site, _) => site.counts_classes() && is(&[], Void),
            Op::Routine(routine) => is(&routine.operands(), routine.shape().1),
            Op::Scan(kind, _) => {
                matches!(Type::of(kind), Int | Long)
                    && (is(&[Ref, Long, Type::of(kind), Int], Int) || is(&[Ref, Long, Ref, Long, Int], Int))
            }
            Op::LoadLanes(kind) => {
                result.shape().is_some_and(|shape| is(&[Ref, Long], Vector(Shape::of_elements(kind, shape.lanes))))
            }
            Op::Lanewise(op) => {
                let are_alike = operands.len() == op.operand_count() && operands.iter().all(|&ty| ty == result);
                are_alike && result.shape().is_some_and(|shape| op.applies_to(shape))
            }
            Op::CompareLanes(_) => {
                matches!(*operands, [Vector(a), Vector(b)] if a == b && !a.is_mask() && result == Vector(a.mask()))
            }
            Op::Reduce(op) => matches!(*operands, [Vector(shape)] if op.reduces(shape) && result == shape.scalar()),
            Op::Vector(op) => op.accepts(operands, result),
            Op::BoxVector(_) => matches!(operands, [Vector(_)]) && result == Ref,
            Op::UnboxVector(_) => operands == [Ref] && result.shape().is_some(),
            Op::Primitive(primitive) => is(primitive.signature().0, primitive.signature().1),
        }
    }
}

impl Unary {
    fn accepts(self, operand: Type, result: Type) -> bool {
        use Type::*;
        let is_number = |ty| matches!(ty, Int | Long | Float | Double);
        match self {
            Unary::Convert => (is_number(operand) || operand == Bool) && is_number(result) && operand != result,
            Unary::Bitcast => {
                matches!((operand, result), (Int, Float) | (Float, Int) | (Long, Double) | (Double, Long))
            }
            _ if operand != result => false,
            Unary::Neg | Unary::Abs => is_number(operand),
            Unary::Not => operand == Bool,
            Unary::ToByte | Unary::ToShort | Unary::ToChar => operand == Int,
            Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint => operand.is_float(),
            Unary::BitCount | Unary::LeadingZeros | Unary::TrailingZeros | Unary::ReverseBytes | Unary::ReverseBits => {
                matches!(operand, Int | Long)
            }
        }
    }
}

impl Binary {
    fn accepts(self, ty: Type) -> bool {
        use Binary::*;
        let is_integer = matches!(ty, Type::Int | Type::Long);
        match self {
            Add | Sub | Mul | Div | Rem | Min | Max => is_integer || ty.is_float(),
            And | Or | Xor => is_integer || ty == Type::Bool,
            CopySign => ty.is_float(),
            MulHigh | UnsignedMulHigh => ty == Type::Long,
            UnsignedDiv | UnsignedRem | Shl | Shr | Ushr | AddNoWrap | MulNoWrap => is_integer,
        }
    }
}

impl Access {
    /// How many operands make the address. Stored values follow them.
    pub fn address_operands(&self) -> usize {
        if matches!(self.place, Place::Field(_)) { 1 } else { 2 }
    }

    fn accepts_vector(&self, address: &[Type], vector: Type, mask: &[Type]) -> bool {
        let Type::Vector(shape) = vector else { return false };
        let is_at_offset =
            !matches!(self.place, Place::Field(_) | Place::Element) && address == [Type::Ref, Type::Long];
        let mask_fits = mask.is_empty() || mask == [Type::Vector(shape.mask())];
        is_at_offset && mask_fits && self.order == Order::Plain && self.kind == shape.element && !shape.is_mask()
    }

    fn accepts(&self, operands: &[Type], values: usize) -> bool {
        let Some((address, stored)) = operands.split_at_checked(self.address_operands()) else { return false };
        let address_fits = match self.place {
            Place::Field(_) => address == [Type::Ref],
            Place::Element => matches!(address, [Type::Ref, Type::Int | Type::Long]),
            Place::Within(_) | Place::Heap | Place::Anywhere | Place::Native => address == [Type::Ref, Type::Long],
        };
        address_fits && stored.len() == values && stored.iter().all(|&ty| ty == Type::of(self.kind))
    }
}
