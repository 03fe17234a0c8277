//! The processor that code is for: this one, or a level that a whole fleet has.

use lanner_llvm_backend::Machine;

use crate::Config;

const TRIPLE: &str = "x86_64-unknown-linux-gnu";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::VariantNames,
)]
pub enum Cpu {
    #[strum(serialize = "x86-64-v2")]
    V2,
    #[strum(serialize = "x86-64-v3")]
    V3,
    #[strum(serialize = "x86-64-v4")]
    V4,
    #[strum(serialize = "native")]
    Native,
}

macro_rules! has {
    ($($feature:tt),*) => {{
        #[cfg(target_arch = "x86_64")]
        let has = $(std::arch::is_x86_feature_detected!($feature))&&*;
        #[cfg(not(target_arch = "x86_64"))]
        let has = false;
        has
    }};
}

impl Cpu {
    pub fn runs_here(self) -> bool {
        match self {
            Cpu::V2 => has!("cmpxchg16b", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"),
            Cpu::V3 => Cpu::V2.runs_here() && has!("avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe"),
            Cpu::V4 => Cpu::V3.runs_here() && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
            Cpu::Native => true,
        }
    }

    /// Unlike `Native`, a level needs no LLVM to describe it.
    pub fn highest_level() -> Cpu {
        [Cpu::V4, Cpu::V3, Cpu::V2].into_iter().find(|cpu| cpu.runs_here()).unwrap_or(Cpu::Native)
    }

    /// Takes out what the level lacks, and what differs between its processors without changing the code.
    pub fn limit(self, mut config: Config) -> Config {
        config.tlab_reserve_words = 0;
        if self < Cpu::Native {
            config.wide_sort = 0;
        }
        if self < Cpu::V4 {
            config.avx = config.avx.min(2);
        }
        if self < Cpu::V3 {
            (config.avx, config.fma, config.bit_gather) = (0, 0, 0);
        }
        config
    }

    /// Without the registers that the VM would not save when it stops a frame.
    pub fn machine(self, config: &Config) -> Machine {
        let mut machine = match self {
            Cpu::Native => Machine::host(TRIPLE),
            level => Machine { triple: TRIPLE.into(), cpu: level.to_string(), features: "+sse4.2".into() },
        };
        let vectors = ["avx", "avx2", "avx512f"].into_iter().skip(config.avx as usize);
        for feature in vectors.chain(["egpr", "push2pop2", "ppx", "ndd", "nf", "ccmp", "cf", "zu"]) {
            machine.features += &format!(",-{feature}");
        }
        // Microcode against Downfall makes them ten times slower than LLVM thinks, and they were never fast on AMD's.
        machine.features += ",+prefer-no-gather,+prefer-no-scatter";
        machine
    }
}
