//! Partial escape analysis, after Stadler, Würthinger and Mössenböck, "Partial Escape Analysis and Scalar Replacement
//! for Java". An object lives in values until something needs the real one, and is allocated only on that path. States
//! describe it, so that the VM can make it for the interpreter. Needs anchors; gives up on irreducible loops.
//!
//! ```text
//! v1 = new<Point>; store<x> v1, v0             v3 = virtual<Point> x = v0
//! guard v2, state(v1)                    =>    guard v2, state(v3)
//! return (load<x> v1)                          return v0
//! ```
//!
//! The walk is optimistic. Where that proves wrong it adds to a [`Plan`], and starts again on the original function.

pub mod boxes;
mod heap;
mod instructions;
mod liveness;
mod loops;
mod merge;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, Dominators, Loops, frequencies};
use lanner_ir::{Access, Block, Flow, Function, Op, Renames, Value};

use self::heap::Heap;
use self::liveness::Liveness;
use crate::notes::RemovedAllocation;
use crate::{Context, shape, tidy};

const MAX_ATTEMPTS: usize = 16;

/// What earlier walks learned. An object is known by the allocation that it came from.
#[derive(Default)]
struct Plan {
    /// No state holds where it escapes, so it stays where it is.
    unmoved: BTreeSet<Value>,
    /// It escapes while it is locked.
    really_locked: BTreeSet<Value>,
    /// It escapes in this loop, so it is allocated before.
    real_in_loop: BTreeSet<(Block, Value)>,
    /// The fields that a loop changes.
    changing: BTreeMap<(Block, Value), BTreeMap<u32, Access>>,
}

struct Walk<'w, 'a, 'vm> {
    f: Function,
    cx: &'w mut Context<'a, 'vm>,
    plan: &'w mut Plan,
    liveness: &'w Liveness,
    /// An object's name is the value that first stood for it. These lead to names, not to allocations.
    renames: Renames,
    /// At the end of each block so far.
    heaps: SecondaryMap<Block, Heap>,
    open_loops: HashMap<Block, loops::Header>,
    /// For states.
    numbers: HashMap<Value, u32>,
    /// Where each allocation went. A removed one is listed with no block.
    moved: BTreeMap<Value, Vec<Block>>,
    is_spoiled: bool,
    /// A load now gives a value that the inliner could not see.
    revealed_reference: bool,
}

pub fn run(f: &mut Function, cx: &mut Context) {
    let allocates = |&block: &Block| tidy::has(f, block, |op| matches!(op, Op::New(_) | Op::NewArray(_)));
    if !Cfg::new(f).order.iter().any(allocates) {
        return;
    }
    shape::regular_loops(f);
    shape::split_critical_edges(f);
    let cfg = Cfg::new(f);
    let dominators = Dominators::new(f, &cfg);
    let is_irreducible = |&to: &Block| {
        cfg.predecessors(to).iter().any(|it| cfg.is_retreating(it.from, to) && !dominators.dominates(to, it.from))
    };
    if cfg.order.iter().any(is_irreducible) {
        return;
    }

    let (liveness, mut plan) = (Liveness::new(f, &cfg), Plan::default());
    for _ in 0..MAX_ATTEMPTS {
        let (renames, heaps, open_loops, numbers, moved) = Default::default();
        let mut walk = Walk {
            f: f.clone(),
            cx,
            plan: &mut plan,
            liveness: &liveness,
            renames,
            heaps,
            open_loops,
            numbers,
            moved,
            is_spoiled: false,
            revealed_reference: false,
        };
        cfg.order.iter().for_each(|&block| walk.block(&cfg, block));
        if !walk.is_spoiled {
            walk.note(f, &cfg, &dominators);
            walk.cx.may_inline_more |= walk.revealed_reference;
            *f = walk.f;
            return;
        }
    }
}

/// For when nothing will be moved any more. They keep values alive.
pub fn drop_anchors(f: &mut Function) {
    for block in Cfg::new(f).order {
        let mut insts = std::mem::take(&mut f[block].insts);
        insts.retain(|&it| f[it].op != Op::Anchor);
        f[block].insts = insts;
    }
}

impl Walk<'_, '_, '_> {
    fn block(&mut self, cfg: &Cfg, block: Block) {
        let sources: Vec<_> = cfg.predecessors(block).iter().map(|edge| edge.from).collect();
        match sources[..] {
            [] => {}
            [only] => self.heaps[block] = self.heaps[only].clone(),
            [preheader, latch] if cfg.is_retreating(latch, block) => self.open_loop(block, preheader),
            _ => self.merge(block, &sources),
        }
        for value in std::mem::take(&mut self.f[block].insts) {
            self.renames.apply(&mut self.f[value].args);
            self.instruction(block, value);
        }
        self.renames.apply(self.f[block].end.uses_mut());
        if let Some(&operand) = self.f[block].end.args.first() {
            self.f[block].end.args[0] = self.operand(block, operand);
        }
        if self.f[block].end.flow == Flow::Jump {
            let target = self.f[block].end.edges[0].target;
            self.open_loops.remove(&target).inspect(|header| self.close_loop(header, block));
        }
    }

    fn note(&mut self, original: &Function, cfg: &Cfg, dominators: &Dominators) {
        let Some(notes) = &mut self.cx.notes else { return };
        let frequency = frequencies(original, cfg, &Loops::new(original, cfg, dominators));
        for &block in &cfg.order {
            for &value in &original[block].insts {
                if let (Op::New(class) | Op::NewArray(class), Some(places)) =
                    (original[value].op, self.moved.get(&value))
                    && places.iter().map(|&it| frequency[it]).sum::<f32>() <= 0.9 * frequency[block]
                {
                    let position = original.position(value);
                    notes.allocation(RemovedAllocation { class, position, is_complete: places.is_empty() });
                }
            }
        }
    }
}
