//! Machine code through ORC.
//!
//! For the JIT, ORC only emits an object ([`Emitter`]). That code runs in a JVM's code cache, so the HotSpot runtime
//! links it. ORC links only a kernel that is to run in this process ([`with_linked`]).

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use inkwell::module::Module;
use lanner_llvm_backend::{Error, Machine, Result};
use llvm_sys::core::{LLVMDisposeMemoryBuffer, LLVMGetBufferSize, LLVMGetBufferStart, LLVMSetDataLayout};
use llvm_sys::error::{
    LLVMConsumeError, LLVMCreateStringError, LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage,
};
use llvm_sys::orc2::{self, ee, lljit};
use llvm_sys::prelude::LLVMMemoryBufferRef;

/// An LLJIT that compiles modules to objects and links nothing: the code is for another process.
/// It is not `Send`, since threads that share an LLJIT corrupt it.
pub struct Emitter {
    jit: lljit::LLVMOrcLLJITRef,
    /// Boxed, since ORC holds its address.
    object: Box<RefCell<Vec<u8>>>,
}

impl Emitter {
    pub fn new(machine: &Machine) -> Result<Emitter> {
        let (jit, object) = (create_jit(machine)?, Box::<RefCell<Vec<u8>>>::default());
        // SAFETY: the JIT is live, and `object` lives as long as it does.
        unsafe {
            orc2::LLVMOrcExecutionSessionSetErrorReporter(
                lljit::LLVMOrcLLJITGetExecutionSession(jit),
                ignore,
                null_mut(),
            );
            let layer = lljit::LLVMOrcLLJITGetObjTransformLayer(jit);
            orc2::LLVMOrcObjectTransformLayerSetTransform(
                layer,
                capture,
                std::ptr::from_ref(&*object).cast_mut().cast(),
            );
        }
        Ok(Emitter { jit, object })
    }

    /// Compiles the module, which must define `symbol`, to a relocatable object.
    pub fn emit(&self, module: Module<'_>, symbol: &CStr) -> Result<Vec<u8>> {
        // SAFETY: ORC takes over the module, and has destroyed it by the time its tracker is removed, so within the
        // life of its context. With no compile threads, it works on this thread alone, and the thread-safe context
        // is only a lock.
        let outcome = unsafe {
            let module = hand_over(self.jit, module);
            let tracker = orc2::LLVMOrcJITDylibCreateResourceTracker(lljit::LLVMOrcLLJITGetMainJITDylib(self.jit));
            let outcome = check(lljit::LLVMOrcLLJITAddLLVMIRModuleWithRT(self.jit, tracker, module))
                .and_then(|()| check(lljit::LLVMOrcLLJITLookup(self.jit, &mut 0, symbol.as_ptr())));
            let removed = check(orc2::LLVMOrcResourceTrackerRemove(tracker));
            orc2::LLVMOrcReleaseResourceTracker(tracker);
            let session = lljit::LLVMOrcLLJITGetExecutionSession(self.jit);
            orc2::LLVMOrcSymbolStringPoolClearDeadEntries(orc2::LLVMOrcExecutionSessionGetSymbolStringPool(session));
            removed.map(|()| outcome)
        };
        let object = self.object.take();
        match outcome? {
            Err(error) if object.is_empty() => Err(error),
            _ => Ok(object),
        }
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: the JIT is live, and nothing uses it afterwards.
        drop(unsafe { check(lljit::LLVMOrcDisposeLLJIT(self.jit)) });
    }
}

/// Compiles the module for this process and links it there, with the C library. Gives `work` the address of `symbol`.
pub fn with_linked<T>(
    machine: &Machine,
    module: Module<'_>,
    symbol: &CStr,
    work: impl FnOnce(usize) -> T,
) -> Result<T> {
    let (jit, mut address) = (create_jit(machine)?, 0);
    // SAFETY: the JIT takes over the module, and is disposed of here, so within the life of the module's context.
    unsafe {
        let library = lljit::LLVMOrcLLJITGetMainJITDylib(jit);
        let result = check(lljit::LLVMOrcLLJITAddLLVMIRModule(jit, library, hand_over(jit, module)))
            .and_then(|()| check(lljit::LLVMOrcLLJITLookup(jit, &mut address, symbol.as_ptr())))
            .map(|()| work(address as usize));
        check(lljit::LLVMOrcDisposeLLJIT(jit)).and(result)
    }
}

/// Fails for a target that ORC does not support.
fn create_jit(machine: &Machine) -> Result<lljit::LLVMOrcLLJITRef> {
    let (target, mut jit) = (std::mem::ManuallyDrop::new(machine.create()?), null_mut());
    // SAFETY: each builder takes over what it is given, starting with the target machine, which is not dropped here.
    unsafe {
        let builder = lljit::LLVMOrcCreateLLJITBuilder();
        let target = orc2::LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(target.as_mut_ptr());
        lljit::LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, target);
        lljit::LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, linking_layer, null_mut());
        check(lljit::LLVMOrcCreateLLJIT(&mut jit, builder))?;
    }
    Ok(jit)
}

/// # Safety
/// `jit` is live, and destroys the result before the module's context ends.
unsafe fn hand_over(jit: lljit::LLVMOrcLLJITRef, module: Module<'_>) -> orc2::LLVMOrcThreadSafeModuleRef {
    let module = std::mem::ManuallyDrop::new(module).as_mut_ptr();
    // SAFETY: the module is ours to give, and the thread-safe module keeps its own share of the lock.
    unsafe {
        // LLJIT accepts only its own layout, which has no non-integral pointers.
        LLVMSetDataLayout(module, lljit::LLVMOrcLLJITGetDataLayoutStr(jit));
        let lock = orc2::LLVMOrcCreateNewThreadSafeContext();
        let module = orc2::LLVMOrcCreateNewThreadSafeModule(module, lock);
        orc2::LLVMOrcDisposeThreadSafeContext(lock);
        module
    }
}

/// # Safety
/// `error` is null or an error that nothing else consumes.
unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the caller hands over the error, and its message is a C string until it is disposed of.
    unsafe {
        let text = LLVMGetErrorMessage(error);
        let message = CStr::from_ptr(text).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(text);
        Err(Error::Llvm(message))
    }
}

/// Copies the object out, and fails so that ORC does not link it.
extern "C" fn capture(slot: *mut c_void, object: *mut LLVMMemoryBufferRef) -> LLVMErrorRef {
    // SAFETY: `slot` is the emitter's box. A transform that fails must dispose of the buffer and null it.
    unsafe {
        let bytes = std::slice::from_raw_parts(LLVMGetBufferStart(*object).cast(), LLVMGetBufferSize(*object));
        (*slot.cast::<RefCell<Vec<u8>>>()).replace(bytes.to_vec());
        LLVMDisposeMemoryBuffer(std::ptr::replace(object, null_mut()));
        LLVMCreateStringError(c"captured".as_ptr())
    }
}

extern "C" fn ignore(_: *mut c_void, error: LLVMErrorRef) {
    // SAFETY: a reporter owns the error that it is given.
    unsafe { LLVMConsumeError(error) }
}

extern "C" fn linking_layer(
    _: *mut c_void,
    session: orc2::LLVMOrcExecutionSessionRef,
    _: *const c_char,
) -> orc2::LLVMOrcObjectLayerRef {
    // SAFETY: ORC passes its live session.
    unsafe { ee::LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session) }
}
