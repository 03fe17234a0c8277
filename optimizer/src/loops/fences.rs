//! Takes reachability fences out of loops that have no safepoint, where they would keep LLVM from vectorizing.
//! An object can die only at a safepoint, so a fence may move up as far as the last one. Needs the polls in their
//! final places. Also drops the fences that keep nothing alive.
//!
//! ```text
//! poll                               poll
//! loop:                              fence<reachability> v0
//!   load<anywhere> null, v1    =>    loop:
//!   fence<reachability> v0             load<anywhere> null, v1
//! ```

use hashbrown::HashSet;
use lanner_ir::{Access, Block, Builder, Fence, Function, Op, Place, Type, Value};

use super::{Nest, View};
use crate::params::ParamSlots;
use crate::tidy;

const FENCE: Op = Op::Fence(Fence::Reachability);

pub fn run(f: &mut Function) {
    if !f.cfg().order.iter().any(|&block| tidy::has(f, block, |op| *op == FENCE)) {
        return;
    }
    let nest = Nest::new(f);
    let slots = ParamSlots::new(f, &nest.cfg);
    for each in &nest.loops.all {
        let has_safepoint = each.blocks.iter().any(|&block| tidy::has(f, block, |op| op.effects().safepoint));
        if !has_safepoint {
            let view = nest.view(f, each);
            each.blocks.iter().for_each(|&block| hoist(f, &view, &slots, block));
        }
    }
    nest.cfg.order.iter().for_each(|&block| drop_needless(f, block));
}

fn hoist(f: &mut Function, view: &View, slots: &ParamSlots, block: Block) {
    let fences: Vec<_> = f[block].insts.iter().copied().filter(|&value| f[value].op == FENCE).collect();
    let mut hoisted = HashSet::new();
    for fence in fences {
        let Some(owners) = invariant_owners(f, view, slots, f[fence].args[0]) else { continue };
        hoisted.insert(fence);
        f.here = f.position(fence);
        for owner in owners {
            Builder::at_end(f, view.preheader).emit(FENCE, Type::Void, &[owner]);
        }
    }
    f.here = None;
    f.retain_insts(block, |_, value| !hoisted.contains(&value));
}

/// Invariant objects that keep `object` alive in every iteration. None if it is loaded from a place that may change:
/// LLVM may hoist that load past a safepoint, and only a fence that still uses its value holds then.
fn invariant_owners(f: &Function, view: &View, slots: &ParamSlots, object: Value) -> Option<Vec<Value>> {
    let mut owners = Vec::new();
    let mut seen = HashSet::new();
    let mut work = vec![object];
    while let Some(value) = work.pop() {
        if !seen.insert(value) {
            continue;
        }
        match f[value].op {
            _ if view.is_invariant(value) => owners.push(value),
            Op::Load(Access { place: Place::Field(field), .. }) if field.mutability.is_final() => {
                work.push(f[value].args[0]);
            }
            Op::Select => work.extend(&f[value].args[1..]),
            Op::Param => {
                let slot = slots.get(f, value)?;
                work.extend(view.nest.cfg.predecessors(slot.block).iter().map(|edge| edge.of(f).args[slot.index]));
            }
            _ => return None,
        }
    }
    Some(owners)
}

/// Running code keeps its constants alive, and a second fence adds nothing until there has been a safepoint.
fn drop_needless(f: &mut Function, block: Block) {
    let mut fenced = HashSet::new();
    f.retain_insts(block, |f, value| {
        let inst = &f[value];
        if inst.op.effects().safepoint {
            fenced.clear();
        }
        if inst.op != FENCE {
            return true;
        }
        let object = inst.args[0];
        f.as_const(object).is_none() && fenced.insert(object)
    });
}

#[cfg(test)]
mod tests {
    use lanner_ir::text::{parse, print};

    /// Where the fences are after the pass, for a loop with this body: the text ahead of the loop, and the rest.
    fn fences_around_loop(body: &str) -> (Vec<String>, Vec<String>) {
        let text = format!(
            "b0(v0: ref, v1: bool):\n v2 = state state<m0 0 at 0 0> _\n jump b1\n\
             b1:\n {body}\n branch v1, b1, b9\nb9:\n return"
        );
        let mut f = parse(&text).unwrap();
        super::run(&mut f);
        crate::tidy::run(&mut f);
        let after = print(&f, &Default::default());
        let (ahead, rest) = after.split_once("b1:").unwrap();
        let fences = |text: &str| {
            text.lines().filter_map(|line| line.trim().strip_prefix("fence<reachability> ")).map(String::from).collect()
        };
        (fences(ahead), fences(rest))
    }

    #[test]
    fn invariant_fences_leave_the_loop_as_one() {
        let (ahead, inside) =
            fences_around_loop("fence<reachability> v0\n fence<reachability> null\n fence<reachability> v0");
        assert_eq!((ahead, inside), (vec!["v0".into()], vec![]));
    }

    #[test]
    fn a_fence_stays_behind_a_poll() {
        let (ahead, inside) = fences_around_loop("fence<reachability> v0\n poll v2\n fence<reachability> v0");
        assert_eq!((ahead.len(), inside.len()), (0, 2));
    }

    #[test]
    fn only_a_final_field_s_holder_stands_in_for_its_value() {
        let body = |mutability| {
            format!(
                "v3 = ref load<reference field c0 12 {mutability}> v0\n branch v1, b2(v3), b2(null)\n\
                 b2(v4: ref):\n fence<reachability> v4"
            )
        };
        assert_eq!(fences_around_loop(&body("final")), (vec!["v0".into()], vec![]));
        let (ahead, inside) = fences_around_loop(&body("mutable"));
        assert_eq!((ahead.len(), inside.len()), (0, 1));
    }
}
