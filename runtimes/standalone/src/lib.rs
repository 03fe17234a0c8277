//! The standalone runtime: primitives, their arrays and static calls, with exceptions as status codes.
//!
//! `docs/kernels.md` gives the contract.

mod check;
mod emit;
mod exceptions;
mod exec;
mod header;
mod kernel;
mod lower;
mod shape;
mod statics;
mod target;
mod template;
mod values;

pub use emit::{Emitted, Form};
pub use exec::Outcome;
pub use kernel::{Kernel, optimized_ir};
pub use lanner_classfile::{ClassPath, Classes};
pub use target::{Target, listed_targets};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Classes(#[from] lanner_classfile::Error),
    /// What the user asked for cannot be done.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Backend(#[from] lanner_llvm_backend::Error),
    #[error("the compiler crashed: {0}")]
    Bug(String),
}

pub type Result<T> = std::result::Result<T, Error>;
