//! Removes the locking of an object that the compiled code already holds. The states still list such a monitor, and mark
//! it as nested, so the VM takes it when it hands the frame to the interpreter. Needs `drop-anchors`.
//!
//! ```text
//! lock v0; lock v1                   lock v0; lock v1
//! lock v0; store a; unlock v0   =>   store a
//! unlock v1; unlock v0               unlock v1; unlock v0
//! ```
//!
//! Code that locks two objects in a fixed order holds both, but each `lock` names either. A guard then checks that.

mod monitors;

use hashbrown::{HashMap, HashSet};
use lanner_ir::{Binary, Block, Builder, Cond, Flow, Frame, Function, Op, Type, Value};
use lanner_profile::Reason;

use self::monitors::{Monitor, Monitors};
use crate::Context;

/// Each lock that is to be followed by a guard, and the objects that must be held there.
type Guesses = HashMap<Value, Vec<Value>>;

pub fn run(f: &mut Function, cx: &mut Context) {
    let Some(monitors) = Monitors::find(f).filter(|_| cx.support.lock_elision) else { return };
    let (mut nested, mut guesses) = (HashSet::new(), Guesses::new());
    for (monitor, lock, outer) in monitors.taken_at_one_place() {
        let object = f[lock].args[0];
        let held = held_objects(f, f[lock].args[1]);
        if held[..held.len() - 1].contains(&object) {
            nested.insert(monitor);
        } else if let Some(outer_lock) = likely_holder(f, cx, &outer, object) {
            nested.insert(monitor);
            guesses.entry(outer_lock).or_default().push(object);
        }
    }
    if !nested.is_empty() {
        for &block in &f.cfg().order {
            Rewriter { monitors: &monitors, nested: &nested, held: monitors.at_start(block) }
                .block(f, cx, block, &guesses);
        }
    }
}

fn is_virtual(f: &Function, object: Value) -> bool {
    matches!(f[object].op, Op::Virtual(_))
}

/// Those that exist, outermost first.
fn held_objects(f: &Function, state: Value) -> Vec<Value> {
    let innermost_first = f.frames(state).flat_map(|parts| parts.locks.iter().rev().copied());
    let mut objects: Vec<_> = innermost_first.filter(|&object| !is_virtual(f, object)).collect();
    objects.reverse();
    objects
}

/// The second of two outer locks that each may have taken the object. Probably one of them has.
fn likely_holder(f: &mut Function, cx: &Context, outer_locks: &[Value], object: Value) -> Option<Value> {
    let candidates: Vec<_> = outer_locks.iter().copied().filter(|&lock| may_be(f, f[lock].args[0], object)).collect();
    let &lock = candidates.get(1)?;
    let frame = f.state(f[lock].args[1]).frame;
    cx.meta.may_speculate(frame.method, frame.bci, Reason::LockHeld).then_some(lock)
}

/// Whether `choice` picks the object on some path, and the object is known before it.
fn may_be(f: &mut Function, choice: Value, object: Value) -> bool {
    if f[choice].op == Op::Select {
        return f[choice].args[1..].contains(&object);
    }
    let (Some(merge), Some(home)) = (f.defining_block(choice), f.defining_block(object)) else { return false };
    let Some(index) = f[merge].params.iter().position(|&param| param == choice) else { return false };
    let is_picked = f.cfg().predecessors(merge).iter().any(|edge| edge.of(f).args[index] == object);
    is_picked && home != merge && f.dominators().dominates(home, merge)
}

struct Rewriter<'a> {
    monitors: &'a Monitors,
    nested: &'a HashSet<Monitor>,
    /// The monitors that this function has taken, outermost first.
    held: Vec<Monitor>,
}

impl Rewriter<'_> {
    fn block(mut self, f: &mut Function, cx: &mut Context, block: Block, guesses: &Guesses) {
        for value in std::mem::take(f.insts_mut(block)) {
            f.here = f.position(value);
            let monitor = match f[value].op {
                Op::Lock => Some(self.monitors.of(value)).inspect(|&monitor| self.held.push(monitor)),
                Op::Unlock => self.held.pop(),
                _ => None,
            };
            if let Some(state) = f.state_of(value).filter(|_| !f[value].op.is_description()) {
                let marked = self.marked(&mut Builder::at_end(f, block), state, &self.held);
                f.set_operand(value, f[value].args.len() - 1, marked);
            }
            if !monitor.is_some_and(|monitor| self.nested.contains(&monitor)) {
                f.insts_mut(block).push(value);
            }
            for &object in guesses.get(&value).into_iter().flatten() {
                // A lock's state resumes behind it.
                guard_is_held(cx, f, block, object, f[value].args[1]);
            }
        }
        if matches!(f[block].end.flow, Flow::Trap(_)) {
            let state = f[block].end.args[0];
            f.terminator_args_mut(block)[0] = self.marked(&mut Builder::at_end(f, block), state, &self.held);
        }
        f.here = None;
    }

    /// A copy of the state in which the nested monitors are marked. `held` ends with its innermost monitor.
    fn marked(&self, b: &mut Builder, state: Value, mut held: &[Monitor]) -> Value {
        if !held.iter().any(|monitor| self.nested.contains(monitor)) {
            return state;
        }
        let parts = b.f.state(state);
        let (frame, caller, mut nested_locks) = (parts.frame, parts.caller, 0);
        for (position, &object) in parts.locks.iter().enumerate().rev() {
            if let Some((monitor, outer)) = held.split_last().filter(|_| !is_virtual(b.f, object)) {
                nested_locks |= u32::from(self.nested.contains(monitor)) << position;
                held = outer;
            }
        }
        let mut args = b.f[state].args.clone();
        if let Some(caller) = caller {
            args[0] = self.marked(b, caller, held);
        }
        b.emit(Op::State(Frame { nested_locks, ..frame }), Type::State, &args)
    }
}

fn guard_is_held(cx: &mut Context, f: &mut Function, block: Block, object: Value, state: Value) {
    let held = held_objects(f, state);
    let mut e = cx.emitter(f, block);
    let mut is_held = e.bool(false);
    for other in held {
        let is_same = e.compare(Cond::Eq, other, object);
        is_held = e.binary(Binary::Or, is_held, is_same);
    }
    e.check(is_held, Reason::LockHeld, state);
}
