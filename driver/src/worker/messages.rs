//! What a compiler and its worker say to each other: one `Greeting`, and then tasks with their answers.

use std::time::Duration;

use lanner_hotspot::{Explanation, Stage};
use lanner_protocol::Code;
use serde::{Deserialize, Serialize};

use crate::{Decline, Target};

#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub target: Target,
    /// Whether to keep line information and LLVM's remarks.
    pub explains: bool,
    pub takes_naps: bool,
}

/// It is generic so that the sender can lend the unit, which the worker then owns.
#[derive(Serialize, Deserialize)]
pub enum Task<U> {
    Compile {
        unit: U,
        /// The stages whose LLVM IR is wanted.
        stages: Vec<Stage>,
    },
    /// Bytes for the worker's `JobHandler`.
    Job(Vec<u8>),
    #[cfg(feature = "faults")]
    Fail(crate::ProcessFault),
}

#[derive(Serialize, Deserialize)]
pub enum Product {
    Code(Code),
    Bytes(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub product: Result<Product, Decline>,
    pub explanation: Option<Explanation>,
    pub cpu_time: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum FromWorker {
    /// LLVM IR is sent at once, so that it outlives a crash in a later stage.
    Module(Stage, String),
    Finished(Box<Finished>),
}
