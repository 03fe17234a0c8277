//! Keeps a lock that a block releases only to take it again. Nothing in between may have a state, since that would not
//! list the lock. Needs `drop-anchors`.
//!
//! ```text
//! lock v0; store a; unlock v0           lock v0; store a
//! lock v0; store b; unlock v0    =>     store b; unlock v0
//! ```

use hashbrown::HashSet;
use lanner_ir::{Function, Op, Value};

pub fn run(f: &mut Function) {
    for &block in &f.cfg().order {
        let mut needless: HashSet<Value> = HashSet::new();
        let mut last_unlock = None;
        for &value in &f[block].insts {
            let inst = &f[value];
            match (inst.op, last_unlock) {
                (Op::Unlock, _) => last_unlock = Some(value),
                (Op::Lock, Some(unlock)) if f[unlock].args[0] == inst.args[0] => {
                    needless.extend([unlock, value]);
                    last_unlock = None;
                }
                (op, _) if op.is_description() => {}
                (op, _) if op.effects().safepoint || f.state_of(value).is_some() => last_unlock = None,
                _ => {}
            }
        }
        f.retain_insts(block, |_, value| !needless.contains(&value));
    }
}
