//! Code that was compiled before, or elsewhere: the local cache and the compile server, as one JVM sees them.

mod client;
mod connection;
mod feedback;
mod jvm;
mod lookup;
mod options;
mod preload;
mod redact;

pub use client::{Client, EncodedEntry, Setup};
pub use feedback::Feedback;
pub use jvm::{Jvm, Reused};
pub use lookup::{Found, Lookup};
pub use options::{CacheOptions, ReuseOptions, argument};
pub use preload::{Preloaded, Preloader};
pub use redact::Redactor;
