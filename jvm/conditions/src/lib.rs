//! What Lanner needs of a JVM and of its container. The `lanner` command checks this before launch, and the starter
//! checks it again from inside the JVM.

mod cache_home;
mod jvm_options;
pub mod memory;
mod obstacles;
pub mod release_file;

pub use cache_home::cache_home;
pub use jvm_options::JvmOptions;
pub use obstacles::{check_modules, check_options, check_version};

/// Lanner's name among JVMCI compilers.
pub const COMPILER_NAME: &str = "lanner";

/// The name that the kernel shows for the agent's thread above C2. `lanner status` reads it.
pub const TIER_THREAD: &str = "Lanner tier";
/// That thread's name while the heap, the metaspace or the container has no room for Lanner.
pub const TIER_THREAD_SHORT_OF_MEMORY: &str = "Lanner no room";

/// What `Agent_OnAttach` returns to `lanner attach`, besides 0.
pub mod attach_status {
    pub const JVMCI_IS_OFF: i32 = 1;
    pub const ALREADY_LOADED: i32 = 2;
    pub const CANNOT_WORK: i32 = 3;
}
