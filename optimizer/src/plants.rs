//! Miscompiles on request, to show that the tests would catch one. Each follows a pass, and goes with it.

use lanner_ir::{Access, Barrier, Binary, Builder, Const, Exit, Function, Op, Place, Type, Value};
use lanner_metadata::Kind;
use lanner_profile::Reason;
use serde::{Deserialize, Serialize};

use crate::Pass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Plant {
    /// `>>` becomes `>>>`, and `^` becomes `|`.
    WrongArithmetic,
    /// Each block loses its last store of a primitive.
    DroppedStore,
    DroppedTypeCheck,
    DroppedBoundsCheck,
    /// A guard goes back to before a store.
    StaleState,
    DroppedBarrier,
    /// The method starts by writing to an address that is not mapped.
    CrashInCode,
    /// The IR stays as it is, and LLVM runs without its guards.
    Unguarded,
    /// The IR stays as it is, and a concurrent collector does without this barrier.
    #[strum(to_string = "missing-barrier-{0}")]
    Missing(BarrierKind),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum BarrierKind {
    #[default]
    Load,
    Handle,
    /// Keeping a referent alive.
    KeepAlive,
    /// Seeing that a referent is dead.
    Peek,
    Store,
    Card,
    Swap,
    /// Of a copy into a new object.
    Clone,
    /// Of a copy of an instance whose class is unknown.
    InstanceClone,
    Arraycopy,
}

impl Plant {
    pub(crate) fn follows(self) -> Pass {
        match self {
            Plant::WrongArithmetic | Plant::DroppedStore | Plant::DroppedTypeCheck => Pass::Simplify,
            Plant::DroppedBoundsCheck => Pass::RangeChecks,
            Plant::StaleState | Plant::CrashInCode | Plant::Unguarded | Plant::Missing(_) => Pass::ShareExits,
            Plant::DroppedBarrier => Pass::Barriers,
        }
    }

    pub(crate) fn apply(self, f: &mut Function) {
        for &block in &f.cfg().order {
            let mut insts = std::mem::take(f.insts_mut(block));
            if self == Plant::CrashInCode && block == f.entry {
                let mut b = Builder::at_end(f, block);
                let args = [b.f.constant(Const::NULL), b.long(8), b.int(0)];
                b.emit(Op::Store(Access::plain(Place::Anywhere, Kind::Int)), Type::Void, &args);
            }
            let is_primitive_store =
                |&value: &Value| matches!(f[value].op, Op::Store(access) if access.kind != Kind::Reference);
            if let (Plant::DroppedStore, Some(last)) = (self, insts.iter().rposition(is_primitive_store)) {
                insts.remove(last);
            }
            let mut first_state = None;
            insts.retain(|&value| self.corrupt(f, value, &mut first_state));
            f.insts_mut(block).extend(insts);
        }
    }

    /// False to drop the instruction.
    fn corrupt(self, f: &mut Function, value: Value, first_state: &mut Option<Value>) -> bool {
        let inst = &mut f[value];
        match (self, &mut inst.op) {
            (Plant::WrongArithmetic, Op::Binary(op @ Binary::Shr)) => *op = Binary::Ushr,
            (Plant::WrongArithmetic, Op::Binary(op @ Binary::Xor)) => *op = Binary::Or,
            (Plant::DroppedTypeCheck, Op::Guard(Exit { reason, .. })) => {
                return !matches!(reason, Reason::ClassCast | Reason::TypeProfile | Reason::ArrayStore);
            }
            (Plant::DroppedBoundsCheck, Op::Guard(Exit { reason, .. })) => {
                return !matches!(reason, Reason::BoundsCheck | Reason::HoistedBounds);
            }
            (Plant::StaleState, Op::Guard(_)) => inst.args[1] = *first_state.get_or_insert(inst.args[1]),
            // The verifier would notice a state with other monitors.
            (Plant::StaleState, Op::Lock | Op::Unlock) => *first_state = None,
            (Plant::DroppedBarrier, Op::Store(access)) => access.barrier = Barrier::Elided,
            _ => {}
        }
        true
    }
}
