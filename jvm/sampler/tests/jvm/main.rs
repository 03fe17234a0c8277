//! Runs the sampler in real JVMs. Each test starts this executable again, and creates its JVM there.

mod frames;
mod harness;
mod shares;
mod signals;
mod stress;
