//! What the page of a running JVM opens with.

use serde::Serialize;

use crate::Flame;

#[derive(Serialize)]
pub struct Overview {
    pub application: String,
    pub pid: u32,
    /// What Lanner has gained, or why it does nothing.
    pub headline: String,
    pub facts: Vec<String>,
    pub flame: Flame,
    /// The hot methods that have no entry.
    pub omissions: Vec<Omission>,
}

#[derive(Serialize)]
pub struct Omission {
    pub name: String,
    pub share: f64,
    pub why: String,
}

/// How a method fares in the running JVM.
#[derive(Serialize)]
pub struct RunTime {
    /// Its share of the time in compiled Java code.
    pub share: f64,
    /// Whether Lanner's code runs. If not, the entry shows what Lanner would make of the method.
    pub is_taken_over: bool,
    pub state: String,
    pub reasons: Vec<String>,
}
