//! LLVM's pass pipelines. None inlines Java methods: the optimizer has done that.

use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use lanner_ir::Function;

use crate::loop_hints::loop_hints;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Pipeline {
    /// Only what the later stages need, to tell LLVM's faults from ours.
    Off,
    /// Scalar clean-up.
    Straight,
    /// Also loop canonicalization, vectorization and unrolling.
    Loops,
    /// Also a second round of loop passes, for what the first laid bare.
    Thorough,
}

/// Switches become tables only here. Later, a table could hold addresses, which the VM would not relocate.
const CLEAN: &str = "early-cse<memssa>,instcombine,simplifycfg<switch-to-lookup>,\
                     jump-threading,correlated-propagation,reassociate";
const ROTATE: &str = "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,\
                      simple-loop-unswitch<nontrivial>),simplifycfg,instcombine";
const INDUCTION: &str = "constraint-elimination,loop(indvars,loop-deletion,loop-unroll-full)";
const REDUNDANCY: &str = "gvn,sccp,bdce,instcombine,jump-threading,correlated-propagation,dse,adce";
const VECTORIZE: &str = "loop-mssa(licm),simplifycfg,instcombine,loop(loop-rotate),loop-vectorize,loop-load-elim,\
                         instcombine,simplifycfg<no-keep-loops;hoist-common-insts;sink-common-insts>,slp-vectorizer,\
                         vector-combine,instcombine,loop-unroll<O3>,instcombine,loop-mssa(licm),loop-sink";
const FINISH: &str = "instsimplify,div-rem-pairs,simplifycfg";

impl Pipeline {
    /// For a function whose probabilities come from a profile.
    pub fn for_function(f: &Function) -> Pipeline {
        if loop_hints(f).values().any(|it| it.is_hot) { Pipeline::Loops } else { Pipeline::Straight }
    }

    pub fn passes(self) -> String {
        let stages: &[&str] = match self {
            Pipeline::Off => &["simplifycfg"],
            Pipeline::Straight => &[CLEAN, "gvn,instcombine,dse,adce", FINISH],
            Pipeline::Loops => &[CLEAN, ROTATE, INDUCTION, REDUNDANCY, VECTORIZE, FINISH],
            Pipeline::Thorough => {
                &[CLEAN, ROTATE, INDUCTION, REDUNDANCY, CLEAN, ROTATE, INDUCTION, REDUNDANCY, VECTORIZE, FINISH]
            }
        };
        format!("always-inline,globaldce,function({})", stages.join(","))
    }
}

pub fn run_passes(module: &Module, passes: &str, machine: &TargetMachine) -> Result<()> {
    // By that name alone, the pass aborts the process if it finds no fixed point.
    let passes = passes.replace("instcombine", "instcombine<no-verify-fixpoint>");
    module.run_passes(&passes, machine, PassBuilderOptions::create()).map_err(|error| Error::Llvm(error.to_string()))
}
