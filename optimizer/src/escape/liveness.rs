//! Which values may lead to a virtual object, and which of those are still needed where paths meet.

use cranelift_entity::EntitySet;
use hashbrown::{HashMap, HashSet};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Block, Function, Op, Type, Value};

use super::Walk;

pub struct Liveness {
    tracked: EntitySet<Value>,
    merged_boxes: Vec<Value>,
    /// For each block with several predecessors, the tracked values that are live at its start, in rising order.
    at_merges: HashMap<Block, Vec<Value>>,
}

impl Liveness {
    /// It follows each value from its uses up to its definition, so it costs the sum of the live ranges.
    pub fn new(f: &mut Function, cfg: &Cfg, merged_boxes: Vec<Value>) -> Liveness {
        let tracked = reached_from_allocations(f, cfg, &merged_boxes);
        let mut at_merges = HashMap::<Block, Vec<Value>>::new();
        let mut last_live = vec![None; cfg.order.len()];
        for value in tracked.iter() {
            let home = f.defining_block(value);
            let mut work: Vec<_> =
                f.users(value).into_iter().map(|user| user.block).filter(|&block| cfg.is_reachable(block)).collect();
            while let Some(block) = work.pop() {
                if Some(block) == home || last_live[cfg.position(block)].replace(value) == Some(value) {
                    continue;
                }
                if cfg.predecessors(block).len() > 1 {
                    at_merges.entry(block).or_default().push(value);
                }
                work.extend(cfg.predecessors(block).iter().map(|edge| edge.from));
            }
        }
        Liveness { tracked, merged_boxes, at_merges }
    }

    pub fn is_merged_box(&self, value: Value) -> bool {
        self.merged_boxes.binary_search(&value).is_ok()
    }

    /// False if a value of the original function can neither name an object nor describe one.
    pub fn is_tracked(&self, value: Value) -> bool {
        self.tracked.contains(value)
    }
}

/// The allocations, and in turn the parameters that they are passed to, the references that are loaded from them, and
/// the descriptions that hold them. The walk replaces no other value by an object's name.
fn reached_from_allocations(f: &mut Function, cfg: &Cfg, boxes: &[Value]) -> EntitySet<Value> {
    let insts = cfg.order.iter().flat_map(|&block| &f[block].insts).copied();
    let mut work: Vec<_> = insts.filter(|&value| matches!(f[value].op, Op::New(_) | Op::NewArray(_))).collect();
    work.extend(boxes);
    let mut reached = EntitySet::new();
    while let Some(value) = work.pop() {
        if !reached.insert(value) {
            continue;
        }
        for user in f.users(value).into_iter().filter(|user| cfg.is_reachable(user.block)) {
            if let Some(inst) = user.inst {
                let loads_reference = matches!(f[inst].op, Op::Load(_)) && f[inst].ty == Type::Ref;
                if loads_reference || f[inst].op.is_description() {
                    work.push(inst);
                }
                continue;
            }
            for edge in &f[user.block].end.edges {
                let passed = edge.args.iter().zip(&f[edge.target].params);
                work.extend(passed.filter(|&(&arg, _)| arg == value).map(|(_, &param)| param));
            }
        }
    }
    reached
}

impl Walk<'_, '_, '_> {
    /// The objects at the end of `source` that the merge `block` or a later one can name, its parameters aside.
    pub(super) fn live_objects(&self, block: Block, source: Block) -> Vec<Value> {
        let objects = &self.heaps[source].objects;
        if objects.is_empty() {
            return Vec::new();
        }
        let live = self.liveness.at_merges.get(&block).into_iter().flatten();
        let mut work: Vec<_> = live.map(|&value| self.renames.get(value)).collect();
        let mut seen = HashSet::new();
        let mut names = Vec::new();
        while let Some(value) = work.pop() {
            if objects.contains_key(&value) {
                if seen.insert(value) {
                    names.push(value);
                }
            } else if self.liveness.is_tracked(value) && self.f[value].op.is_description() && seen.insert(value) {
                work.extend(&self.f[value].args);
            }
        }
        names
    }
}
