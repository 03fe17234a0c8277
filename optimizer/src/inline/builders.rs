//! Gives the `StringBuilder` of a concatenation room for all its parts at once, so that it is not copied as it grows.
//! Only `capacity()` could tell, so the builder must never leave the operand stack, on any path.
//!
//! ```text
//! new StringBuilder().append(a).append(b).append(c).toString()    =>    new StringBuilder(48).append(a)...
//! ```

use hashbrown::HashMap;
use lanner_ir::{Const, Flow, Function, Op, Type, Value};
use lanner_metadata::Symbols;
use lanner_profile::Reason;

use super::Candidate;

const BUILDER: &str = "java.lang.StringBuilder";
/// That of a builder whose constructor names none.
const ROOM_FOR_EACH_PART: i64 = 16;
const MAX_CAPACITY: i64 = 128;

/// By the builder's allocation.
#[derive(Default)]
pub struct Capacities(HashMap<Value, i64>);

impl Capacities {
    /// A concatenation shows only until its calls are inlined, and its capacity only once its constructor is.
    pub fn visit(&mut self, f: &mut Function, symbols: &Symbols, candidate: &Candidate) {
        let (callee, builder) = (symbols.method(candidate.call.method), f[candidate.value].args[0]);
        if callee.name != "<init>" || !matches!(f[builder].op, Op::New(class) if symbols.class(class).name == BUILDER) {
            return;
        }
        if symbols.class(callee.holder).name == BUILDER {
            if callee.descriptor == "()V"
                && let Some(parts) = count_parts(f, symbols, builder, candidate.value)
            {
                self.0.insert(builder, (parts * ROOM_FOR_EACH_PART).clamp(ROOM_FOR_EACH_PART, MAX_CAPACITY));
            }
        } else if callee.descriptor == "(I)V"
            && let Some(capacity) = self.0.remove(&builder)
        {
            let capacity = f.constant(Const::integer(Type::Int, capacity));
            f.set_operand(candidate.value, 1, capacity);
        }
    }
}

/// None unless each call's result is only the next one's receiver, and the last is `toString`.
fn count_parts(f: &mut Function, symbols: &Symbols, builder: Value, constructor: Value) -> Option<i64> {
    let (mut receiver, mut parts) = (builder, 0);
    loop {
        let call = only_call_on(f, receiver, constructor)?;
        let Op::Call(target) = f[call].op else { return None };
        let callee = symbols.method(target.method);
        match (symbols.class(callee.holder).name.as_str(), callee.name.as_str()) {
            (BUILDER, "append") => (receiver, parts) = (call, parts + 1),
            (BUILDER, "toString") => return Some(parts),
            _ => return None,
        }
    }
}

fn only_call_on(f: &mut Function, receiver: Value, constructor: Value) -> Option<Value> {
    let cfg = f.cfg();
    let mut calls = Vec::new();
    for user in f.users(receiver).into_iter().filter(|user| cfg.is_reachable(user.block)) {
        let inst = user.inst?;
        let op = f[inst].op;
        match op {
            Op::State(_) if stays_on_stack(f, receiver, inst) => {}
            Op::Compare(_) => {}
            Op::Call(_) if inst == constructor => {}
            Op::Call(_) if !f[inst].args[1..].contains(&receiver) => calls.push(inst),
            _ => return None,
        }
    }
    calls.dedup();
    if let [only] = calls[..] { Some(only) } else { None }
}

/// An exception clears the stack. But a path that was left out of the code could do anything with the builder.
fn stays_on_stack(f: &mut Function, builder: Value, state: Value) -> bool {
    let parts = f.state(state);
    if parts.locals.contains(&builder) || parts.locks.contains(&builder) {
        return false;
    }
    f.users(state).into_iter().all(|user| match user.inst.map(|inst| f[inst].op) {
        Some(Op::Guard(exit)) => !matches!(exit.reason, Reason::Unreached | Reason::Unobserved),
        Some(_) => true,
        None => !matches!(f[user.block].end.flow, Flow::Trap(_)),
    })
}
