//! Value numbering: finds an equal instruction in a dominating place.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use lanner_ir::analysis::Dominators;
use lanner_ir::{Block, Function, Value};

use super::scoped::Scoped;

/// It refers to instructions and does not copy them, so one must not be edited once it is numbered.
pub struct ValueNumbering<'d> {
    dominators: &'d Dominators,
    hasher: DefaultHashBuilder,
    classes: HashTable<Class>,
}

/// Instructions with the same operation, type and operands.
struct Class {
    first: Value,
    available: Scoped<Value>,
}

impl<'d> ValueNumbering<'d> {
    pub fn new(dominators: &'d Dominators, expected_insts: usize) -> Self {
        let classes = HashTable::with_capacity(expected_insts);
        ValueNumbering { dominators, hasher: DefaultHashBuilder::default(), classes }
    }

    /// Returns an earlier equal instruction that dominates `block`. If there is none, this one serves from now on.
    pub fn find_or_insert(&mut self, f: &Function, block: Block, value: Value) -> Option<Value> {
        let hash = |value: Value| self.hasher.hash_one(&f[value]);
        let entry = self.classes.entry(hash(value), |class| f[class.first] == f[value], |class| hash(class.first));
        let class = entry.or_insert_with(|| Class { first: value, available: Scoped::default() }).into_mut();
        let earlier = class.available.get(self.dominators, block);
        if earlier.is_none() {
            class.available.set(self.dominators, block, value);
        }
        earlier
    }
}
