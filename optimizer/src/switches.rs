//! Switches for finding miscompiles. With none set, the compiler is as users get it.

use serde::{Deserialize, Serialize};

use crate::{Pass, Plant};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    pub disabled: Vec<Pass>,
    /// With this seed, leave for the interpreter at random.
    pub stress_exits: Option<u64>,
    /// Also check the rules that cost time.
    pub verify_all: bool,
    pub plant: Option<Plant>,
}
