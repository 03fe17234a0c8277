//! `jdk.internal.misc.Unsafe`'s loads, stores, atomics and fences.

use lanner_ir::{Access, Atomic, Barrier, Cond, Fence, Op, Order, Place, Routine, Type};
use lanner_metadata::{ClassId, Kind, Metadata};
use lanner_profile::Reason;

use super::{Expansion, Outcome};

/// Longer prefixes first.
const OPERATIONS: [(&str, Operation); 7] = [
    ("compareAndSet", Operation::Atomic(Atomic::CompareAndSet)),
    ("weakCompareAndSet", Operation::Atomic(Atomic::CompareAndSet)),
    ("compareAndExchange", Operation::Atomic(Atomic::CompareAndExchange)),
    ("getAndSet", Operation::Atomic(Atomic::Exchange)),
    ("getAndAdd", Operation::Atomic(Atomic::Add)),
    ("get", Operation::Get),
    ("put", Operation::Put),
];

#[derive(Clone, Copy)]
enum Operation {
    Get,
    Put,
    Atomic(Atomic),
}

/// Splits a name such as `getIntAcquire`.
fn parse(name: &str) -> Option<(Operation, Kind, Order)> {
    let (operation, rest) = OPERATIONS.iter().find_map(|&(prefix, it)| Some((it, name.strip_prefix(prefix)?)))?;
    let split = rest.get(1..)?.find(char::is_uppercase).map_or(rest.len(), |at| at + 1);
    let order = match &rest[split..] {
        "" | "Unaligned" => Order::Plain,
        suffix => suffix.to_lowercase().parse().ok()?,
    };
    Some((operation, rest[..split].to_lowercase().parse().ok()?, order))
}

fn may_be_reference(meta: &Metadata, class: ClassId) -> bool {
    meta.is_object(class)
        || meta.class(class).is_interface
        || meta.ancestors(class).any(|it| meta.class(it).name == "java.lang.ref.Reference")
}

impl Expansion<'_, '_, '_> {
    pub(super) fn unsafe_access(&mut self, name: &str) -> Option<Outcome> {
        let fence = match name {
            "allocateInstance" => return self.allocate_instance(),
            "copyMemory0" => return self.routine(Routine::CopyMemory, &[&self.args[1..]]),
            "setMemory0" => return self.routine(Routine::SetMemory, &[&self.args[1..]]),
            "loadFence" => Fence::Acquire,
            "storeFence" => Fence::Release,
            "storeStoreFence" => Fence::Publish,
            "fullFence" => Fence::Full,
            _ => return self.memory_access(name),
        };
        self.e.emit(Op::Fence(fence), Type::Void, &[]);
        Some(Outcome::Void)
    }

    fn memory_access(&mut self, name: &str) -> Option<Outcome> {
        let (operation, kind, order) = parse(name)?;
        let (e, operands, base) = (&mut *self.e, &self.args[1..], self.types[1]);
        // A buffer's array is null only in a direct buffer, whose methods do not pass it.
        let is_array = base.element(e.meta).is_some() && e.may_speculate(Reason::Intrinsic, self.state);
        if is_array {
            e.check_zero(Cond::Ne, operands[0], Reason::Intrinsic, self.state);
        }
        let place = if base.non_null || is_array { Place::Heap } else { Place::Anywhere };
        let access = Access { order, ..Access::plain(place, kind) };
        let result = match operation {
            Operation::Put => {
                e.emit(Op::Store(access), Type::Void, operands);
                return Some(Outcome::Void);
            }
            Operation::Get => {
                let may_be_referent =
                    kind == Kind::Reference && base.class.is_none_or(|it| may_be_reference(e.meta, it));
                let barrier = if may_be_referent { Barrier::KeepAlive } else { Barrier::Usual };
                let value = e.emit(Op::Load(Access { barrier, ..access }), Type::of(kind), operands);
                if kind == Kind::Boolean { e.compare_zero(Cond::Ne, value) } else { value }
            }
            Operation::Atomic(op) => {
                let ty = if op == Atomic::CompareAndSet { Type::Bool } else { Type::of(kind) };
                e.emit(Op::Atomic(op, Access { order: Order::Volatile, ..access }), ty, operands)
            }
        };
        Some(Outcome::Value(if e.f[result].ty == Type::Bool { e.convert(result, Type::Int) } else { result }))
    }
}
