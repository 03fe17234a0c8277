//! The code cache and the compile server. Each test has a private cache, and checks whether it was cold or warm.

mod bucket;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod guards;
mod secrets;
mod server;
mod shop;
mod stale;
mod warm;
mod wiretap;
