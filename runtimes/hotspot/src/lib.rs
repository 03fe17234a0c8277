//! The HotSpot runtime: turns optimized IR into code that JDK 25 accepts as an nmethod.
//!
//! `docs/hotspot.md` gives the contract.

mod array_loops;
mod collector;
mod config;
mod debug_info;
mod helpers;
mod lower;
mod object_file;
mod site;
mod x86_64;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::TargetMachine;
use lanner_ir::Function;
use lanner_llvm_backend::remarks::{self, Remarks};
use lanner_llvm_backend::{Diagnostics, Machine, Pipeline, debug_lines, llvm_error, run_passes};
use lanner_metadata::{MethodId, Symbols};
use lanner_orc_runtime::Emitter;
use lanner_profile::CounterLayout;
use lanner_protocol::Code;
use serde::{Deserialize, Serialize};

pub use crate::collector::Collector;
pub use crate::config::Config;
use crate::helpers::Helpers;
pub use crate::x86_64::{Cpu, stubs};

/// Light, since the helpers' bodies are already as they should be. It must move nothing over a statepoint.
const AFTER_STATEPOINTS: &str = "always-inline,globaldce,function(early-cse,instcombine,simplifycfg<no-speculate-blocks>,\
     jump-threading,simplifycfg<no-speculate-blocks>)";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Backend(#[from] lanner_llvm_backend::Error),
    #[error("its frame of {0} bytes is too large for the VM")]
    FrameTooLarge(u32),
    #[error("LLVM's output breaks the VM's contract: {0}")]
    Contract(String),
}

type Result<T> = std::result::Result<T, Error>;

/// A function with all that the rest of its compilation needs: nothing after this asks the VM.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unit {
    pub function: Function,
    pub symbols: Symbols,
    pub root: MethodId,
    pub is_osr: bool,
    pub inlined: Vec<MethodId>,
    /// It is empty unless the function is instrumented.
    pub counters: CounterLayout,
    pub pipeline: Pipeline,
    /// Also check the rules that cost time.
    pub verify_all: bool,
    /// A planted fault: LLVM runs without the guards against its own bugs and against races.
    #[cfg(feature = "faults")]
    pub is_unguarded: bool,
    /// A planted fault: the kind of barrier to leave out, as `ll/barriers/missing.ll` names it.
    #[cfg(feature = "faults")]
    pub missing_barrier: Option<String>,
}

/// A point at which the LLVM IR can be looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Lowered,
    Optimized,
    Final,
}

/// How code came about. Its lines are those of [`debug_lines`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Explanation {
    /// From LLVM's optimizer, each as `FILE:LINE:COLUMN: TEXT`.
    pub remarks: Vec<String>,
    /// LLVM's object, with a DWARF line table.
    pub object: Vec<u8>,
    /// Where the object's text starts in the code.
    pub text_start: u32,
}

/// Compiles for one VM on one machine.
pub struct Backend {
    config: Config,
    helpers: Helpers,
    machine: TargetMachine,
    emitter: Emitter,
    explains: bool,
}

impl Backend {
    pub fn new(config: &Config, machine: &Machine) -> Result<Backend> {
        lanner_llvm_backend::set_options(&x86_64::llvm_options(machine));
        x86_64::register_assembler();
        let helpers = Helpers::new(config, x86_64::has_wide_scans(config, machine))?;
        let emitter = Emitter::new(machine)?;
        Ok(Backend { config: config.clone(), helpers, machine: machine.create()?, emitter, explains: false })
    }

    /// One that also gives an [`Explanation`]. LLVM makes remarks only if this is the process's first.
    pub fn explaining(config: &Config, machine: &Machine) -> Result<Backend> {
        lanner_llvm_backend::set_options(&[&x86_64::llvm_options(machine), remarks::OPTIONS].concat());
        Ok(Backend { explains: true, ..Backend::new(config, machine)? })
    }

    /// Leaves the code's assumptions to the caller.
    pub fn compile(&self, unit: &Unit, observe: impl FnMut(Stage, &Module)) -> Result<Code> {
        self.compile_and_explain(unit, observe).map(|(code, _)| code)
    }

    pub fn compile_and_explain(
        &self,
        unit: &Unit,
        mut observe: impl FnMut(Stage, &Module),
    ) -> Result<(Code, Option<Explanation>)> {
        let context = Context::create();
        let diagnostics = Diagnostics::watch(&context);
        let stage = |name: &str| tracing::debug_span!("llvm", stage = name).entered();

        let span = stage("lower");
        let module = self.helpers.early(&context, &lower::helpers(&unit.function, &self.config))?;
        if self.explains {
            debug_lines::request(&module);
        }
        let mut runtime = lower::HotSpot::new(&self.config, unit, x86_64::packs_small_lanes(&self.machine));
        lanner_llvm_backend::lower(&context, &module, &unit.function, &mut runtime)?;
        let function = module.get_function(&lower::FUNCTION.to_string_lossy());
        let may_fault = function.filter(|_| runtime.may_fault());
        if let Some(function) = function.filter(|_| runtime.gives_up_avx512()) {
            x86_64::faults::limit_encodings(function, &self.machine);
        }
        observe(Stage::Lowered, &module);
        module.verify().map_err(llvm_error)?;
        drop(span);

        let remarks = self.explains.then(|| Remarks::watch(&context, &diagnostics));
        let optimize = Pipeline::run;
        #[cfg(feature = "faults")]
        let optimize = if unit.is_unguarded { Pipeline::run_unguarded } else { optimize };
        stage("optimize").in_scope(|| optimize(unit.pipeline, &module, &self.machine))?;
        let remarks = remarks.map(Remarks::finish);
        observe(Stage::Optimized, &module);
        function.map_or(Ok(()), lanner_llvm_backend::check_no_addresses)?;

        let span = stage("statepoints");
        let register_bits = x86_64::vector_bits(&self.config, runtime.gives_up_avx512());
        if let Some(function) = may_fault {
            x86_64::faults::use_plain_moves(function, !runtime.gives_up_avx512())?;
        }
        if let Some(function) = function {
            x86_64::widening::split_widened_loads(function, register_bits)?;
            lanner_llvm_backend::sink_offsets(function);
        }
        run_passes(&module, "function(dce),rewrite-statepoints-for-gc", &self.machine)?;
        if let Some(function) = function.filter(|_| self.config.narrow_references != 0) {
            x86_64::null_checks::prepare_for_folding(&module, function);
        }
        let declared: Vec<_> =
            module.get_functions().map(|function| function.get_name().to_string_lossy().into_owned()).collect();
        let helpers = &self.helpers;
        #[cfg(feature = "faults")]
        let faulty = unit.missing_barrier.as_ref().map(|kind| helpers.without_barrier(kind));
        #[cfg(feature = "faults")]
        let helpers = faulty.as_ref().unwrap_or(helpers);
        let late = helpers.late(&context, &declared)?;
        module.link_in_module(late).map_err(llvm_error)?;
        lanner_llvm_backend::define_permutes(&module)?;
        run_passes(&module, AFTER_STATEPOINTS, &self.machine)?;
        if let Some(function) = function {
            if register_bits < 512 {
                x86_64::mask_phis::widen_mask_phis(function)?;
            }
            lanner_llvm_backend::divide_long_blocks(function);
        }
        observe(Stage::Final, &module);
        if unit.verify_all {
            run_passes(&module, "verify,function(verify<safepoint-ir>)", &self.machine)?;
            function.map_or(Ok(()), lanner_llvm_backend::check_addresses_end_at_safepoints)?;
        }
        drop(span);

        let object = stage("emit").in_scope(|| self.emitter.emit(module, lower::FUNCTION))?;
        diagnostics.check()?;
        let (code, text_start) = x86_64::patch(&self.config, unit, &runtime.finish(), &object)?;
        Ok((code, remarks.map(|remarks| Explanation { remarks, object, text_start })))
    }
}
