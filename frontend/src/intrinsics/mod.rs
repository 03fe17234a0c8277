//! JDK methods that are replaced by IR, because they are native or their bytecode hides what they do.

mod arrays;
mod big_integers;
mod checksums;
mod crypto;
mod math;
pub mod names;
mod objects;
mod routines;
mod sort;
mod strings;
mod system;
mod unsafe_access;

use lanner_ir::{Block, Edge, RefType, Routine, Unary, Value};
use lanner_metadata::MethodId;
use serde::{Deserialize, Serialize};

use crate::Emitter;

/// What the machine and the VM can do for an intrinsic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Support {
    pub fused_multiply_add: bool,
    pub rounding: bool,
    /// The VM can take a virtual object's monitor when it makes the object.
    pub lock_elision: bool,
    /// The names of the `Math` methods for which the VM has the interpreter's routine.
    pub math_routines: Vec<String>,
    /// The processor compresses and expands bits.
    pub bit_gather: bool,
    /// It converts 16-bit floats.
    pub half_floats: bool,
    /// `Sort` and `Partition` also take longs and doubles.
    pub wide_sort: bool,
    /// A runtime with any of these also has `Op::Scan`.
    pub routines: Vec<Routine>,
    /// Where the elements of a primitive array start, by the logarithm of their size.
    pub array_bases: [u32; 4],
}

/// A call to replace. The expansion starts at the emitter's block, and leaves it where the result is ready.
pub struct Expansion<'s, 'a, 'vm> {
    pub e: &'s mut Emitter<'a, 'vm>,
    pub support: &'s Support,
    pub method: MethodId,
    /// The receiver, if any, is first and is not null.
    pub args: &'s [Value],
    pub types: &'s [RefType],
    /// Runs the call again. Only valid until the expansion has done something observable.
    pub state: Value,
    /// A block in which the caller will make the real call.
    pub slow_path: Block,
    /// No more will be learned about the arguments.
    pub is_last_chance: bool,
}

pub enum Outcome {
    Value(Value),
    Void,
    /// Ask again when more is known.
    Later,
}

impl Outcome {
    pub fn value(&self) -> Option<Value> {
        if let Outcome::Value(value) = *self { Some(value) } else { None }
    }
}

impl Expansion<'_, '_, '_> {
    /// None if the method is no intrinsic here. What was emitted is then to be dropped, as it is for `Later`.
    pub fn expand(&mut self) -> Option<Outcome> {
        let method = self.e.meta.method(self.method).clone();
        if !method.is_intrinsic {
            return None;
        }
        // `CompileCommand=blackhole` makes an empty method an intrinsic.
        if method.is_static && method.code_size == 1 && !self.e.meta.class(method.holder).name.starts_with("java.") {
            return Some(self.blackhole());
        }
        let name = method.name.as_str();
        let class = self.e.meta.class(method.holder).name.clone();
        names::entry_for(&class, name)?;
        match class.as_str() {
            "java.lang.Math" | "java.lang.StrictMath" => self.math(name).map(Outcome::Value),
            "java.lang.Integer" | "java.lang.Long" => self.integer(name).map(Outcome::Value),
            "java.lang.Float" | "java.lang.Double" => self.float(name).map(Outcome::Value),
            "jdk.internal.misc.Unsafe" => self.unsafe_access(name),
            "java.math.BigInteger" => self.big_integer(name),
            "java.util.DualPivotQuicksort" => self.sort(name),
            class @ ("java.util.zip.CRC32" | "java.util.zip.CRC32C" | "java.util.zip.Adler32") => {
                self.checksum(class, name)
            }
            class if class.contains("provider.") || class.starts_with("java.util.Base64") => self.crypto(class, name),
            class => (self.object(class, name))
                .or_else(|| self.array(class, name))
                .or_else(|| self.system(class, name))
                .or_else(|| self.string(class, name, &method.descriptor)),
        }
    }

    /// Makes the real call unless `condition` holds.
    fn slow_unless(&mut self, condition: Value) {
        let fails = self.e.unary(Unary::Not, condition);
        self.e.leave_if(fails, 0.001, Edge::to(self.slow_path, &[]));
    }

    fn wait(&self) -> Option<Outcome> {
        (!self.is_last_chance).then_some(Outcome::Later)
    }
}
