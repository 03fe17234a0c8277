//! One compilation, from a request to machine code: the pipeline, the worker process that runs LLVM, and recordings
//! and their replay. It knows no JVM, no network and no command line.

mod build_id;
mod cpu_time;
mod decline;
#[cfg(feature = "faults")]
mod fault;
pub mod logging;
pub mod naps;
mod pattern;
pub mod pipeline;
mod recording;
mod replay;
mod text_ir;
pub mod worker;

pub use build_id::{BUILD, exact_build};
pub use cpu_time::{process_cpu_time, thread_cpu_time};
pub use decline::Decline;
#[cfg(feature = "faults")]
pub use fault::ProcessFault;
pub use pattern::Pattern;
pub use pipeline::{INSTRUMENTATION, Settings, Step, Target, pass_names};
pub use recording::{Ending, Recording};
pub use replay::{Limits, Replay, Replayer, Trace, code_digest, digest};
pub use text_ir::TextIr;

/// The stack of each thread that runs the front end, the optimizer or LLVM, all of which recurse.
pub const STACK_BYTES: usize = 32 << 20;
