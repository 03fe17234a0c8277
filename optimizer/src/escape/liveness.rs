//! The references and states that are still needed at the start of each block.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Block, Function, Type, Value};

use super::Walk;

pub struct Liveness(SecondaryMap<Block, FixedBitSet>);

impl Liveness {
    pub fn new(f: &Function, cfg: &Cfg) -> Liveness {
        let is_tracked =
            |value: &Value| matches!(f[*value].ty, Type::Ref | Type::State) && f.as_const(*value).is_none();
        let mut at_start = SecondaryMap::<Block, FixedBitSet>::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order.iter().rev() {
                let (data, mut live) = (&f[block], FixedBitSet::with_capacity(f.value_count()));
                data.end.edges.iter().for_each(|edge| live.union_with(&at_start[edge.target]));
                let uses = data.insts.iter().flat_map(|&it| f[it].args.iter().copied()).chain(data.end.uses());
                live.extend(uses.filter(is_tracked).map(Value::index));
                data.params.iter().chain(&data.insts).for_each(|it| live.remove(it.index()));
                changed |= live != at_start[block];
                at_start[block] = live;
            }
        }
        Liveness(at_start)
    }
}

impl Walk<'_, '_, '_> {
    /// The objects at the end of `source` that `block` or a later one can name, its parameters aside.
    pub(super) fn live_objects(&self, block: Block, source: Block) -> Vec<Value> {
        let objects = &self.heaps[source].objects;
        if objects.is_empty() {
            return Vec::new();
        }
        let mut work: Vec<_> = self.liveness.0[block].ones().map(|it| self.renames.get(Value::new(it))).collect();
        let (mut seen, mut names) = (FixedBitSet::with_capacity(self.f.value_count()), Vec::new());
        while let Some(value) = work.pop() {
            if seen.put(value.index()) {
            } else if objects.contains_key(&value) {
                names.push(value);
            } else if self.f[value].op.is_description() {
                work.extend(&self.f[value].args);
            }
        }
        names
    }
}
