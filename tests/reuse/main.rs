//! The code cache and the compile server. Each test has a private cache, and checks whether it was cold or warm.

mod bucket;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod guards;
mod mock_s3;
mod poor_bucket;
mod secrets;
mod server;
mod shop;
mod stale;
mod warm;
mod wiretap;
