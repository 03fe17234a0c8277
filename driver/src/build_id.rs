//! The names of this build, which `build.rs` computes.

/// The version and the commit, for people to read.
pub const BUILD: &str = env!("LANNER_BUILD");

/// Two builds may share code or messages only if this is equal. Unlike [`BUILD`], it covers uncommitted changes.
pub fn exact_build() -> String {
    // The feature adds fields to the messages.
    let features = if cfg!(feature = "faults") { "+faults" } else { "" };
    format!("{BUILD}+{}{features}", env!("LANNER_SOURCES"))
}
