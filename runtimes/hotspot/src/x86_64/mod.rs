//! All that is specific to x86-64: the calling convention, the patcher and the stubs.

/// Appends instructions, in Intel syntax, to an [`assembler::Assembler`].
macro_rules! asm {
    ($assembler:expr; $($code:tt)*) => {{
        let assembler: &mut $crate::x86_64::assembler::Assembler = $assembler;
        dynasmrt::dynasm!(assembler; .arch x64; $($code)*);
    }};
}

mod assembler;
mod barrier_stubs;
mod colour_marks;
pub mod convention;
mod cpu;
mod entry;
pub mod faults;
mod link;
pub mod mask_phis;
pub mod null_checks;
mod patcher;
mod stubs;
pub mod widening;

use std::ffi::CStr;
use std::sync::Once;

pub use cpu::Cpu;
use inkwell::targets::TargetMachine;
use lanner_llvm_backend::Machine;
use lanner_protocol::Location;
pub use patcher::{patch, patch_size};
pub use stubs::stubs;

use crate::Config;

const LLVM_OPTIONS: &[&CStr] = &[
    // The stack pointer must not move after the prologue, which must come first.
    c"-no-x86-call-frame-opt",
    c"-enable-shrink-wrap=false",
    c"-enable-implicit-null-checks",
    // A state's values stay where the register allocator has them, and are not copied to slots at every call.
    c"-use-registers-for-deopt-values",
    // So do references, up to the number of results that an instruction can tie to its operands.
    c"-max-registers-for-gc-values=15",
    c"-fixup-allow-gcptr-in-csr",
    // Without this, those run out of registers.
    c"-restrict-statepoint-remat",
    // Otherwise CodeGenPrepare starts again after each change, which is quadratic.
    c"-cgpp-huge-func=0",
    // A reference that lives across many slow paths otherwise becomes one range, which the register allocator splits
    // in quadratic time. The default is 256.
    c"-large-interval-freq-threshold=16",
    // The schedulers compare each pair of this many accesses in a block. The default is 1,000.
    c"-dag-maps-huge-region=128",
    // It copies a whole loop to save one comparison.
    c"-simple-loop-unswitch-inject-invariant-conditions=false",
    // It turns `min` and `max` in loops back into unpredictable branches.
    c"-x86-cmov-converter=false",
    // Otherwise each copy of a loop that keeps a guard also keeps the loop's own test.
    c"-unroll-runtime-multi-exit",
    // A wrong guess costs more at an indirect jump than in a few comparisons. The default is 4.
    c"-min-jump-table-entries=8",
    // The terms of a floating-point sum may then be computed in vectors. They are still added in their order.
    c"-force-ordered-reductions",
    // Guards that share an exit are cheaper as two branches than as one on both conditions.
    c"-x86-br-merging-base-cost=-1",
];

/// These cannot cache the decoded form of a jump that touches a 32-byte boundary.
const HAS_JUMP_ERRATUM: [&str; 4] = ["skylake", "skylake-avx512", "cascadelake", "cooperlake"];

pub fn llvm_options(machine: &Machine) -> Vec<&'static CStr> {
    let padding = HAS_JUMP_ERRATUM.contains(&&*machine.cpu).then_some(c"-x86-branches-within-32B-boundaries");
    LLVM_OPTIONS.iter().copied().chain(padding).collect()
}

/// The barriers of the concurrent collectors are inline assembly, which LLVM can only read once it has this parser.
pub fn register_assembler() {
    static REGISTERED: Once = Once::new();
    // SAFETY: it takes nothing, and only sets an entry of LLVM's table of targets, which `Once` guards.
    REGISTERED.call_once(|| unsafe { llvm_sys::target::LLVMInitializeX86AsmParser() });
}

/// The width of the registers for vectors of integers. Code that may fault [mostly gives up AVX-512](faults).
pub fn vector_bits(config: &Config, gives_up_avx512: bool) -> u32 {
    match config.avx {
        0 | 1 => 128,
        3.. if !gives_up_avx512 => 512,
        _ => 256,
    }
}

/// Whether AVX-512, if it is in use, also compresses and expands lanes of bytes and shorts.
pub fn packs_small_lanes(machine: &TargetMachine) -> bool {
    machine.get_feature_string().to_string_lossy().contains("+avx512vbmi2")
}

/// These lower their clock for a while after any instruction on 64 bytes.
const SLOWS_FOR_AVX512: [&str; 3] = ["skylake-avx512", "cascadelake", "cooperlake"];

/// Whether a scan takes 64 bytes at a time. Scans of strings are all over a program, so they must not slow the rest.
pub fn has_wide_scans(config: &Config, machine: &Machine) -> bool {
    config.avx >= 3 && !SLOWS_FOR_AVX512.contains(&&*machine.cpu)
}

/// Its DWARF number.
pub const STACK_POINTER: u64 = 7;

/// From a DWARF number.
pub fn register(dwarf: u64) -> Option<Location> {
    Some(match dwarf {
        0..=7 => Location::Register([0, 2, 1, 3, 6, 7, 5, 4][dwarf as usize]),
        8..=15 => Location::Register(dwarf as u8),
        17..=32 => Location::FloatRegister(dwarf as u8 - 17),
        67..=82 => Location::FloatRegister(dwarf as u8 - 67 + 16),
        _ => return None,
    })
}
