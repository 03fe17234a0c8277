//! Runs Java programs in a real JVM, plain and under the `lanner` that Cargo built.
//!
//! ```ignore
//! let program = Program::new("tests/programs/launcher", "app.Hot").jvm(["-Xbatch"]);
//! let stats = program.assert_same_as_plain_jvm();
//! assert_compiled(&stats, "app.Hot.first");
//! ```

// Each test binary uses a part of this.
#![allow(dead_code, unused_imports)]

mod collectors;
mod credentials;
mod jdk;
mod process;
mod program;
mod stats;
mod tiers;

pub use collectors::{COLLECTORS, Concurrent};
pub use credentials::{check_bucket_is_local, use_s3_at};
pub use jdk::{classes, files_below, jdk, jdk_17, jdk_tool, repository};
pub use process::{
    Output, Running, children, command, compilers_of, descendants, is_running, lanner, private_folder, run, scratch,
    script, signal, wait_until, with_mounts,
};
pub use program::{Program, is_thorough};
pub use stats::{Compilation, Outcome, Stats, assert_compiled};
