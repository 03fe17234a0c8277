//! What code depends on besides the program.

use serde::{Deserialize, Serialize};

use crate::{Cause, Miss, short_digest};

/// The first difference is the one that is reported, so causes come before their effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub cause: Cause,
    pub label: String,
    pub value: String,
}

impl Context {
    pub fn with(mut self, cause: Cause, label: &str, value: impl ToString) -> Context {
        self.0.push(Part { cause, label: label.into(), value: value.to_string() });
        self
    }

    pub fn with_digest(self, cause: Cause, label: &str, value: &impl Serialize) -> Context {
        self.with(cause, label, format_args!("{:016x}", short_digest(value)))
    }

    pub fn key(&self) -> u64 {
        short_digest(self)
    }

    /// Whether code that was compiled in this context may run in `now`.
    pub fn check(&self, now: &Context) -> Result<(), Miss> {
        match self.0.iter().zip(&now.0).find(|(was, is)| was != is) {
            Some((was, is)) => Err(Miss::new(is.cause, format!("{} was {}, and is {}", is.label, was.value, is.value))),
            None if self != now => Err(Miss::new(Cause::LannerBuild, "another build of Lanner wrote it")),
            None => Ok(()),
        }
    }
}
