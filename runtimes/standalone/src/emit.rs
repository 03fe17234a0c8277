//! From a kernel to LLVM IR, assembly or an object. LLVM may crash on a rare target, so run this in a child process.

use std::ffi::CString;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::{FileType, TargetMachine};
use lanner_llvm_backend::{Diagnostics, Pipeline, run_passes};
use lanner_orc_runtime::Emitter;

use crate::{Error, Kernel, Result};

/// No guard may fail early, so `irce` splits off the iterations that need no bounds checks, for the vectorizer.
const PREPARE: &str = "always-inline,globaldce,ipsccp,function(sroa,early-cse,instcombine,simplifycfg,\
                      loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch<nontrivial>),instcombine,simplifycfg,irce),\
                      cgscc(inline,function-attrs),function(sroa)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Llvm,
    Assembly,
    Object,
}

pub struct Emitted {
    pub bytes: Vec<u8>,
    /// Assembly, if an object was asked for and LLVM has no writer for one.
    pub form: Form,
}

impl Kernel {
    /// Gives `work` the optimized module. `more` is LLVM text to add to it.
    pub(crate) fn with_module<T>(
        &self,
        more: &str,
        work: impl FnOnce(Module, &TargetMachine) -> Result<T>,
    ) -> Result<T> {
        lanner_llvm_backend::set_options(&[]);
        let (context, machine) = (Context::create(), self.target.machine.create()?);
        let diagnostics = Diagnostics::watch(&context);
        let module = self.lower(&context, &machine, more)?;
        run_passes(&module, PREPARE, &machine)?;
        Pipeline::Thorough.run(&module, &machine)?;
        let result = work(module, &machine);
        diagnostics.check()?;
        result
    }

    pub fn emit(&self, form: Form) -> Result<Emitted> {
        self.with_module("", |module, machine| {
            let write = |kind| machine.write_to_memory_buffer(&module, kind).map(|buffer| buffer.as_slice().to_vec());
            if form == Form::Llvm {
                return Ok(Emitted { bytes: module.to_string().into(), form });
            } else if form == Form::Object {
                if let Ok(orc) = Emitter::new(&self.target.machine) {
                    let symbol = CString::new(self.symbol.as_str()).unwrap_or_default();
                    return Ok(Emitted { bytes: orc.emit(module, &symbol)?, form });
                } else if let Ok(bytes) = write(FileType::Object) {
                    return Ok(Emitted { bytes, form });
                }
            }
            let bytes = write(FileType::Assembly)
                .map_err(|error| Error::Backend(lanner_llvm_backend::Error::Llvm(error.to_string())))?;
            Ok(Emitted { bytes, form: Form::Assembly })
        })
    }
}
