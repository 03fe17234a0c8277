//! The process that compiles for one JVM: its connection to the agent, its options, and its stats.

mod above_c2;
mod allocator;
mod caught;
mod channel;
mod compile;
mod context_profiles;
mod crash;
pub mod explain;
#[cfg(feature = "faults")]
mod faults;
mod headline;
mod history;
mod invented_profiles;
mod ledger;
mod link;
mod live_vm;
mod memory_guard;
mod metrics;
mod options;
mod preload;
mod process;
mod recent_samples;
mod session;
mod stats;
pub mod status;

pub use headline::{OTHER_STATES, RUNNING_STATES};
pub use options::{Options, Stress, Tier, compiler_threads, expand_pid};
pub use process::serve_jvm;
pub use stats::{Stats, write_empty_stats};
