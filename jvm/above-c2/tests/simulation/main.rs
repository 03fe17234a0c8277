//! The whole tier, on a simulated JVM and a simulated clock. A test describes a scenario, runs some minutes of the
//! JVM's life, and asserts on what the application really got.

mod application;
mod jvm;
mod outcome;
mod scenario;
mod stuck_loop;

mod tests {
    mod changes;
    mod giving_back;
    mod profiling;
    mod restraint;
    mod stuck_loops;
    mod verdicts;
}
