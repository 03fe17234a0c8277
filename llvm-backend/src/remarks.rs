//! What LLVM's passes say about their decisions.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::rc::Rc;

use inkwell::context::Context;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use llvm_sys::{LLVMDiagnosticHandler, LLVMDiagnosticSeverity, core};

/// Without these among the process's options, LLVM makes no remarks.
pub const OPTIONS: &[&CStr] = &[
    c"-pass-remarks=loop-vectorize",
    c"-pass-remarks-missed=loop-vectorize",
    c"-pass-remarks-analysis=loop-vectorize",
];

struct Shared {
    texts: RefCell<Vec<String>>,
    /// The handler that was there before, and its argument.
    outer: (LLVMDiagnosticHandler, *mut c_void),
}

/// Collects a context's remarks, and passes its other diagnostics on.
pub struct Remarks<'ctx> {
    context: &'ctx Context,
    shared: Rc<Shared>,
}

impl<'ctx> Remarks<'ctx> {
    /// `_outer` watches the same context. The borrow makes it outlive the result.
    pub fn watch(context: &'ctx Context, _outer: &'ctx crate::Diagnostics) -> Self {
        extern "C" fn note(info: LLVMDiagnosticInfoRef, shared: *mut c_void) {
            // SAFETY: LLVM passes a live diagnostic, and the pointer given below, which `drop` withdraws in time.
            // A description is a C string until it is disposed of.
            unsafe {
                let shared = &*shared.cast::<Shared>();
                if matches!(core::LLVMGetDiagInfoSeverity(info), LLVMDiagnosticSeverity::LLVMDSRemark) {
                    let text = core::LLVMGetDiagInfoDescription(info);
                    shared.texts.borrow_mut().push(CStr::from_ptr(text).to_string_lossy().into_owned());
                    core::LLVMDisposeMessage(text);
                } else if let (Some(handler), argument) = shared.outer {
                    handler(info, argument);
                }
            }
        }
        let raw = context.raw();
        // SAFETY: the context is live, and `shared` stays at its address until `drop` removes the handler.
        unsafe {
            let outer = (core::LLVMContextGetDiagnosticHandler(raw), core::LLVMContextGetDiagnosticContext(raw));
            let shared = Rc::new(Shared { texts: RefCell::default(), outer });
            core::LLVMContextSetDiagnosticHandler(raw, Some(note), Rc::as_ptr(&shared).cast_mut().cast());
            Remarks { context, shared }
        }
    }

    /// Each is `FILE:LINE:COLUMN: TEXT`.
    pub fn finish(self) -> Vec<String> {
        self.shared.texts.take()
    }
}

impl Drop for Remarks<'_> {
    fn drop(&mut self) {
        let (handler, argument) = self.shared.outer;
        // SAFETY: the borrowed context is still live, and so is the outer handler's owner.
        unsafe { core::LLVMContextSetDiagnosticHandler(self.context.raw(), handler, argument) }
    }
}
