//! What steers the optimizer besides the transcript. All but the first three are for finding miscompiles.

use serde::{Deserialize, Serialize};

use crate::{Pass, Plant};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    /// The method's call sites keep changing their targets, so folding them would recompile it for ever.
    pub distrust_call_sites: bool,
    /// Fields whose values differ from run to run, by their holder's stable name and their offset.
    pub unfolded: Vec<(String, u32)>,
    /// Multiplies how much may be inlined.
    pub inline_scale: Option<f32>,
    pub disabled: Vec<Pass>,
    /// With this seed, leave for the interpreter at random.
    pub stress_exits: Option<u64>,
    /// Waste this share of the time, to show that slower code is given back.
    pub wasted_share: Option<f32>,
    /// Also check the rules that cost time.
    pub verify_all: bool,
    pub plant: Option<Plant>,
}
