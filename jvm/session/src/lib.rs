//! The process that compiles for one JVM: its connection to the agent, its options, and its stats.

mod above_c2;
mod allocator;
mod caught;
mod channel;
mod compile;
mod crash;
#[cfg(feature = "faults")]
mod faults;
mod history;
mod ledger;
mod link;
mod live_vm;
mod memory_guard;
mod options;
mod preload;
mod process;
mod session;
mod stats;
pub mod status;

pub use options::{Options, Stress, Tier, compiler_threads, expand_pid};
pub use process::serve_jvm;
pub use stats::{Stats, write_empty_stats};
