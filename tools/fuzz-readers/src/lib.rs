//! What each reader must do with any input. Each `check` panics on a fault, and says whether the input was accepted.
//! `tests/readers.rs` includes these modules too.

pub mod protocol;
#[cfg(feature = "recording")]
pub mod recording;
pub mod seeds;
pub mod text_ir;
