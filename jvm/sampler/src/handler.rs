//! The signal handler, which finds out what its thread was doing.
//!
//! It and everything that it calls must not lock, allocate, panic or fault. Its only call into the C library is
//! `pthread_getspecific`, so it leaves `errno` alone. The lints below keep out the operations that can panic.

#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::time::Duration;

use lanner_vm_structs::read;

use crate::Place;
use crate::buffer::{Buffer, End, Sample};
use crate::layout::Layout;
use crate::walk::{Registers, ThreadStack, Walker};

/// What a thread's name says about it. Its timer's signal carries this as its value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub enum Role {
    /// The values are arbitrary, and tell the sampler's timers from the application's.
    Other = 0x4c61_6e00,
    Collector,
    Compiler,
    /// The thread that runs the VM's operations, of which some are collections.
    VmOperations,
}

/// All that the handler uses.
pub struct Target {
    pub layout: Arc<Layout>,
    pub buffer: Buffer,
}

static TARGET: AtomicPtr<Target> = AtomicPtr::new(null_mut());
static RUNNING_HANDLERS: AtomicUsize = AtomicUsize::new(0);

/// Handlers record samples for as long as this exists.
pub struct Enabled(Arc<Target>);

impl Enabled {
    pub fn new(target: Arc<Target>) -> Enabled {
        TARGET.store(Arc::as_ptr(&target).cast_mut(), Ordering::SeqCst);
        Enabled(target)
    }
}

impl Drop for Enabled {
    fn drop(&mut self) {
        TARGET.store(null_mut(), Ordering::SeqCst);
        for _ in 0..1000 {
            if RUNNING_HANDLERS.load(Ordering::SeqCst) == 0 {
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        // A debugger may hold a thread in the handler forever, and a leak is better than a hang.
        std::mem::forget(self.0.clone());
    }
}

pub extern "C" fn handle(_signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    if info.is_null() || context.is_null() {
        return;
    }
    // SAFETY: the kernel passes a whole `siginfo_t`, and any bits are a valid value.
    let (code, value) = unsafe { ((*info).si_code, (*info).si_value().sival_ptr as usize) };
    if code != libc::SI_TIMER {
        return;
    }
    let roles = [Role::Other, Role::Collector, Role::Compiler, Role::VmOperations];
    let Some(role) = roles.into_iter().find(|&role| role as usize == value) else { return };

    RUNNING_HANDLERS.fetch_add(1, Ordering::SeqCst);
    // SAFETY: `Enabled` keeps the target alive until every handler that may have seen it has ended.
    if let Some(target) = unsafe { TARGET.load(Ordering::SeqCst).as_ref() } {
        // SAFETY: the kernel passes a `ucontext_t` to a handler that has `SA_SIGINFO`.
        let registers = unsafe { Registers::interrupted(context.cast()) };
        target.buffer.add(|sample| record(&target.layout, role, &registers, sample));
    }
    RUNNING_HANDLERS.fetch_sub(1, Ordering::SeqCst);
}

fn record(layout: &Layout, role: Role, registers: &Registers, sample: &mut Sample) {
    sample.frames.truncate(0);
    sample.end = End::Complete;
    // SAFETY: the VM never frees the object that describes its heap.
    let (is_collecting, collections) = unsafe { (read::<u8>(layout.is_collecting) != 0, read(layout.collections)) };
    sample.collections = collections;

    // SAFETY: the key is in use. Unlike a thread-local variable of a library, reading it never allocates.
    let thread = unsafe { libc::pthread_getspecific(layout.thread.key) } as usize;
    if thread == 0 {
        sample.place = Place::Native;
        return;
    }
    // SAFETY: a thread clears its key before its `Thread` is freed, and a C++ object starts with its vtable.
    let is_java_thread = layout.thread.java_vtables.contains(&unsafe { read(thread) });
    match role {
        Role::Compiler => sample.place = Place::Compiler,
        // SAFETY: this is the current thread, and its vtable is a `JavaThread`'s.
        _ if is_java_thread => unsafe { record_java_thread(layout, thread, registers, sample) },
        Role::Collector => sample.place = Place::Collector,
        Role::VmOperations if is_collecting => sample.place = Place::Collector,
        Role::VmOperations | Role::Other => sample.place = Place::Vm,
    }
}

/// # Safety
///
/// `thread` must be the current thread's `JavaThread`.
unsafe fn record_java_thread(layout: &Layout, thread: usize, registers: &Registers, sample: &mut Sample) {
    let (fields, frame) = (&layout.thread, &layout.frame);
    // SAFETY: each offset that is passed is that of a pointer or a size in a `JavaThread`.
    let word = |offset: usize| unsafe { read::<usize>(thread.wrapping_add(offset)) };
    let anchor = |offset: usize| word(fields.anchor.wrapping_add(offset));
    // SAFETY: the state is an `int` in a `JavaThread`.
    let state = unsafe { read::<i32>(thread.wrapping_add(fields.state)) };
    let is_in_java = state == fields.in_java;
    sample.place = if is_in_java && layout.code_cache.contains(registers.pc) {
        Place::Java
    } else if state == fields.in_native {
        Place::Native
    } else {
        Place::Vm
    };

    let last_java_sp = anchor(frame.anchor_sp);
    if !is_in_java && last_java_sp == 0 {
        return;
    }
    // Native code may run on a stack of its own, and then only the anchor points into the thread's.
    let base = word(fields.stack_base);
    let whole_stack = base.saturating_sub(word(fields.stack_size))..base;
    let Some(top) = [registers.sp, last_java_sp].into_iter().find(|sp| whole_stack.contains(sp)) else {
        sample.end = End::Broken;
        return;
    };
    // SAFETY: the thread is using all of its stack from `top` to the base.
    let stack = unsafe { ThreadStack::new(top, base) };
    let mut walker = Walker::new(layout, stack, word(fields.continuation_entry), &mut sample.frames);
    let last_java_frame = stack.anchored_frame(anchor(frame.anchor_pc), last_java_sp, anchor(frame.anchor_fp));
    sample.end = match last_java_frame {
        Some(last_java_frame) if !is_in_java => walker.walk(last_java_frame),
        _ => walker.walk_interrupted(registers, last_java_frame),
    };
}
