//! The half of a compilation that asks the VM: from a request to optimized IR.

use lanner_frontend::InContext;
use lanner_hotspot::{Config, Unit};
use lanner_ir::Function;
use lanner_llvm_backend::{Machine, Pipeline};
use lanner_metadata::{Metadata, Symbols};
use lanner_optimizer::notes::Notes;
use lanner_optimizer::{Context, Pass, Switches};
use lanner_profile::CounterLayout;
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::{Decline, Pattern};

/// LLVM would only spend the whole deadline on a larger function.
const MAX_INSTRUCTIONS: usize = 20_000;
/// Among the names of Lanner's passes, this stands for all of LLVM's.
const LLVM_PASSES: &str = "llvm";
/// A running JVM can also disable this, which is no pass over the IR. It then gathers no profiles by context.
pub const INSTRUMENTATION: &str = "instrument";

/// The VM and the processor that code is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub config: Config,
    pub machine: Machine,
}

/// The options that change a compilation's result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// These methods are not inlined.
    pub excluded: Vec<Pattern>,
    pub switches: Switches,
    pub skip_llvm_passes: bool,
    pub skip_instrumentation: bool,
    pub opt_level: Option<u8>,
}

/// The passes that can be disabled, in the order in which they run.
pub fn pass_names() -> Vec<&'static str> {
    Pass::VARIANTS.iter().copied().filter(|&name| name != "stress").chain([LLVM_PASSES]).collect()
}

impl Settings {
    /// Takes names from [`pass_names`].
    pub fn disable_passes(&mut self, names: &[String]) {
        self.switches.disabled.extend(names.iter().filter_map(|name| name.parse::<Pass>().ok()));
        self.skip_llvm_passes |= names.iter().any(|name| name == LLVM_PASSES);
        self.skip_instrumentation |= names.iter().any(|name| name == INSTRUMENTATION);
    }

    pub(crate) fn may_inline(&self, method: &str) -> bool {
        !self.excluded.iter().any(|pattern| pattern.matches(method))
    }

    fn llvm_pipeline(&self, function: &Function) -> Pipeline {
        if self.skip_llvm_passes {
            return Pipeline::Off;
        }
        if self.switches.is_instrumented {
            return Pipeline::Straight;
        }
        match self.opt_level {
            None => Pipeline::for_function(function),
            Some(1) => Pipeline::Straight,
            Some(2) => Pipeline::Loops,
            Some(_) => Pipeline::Thorough,
        }
    }
}

/// A point at which the IR can be looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Step {
    #[strum(to_string = "parsed")]
    Parsed,
    #[strum(to_string = "{0}")]
    After(Pass),
}

/// Runs the front end and the optimizer. `notes` gets their decisions, even if they fail.
pub fn optimize(
    meta: &mut Metadata,
    target: &Target,
    settings: &Settings,
    notes: Option<&mut Notes>,
    mut observe: impl FnMut(Step, &Function, &Symbols),
) -> Result<Unit, Decline> {
    let root = meta.request().method;
    let osr_bci = meta.request().osr_bci;
    let parsed = tracing::debug_span!("parse").in_scope(|| {
        let place = InContext::of_root(meta, settings.switches.is_instrumented);
        lanner_frontend::parse_in_context(meta, root, osr_bci, place)
    });
    let mut function = parsed.map_err(|why| Decline::Unsupported(why.to_string()))?.function;
    observe(Step::Parsed, &function, meta);
    lanner_ir::verify(&function).map_err(|error| Decline::Crashed(format!("after parsing: {error}")))?;

    let support = target.config.support();
    let may_inline = |method: &str| settings.may_inline(method);
    let mut cx = Context::new(meta, &support, &settings.switches, &may_inline);
    if notes.is_some() {
        cx.notes = Some(Notes::default());
    }
    let verified =
        lanner_optimizer::optimize(&mut function, &mut cx, |pass, f, meta| observe(Step::After(pass), f, meta));
    if let Some(notes) = notes {
        *notes = cx.notes.take().unwrap_or_default();
    }
    verified.map_err(|error| Decline::Crashed(error.to_string()))?;
    let inlined = cx.inlined;

    let cfg = function.cfg();
    let instructions = cfg.order.iter().flat_map(|&block| &function[block].insts);
    if instructions.clone().count() > MAX_INSTRUCTIONS {
        return Err(Decline::TooLarge(format!("its IR has more than {MAX_INSTRUCTIONS} instructions")));
    }
    let counters = CounterLayout::new(instructions.filter_map(|&value| function[value].op.counted_site()));
    Ok(Unit {
        pipeline: settings.llvm_pipeline(&function),
        function,
        symbols: Symbols::clone(meta),
        root,
        is_osr: osr_bci.is_some(),
        inlined,
        counters,
        verify_all: settings.switches.verify_all,
        #[cfg(feature = "faults")]
        is_unguarded: settings.switches.plant == Some(lanner_optimizer::Plant::Unguarded),
        #[cfg(feature = "faults")]
        missing_barrier: match settings.switches.plant {
            Some(lanner_optimizer::Plant::Missing(kind)) => Some(kind.to_string()),
            _ => None,
        },
    })
}
