//! Removes the calls of `valueOf` whose box only states hold. The inliner leaves these calls alone until this has run,
//! since their cache would hide what they do. `simplify` has already unboxed.
//!
//! ```text
//! v1 = call<Integer.valueOf> v0      =>      v1 = virtual<Integer box> value = v0
//! guard v2, state(v1)                        guard v2, state(v1)
//! ```

use cranelift_entity::SecondaryMap;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Const, Flow, Function, Inst, Op, Type, Value, Virtual};
use lanner_metadata::{ClassId, Symbols};

use crate::notes::RemovedAllocation;
use crate::{Context, Pass};

/// `Float` and `Double` have no cache, and `Byte` and `Boolean` nothing else.
const CACHED: [&str; 4] = ["java.lang.Integer", "java.lang.Long", "java.lang.Short", "java.lang.Character"];

/// The class that the operation boxes its operand in.
pub fn boxed_in(op: &Op, symbols: &Symbols) -> Option<ClassId> {
    let Op::Call(call) = op else { return None };
    let method = symbols.method(call.method);
    let holder = symbols.class(method.holder);
    let boxes = method.is_intrinsic && method.name == "valueOf" && CACHED.contains(&holder.name.as_str());
    (boxes && holder.is_initialized).then_some(method.holder)
}

pub fn remove(f: &mut Function, cx: &mut Context) {
    if cx.switches.disabled.contains(&Pass::Escape) {
        return;
    }
    let order = Cfg::new(f).order;
    let mut is_needed = SecondaryMap::<Value, bool>::new();
    for data in order.iter().map(|&block| &f[block]) {
        let users = data.insts.iter().map(|&it| &f[it]).filter(|it| !it.op.is_description());
        let invoked = data.insts.last().copied().filter(|_| data.end.flow == Flow::Invoke);
        let uses = users.flat_map(|it| it.args.iter().copied()).chain(data.end.uses());
        uses.chain(invoked).for_each(|it| is_needed[it] = true);
    }
    for value in order.iter().flat_map(|&block| f[block].insts.clone()).collect::<Vec<_>>() {
        let Some(class) = boxed_in(&f[value].op, cx.meta).filter(|_| !is_needed[value]) else { continue };
        let Some(field) = cx.meta.find_field(class, "value") else { continue };
        let [length, offset] = [0, field.offset.into()].map(|it| f.constant(Const::integer(Type::Int, it)));
        let op = Op::Virtual(Virtual { class, number: cx.next_virtual(), is_box: true });
        f[value] = Inst { op, ty: Type::Ref, args: [length, offset, f[value].args[0]][..].into() };
        if let Some(notes) = &mut cx.notes {
            notes.allocation(RemovedAllocation { class, position: f.position(value), is_complete: true });
        }
    }
}
