//! From bytecode and profile to IR, one method at a time. The optimizer does the inlining.

mod bytecode;
mod emitter;
mod flow;
pub mod intrinsics;
mod liveness;
mod monitors;
mod parser;
mod profiles;

pub use emitter::Emitter;
pub use parser::{ParsedMethod, field_access, parse, parse_in_context};
pub use profiles::{InContext, MethodProfiles, SeenClasses};

/// Why a method has no IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unparsable {
    #[error("the VM gave no bytecode for it")]
    NoBytecode,
    #[error("it uses jsr and ret")]
    Subroutines,
    #[error("its monitors are not balanced")]
    UnbalancedMonitors,
    #[error("its bytecode is malformed at index {0}")]
    Malformed(u32),
}
