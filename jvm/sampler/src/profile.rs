//! What the sampler reports.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// Each is `Class.getName()`, a dot, the name and the descriptor, as in `java.lang.String.charAt(I)C`.
    pub methods: Vec<String>,
    /// The most frequent comes first.
    pub stacks: Vec<Stack>,
    /// The number of samples that are in no stack. `Statistics` gives the reasons.
    pub lost: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    pub count: u32,
    pub place: Place,
    /// The innermost comes first. It is empty for a thread with no Java frames, and for a compiler thread.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// An index into `Profile::methods`.
    pub method: u32,
    /// Whether the method was compiled into the next frame's code.
    pub is_inlined: bool,
    pub code: CodeKind,
}

/// Where a frame's code came from. An inlined frame has the kind of the code that it is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum CodeKind {
    Interpreter,
    /// The VM's wrapper around a native method.
    Wrapper,
    C1,
    C2,
    /// C2's code for a running loop, entered by on-stack replacement.
    C2Loop,
    /// Any code that came through JVMCI.
    Lanner,
}

/// The kind of code that a thread was running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Place {
    /// The interpreter, compiled code, or a stub that they call.
    Java,
    /// The VM's own C++ code, including the leaf routines that Java code calls.
    Vm,
    /// A native method, or a thread that the VM does not know.
    Native,
    Collector,
    Compiler,
}

/// Counts of samples since the sampler was made. Each sample is in exactly one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// Reported with all their frames.
    pub complete: u64,
    /// Reported without their outer frames, because the stack was too deep.
    pub too_deep: u64,
    /// Reported without their outer frames, which a virtual thread had left in the heap.
    pub partly_frozen: u64,
    /// Reported without their outer frames, because a caller was not found.
    pub cut_short: u64,
    /// Lost, because the thread was in Java code and no frame was found.
    pub unwalkable: u64,
    /// Lost, because a frame's method or code was gone when it was decoded.
    pub stale: u64,
    /// Lost, because the buffer or the profile was full.
    pub overflowed: u64,
}

impl Statistics {
    pub fn lost(&self) -> u64 {
        self.unwalkable + self.stale + self.overflowed
    }
}
