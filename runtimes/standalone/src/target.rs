//! The targets, and what each needs so that Java's arithmetic and its C compilers' conventions hold.

use inkwell::targets::{TargetMachine, TargetTriple};
use lanner_classfile::IntrinsicTest;
use lanner_frontend::intrinsics::table::Row;
use lanner_frontend::intrinsics::{Intrinsic, MathOp, ObjectOp, Support};
use lanner_ir::{Binary, Unary};
use lanner_llvm_backend::{BACK_ENDS, Machine};
use lanner_metadata::Kind;

use crate::{Error, Result};

/// LLVM's name for a back end, and triples of it.
const TRIPLES: &[(&str, &str)] = &[
    ("AArch64", "aarch64-unknown-linux-gnu aarch64_be-unknown-linux-gnu aarch64-apple-darwin aarch64-pc-windows-msvc"),
    ("AMDGPU", "amdgcn-amd-amdhsa"),
    ("ARM", "armv7-unknown-linux-gnueabihf armeb-unknown-linux-gnueabi thumbv6m-unknown-none-eabi"),
    ("AVR", "avr-unknown-unknown"),
    ("BPF", "bpfel-unknown-none bpfeb-unknown-none"),
    ("Hexagon", "hexagon-unknown-linux-musl"),
    ("Lanai", "lanai-unknown-unknown"),
    ("LoongArch", "loongarch64-unknown-linux-gnu loongarch32-unknown-elf"),
    ("M68k", "m68k-unknown-linux-gnu"),
    ("Mips", "mips-unknown-linux-gnu mips64el-unknown-linux-gnuabi64"),
    ("MSP430", "msp430-unknown-elf"),
    ("NVPTX", "nvptx64-nvidia-cuda"),
    ("PowerPC", "powerpc-unknown-linux-gnu powerpc64-unknown-linux-gnu powerpc64le-unknown-linux-gnu"),
    ("RISCV", "riscv64-unknown-linux-gnu riscv32-unknown-elf"),
    ("Sparc", "sparc-unknown-linux-gnu sparcv9-unknown-linux-gnu"),
    ("SPIRV", "spirv64-unknown-unknown"),
    ("SystemZ", "s390x-unknown-linux-gnu"),
    ("VE", "ve-unknown-linux-gnu"),
    ("WebAssembly", "wasm32-unknown-unknown wasm32-unknown-wasi wasm64-unknown-unknown"),
    ("X86", "x86_64-unknown-linux-gnu x86_64-apple-darwin x86_64-pc-windows-msvc i686-unknown-linux-gnu"),
    ("XCore", "xcore-unknown-unknown"),
    ("Xtensa", "xtensa-unknown-elf"),
];

/// At least one triple for each back end of the installed LLVM, with the back end's name.
pub fn listed_targets() -> Vec<(String, &'static str)> {
    let triples =
        |name: &str| TRIPLES.iter().find(|known| known.0 == name).map_or(name.to_lowercase(), |known| known.1.into());
    BACK_ENDS
        .iter()
        .flat_map(|&name| triples(name).split(' ').map(|triple| (triple.into(), name)).collect::<Vec<_>>())
        .collect()
}

pub struct Target {
    pub(crate) machine: Machine,
}

impl Target {
    /// This machine's triple by default. The default processor is the oldest that the system's C compilers assume.
    pub fn new(triple: Option<&str>, cpu: Option<&str>) -> Result<Target> {
        let text = |triple: TargetTriple| triple.as_str().to_string_lossy().into_owned();
        let host = text(TargetMachine::get_default_triple());
        let triple = text(TargetMachine::normalize_triple(&TargetTriple::create(triple.unwrap_or(&host))));
        let arch = triple.split('-').next().unwrap_or_default();
        let machine = match cpu {
            Some("native") if host.split('-').next() == Some(arch) => Machine::host(&triple),
            Some("native") => return Err(Error::Refused(format!("--cpu native does not fit the target {triple}"))),
            _ => {
                let (default, features) = baseline(arch, &triple, cpu.is_some());
                Machine { cpu: cpu.unwrap_or(default).into(), features: features.into(), triple }
            }
        };
        match machine.create() {
            Ok(_) => Ok(Target { machine }),
            Err(_) => {
                Err(Error::Refused(format!("LLVM has no target {}; `lanner targets` lists some", machine.triple)))
            }
        }
    }

    pub fn triple(&self) -> &str {
        &self.machine.triple
    }

    fn is_arm64(&self) -> bool {
        self.triple().starts_with("aarch64") || self.triple().starts_with("arm64")
    }

    pub(crate) fn support(&self) -> Support {
        let Machine { cpu, features, .. } = &self.machine;
        let rounding = self.is_arm64() || features.contains("+sse4.1") || cpu.starts_with("x86-64-v");
        // C's `fma` is exact by definition. Its `sin` is not, so the JDK's own bytecode is compiled for those.
        Support { fused_multiply_add: true, rounding, math_routines: Vec::new(), ..Support::default() }
    }

    pub(crate) fn intrinsics(&self) -> IntrinsicTest {
        fn find(class: &str, name: &str, descriptor: &str) -> Option<Intrinsic> {
            Row::find(class, name, descriptor)?.intrinsic
        }
        if self.is_arm64() || self.triple().starts_with("x86_64") {
            |class, name, descriptor| find(class, name, descriptor).is_some_and(suits_x86_64_and_arm64)
        } else {
            |class, name, descriptor| find(class, name, descriptor).is_some_and(suits_any_target)
        }
    }
}

fn suits_any_target(intrinsic: Intrinsic) -> bool {
    matches!(
        intrinsic,
        Intrinsic::Math(MathOp::Unary(Unary::Abs | Unary::Sqrt) | MathOp::Binary(Binary::CopySign))
            | Intrinsic::Math(MathOp::ToIntegral(_) | MathOp::FusedMultiplyAdd(_))
            | Intrinsic::StrictMath(MathOp::Unary(Unary::Sqrt))
            | Intrinsic::Object(ObjectOp::Clone)
            | Intrinsic::Integer(_)
            | Intrinsic::Float(_)
            | Intrinsic::Box(Kind::Int | Kind::Long)
    )
}

/// Elsewhere the additional ones may become calls of functions that few C libraries have.
fn suits_x86_64_and_arm64(intrinsic: Intrinsic) -> bool {
    use Binary::{Max, Min, MulHigh, UnsignedMulHigh};
    suits_any_target(intrinsic)
        || matches!(intrinsic, Intrinsic::Math(MathOp::Binary(Min | Max | MulHigh | UnsignedMulHigh)))
}

/// The default processor, and the features.
fn baseline(arch: &str, triple: &str, has_cpu: bool) -> (&'static str, &'static str) {
    let is_linux = triple.contains("linux");
    match arch {
        "x86_64" => ("x86-64", ""),
        // The x87 rounds twice.
        "i386" | "i486" | "i586" | "i686" => ("pentium4", "+sse2"),
        "riscv64" | "riscv32" if is_linux && !has_cpu => ("", "+m,+a,+f,+d,+c"),
        "loongarch64" => ("", "+d"),
        "amdgcn" => ("gfx900", ""),
        "avr" => ("atmega328p", ""),
        // Earlier versions have no signed division.
        "bpf" | "bpfel" | "bpfeb" => ("v4", ""),
        _ if arch.starts_with("arm64") => ("", ""),
        // NEON takes subnormal floats for zero.
        _ if arch.starts_with("arm") || arch.starts_with("thumb") => {
            ("", if triple.ends_with("hf") && is_linux && !has_cpu { "+vfp3d16,-neon,-d32" } else { "-neon" })
        }
        _ => ("", ""),
    }
}
