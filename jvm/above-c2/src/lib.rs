//! The tier above C2. It samples now and then, takes over the methods that hold the time, measures them against C2's
//! code, and gives back what is slower. `docs/above-c2.md` has its rules.
//!
//! It knows the JVM and the time only through [`Jvm`] and [`Clock`], so its tests run it on simulated ones.

mod controller;
mod counters;
mod expected_gains;
mod heat;
mod host;
mod judge;
mod samples;
mod status;
mod takeover;
mod trial;

pub use controller::{Policy, run};
pub use expected_gains::expected_gains;
pub use host::{Clock, CounterReading, Jvm, Offer, Offered, Preloaded, SystemClock};
pub use samples::Samples;
pub use status::{Activity, Hindrance, State, Summary, Takeover};
