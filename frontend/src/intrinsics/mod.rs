//! JDK methods that are replaced by IR, because they are native or their bytecode hides what they do.
//!
//! `table` says which [`Intrinsic`] a method is, and nothing else looks at a method's name. Each family has a file with
//! an enum of its members, and expands them in one exhaustive `match`.

mod arrays;
mod big_integers;
mod bits;
mod checksums;
mod crypto;
mod math;
mod objects;
mod operands;
mod sort;
mod strings;
mod system;
pub mod table;
mod unsafe_access;
pub mod vectors;

use lanner_ir::{Block, Edge, Primitive, RefType, Routine, Type, Unary, Value};
use lanner_metadata::{Kind, MethodId};
use serde::{Deserialize, Serialize};

pub use self::arrays::ArrayOp;
pub use self::big_integers::BigIntegerOp;
pub use self::bits::{FloatOp, IntegerOp};
pub use self::checksums::ChecksumOp;
pub use self::crypto::CryptoOp;
pub use self::math::MathOp;
pub use self::objects::ObjectOp;
pub use self::sort::SortOp;
pub use self::strings::{Search, StringOp};
pub use self::unsafe_access::{Accessor, UnsafeOp};
pub use self::vectors::VectorApiOp;
use crate::Emitter;

/// What the compiler knows a JDK method to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Math(MathOp),
    StrictMath(MathOp),
    Integer(IntegerOp),
    Float(FloatOp),
    Object(ObjectOp),
    Array(ArrayOp),
    String(StringOp),
    Unsafe(UnsafeOp),
    BigInteger(BigIntegerOp),
    Checksum(ChecksumOp),
    Crypto(CryptoOp),
    Sort(SortOp),
    Vector(VectorApiOp),
    /// A method without parameters that is one service of the runtime, such as reading a clock.
    Service(Primitive),
    /// An empty method that `CompileCommand=blackhole` names. Its arguments must be computed.
    Blackhole,

    // The rest have no expansion.
    /// The inliner sees through it to a constant method handle's target.
    Linker(Linker),
    /// A `valueOf` that caches only some values. Escape analysis may remove the call.
    Box(Kind),
    /// The parser puts a fence into its empty body.
    ReachabilityFence,
    /// A runtime that runs class initializers itself answers it.
    DesiredAssertionStatus,
}

/// The VM's methods by which a method handle reaches its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linker {
    /// Calls the lambda form of the handle that is its receiver.
    InvokeBasic,
    // Each of these calls the `MemberName` that is its last argument.
    ToStatic,
    ToSpecial,
    ToVirtual,
    ToInterface,
}

/// What the machine and the VM can do for an intrinsic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Support {
    pub fused_multiply_add: bool,
    pub rounding: bool,
    /// The VM can take a virtual object's monitor when it makes the object.
    pub lock_elision: bool,
    /// The functions of `Math` for which the VM has the interpreter's routine.
    pub math_routines: Vec<Primitive>,
    /// The processor compresses and expands bits.
    pub bit_gather: bool,
    /// It converts 16-bit floats.
    pub half_floats: bool,
    /// `Sort` and `Partition` also take longs and doubles.
    pub wide_sort: bool,
    /// The VM can make the Vector API's objects from the vectors in a frame state.
    pub vector_api: bool,
    /// The widest vector of floats that one register holds.
    pub float_vector_bits: u32,
    pub routines: Vec<Routine>,
    /// Where the elements of a primitive array start, by the logarithm of their size.
    pub array_bases: [u32; 4],
}

impl Support {
    /// Such a runtime scans arrays, stores into them under a condition, and gives vectors of their elements.
    pub fn has_array_helpers(&self) -> bool {
        !self.routines.is_empty()
    }
}

/// A call to replace. The expansion starts at the emitter's block, and leaves it where the result is ready.
pub struct Expansion<'s, 'a, 'vm> {
    pub e: &'s mut Emitter<'a, 'vm>,
    pub support: &'s Support,
    pub method: MethodId,
    /// The receiver, if any, is first and is not null.
    pub args: &'s [Value],
    pub types: &'s [RefType],
    /// The frame state that runs the call again. It is only valid until the expansion has done something observable.
    pub state: Value,
    /// A block in which the caller will make the real call.
    pub slow_path: Block,
    /// A block in which the caller will throw its one parameter, as the call would have.
    pub throw_path: Block,
    /// No more will be learned about the arguments.
    pub is_last_chance: bool,
}

pub enum Outcome {
    Value(Value),
    Void,
    /// Ask again when more is known.
    Later,
}

impl Outcome {
    pub fn value(&self) -> Option<Value> {
        if let Outcome::Value(value) = *self { Some(value) } else { None }
    }
}

impl Expansion<'_, '_, '_> {
    /// None if the call is not replaced here. What was emitted is then to be dropped, as it is for `Later`.
    pub fn expand(&mut self) -> Option<Outcome> {
        match Intrinsic::of(self.e.meta, self.method)? {
            Intrinsic::Math(op) | Intrinsic::StrictMath(op) => self.math(op).map(Outcome::Value),
            Intrinsic::Integer(op) => self.integer(op).map(Outcome::Value),
            Intrinsic::Float(op) => self.float(op).map(Outcome::Value),
            Intrinsic::Object(op) => self.object(op),
            Intrinsic::Array(op) => self.array(op),
            Intrinsic::String(op) => self.string(op),
            Intrinsic::Unsafe(op) => self.unsafe_op(op),
            Intrinsic::BigInteger(op) => self.big_integer(op),
            Intrinsic::Checksum(op) => self.checksum(op),
            Intrinsic::Crypto(op) => self.crypto(op),
            Intrinsic::Sort(op) => self.sort(op),
            Intrinsic::Vector(op) => self.vector_api(op),
            Intrinsic::Service(primitive) => Some(self.service(primitive)),
            Intrinsic::Blackhole => Some(self.blackhole()),
            Intrinsic::Linker(_)
            | Intrinsic::Box(_)
            | Intrinsic::ReachabilityFence
            | Intrinsic::DesiredAssertionStatus => None,
        }
    }

    /// All of the call's arguments, so that a pattern can name them.
    fn arguments<const COUNT: usize>(&self) -> [Value; COUNT] {
        self.args.try_into().expect("the table pairs an expansion only with methods that have its parameters")
    }

    /// What is known of the first arguments.
    fn argument_types<const COUNT: usize>(&self) -> [RefType; COUNT] {
        *self.types.first_chunk().expect("each argument has a type")
    }

    /// The outcome that an instruction of any type gives.
    fn outcome_of(&self, result: Value) -> Outcome {
        if self.e.f[result].ty == Type::Void { Outcome::Void } else { Outcome::Value(result) }
    }

    /// Makes the real call unless `condition` holds.
    fn slow_unless(&mut self, condition: Value) {
        const SLOW_PATH_PROBABILITY: f32 = 0.001;
        let fails = self.e.unary(Unary::Not, condition);
        self.e.leave_if(fails, SLOW_PATH_PROBABILITY, Edge::to(self.slow_path, &[]));
    }

    /// Waits to learn more about the arguments, or gives up if that cannot happen.
    fn wait(&self) -> Option<Outcome> {
        if self.is_last_chance { None } else { Some(Outcome::Later) }
    }
}
