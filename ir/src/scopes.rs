//! Where the check that a memory segment's scope is alive stops being valid.
//!
//! The check is a plain load. A thread that closes a shared scope stops every other thread at a safepoint before it
//! frees the memory, and the VM deoptimizes a compiled frame that is on top there, so the check runs again. It does
//! not do so for a frame below a callee or a stub. Nor does it inside an access: there it throws if the access is to
//! the closed scope, and otherwise does nothing.

use lanner_metadata::Symbols;

use crate::{Access, FieldRef, Function, Mutability, Op, Place, Value};

/// Every access to a segment's memory is in a method of this class.
const ACCESSOR: &str = "jdk.internal.misc.ScopedMemoryAccess";

pub fn is_liveness_check(op: &Op) -> bool {
    matches!(op, Op::Load(Access { place: Place::Field(FieldRef { mutability: Mutability::ScopeState, .. }), .. }))
}

/// Whether a scope may be closed during the instruction, and the compiled code still go on.
pub fn may_miss_close(f: &Function, symbols: &Symbols, value: Value) -> bool {
    match f[value].op {
        Op::Poll => is_inside_access(f, symbols, f[value].args[0]),
        op => op.effects().safepoint,
    }
}

pub fn is_inside_access(f: &Function, symbols: &Symbols, state: Value) -> bool {
    f.frames(state).any(|parts| symbols.class(symbols.method(parts.frame.method).holder).name == ACCESSOR)
}
