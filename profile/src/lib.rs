//! What a running program showed, and which guesses about it have failed.
//!
//! All of it is a hint: compiled code is right whatever a profile says.

mod context;
pub mod counters;
mod site;
mod speculation;
mod trap;

pub use context::{ContextProfiles, InliningContext};
pub use counters::{CountedSite, CounterLayout};
pub use site::{ClassCount, Profile, Site};
pub use speculation::{Reason, Speculation};
pub use trap::{Trap, TrapKind};
