//! The application cannot notice Lanner, and Lanner gets into a JVM however that is started.

mod archives;
#[path = "../common/mod.rs"]
mod common;
mod host;
mod memory;
mod presence;
mod processes;
mod ways_in;
