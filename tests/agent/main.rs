//! The agent: where its jar is loaded from, the exceptions that it catches, its class initializers, and `--strict`.

mod caught;
#[path = "../common/mod.rs"]
mod common;
mod initialization;
mod jar;
mod strict;
