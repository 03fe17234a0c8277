//! How a JVM gets Lanner: finding its JDK, reading its options, checking that Lanner can work, and adding the agent.

pub mod agent_files;
pub mod agent_options;
pub mod jdk;
pub mod jvm_options;
pub mod launcher;
pub mod obstacle;
pub mod outputs;
mod ownership;
