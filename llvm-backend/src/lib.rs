//! From IR to optimized LLVM IR, for any runtime.
//!
//! Arithmetic, control flow and primitive memory accesses are the same everywhere. A [`Runtime`] supplies the rest.

mod addresses;
mod byte_words;
pub mod debug_lines;
mod derived;
mod innermost;
pub mod listing;
#[cfg(lazy_llvm)]
mod loader;
mod long_blocks;
pub mod loop_hints;
mod lower;
mod machine;
mod opaque;
mod ordered_sums;
mod pipeline;
mod races;
pub mod remarks;
mod uses;
mod workarounds;
mod wrapping;

pub use addresses::{check_addresses_end_at_safepoints, check_no_addresses};
pub use derived::sink_offsets;
use inkwell::builder::BuilderError;
pub use long_blocks::divide_long_blocks;
pub use lower::{Codegen, Lowered, Runtime, SiteCall, define_permutes, has_alias_class_in_heap, lower};
pub use machine::{BACK_ENDS, Diagnostics, Machine, parse_module, set_options};
pub use opaque::{opaque, opaque_vector};
pub use pipeline::{Pipeline, run_passes};
pub use uses::has_one_use;

/// The shared library that Lanner was built against.
pub const LIBRARY: &str = env!("LANNER_LLVM");

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("LLVM failed: {0}")]
    Llvm(String),
    #[error("the LLVM IR could not be built: {0}")]
    Builder(#[from] BuilderError),
    #[error("the runtime lacks {0}")]
    Unsupported(String),
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn llvm_error(error: impl ToString) -> Error {
    Error::Llvm(error.to_string())
}
