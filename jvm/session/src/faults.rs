//! `--fault`, by which tests show that the application survives a failing compiler, and that a miscompile is caught.
//! Only a build with the feature `faults` has it.

use std::fmt;
use std::str::FromStr;

use lanner_cache::Oracle;
use lanner_driver::{Pattern, ProcessFault};
use lanner_metadata::{MethodId, Question};
use lanner_optimizer::Plant;

use crate::link::Link;

#[derive(Clone, Copy, Debug, strum::Display)]
pub enum FaultKind {
    #[strum(to_string = "{0}")]
    Process(ProcessFault),
    #[strum(to_string = "{0}")]
    Miscompile(Plant),
    #[strum(to_string = "bad-questions")]
    BadQuestions,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub methods: Pattern,
}

impl FaultKind {
    /// Does the part that comes before the front end.
    pub fn strike_in_compiler(self, link: &mut Link) {
        match self {
            FaultKind::Process(fault) if !fault.is_in_worker() => fault.strike(),
            // The agent throws 50 times, since it never named this method.
            FaultKind::BadQuestions => drop(link.ask_all(vec![Question::Body(MethodId(u32::MAX)); 50], false)),
            _ => {}
        }
    }
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, methods) = text.split_once('=').ok_or("expected KIND=PATTERN")?;
        let kind = if let Ok(fault) = name.parse() {
            FaultKind::Process(fault)
        } else if let Ok(miscompile) = name.parse() {
            FaultKind::Miscompile(miscompile)
        } else if let Some(barrier) = name.strip_prefix("missing-barrier-").and_then(|kind| kind.parse().ok()) {
            FaultKind::Miscompile(Plant::Missing(barrier))
        } else if name == "bad-questions" {
            FaultKind::BadQuestions
        } else {
            return Err(format!("no fault is called {name}"));
        };
        Ok(Fault { kind, methods: methods.parse()? })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.kind, self.methods)
    }
}
