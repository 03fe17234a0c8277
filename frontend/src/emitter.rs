//! A builder that knows which speculations have failed, and Java's implicit checks.

use std::ops::{Deref, DerefMut};

use lanner_ir::{Builder, Cond, Const, Exit, Op, Type, Value};
use lanner_metadata::{ClassId, Metadata};
use lanner_profile::Reason;

pub struct Emitter<'a, 'vm> {
    pub builder: Builder<'a>,
    pub meta: &'a mut Metadata<'vm>,
}

impl<'a> Deref for Emitter<'a, '_> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<'a> DerefMut for Emitter<'a, '_> {
    fn deref_mut(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl Emitter<'_, '_> {
    pub fn may_speculate(&self, reason: Reason, state: Value) -> bool {
        let frame = self.f.state(state).frame;
        self.meta.may_speculate(frame.method, frame.bci, reason)
    }

    /// An exit that was taken before no longer discards the code, so recompilation ends.
    pub fn exit(&self, reason: Reason, state: Value) -> Exit {
        Exit { reason, speculative: self.may_speculate(reason, state) }
    }

    pub fn check(&mut self, condition: Value, reason: Reason, state: Value) {
        let exit = self.exit(reason, state);
        self.guard(condition, exit, state);
    }

    pub fn leave(&mut self, reason: Reason, state: Value) {
        let exit = self.exit(reason, state);
        self.trap(exit, state);
    }

    /// Checks a comparison with 0 or null.
    pub fn check_zero(&mut self, cond: Cond, value: Value, reason: Reason, state: Value) {
        let holds = self.compare_zero(cond, value);
        self.check(holds, reason, state);
    }

    pub fn check_not_null(&mut self, object: Value, state: Value) {
        self.check_zero(Cond::Ne, object, Reason::NullCheck, state);
    }

    pub fn check_initialized(&mut self, class: ClassId, state: Value) {
        if !self.meta.class(class).is_initialized {
            let is_ready = self.emit(Op::Initialized(class), Type::Bool, &[]);
            self.check(is_ready, Reason::Uninitialized, state);
        }
    }

    pub fn length(&mut self, array: Value) -> Value {
        self.emit(Op::ArrayLength, Type::Int, &[array])
    }

    pub fn dead(&mut self) -> Value {
        self.f.constant(Const::Dead)
    }

    /// Values as the interpreter holds them: a wide one takes two slots.
    pub fn slots(&mut self, values: &[Value]) -> Vec<Value> {
        let dead = self.dead();
        values.iter().flat_map(|&value| [Some(value), self.f[value].ty.is_wide().then_some(dead)]).flatten().collect()
    }
}
