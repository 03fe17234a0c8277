//! One module for each of `lanner`'s subcommands, or for a family of them.

pub mod attach;
pub mod bench;
pub mod bisect;
pub mod cache;
mod captured;
pub mod completions;
pub mod flags;
pub mod inspect;
pub mod kernel;
pub mod run;
pub mod serve;
pub mod status;
