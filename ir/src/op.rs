//! The operations. An `Op` holds only immediates; `signature.rs` gives its operands and effects.

use std::str::FromStr;

use lanner_metadata::{ClassId, Constant, Kind, MethodId, ObjectId};
use lanner_profile::{CountedSite, Reason};
use serde::{Deserialize, Serialize};

use crate::{Lanewise, Primitive, Routine, Shape, VectorOp};

/// Declares an enum whose variants are words of the text form.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString)]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($(#[$each])* $variant),* }
    )*};
}
pub(crate) use words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Type {
    Void,
    Bool,
    Int,
    Long,
    Float,
    Double,
    Ref,
    State,
    #[strum(to_string = "{0}")]
    Vector(Shape),
}

words! {
    Unary {
        Neg,
        Not,
        /// To the instruction's type, by Java's rules. A `Bool` becomes 0 or 1.
        Convert,
        Bitcast,
        ToByte,
        ToShort,
        ToChar,
        Abs,
        Sqrt,
        Floor,
        Ceil,
        Rint,
        BitCount,
        LeadingZeros,
        TrailingZeros,
        ReverseBytes,
        ReverseBits,
    }

    /// Java's semantics: overflow wraps and shift counts are masked. A divisor is known not to be zero.
    Binary {
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        UnsignedDiv,
        UnsignedRem,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Ushr,
        Min,
        Max,
        MulHigh,
        UnsignedMulHigh,
        CopySign,
        /// Proven not to overflow where it stands.
        AddNoWrap,
        MulNoWrap,
    }

    /// On integers the last four are unsigned. On floats they, and `Ne`, also hold when either side is NaN.
    Cond { Eq, Ne, Lt, Le, Gt, Ge, Below, BelowEq, Above, AboveEq }

    Order { Plain, Opaque, Acquire, Release, Volatile }

    /// What the collector needs at an access to a reference.
    Barrier {
        /// Those of a strong reference.
        Usual,
        /// A store into an object allocated since the last safepoint.
        Elided,
        /// A load that may read a referent of any strength, which must then stay alive.
        KeepAlive,
        /// At the referent of a weak or soft reference. A load keeps it alive, and a store clears it.
        Weak,
        /// The same for a phantom reference, whose referent lives on while a finalizer can reach it.
        Phantom,
    }

    Mutability {
        Mutable,
        /// Written only by its class's initializer or constructors, even by reflection.
        Final,
        /// Never changes once it is not zero; nor do the elements of an array in it.
        Stable,
        FinalStable,
        /// A call site's target: changing it discards the code that assumed it.
        CallSiteTarget,
        /// Whether a memory segment's scope is alive. It is stable, and `scopes.rs` says how far its load may move.
        ScopeState,
    }

    Atomic { CompareAndSet, CompareAndExchange, Exchange, Add }

    Fence {
        /// Earlier stores stay ahead of later ones: the end of a constructor.
        Publish,
        Acquire,
        Release,
        Full,
        /// Orders no access. Its object stays alive at every safepoint before it.
        Reachability,
    }

    /// How the interpreter takes up a frame.
    Resume {
        /// Runs the bytecode again, with its operands on the stack.
        At,
        /// Waits for the call at the bytecode, whose arguments are popped.
        InCall,
        /// Throws the only value on the stack.
        Throwing,
    }

    Dispatch { Static, Direct, Virtual, Interface }

    /// What an exception does at a call that no `invoke` covers.
    OnThrow { Unwind, Deoptimize }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Const {
    Bool(bool),
    Java(Constant),
    /// In a state: an unused slot, the second half of a wide value, or no caller.
    Dead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldRef {
    pub holder: ClassId,
    pub offset: u32,
    pub mutability: Mutability,
    /// The declared class of a reference.
    pub class: Option<ClassId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// Operand: the object.
    Field(FieldRef),
    /// Operands: the array, and an `Int` or `Long` index in bounds. `Byte` also covers arrays of booleans.
    Element,
    /// Operands: an array with elements of this kind, and a byte offset among them.
    Within(Kind),
    /// Operands: an object and a byte offset. May alias anything.
    Heap,
    /// As `Heap`, but the object may be null, and the access may fault.
    Anywhere,
    /// As `Anywhere`, where the object is known to be null. It overlaps nothing in the heap.
    Native,
}

impl Place {
    pub fn may_fault(self) -> bool {
        matches!(self, Place::Anywhere | Place::Native)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub place: Place,
    pub kind: Kind,
    pub order: Order,
    pub barrier: Barrier,
}

/// One interpreter frame. Operands: the caller's state, the locals, the stack, then the locked objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub method: MethodId,
    pub bci: u32,
    pub resume: Resume,
    pub locals: u32,
    pub stack: u32,
    /// A bit for each of its monitors, from the outermost. It is set if the code has not locked the object again, since
    /// it holds it already.
    pub nested_locks: u32,
}

impl Frame {
    /// One with no nested monitors.
    pub fn new(method: MethodId, bci: u32, resume: Resume, locals: u32, stack: u32) -> Frame {
        Frame { method, bci, resume, locals, stack, nested_locks: 0 }
    }
}

/// An object that was never allocated, and that the VM makes if the interpreter needs it. Only states, and others of
/// its kind, hold one. Operands: an array's length or 0, then pairs of an offset or index and what is not zero there.
/// A [`VectorBox`] has the vector in place of its array.
/// With no operands it stands for the one of the same number in the same state, which closes a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Virtual {
    pub class: ClassId,
    pub number: u32,
    /// It came from `valueOf`, so the VM looks in the cache first.
    pub is_box: bool,
}

/// A class of the Vector API's vectors, masks or shuffles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VectorBox {
    pub class: ClassId,
    /// The offset of its only field, which holds an array of the lanes.
    pub payload: u32,
}

/// A way out to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Exit {
    pub reason: Reason,
    /// Taking it discards the code and records the speculation as failed. Otherwise only this frame leaves.
    pub speculative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// As the bytecode names it, or for `Direct` the method that it is known to select.
    pub method: MethodId,
    pub dispatch: Dispatch,
    pub on_throw: OnThrow,
    /// The last argument was not on the operand stack.
    pub has_appendix: bool,
    /// The inliner has had its say.
    pub settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Belongs to no block.
    Const(Const),
    /// A block's parameter. The entry block's are the method's, or the buffer of an on-stack replacement.
    Param,
    Unary(Unary),
    Binary(Binary),
    Compare(Cond),
    Select,
    State(Frame),
    Virtual(Virtual),
    /// Does nothing, but says that its state holds here, so that an allocation can be moved behind it.
    Anchor,
    /// Leaves for the interpreter unless its condition holds.
    Guard(Exit),
    /// Lets the VM stop this thread.
    Poll,
    /// At a byte offset, these two may also take a vector of neighbours, and then a mask as their last operand. Lanes
    /// that it leaves out are not touched, and are loaded as zero.
    Load(Access),
    Store(Access),
    Atomic(Atomic, Access),
    /// May name the one object that it is for.
    Fence(Fence),
    ArrayLength,
    /// False for null.
    InstanceOf(ClassId),
    /// Of an object that is not null: its class is exactly this.
    HasClass(ClassId),
    /// The class is initialized, or this thread is initializing it.
    Initialized(ClassId),
    New(ClassId),
    /// One length for each dimension, none negative.
    NewArray(ClassId),
    /// A length, and how many bytes of elements the next write fills, before anything can see them.
    NewUnfilled(ClassId),
    /// Its state already holds the monitor.
    Lock,
    Unlock,
    Call(Call),
    /// The exception. First in the block that an `invoke` unwinds to.
    Caught,
    Primitive(Primitive),
    Routine(Routine),
    /// How many elements come before the first that is `Cond` to a value, or to its like in another array. Operands:
    /// an array and a byte offset, the value or another such pair, and how many elements to look at.
    Scan(Kind, Cond),
    /// In instrumented code: adds to the site's counter for the successor that an `Int` numbers, or for the class of
    /// a reference, which may be null.
    Count(CountedSite),
    /// The same for an object of this class, which need not exist.
    CountClass(CountedSite, ClassId),
    /// Neighbouring elements of this kind, as a vector. Operands: the array, and the first one's `Long` index. All are
    /// in bounds.
    LoadLanes(Kind),
    Lanewise(Lanewise),
    /// Gives a mask.
    CompareLanes(Cond),
    /// Combines the upper half of the lanes with the lower, and so on until one is left.
    Reduce(Lanewise),
    Vector(VectorOp),
    /// The Vector API's object for a vector. It has no identity, and so is allocated only where one must exist.
    BoxVector(VectorBox),
    /// The vector in an object that is not null, and has exactly this class.
    UnboxVector(VectorBox),
}

impl FromStr for Type {
    type Err = ();

    fn from_str(text: &str) -> Result<Type, ()> {
        use Type::*;
        let plain = [Void, Bool, Int, Long, Float, Double, Ref, State].into_iter().find(|ty| ty.to_string() == text);
        plain.map_or_else(|| text.parse().map(Vector), Ok)
    }
}

impl Type {
    /// The type of a value of this kind once loaded.
    pub fn of(kind: Kind) -> Type {
        match kind {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::Ref,
        }
    }

    pub fn shape(self) -> Option<Shape> {
        if let Type::Vector(shape) = self { Some(shape) } else { None }
    }

    /// It takes two of the interpreter's slots.
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }
}

impl Const {
    pub const NULL: Const = Const::Java(Constant::Null);

    pub fn ty(self) -> Type {
        match self {
            Const::Bool(_) => Type::Bool,
            Const::Java(Constant::Int(_)) => Type::Int,
            Const::Java(Constant::Long(_)) => Type::Long,
            Const::Java(Constant::Float(_)) => Type::Float,
            Const::Java(Constant::Double(_)) => Type::Double,
            Const::Java(Constant::Null | Constant::Object(_)) => Type::Ref,
            Const::Dead => Type::Void,
        }
    }

    /// An `Int` or `Long` from the low bits of `value`.
    pub fn integer(ty: Type, value: i64) -> Const {
        Const::Java(if ty == Type::Long { Constant::Long(value) } else { Constant::Int(value as i32) })
    }

    pub fn zero(ty: Type) -> Const {
        match ty {
            Type::Float => Const::Java(Constant::Float(0)),
            Type::Double => Const::Java(Constant::Double(0)),
            Type::Ref => Const::NULL,
            _ => Const::integer(ty, 0),
        }
    }

    pub fn object(object: ObjectId) -> Const {
        Const::Java(Constant::Object(object))
    }
}

impl Binary {
    /// On integer constants. For an `Int`, only the low half of the result counts.
    pub fn evaluate(self, ty: Type, a: i64, b: i64) -> Option<i64> {
        let (count, bits) = if ty == Type::Long { (b & 63, a as u64) } else { (b & 31, u64::from(a as u32)) };
        Some(match self {
            Binary::Add => a.wrapping_add(b),
            Binary::Sub => a.wrapping_sub(b),
            Binary::Mul => a.wrapping_mul(b),
            Binary::Div if b != 0 => a.wrapping_div(b),
            Binary::Rem if b != 0 => a.wrapping_rem(b),
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Shl => a << count,
            Binary::Shr => a >> count,
            Binary::Ushr => (bits >> count) as i64,
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            _ => return None,
        })
    }
}

impl Cond {
    /// The condition that holds exactly when this one does not.
    pub fn negated(self, operands: Type) -> Cond {
        use Cond::*;
        match (self, operands.is_float()) {
            (Eq, _) => Ne,
            (Ne, _) => Eq,
            (Lt, false) | (Below, true) => Ge,
            (Le, false) | (BelowEq, true) => Gt,
            (Gt, false) | (Above, true) => Le,
            (Ge, false) | (AboveEq, true) => Lt,
            (Below, false) | (Lt, true) => AboveEq,
            (BelowEq, false) | (Le, true) => Above,
            (Above, false) | (Gt, true) => BelowEq,
            (AboveEq, false) | (Ge, true) => Below,
        }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
            Below => Above,
            BelowEq => AboveEq,
            Above => Below,
            AboveEq => BelowEq,
        }
    }
}

impl Access {
    pub const fn plain(place: Place, kind: Kind) -> Access {
        Access { place, kind, order: Order::Plain, barrier: Barrier::Usual }
    }
}

impl Mutability {
    pub fn is_final(self) -> bool {
        matches!(self, Mutability::Final | Mutability::FinalStable)
    }

    pub fn is_stable(self) -> bool {
        matches!(self, Mutability::Stable | Mutability::FinalStable | Mutability::ScopeState)
    }
}
