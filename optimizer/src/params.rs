//! Where each block parameter stands, which leads to the arguments that flow into it.

use hashbrown::HashMap;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Block, Function, Op, Value};

#[derive(Clone, Copy)]
pub struct ParamSlot {
    pub block: Block,
    pub index: usize,
}

/// It covers the reachable blocks, as they were when it was made.
pub struct ParamSlots(HashMap<Value, ParamSlot>);

impl ParamSlots {
    pub fn new(f: &Function, cfg: &Cfg) -> ParamSlots {
        let mut slots = HashMap::with_capacity(cfg.order.iter().map(|&block| f[block].params.len()).sum());
        for &block in &cfg.order {
            for (index, &param) in f[block].params.iter().enumerate() {
                slots.insert(param, ParamSlot { block, index });
            }
        }
        ParamSlots(slots)
    }

    /// None for any value that is not a parameter.
    pub fn get(&self, f: &Function, value: Value) -> Option<ParamSlot> {
        if matches!(f[value].op, Op::Param) { self.0.get(&value).copied() } else { None }
    }
}
