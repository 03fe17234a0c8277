//! Lanner's SSA IR: blocks with parameters, in which guards and interpreter states are ordinary instructions.

pub mod analysis;
mod builder;
mod function;
pub mod lanes;
mod op;
mod primitive;
mod ref_type;
mod routine;
pub mod scopes;
mod signature;
pub mod text;
mod vector;
mod verify;

pub use builder::Builder;
pub use function::{
    Block, BlockData, Edge, Flow, Function, Inst, Position, Renames, StateParts, Terminator, User, Value, Values,
};
pub use op::{
    Access, Atomic, Barrier, Binary, Call, Cond, Const, Dispatch, Exit, Fence, FieldRef, Frame, Mutability, OnThrow,
    Op, Order, Place, Resume, Type, Unary, VectorBox, Virtual,
};
pub use primitive::Primitive;
pub use ref_type::RefType;
pub use routine::Routine;
pub use signature::Effects;
pub use vector::{Lanewise, Shape, VectorOp};
pub use verify::{VerifyError, verify};
