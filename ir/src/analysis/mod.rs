//! Side tables computed from a function. Editing its edges outdates them.

mod cfg;
mod frequency;
mod loops;

pub use cfg::{Cfg, Dominators, EdgeRef};
pub use frequency::frequencies;
pub use loops::{Loop, Loops};
