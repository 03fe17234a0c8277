//! What steers the optimizer besides the transcript. All but the first seven are for finding miscompiles.

use std::collections::BTreeSet;

use lanner_profile::InliningContext;
use serde::{Deserialize, Serialize};

use crate::Pass;
#[cfg(feature = "faults")]
use crate::Plant;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    /// The method's call sites keep changing their targets, so folding them would recompile it for ever.
    pub distrust_call_sites: bool,
    /// Fields whose values differ from run to run, by their holder's stable name and their offset.
    pub unfolded: Vec<(String, u32)>,
    /// Multiplies how much may be inlined.
    pub inline_scale: Option<f32>,
    /// The method holds little of the application's time, so less is inlined into it.
    pub is_minor_root: bool,
    /// The method holds much of the application's time, so more is inlined into it.
    pub is_major_root: bool,
    /// The code is to count its branches and classes, apart for each inlining context.
    pub is_instrumented: bool,
    /// For instrumented code, the only contexts to inline besides trivial ones. With None the inliner chooses.
    pub explored: Option<BTreeSet<InliningContext>>,
    /// Passes to leave out. `Simplify` also stands for the simplification between the inliner's rounds.
    pub disabled: Vec<Pass>,
    /// With this seed, leave for the interpreter at random.
    pub stress_exits: Option<u64>,
    /// Waste this share of the time, to show that slower code is given back.
    pub wasted_share: Option<f32>,
    /// Also check the rules that cost time.
    pub verify_all: bool,
    /// A miscompile to make on purpose. A build without the feature ignores this field in a recording.
    #[cfg(feature = "faults")]
    pub plant: Option<Plant>,
}

/// On a flat profile this halves the compile time.
const INLINE_SCALE_OF_MINOR_ROOT: f32 = 0.4;
const INLINE_SCALE_OF_MAJOR_ROOT: f32 = 2.0;

impl Switches {
    pub(crate) fn budget_scale(&self) -> f32 {
        let mut scale = self.inline_scale.unwrap_or(1.0);
        if self.is_minor_root {
            scale *= INLINE_SCALE_OF_MINOR_ROOT;
        } else if self.is_major_root && (!self.is_instrumented || self.explored.is_some()) {
            // The first instrumented code would spend the larger budget on what only other callers need.
            scale *= INLINE_SCALE_OF_MAJOR_ROOT;
        }
        scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_fault_is_read_with_or_without_the_feature() {
        for plant in ["null", r#""DroppedStore""#] {
            let json = format!(r#"{{"plant": {plant}, "verify_all": true}}"#);
            let switches: Switches = serde_json::from_str(&json).unwrap();
            assert!(switches.verify_all);
            #[cfg(feature = "faults")]
            assert_eq!(serde_json::to_string(&switches.plant).unwrap(), plant);
        }
    }
}
