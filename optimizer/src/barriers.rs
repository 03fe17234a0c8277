//! Marks the stores that need no collector barrier: those into an object allocated since the last safepoint, which
//! no collection has seen. Needs the safepoints in their final places.
//!
//! ```text
//! v0 = new<c0>                 v0 = new<c0>
//! store<f> v0, v1      =>      store<f elided> v0, v1
//! ```

use cranelift_entity::SecondaryMap;
use lanner_ir::{Access, Barrier, Block, Function, Op, Place, Value};
use lanner_metadata::Kind;

pub fn run(f: &mut Function) {
    let cfg = f.cfg();
    // An allocation is a safepoint itself, so at most one object is fresh.
    let mut at_end = SecondaryMap::<Block, Option<Value>>::new();
    for &block in &cfg.order {
        let mut incoming = cfg.predecessors(block).iter().map(|edge| at_end[edge.from]);
        let mut fresh = incoming.next().flatten().filter(|&first| incoming.all(|other| other == Some(first)));
        for value in f[block].insts.clone() {
            let inst = &f[value];
            match inst.op {
                Op::New(_) => fresh = Some(value),
                Op::NewArray(_) if inst.args.len() == 2 => fresh = Some(value),
                Op::Store(access) if access.kind == Kind::Reference && fresh == Some(inst.args[0]) => {
                    let is_plain_place = matches!(access.place, Place::Field(_) | Place::Element);
                    if is_plain_place && access.barrier == Barrier::Usual {
                        f[value].op = Op::Store(Access { barrier: Barrier::Elided, ..access });
                    }
                }
                op if op.effects().safepoint => fresh = None,
                _ => {}
            }
        }
        at_end[block] = fresh;
    }
}
