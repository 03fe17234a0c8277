//! `jdk.internal.misc.Unsafe`'s loads, stores, atomics and fences.

use lanner_ir::{Access, Atomic, Barrier, Cond, Fence, Op, Order, Place, RefType, Routine, Type, Value};
use lanner_metadata::{Kind, Metadata};

use super::{Expansion, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnsafeOp {
    /// Accesses a value of this kind, at an offset from an object or from null.
    Access(Accessor, Kind),
    Fence(Fence),
    /// Passes its arguments on to a routine.
    Routine(Routine),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accessor {
    Get(Order),
    Put(Order),
    /// It is strong and volatile, even where the method promises less.
    Atomic(Atomic),
}

impl Expansion<'_, '_, '_> {
    pub(super) fn unsafe_op(&mut self, op: UnsafeOp) -> Option<Outcome> {
        // The receiver is the instance of `Unsafe`.
        let operands = &self.args[1..];
        let result = match op {
            UnsafeOp::Access(accessor, kind) => self.unsafe_access(accessor, kind, operands),
            UnsafeOp::Fence(fence) => self.e.emit(Op::Fence(fence), Type::Void, &[]),
            UnsafeOp::Routine(routine) => return self.call_routine(routine, &[operands]),
        };
        Some(self.outcome_of(result))
    }

    /// The operands are the base, the offset, and the values to compare or store.
    fn unsafe_access(&mut self, accessor: Accessor, kind: Kind, operands: &[Value]) -> Value {
        let base = operands[0];
        let [_unsafe, base_type] = self.argument_types();
        // A buffer's array is null only in a direct buffer, whose methods do not pass it.
        let expects_array = base_type.element(self.e.meta).is_some() && self.may_check();
        if expects_array {
            self.require_non_null(base);
        }
        let place = if base_type.non_null || expects_array { Place::Heap } else { Place::Anywhere };
        let access = |order| Access { order, ..Access::plain(place, kind) };
        let e = &mut *self.e;
        match accessor {
            Accessor::Get(order) => {
                let may_read_referent = kind == Kind::Reference && may_be_reference_object(e.meta, base_type);
                let barrier = if may_read_referent { Barrier::KeepAlive } else { Barrier::Usual };
                let value = e.emit(Op::Load(Access { barrier, ..access(order) }), Type::of(kind), operands);
                if kind != Kind::Boolean {
                    return value;
                }
                // The byte may hold any value, and a boolean must be 0 or 1.
                let is_true = e.compare_zero(Cond::Ne, value);
                e.convert(is_true, Type::Int)
            }
            Accessor::Put(order) => e.emit(Op::Store(access(order)), Type::Void, operands),
            Accessor::Atomic(atomic @ Atomic::CompareAndSet) => {
                let succeeded = e.emit(Op::Atomic(atomic, access(Order::Volatile)), Type::Bool, operands);
                e.convert(succeeded, Type::Int)
            }
            Accessor::Atomic(atomic) => e.emit(Op::Atomic(atomic, access(Order::Volatile)), Type::of(kind), operands),
        }
    }
}

/// Whether an object of this type may be a `java.lang.ref.Reference`.
fn may_be_reference_object(meta: &Metadata, known: RefType) -> bool {
    let Some(class) = known.class else { return true };
    meta.is_object(class)
        || meta.class(class).is_interface
        || meta.ancestors(class).any(|ancestor| meta.class(ancestor).name == "java.lang.ref.Reference")
}
