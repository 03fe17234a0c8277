//! What a JVM loads: the Java agent, as a jar, and the native starter. `build.rs` makes both.

pub const JAR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent.jar"));

/// It looks for the jar under its own path, with the extension changed.
pub const STARTER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/starter.so"));

/// Hexadecimal digits that tell one build's files from another's. Not a cryptographic hash.
pub const DIGEST: &str = env!("LANNER_AGENT_DIGEST");
