//! The tools for measuring, and the shell completions. No test here depends on a timing.

mod command;
#[path = "../common/mod.rs"]
mod common;
mod completions;
mod jmh;
mod suite;
