//! The tier above C2. It compiles the methods that hold the time, lets its code and C2's run by turns, and keeps what
//! makes the application faster. `docs/above-c2.md` has its rules.
//!
//! It knows the JVM and the time only through [`Jvm`] and [`Clock`], so its tests run it on simulated ones.

mod allowance;
mod attempts;
mod clock;
mod compiling;
mod controller;
mod expected_gains;
mod host;
mod judge;
mod methods;
mod profiling;
mod readings;
mod roots;
mod samples;
mod speed;
mod standing_aside;
mod status;
mod stress;
mod stuck_loops;
mod trial;
mod turns;
mod units;
mod watch;

pub use clock::{Clock, SystemClock};
pub use controller::{Policy, run};
pub use expected_gains::expected_gains;
pub use host::{CounterReading, Instrumentation, Jvm, Offer, Offered, Preloaded, Weight};
pub use status::{Activity, Hindrance, State, Summary, Takeover};
