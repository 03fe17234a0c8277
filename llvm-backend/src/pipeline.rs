//! LLVM's pass pipelines. None inlines Java methods: the optimizer has done that.

use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use lanner_ir::Function;

use crate::innermost::innermost_loops;
use crate::loop_hints::loop_hints;
use crate::{Result, byte_words, listing, llvm_error, ordered_sums, races, workarounds, wrapping};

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
const INDUCTION: &str = "constraint-elimination,loop(indvars,loop-deletion)";
/// Only code without a profile needs this so early. Otherwise the optimizer has unrolled what stood in the vectorizer's
/// way, and the vectorizer is to have the first look at the other short loops.
const UNROLL_EARLY: &str = "loop(loop-unroll-full)";
/// simplifycfg goes before each jump-threading, which misses a loop that it makes by folding a branch (203868).
const REDUNDANCY: &str = "gvn,sccp,bdce,instcombine,simplifycfg,jump-threading,correlated-propagation,dse,adce";
/// It leaves every loop with one latch, which the guards around the vectorizer rely on.
const BEFORE_VECTORIZER: &str = "loop-mssa(licm),simplifycfg,instcombine,loop(loop-rotate)";
const AFTER_VECTORIZER: &str = "instcombine,simplifycfg<no-keep-loops;hoist-common-insts;sink-common-insts>";
const UNROLL: &str = "vector-combine,instcombine,loop-unroll<O3>,early-cse<memssa>,instcombine,loop-mssa(licm)";
const FINISH: &str = "instsimplify,div-rem-pairs,simplifycfg";

impl Pipeline {
    /// For a function whose probabilities come from a profile.
    pub fn for_function(f: &Function) -> Pipeline {
        if loop_hints(f).values().any(|it| it.is_hot) { Pipeline::Loops } else { Pipeline::Straight }
    }

    /// Optimizes the module, and leaves it safe for the code generator. `docs/llvm.md` explains the guards.
    pub fn run(self, module: &Module, machine: &TargetMachine) -> Result<()> {
        races::make_atomic(module)?;
        run_passes(module, &self.scalar_passes(), machine)?;
        if self.vectorizes() {
            choose_loops_to_vectorize(module)?;
            run_passes(module, "function(loop-vectorize)", machine)?;
            workarounds::after_vectorizer(module)?;
            races::make_atomic(module)?;
            run_passes(module, &format!("function({AFTER_VECTORIZER},{UNROLL},{FINISH})"), machine)?;
        }
        races::prepare_for_code_generator(module)?;
        byte_words::allow_combining(module)?;
        workarounds::before_code_generator(module)
    }

    /// Miscompiles on request, to show that the tests would notice a missing guard.
    #[cfg(feature = "faults")]
    pub fn run_unguarded(self, module: &Module, machine: &TargetMachine) -> Result<()> {
        let mut passes = self.scalar_passes();
        if self.vectorizes() {
            passes += &format!(
                ",function(loop-vectorize,loop-load-elim,{AFTER_VECTORIZER},slp-vectorizer,{UNROLL},{FINISH})"
            );
        }
        run_passes(module, &passes, machine)
    }

    fn vectorizes(self) -> bool {
        matches!(self, Pipeline::Loops | Pipeline::Thorough)
    }

    /// All that comes before the vectorizer.
    fn scalar_passes(self) -> String {
        let round = [CLEAN, ROTATE, INDUCTION, REDUNDANCY].join(",");
        let thorough_round = [CLEAN, ROTATE, INDUCTION, UNROLL_EARLY, REDUNDANCY].join(",");
        let stages: &[&str] = match self {
            Pipeline::Off => &["simplifycfg"],
            Pipeline::Straight => &[CLEAN, "gvn,instcombine,dse,adce", FINISH],
            Pipeline::Loops => &[&round, BEFORE_VECTORIZER],
            Pipeline::Thorough => &[&thorough_round, &thorough_round, BEFORE_VECTORIZER],
        };
        format!("always-inline,globaldce,function({})", stages.join(","))
    }
}

/// Keeps the vectorizer from the loops that it would get wrong, and opens the others' accesses to it.
fn choose_loops_to_vectorize(module: &Module) -> Result<()> {
    for function in module.get_functions() {
        let blocks = listing::read(function);
        for each in innermost_loops(&blocks) {
            if wrapping::has_narrow_counter(&each) {
                each.forbid_vectorizing(module.get_context())?;
                continue;
            }
            workarounds::prevent_narrowing(module, &each)?;
            for instruction in each.instructions() {
                races::make_plain(instruction.handle)?;
            }
            ordered_sums::add_negated_terms(module.get_context(), &each)?;
        }
    }
    Ok(())
}

pub fn run_passes(module: &Module, passes: &str, machine: &TargetMachine) -> Result<()> {
    // By that name alone, the pass aborts the process if it finds no fixed point.
    let passes = passes.replace("instcombine", "instcombine<no-verify-fixpoint>");
    module.run_passes(&passes, machine, PassBuilderOptions::create()).map_err(llvm_error)
}
