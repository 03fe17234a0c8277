//! Analyses of control flow. [`Function::cfg`](crate::Function::cfg) and its like give the cached ones, and the
//! constructors here compute them afresh. One that is held while edges are edited describes the graph as it was.

mod cfg;
mod dominators;
mod frequency;
mod graph;
mod loops;

pub use cfg::{Cfg, EdgeRef};
pub use dominators::Dominators;
pub use frequency::{Frequencies, frequencies};
pub use loops::{Loop, Loops};
