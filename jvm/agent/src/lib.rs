//! The Java agent, as a jar. Its sources are in `java/`, and `build.rs` generates its codec.

pub const JAR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent.jar"));

/// Hexadecimal digits that tell one build's jar from another's. Not a cryptographic hash.
pub const DIGEST: &str = env!("LANNER_AGENT_DIGEST");
