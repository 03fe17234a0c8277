//! What a client needs of the JVM that it finds code for.

use std::io;

use lanner_cache::{Oracle, Valid};
use lanner_metadata::{MethodId, Symbols};
use lanner_protocol::{Code, Reuse};

/// The outer error of each method means that the JVM is gone. The inner one says why the VM did not take the code.
pub trait Jvm: Oracle {
    /// Call this each second during a long wait, since the agent takes silence for a hang.
    fn keep_alive(&mut self);

    /// Installs cached code as the answer to the request in hand.
    fn install(&mut self, code: Reuse) -> io::Result<Result<(), String>>;

    /// Installs cached code that nobody asked for, and returns the number of its compilation.
    fn preload(&mut self, method: MethodId, reused: &Reused, code: Reuse) -> io::Result<Result<u32, String>>;
}

/// Describes cached code, for the stats.
pub struct Reused {
    pub name: String,
    pub osr_bci: Option<u32>,
    pub inlined: Vec<String>,
    pub code_bytes: usize,
}

impl Reused {
    pub(crate) fn new(symbols: &Symbols, valid: &Valid, osr_bci: Option<u32>, code: &Code) -> Reused {
        let inlined = valid.methods(code).into_iter().filter(|&method| method != valid.root);
        Reused {
            name: symbols.method_name(valid.root),
            osr_bci,
            inlined: inlined.map(|method| symbols.method_name(method)).collect(),
            code_bytes: code.bytes.len(),
        }
    }
}
