//! Removes the calls of `valueOf` whose box only states hold. The inliner leaves these calls alone until this has run,
//! since their cache would hide what they do. `simplify` has already unboxed.
//!
//! ```text
//! v1 = call<Integer.valueOf> v0      =>      v1 = virtual<Integer box> value = v0
//! guard v2, state(v1)                        guard v2, state(v1)
//! ```

use hashbrown::HashSet;
use lanner_frontend::intrinsics::Intrinsic;
use lanner_ir::{Block, Const, Flow, Function, Inst, Op, Type, User, Value, Virtual};
use lanner_metadata::{ClassId, Symbols};

use crate::notes::RemovedAllocation;
use crate::{Context, Pass};

/// The class that the operation boxes its operand in.
pub fn boxed_in(op: &Op, symbols: &Symbols) -> Option<ClassId> {
    let Op::Call(call) = op else { return None };
    let class = symbols.method(call.method).holder;
    let boxes = matches!(Intrinsic::of(symbols, call.method), Some(Intrinsic::Box(_)));
    (boxes && symbols.class(class).is_initialized).then_some(class)
}

/// The calls whose box is passed to a merge, in rising order. Escape analysis follows those, as it does allocations.
pub fn merged(f: &Function, symbols: &Symbols) -> Vec<Value> {
    let cfg = f.cfg();
    let ends = cfg.order.iter().map(|&block| (&f[block].end, f[block].insts.last()));
    let invoked: HashSet<Value> =
        ends.filter_map(|(end, last)| last.filter(|_| end.flow == Flow::Invoke)).copied().collect();
    let passed = cfg.order.iter().flat_map(|&block| &f[block].end.edges).flat_map(|edge| &edge.args).copied();
    let mut calls: Vec<_> =
        passed.filter(|value| boxed_in(&f[*value].op, symbols).is_some() && !invoked.contains(value)).collect();
    calls.sort_unstable();
    calls.dedup();
    calls
}

pub fn remove(f: &mut Function, cx: &mut Context) {
    if cx.switches.disabled.contains(&Pass::Escape) {
        return;
    }
    let mut unneeded = Vec::new();
    for &block in &f.cfg().order {
        for value in f[block].insts.clone() {
            if let Some(class) = boxed_in(&f[value].op, cx.meta)
                && !is_needed(f, block, value)
            {
                unneeded.push((value, class));
            }
        }
    }
    for (value, class) in unneeded {
        let Some(field) = cx.meta.find_field(class, "value") else { continue };
        let [length, offset] = [0, field.offset.into()].map(|number| f.constant(Const::integer(Type::Int, number)));
        let op = Op::Virtual(Virtual { class, number: cx.next_virtual(), is_box: true });
        f[value] = Inst { op, ty: Type::Ref, args: [length, offset, f[value].args[0]][..].into() };
        if let Some(notes) = &mut cx.notes {
            notes.allocation(RemovedAllocation { class, position: f.position(value), is_complete: true });
        }
    }
}

/// Whether anything but a description uses the call's box, or a handler awaits its exception.
fn is_needed(f: &mut Function, block: Block, call: Value) -> bool {
    if f[block].end.flow == Flow::Invoke && f[block].insts.last() == Some(&call) {
        return true;
    }
    let cfg = f.cfg();
    let users = f.users(call);
    let describes = |user: &User| user.inst.is_some_and(|inst| f[inst].op.is_description());
    users.iter().any(|user| cfg.is_reachable(user.block) && !describes(user))
}
