//! Why cached code was not used.

use lanner_metadata::Question;
use serde::{Deserialize, Serialize};

/// Entries store the discriminant, so new causes go at the end.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    LannerBuild,
    Jdk,
    Collector,
    Cpu,
    VmFlags,
    Options,
    NoEntry,
    Damaged,
    /// A class is not loaded or initialized, or a path has not run.
    NotReady,
    Bytecode,
    Layout,
    Class,
    Loader,
    Constant,
    Hierarchy,
    Deoptimized,
    Crashed,
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{text}")]
pub struct Miss {
    pub cause: Cause,
    pub text: String,
    /// Another try is pointless until the JVM's answer to this changes.
    pub blocker: Option<Box<Question>>,
    /// The field whose value differs, by its holder's stable name and its offset.
    pub field: Option<(String, u32)>,
}

impl Miss {
    pub fn new(cause: Cause, text: impl Into<String>) -> Miss {
        Miss { cause, text: text.into(), blocker: None, field: None }
    }

    pub(crate) fn damaged(why: &str) -> Miss {
        Miss::new(Cause::Damaged, format!("its entry is damaged: {why}"))
    }
}
