//! The target machine, and LLVM's process-wide state.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::rc::Rc;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::{CodeModel, RelocMode, Target, TargetMachine, TargetTriple};
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use llvm_sys::{LLVMDiagnosticSeverity, core};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, llvm_error, workarounds};

include!(concat!(env!("OUT_DIR"), "/back_ends.rs"));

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
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(register_back_ends);
        // Where there are shared libraries, the code may go into one.
        let is_hosted = ["linux", "bsd", "apple", "windows"].iter().any(|it| self.triple.contains(it));
        let relocation = if is_hosted { RelocMode::PIC } else { RelocMode::Default };
        let model = if self.triple.starts_with("x86_64") { CodeModel::Small } else { CodeModel::Default };
        let triple = TargetTriple::create(&self.triple);
        let target = Target::from_triple(&triple).map_err(llvm_error)?;
        let level = OptimizationLevel::Default;
        (target.create_target_machine(&triple, &self.cpu, &self.features, level, relocation, model))
            .ok_or_else(|| Error::Llvm(format!("it has no target machine for {}", self.triple)))
    }
}

/// Adds those that avoid LLVM's bugs. Only the first call in a process counts.
pub fn set_options(options: &[&CStr]) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let words: Vec<_> =
            [c"lanner"].iter().chain(workarounds::OPTIONS).chain(options).map(|it| it.as_ptr()).collect();
        // SAFETY: `words` holds that many C strings, which outlive the call.
        unsafe { llvm_sys::support::LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) }
    });
}

/// inkwell's own way leaks the text.
pub fn parse_module<'ctx>(context: &'ctx Context, text: &str) -> Result<Module<'ctx>> {
    let (mut module, mut error) = (null_mut(), null_mut());
    // SAFETY: the buffer is a copy of `text`, which the parser only borrows. It sets either a module, which is then
    // ours, or a message.
    unsafe {
        let buffer =
            core::LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"lanner".as_ptr());
        let failed = llvm_sys::ir_reader::LLVMParseIRInContext2(context.raw(), buffer, &mut module, &mut error) != 0;
        core::LLVMDisposeMemoryBuffer(buffer);
        if failed { Err(Error::Llvm(take_message(error))) } else { Ok(Module::new(module)) }
    }
}

/// # Safety
/// `message` is one that LLVM made for the caller to dispose of.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: it is a C string until it is disposed of.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        core::LLVMDisposeMessage(message);
        text
    }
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
                    let errors = &*errors.cast::<RefCell<Vec<String>>>();
                    errors.borrow_mut().push(take_message(core::LLVMGetDiagInfoDescription(info)));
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
        unsafe { core::LLVMContextSetDiagnosticHandler(self.context.raw(), None, null_mut()) }
    }
}
