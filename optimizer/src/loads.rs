//! Replaces a load by the value last loaded from or stored to the same place on every path. Part of `simplify`,
//! since the inliner needs to see through the fields of lambdas and method handles.
//!
//! ```text
//! store<f> v0, v1          store<f> v0, v1
//! v2 = load<f> v0    =>    return v1
//! return v2
//! ```

use lanner_ir::analysis::{Cfg, Loops};
use lanner_ir::{Access, Block, Function, Op, Value, scopes};
use lanner_metadata::Symbols;

use crate::memory::{Alias, Clobber, Clobbers};

/// Bounds the time spent on each instruction.
const MAX_KNOWN: usize = 64;

#[derive(Clone, Copy, PartialEq)]
struct Known {
    alias: Alias,
    object: Value,
    index: Option<Value>,
    value: Value,
}

/// To be shown the blocks in reverse postorder, and each one's instructions in order.
pub struct Loads {
    /// By the block's position.
    at_end: Vec<Vec<Known>>,
    current: Vec<Known>,
}

impl Loads {
    pub fn new(cfg: &Cfg) -> Loads {
        Loads { at_end: vec![Vec::new(); cfg.order.len()], current: Vec::new() }
    }

    pub fn enter(&mut self, f: &Function, cfg: &Cfg, loops: &Loops, symbols: &Symbols, block: Block) {
        let headed = loops.headed_by(block);
        let edges = headed.map_or(cfg.predecessors(block), |each| &each.entries);
        // A predecessor that is still to come, in an irreducible loop, has nothing known.
        let mut incoming = edges.iter().map(|edge| &self.at_end[cfg.position(edge.from)]);
        self.current = incoming.next().cloned().unwrap_or_default();
        for other in incoming {
            self.current.retain(|known| other.contains(known));
        }
        if let Some(each) = headed
            && !self.current.is_empty()
        {
            let clobbers = Clobbers::in_blocks(f, &each.blocks, symbols);
            self.current.retain(|known| !clobbers.hits(known.alias));
        }
    }

    pub fn leave(&mut self, cfg: &Cfg, block: Block) {
        self.at_end[cfg.position(block)] = std::mem::take(&mut self.current);
    }

    /// Returns the earlier value if the instruction is a redundant load.
    pub fn visit(&mut self, f: &Function, symbols: &Symbols, value: Value) -> Option<Value> {
        let inst = &f[value];
        let describe = |access: &Access, value| {
            let index = (access.address_operands() == 2).then(|| inst.args[1]);
            Some(Known { alias: Alias::of(access)?, object: inst.args[0], index, value })
        };
        let known = match &inst.op {
            // A later pass may move an allocation between two of these, so LLVM is left to merge them.
            op if scopes::is_liveness_check(op) => None,
            Op::Load(access) => describe(access, value),
            Op::Store(access) => describe(access, inst.args[access.address_operands()]),
            _ => None,
        };
        if let Some(clobber) = Clobber::of(&inst.op, symbols) {
            self.current.retain(|old| !clobber.hits(old.alias) || known.is_some_and(|new| are_apart(f, old, &new)));
        }
        let known = known?;
        if let Some(earlier) = self.current.iter().find(|old| **old == Known { value: old.value, ..known }) {
            return Some(earlier.value);
        }
        if self.current.len() == MAX_KNOWN {
            self.current.remove(0);
        }
        self.current.push(known);
        None
    }
}

fn are_apart(f: &Function, a: &Known, b: &Known) -> bool {
    let is_unique = |value: Value| matches!(f[value].op, Op::New(_) | Op::NewArray(_) | Op::Const(_));
    let constant_index = |known: &Known| f.as_integer(known.index?);
    (a.object != b.object && is_unique(a.object) && is_unique(b.object))
        || constant_index(a).zip(constant_index(b)).is_some_and(|(a, b)| a != b)
}
