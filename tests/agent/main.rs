//! The agent: where its jar is loaded from, the exceptions that it catches, and `--strict` as the JVM ends.

mod caught;
#[path = "../common/mod.rs"]
mod common;
mod jar;
mod strict;
