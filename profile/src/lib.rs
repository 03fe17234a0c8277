//! What a running program showed, and which guesses about it have failed.
//!
//! All of it is a hint: compiled code is right whatever a profile says.

mod site;
mod speculation;
mod trap;

pub use site::{ClassCount, Profile, Site};
pub use speculation::{Reason, Speculation};
pub use trap::{Trap, TrapKind};
