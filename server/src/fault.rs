//! Failures on request, so that tests can show that the application survives a failing compiler, and that a
//! miscompile is caught.

use std::fmt;
use std::str::FromStr;

use lanner_cache::Oracle;
use lanner_metadata::{MethodId, Question};
use lanner_optimizer::Plant;
use serde::{Deserialize, Serialize};

use crate::link::Link;
use crate::pattern::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum FaultKind {
    CompilerPanic,
    CompilerKill,
    CompilerHang,
    WorkerPanic,
    WorkerKill,
    WorkerHang,
}

impl FaultKind {
    pub(crate) fn is_in_worker(self) -> bool {
        matches!(self, Self::WorkerPanic | Self::WorkerKill | Self::WorkerHang)
    }

    pub(crate) fn strike(self) -> ! {
        match self {
            Self::CompilerPanic | Self::WorkerPanic => panic!("injected fault"),
            Self::CompilerKill | Self::WorkerKill => {
                // SAFETY: `raise` touches no memory of this process.
                unsafe { libc::raise(libc::SIGKILL) };
            }
            Self::CompilerHang | Self::WorkerHang => {}
        }
        loop {
            std::thread::park();
        }
    }
}

#[derive(Clone, Copy, Debug, strum::Display)]
pub enum Sabotage {
    #[strum(to_string = "{0}")]
    Process(FaultKind),
    #[strum(to_string = "{0}")]
    Code(Plant),
    #[strum(to_string = "bad-questions")]
    BadQuestions,
}

/// Makes the agent throw 50 times, by asking about a method that it never named.
pub(crate) fn ask_bad_questions(link: &mut Link) {
    drop(link.ask_all(vec![Question::Body(MethodId(u32::MAX)); 50], false));
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Sabotage,
    pub methods: Pattern,
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, methods) = text.split_once('=').ok_or("expected KIND=PATTERN")?;
        let parsed = match kind {
            "bad-questions" => Ok(Sabotage::BadQuestions),
            _ => kind.parse().map(Sabotage::Process).or_else(|_| kind.parse().map(Sabotage::Code)),
        };
        let kind = parsed.map_err(|_| format!("no fault is called {kind}"))?;
        Ok(Fault { kind, methods: methods.parse()? })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.kind, self.methods)
    }
}
