//! Replaces values by others wherever they are used.

use cranelift_entity::EntitySet;
use hashbrown::HashMap;

use super::{Function, Value};

/// Values that stand for other values, until [`Function::rename`] makes it so.
#[derive(Default)]
pub struct Renames {
    replacements: HashMap<Value, Value>,
    /// The keys of `replacements`. Few operands are among them, and this says so without hashing.
    replaced: EntitySet<Value>,
}

impl Renames {
    /// `old` must not be a constant.
    pub fn set(&mut self, old: Value, new: Value) {
        let new = self.get(new);
        if old != new {
            self.replacements.insert(old, new);
            self.replaced.insert(old);
        }
    }

    #[inline]
    pub fn get(&self, mut value: Value) -> Value {
        while self.replaced.contains(value) {
            value = self.replacements[&value];
        }
        value
    }
}

impl Function {
    /// Rewrites every operand. It visits only the users of the values that are replaced.
    pub fn rename(&mut self, renames: &Renames) {
        let users: Vec<_> = renames.replaced.iter().flat_map(|old| self.users(old)).collect();
        for user in users {
            match user.inst {
                Some(inst) => self.map_operands(inst, |operand| renames.get(operand)),
                None => self.map_terminator_operands(user.block, |operand| renames.get(operand)),
            }
        }
    }
}
