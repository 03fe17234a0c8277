//! What the tier tells of itself. The serialized names are those of `--stats`.

use serde::{Deserialize, Serialize};

/// What has become of a method that the tier chose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[strum(to_string = "on trial")]
    OnTrial,
    #[strum(to_string = "kept")]
    Kept,
    #[strum(to_string = "unverified")]
    Unverified,
    #[strum(to_string = "given back")]
    GivenBack,
    #[strum(to_string = "deoptimized")]
    Deoptimized,
    #[strum(to_string = "passed over")]
    PassedOver,
}

impl State {
    /// Whether Lanner has code for the method.
    pub(crate) fn has_code(self) -> bool {
        matches!(self, State::OnTrial | State::Kept | State::Unverified)
    }
}

/// One attempt at one method.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Takeover {
    pub name: String,
    pub state: State,
    /// Why it was tried, and then why it is in its state.
    pub reasons: Vec<String>,
    /// Its share of the time in compiled Java code, at the last look that saw it.
    pub share: f64,
    /// Its speed over C2's code, and the standard error of that.
    pub speed: Option<f64>,
    pub speed_error: Option<f64>,
    pub compilations: Vec<u32>,
}

impl Takeover {
    pub(crate) fn new(name: String, state: State, share: f64) -> Takeover {
        Takeover { name, state, reasons: Vec::new(), share, speed: None, speed_error: None, compilations: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    #[default]
    #[strum(to_string = "Lanner has not started yet")]
    Waiting,
    #[strum(to_string = "Lanner compiles in place of C2")]
    Replacing,
    #[strum(to_string = "Lanner is sampling and compiling")]
    Working,
    #[strum(to_string = "Lanner is resting")]
    Resting,
    #[strum(to_string = "Lanner is waiting for free memory")]
    ShortOfMemory,
    #[strum(to_string = "Lanner has given everything back")]
    Stopped,
}

/// What Lanner has gained in the whole application. Each figure is None until it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The application's speed over its speed on C2's code alone, and the standard error of that.
    pub speed: Option<f64>,
    pub speed_error: Option<f64>,
    /// The share of the time in compiled Java code that is spent in Lanner's.
    pub share: Option<f64>,
    pub hindrance: Option<Hindrance>,
}

/// Why the tier takes nothing over at present.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Hindrance {
    #[strum(to_string = "the JVM uses under 5% of a CPU")]
    Idle,
    #[strum(to_string = "C2 is still warming up")]
    WarmingUp,
    #[strum(to_string = "hardly any time is spent in code that C2 has compiled")]
    NoOptimizedCode,
    #[strum(to_string = "the hot methods that are left were given back, passed over or excluded")]
    NothingLeftToTry,
    #[strum(to_string = "nothing counts the application's work, so no gain could be shown")]
    NoUnitOfWork,
}
