//! The target machine, and LLVM's process-wide state.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::rc::Rc;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::{CodeModel, RelocMode, Target, TargetMachine, TargetTriple};
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use llvm_sys::{LLVMDiagnosticSeverity, core};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub triple: String,
    pub cpu: String,
    /// As LLVM writes them: `+avx2,-avx512f`. Later ones win.
    pub features: String,
}

impl Machine {
    pub fn host(triple: &str) -> Machine {
        let text = |it: inkwell::support::LLVMString| it.to_string_lossy().into_owned();
        // LLVM lists them in hash order, which must not reach a recording.
        let features = text(TargetMachine::get_host_cpu_features());
        let mut features: Vec<_> = features.split(',').collect();
        features.sort_unstable();
        Machine { triple: triple.into(), cpu: text(TargetMachine::get_host_cpu_name()), features: features.join(",") }
    }

    pub fn create(&self) -> Result<TargetMachine> {
        Target::initialize_x86(&Default::default());
        let triple = TargetTriple::create(&self.triple);
        let target = Target::from_triple(&triple).map_err(|error| Error::Llvm(error.to_string()))?;
        let level = OptimizationLevel::Default;
        (target.create_target_machine(&triple, &self.cpu, &self.features, level, RelocMode::PIC, CodeModel::Small))
            .ok_or_else(|| Error::Llvm(format!("it has no target machine for {}", self.triple)))
    }
}

/// Only the first call in a process counts.
pub fn set_options(options: &[&CStr]) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let words: Vec<_> = [c"lanner"].iter().chain(options).map(|it| it.as_ptr()).collect();
        // SAFETY: `words` holds that many C strings, which outlive the call.
        unsafe { llvm_sys::support::LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) }
    });
}

pub fn parse_module<'ctx>(context: &'ctx Context, text: &str) -> Result<Module<'ctx>> {
    let text = format!("{text}\0");
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "lanner");
    context.create_module_from_ir(buffer).map_err(|error| Error::Llvm(error.to_string()))
}

/// Collects a context's errors. Without this LLVM exits on one; with it LLVM goes on, and still returns an object.
pub struct Diagnostics<'ctx> {
    context: &'ctx Context,
    errors: Rc<RefCell<Vec<String>>>,
}

impl<'ctx> Diagnostics<'ctx> {
    pub fn watch(context: &'ctx Context) -> Self {
        extern "C" fn note(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            // SAFETY: LLVM passes a live diagnostic, and the pointer given below, which `drop` withdraws in time.
            unsafe {
                if matches!(core::LLVMGetDiagInfoSeverity(info), LLVMDiagnosticSeverity::LLVMDSError) {
                    let text = core::LLVMGetDiagInfoDescription(info);
                    let errors = &*errors.cast::<RefCell<Vec<String>>>();
                    errors.borrow_mut().push(CStr::from_ptr(text).to_string_lossy().into_owned());
                    core::LLVMDisposeMessage(text);
                }
            }
        }
        let errors = Rc::<RefCell<Vec<String>>>::default();
        // SAFETY: the context is live, and `errors` stays at its address until `drop` removes the handler.
        unsafe {
            core::LLVMContextSetDiagnosticHandler(context.raw(), Some(note), Rc::as_ptr(&errors).cast_mut().cast())
        };
        Diagnostics { context, errors }
    }

    pub fn check(&self) -> Result<()> {
        self.errors.borrow().first().map_or(Ok(()), |error| Err(Error::Llvm(error.clone())))
    }
}

impl Drop for Diagnostics<'_> {
    fn drop(&mut self) {
        // SAFETY: the borrowed context is still live.
        unsafe { core::LLVMContextSetDiagnosticHandler(self.context.raw(), None, std::ptr::null_mut()) }
    }
}
