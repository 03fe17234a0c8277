//! Why a method was not compiled, in the words that users see.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Decline {
    #[error("it is left out by --only, --exclude or --compile-limit")]
    Excluded,
    #[error("a debugger or profiler needs events that Lanner's code does not post")]
    Observed,
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("C2 has an intrinsic for {0}, and Lanner has none")]
    LacksIntrinsic(String),
    #[error("its code has crashed a JVM twice; `lanner cache prune --all` forgets that")]
    CrashedTheJvm,
    #[error("its cached code is about to be ready")]
    PutOff,
    #[error("the compile server is out of reach")]
    NoServer,
    #[error("the server did not compile it: {0}")]
    ByServer(String),
    #[error("the VM could not take its code this time: {0}")]
    Outdated(String),
    #[error("the VM refused its code: {0}")]
    Refused(String),
    #[error("the compiler crashed: {0}")]
    Crashed(String),
    #[error("the compiler timed out after {0} s")]
    TimedOut(u32),
    #[error("the compiler needed more than {0} MB")]
    OutOfMemory(u32),
    #[error("the application needed the memory that the compiler had")]
    ShortOfMemory,
}

impl Decline {
    pub fn agent_gone() -> Decline {
        Decline::Crashed("the agent stopped answering".into())
    }

    /// Whether it is a bug or an accident, as opposed to a limit.
    pub fn is_fault(&self) -> bool {
        matches!(self, Decline::Crashed(_) | Decline::NoServer)
    }

    /// Whether the method might be compiled with less inlined into it.
    pub fn is_for_size(&self) -> bool {
        matches!(self, Decline::TooLarge(_) | Decline::TimedOut(_) | Decline::OutOfMemory(_))
    }

    /// Runs `work`, turning a panic into a decline. What it was working on must not be used again.
    pub fn on_panic<T>(work: impl FnOnce() -> Result<T, Decline>) -> Result<T, Decline> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
            Err(Decline::Crashed(text.unwrap_or("a panic").into()))
        })
    }
}

impl From<lanner_hotspot::Error> for Decline {
    fn from(error: lanner_hotspot::Error) -> Decline {
        match error {
            lanner_hotspot::Error::FrameTooLarge(_) => Decline::TooLarge(error.to_string()),
            _ => Decline::Crashed(error.to_string()),
        }
    }
}
