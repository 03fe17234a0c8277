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
use lanner_ir::analysis::{Cfg, EdgeRef};
use lanner_ir::{Access, Block, Flow, Function, Op, Renames, Value, Values};

use self::heap::Heap;
use self::liveness::Liveness;
use crate::notes::RemovedAllocation;
use crate::{Context, shape, tidy};

/// Each walk finds every wrong guess that does not hide behind another. After this many walks the function keeps
/// all its allocations.
const MAX_WALKS: usize = 16;
/// An allocation that still runs more than this share of its former times is not noted as removed.
const MAX_NOTED_SHARE: f32 = 0.9;

/// What earlier walks learned. An object is known by the allocation that it came from.
#[derive(Default)]
struct Plan {
    /// Allocations that stay where they are, because there is no frame state where their objects escape.
    unmoved: BTreeSet<Value>,
    /// Objects whose locks stay, because they escape while they are locked.
    really_locked: BTreeSet<Value>,
    /// Objects that escape in the loop with this header, and so are materialized before it.
    real_in_loop: BTreeSet<(Block, Value)>,
    /// For a loop's header and an object, the fields that the loop changes.
    changing: BTreeMap<(Block, Value), BTreeMap<u32, Access>>,
}

/// One pass over the blocks in reverse postorder.
struct Walk<'w, 'a, 'vm> {
    /// A copy, which replaces the original only if no guess proves wrong.
    f: Function,
    cx: &'w mut Context<'a, 'vm>,
    plan: &'w mut Plan,
    liveness: &'w Liveness,
    /// An object's name is the value that first stood for it. These lead to names, not to allocations.
    renames: Renames,
    /// The objects at the end of each block so far.
    heaps: SecondaryMap<Block, Heap>,
    /// The loops whose header has been visited, and whose latch has not.
    open_loops: HashMap<Block, loops::Header>,
    /// The number by which frame states know each object.
    numbers: HashMap<Value, u32>,
    /// The blocks in which each allocation is now materialized. One that is removed altogether has none.
    materialized: BTreeMap<Value, Vec<Block>>,
    /// A guess proved wrong. The walk goes on only to add to the plan.
    must_retry: bool,
    /// A load now gives a value that the inliner could not see.
    revealed_reference: bool,
}

pub fn run(f: &mut Function, cx: &mut Context) {
    let allocates = |&block: &Block| tidy::has(f, block, |op| matches!(op, Op::New(_) | Op::NewArray(_)));
    if !f.cfg().order.iter().any(allocates) && boxes::merged(f, cx.meta).is_empty() {
        return;
    }
    shape::regular_loops(f);
    shape::split_critical_edges(f);
    if has_irreducible_loop(f) {
        return;
    }

    let cfg = f.cfg();
    let merged_boxes = boxes::merged(f, cx.meta);
    let liveness = Liveness::new(f, &cfg, merged_boxes);
    let mut plan = Plan::default();
    for _ in 0..MAX_WALKS {
        let mut walk = Walk::new(f.clone(), cx, &mut plan, &liveness);
        for &block in &cfg.order {
            walk.block(&cfg, block);
        }
        if !walk.must_retry {
            walk.note_removed_allocations(f);
            walk.cx.may_inline_more |= walk.revealed_reference;
            *f = walk.f;
            return;
        }
    }
}

fn has_irreducible_loop(f: &Function) -> bool {
    let cfg = f.cfg();
    let dominators = f.dominators();
    cfg.order.iter().any(|&block| {
        let mut sources = cfg.predecessors(block).iter().map(|edge| edge.from);
        sources.any(|source| cfg.is_retreating(source, block) && !dominators.dominates(block, source))
    })
}

/// Anchors keep values alive, so they go once no allocation will be moved any more.
pub fn drop_anchors(f: &mut Function) {
    for &block in &f.cfg().order {
        f.retain_insts(block, |f, value| f[value].op != Op::Anchor);
    }
}

impl<'w, 'a, 'vm> Walk<'w, 'a, 'vm> {
    fn new(f: Function, cx: &'w mut Context<'a, 'vm>, plan: &'w mut Plan, liveness: &'w Liveness) -> Self {
        Walk {
            f,
            cx,
            plan,
            liveness,
            renames: Renames::default(),
            heaps: SecondaryMap::new(),
            open_loops: HashMap::new(),
            numbers: HashMap::new(),
            materialized: BTreeMap::new(),
            must_retry: false,
            revealed_reference: false,
        }
    }

    fn block(&mut self, cfg: &Cfg, block: Block) {
        let sources: Vec<_> = cfg.predecessors(block).iter().map(|edge| edge.from).collect();
        match sources[..] {
            [] => {}
            [only] => self.heaps[block] = self.heaps[only].clone(),
            [preheader, latch] if cfg.is_retreating(latch, block) => self.open_loop(block, preheader),
            _ => self.merge(block, &sources),
        }
        for value in std::mem::take(self.f.insts_mut(block)) {
            self.f.map_operands(value, |operand| self.renames.get(operand));
            self.instruction(block, value);
        }
        self.f.map_terminator_operands(block, |operand| self.renames.get(operand));
        if let Some(&operand) = self.f[block].end.args.first() {
            self.f.terminator_args_mut(block)[0] = self.operand(block, operand);
        }
        if self.f[block].end.flow == Flow::Jump
            && let Some(header) = self.open_loops.remove(&self.f[block].end.edges[0].target)
        {
            self.close_loop(&header, block);
        }
    }

    fn jump_args_mut(&mut self, block: Block) -> &mut Values {
        self.f.edge_args_mut(EdgeRef { from: block, index: 0 })
    }

    fn note_removed_allocations(&mut self, original: &Function) {
        let Some(notes) = &mut self.cx.notes else { return };
        let frequency = original.frequencies();
        for &block in &original.cfg().order {
            for &value in &original[block].insts {
                let Some(places) = self.materialized.get(&value) else { continue };
                let class = match original[value].op {
                    Op::New(class) | Op::NewArray(class) => Some(class),
                    op => boxes::boxed_in(&op, self.cx.meta),
                };
                let Some(class) = class else { continue };
                let remaining: f32 = places.iter().map(|&place| frequency[place]).sum();
                if remaining <= MAX_NOTED_SHARE * frequency[block] {
                    let position = original.position(value);
                    notes.allocation(RemovedAllocation { class, position, is_complete: places.is_empty() });
                }
            }
        }
    }
}
