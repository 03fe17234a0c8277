//! The half of a compilation that asks the VM: from a request to optimized IR.

use lanner_hotspot::{Config, Unit};
use lanner_ir::Function;
use lanner_ir::analysis::Cfg;
use lanner_llvm_backend::{Machine, Pipeline};
use lanner_metadata::{Metadata, Symbols};
use lanner_optimizer::notes::Notes;
use lanner_optimizer::{Context, Pass, Plant, Switches};
use serde::{Deserialize, Serialize};

use crate::Decline;
use crate::pattern::Pattern;

/// LLVM would only spend the whole deadline on more.
const MAX_INSTRUCTIONS: usize = 20_000;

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
    /// Not to be inlined.
    pub excluded: Vec<Pattern>,
    pub switches: Switches,
    pub skip_llvm_passes: bool,
    pub opt_level: Option<u8>,
}

/// A point at which the IR can be looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Step {
    #[strum(to_string = "parsed")]
    Parsed,
    #[strum(to_string = "{0}")]
    After(Pass),
}

pub fn optimize(
    meta: &mut Metadata,
    target: &Target,
    settings: &Settings,
    notes: Option<&mut Notes>,
    mut observe: impl FnMut(Step, &Function, &Symbols),
) -> Result<Unit, Decline> {
    let (root, osr_bci) = (meta.request().method, meta.request().osr_bci);
    let parsed = tracing::debug_span!("parse").in_scope(|| lanner_frontend::parse(meta, root, osr_bci));
    let mut function = parsed.map_err(|why| Decline::Unsupported(why.to_string()))?;
    observe(Step::Parsed, &function, meta);
    lanner_ir::verify(&function).map_err(|error| Decline::Crashed(format!("after parsing: {error}")))?;

    let (support, may_inline) =
        (target.config.support(), |name: &str| !settings.excluded.iter().any(|it| it.matches(name)));
    let mut cx = Context::new(meta, &support, &settings.switches, &may_inline);
    cx.notes = notes.is_some().then(Notes::default);
    let verified =
        lanner_optimizer::optimize(&mut function, &mut cx, |pass, f, meta| observe(Step::After(pass), f, meta));
    if let Some((wanted, taken)) = notes.zip(cx.notes.take()) {
        *wanted = taken;
    }
    verified.map_err(|error| Decline::Crashed(error.to_string()))?;
    let inlined = cx.inlined;
    let size: usize = Cfg::new(&function).order.iter().map(|&block| function[block].insts.len()).sum();
    if size > MAX_INSTRUCTIONS {
        return Err(Decline::Unsupported(format!("its IR has more than {MAX_INSTRUCTIONS} instructions")));
    }
    let pipeline = match settings.opt_level {
        _ if settings.skip_llvm_passes => Pipeline::Off,
        None => Pipeline::for_function(&function),
        Some(1) => Pipeline::Straight,
        Some(2) => Pipeline::Loops,
        Some(_) => Pipeline::Thorough,
    };
    Ok(Unit {
        function,
        symbols: Symbols::clone(meta),
        root,
        is_osr: osr_bci.is_some(),
        inlined,
        pipeline,
        verify_all: settings.switches.verify_all,
        is_unguarded: settings.switches.plant == Some(Plant::Unguarded),
    })
}
