//! Binds calls to their targets, expands intrinsics, and inlines, the most rewarding calls first. It works in rounds
//! with `simplify` between them, so that each choice sees the constants and types that the earlier ones brought.
//!
//! ```text
//! v1 = call<Shape.area virtual> v0    =>    guard<type_profile> (has_class<Square> v0)
//!                                           v1 = mul (load<side> v0), (load<side> v0)
//! ```

mod devirtualize;
mod handles;
mod policy;
mod site;
mod splice;

use std::rc::Rc;

use lanner_frontend::intrinsics::{Expansion, Outcome};
use lanner_ir::analysis::{Cfg, Dominators, Loops, frequencies};
use lanner_ir::{Block, Call, Dispatch, Function, Op, RefType, Value};
use lanner_metadata::MethodId;

use self::policy::{Callee, Policy};
use self::site::Site;
use crate::escape::boxes;
use crate::notes::Verdict;
use crate::{Context, simplify};

const MAX_ROUNDS: usize = 64;

/// A call, and what is known where it stands.
#[derive(Clone)]
struct Candidate {
    block: Block,
    value: Value,
    call: Call,
    state: Value,
    types: Vec<RefType>,
    /// Relative to the function's hottest code.
    heat: f32,
}

impl Candidate {
    fn makes_box(&self, cx: &Context) -> bool {
        boxes::boxed_in(&Op::Call(self.call), cx.meta).is_some()
    }

    fn note(&self, f: &Function, cx: &mut Context, callee: MethodId, verdict: Verdict) {
        if let Some(notes) = &mut cx.notes {
            notes.call(f, self.state, callee, verdict);
        }
    }
}

/// The method that a call is known to reach, with the call's first `arity` arguments.
#[derive(Clone, Copy)]
struct Target {
    method: MethodId,
    arity: usize,
    /// A method handle does this where the bytecode would have.
    needs_null_check: bool,
}

/// What one run of the pass leaves for the next.
#[derive(Default)]
pub struct Memory {
    policy: Policy,
    has_run: bool,
}

/// How long the inliner has waited to learn more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Patience {
    Waits,
    /// Intrinsics make do with what is known.
    LastChance,
    /// The boxes that are left are needed.
    Boxes,
}

pub fn run(f: &mut Function, cx: &mut Context) {
    if !std::mem::take(&mut cx.may_inline_more) {
        return;
    }
    let Memory { mut policy, has_run } = std::mem::take(&mut cx.inliner);
    let (mut patience, mut candidates) = (Patience::Waits, find_candidates(f, cx));
    for _ in 0..MAX_ROUNDS {
        if round(f, cx, &mut policy, &mut candidates, patience) {
            candidates = find_candidates(f, cx);
        } else if patience == Patience::Waits {
            patience = Patience::LastChance;
        } else if patience == Patience::Boxes || !candidates.iter().any(|it| it.makes_box(cx)) {
            break;
        } else if has_run {
            boxes::remove(f, cx);
            (patience, candidates) = (Patience::Boxes, find_candidates(f, cx));
        } else {
            cx.may_inline_more = true;
            break;
        }
    }
    cx.inliner = Memory { policy, has_run: true };
}

/// Latest first, so that replacing one leaves the others in their blocks.
fn find_candidates(f: &mut Function, cx: &mut Context) -> Vec<Candidate> {
    let mut types = simplify::run(f, cx);
    let cfg = Cfg::new(f);
    let frequency = frequencies(f, &cfg, &Loops::new(f, &cfg, &Dominators::new(f, &cfg)));
    let unit = policy::unit_frequency(cfg.order.iter().map(|&block| frequency[block]));
    let mut candidates = Vec::new();
    for &block in cfg.order.iter().rev() {
        for &value in f[block].insts.iter().rev() {
            if let (Op::Call(call), Some(state)) = (f[value].op, f.state_of(value)) {
                let types = types.remove(&value).unwrap_or_else(|| vec![RefType::default(); f[value].args.len()]);
                candidates.push(Candidate { block, value, call, state, types, heat: frequency[block] / unit });
            }
        }
    }
    candidates
}

enum Step {
    /// The expansion is built, from `start` to `end`, but not yet linked in.
    Intrinsic {
        start: Block,
        end: Block,
        result: Option<Value>,
        slow_path: Block,
    },
    Dispatch(devirtualize::Cases),
    Inline(Target, Rc<Callee>),
}

/// Returns whether anything changed.
fn round(f: &mut Function, cx: &mut Context, policy: &mut Policy, all: &mut [Candidate], patience: Patience) -> bool {
    let mut steps = Vec::new();
    for candidate in all {
        f.here = f.position(candidate.value);
        if let Some(step) = plan(f, cx, policy, candidate, patience) {
            steps.push((candidate.clone(), step));
        }
    }
    policy.choose(f, cx.switches.inline_scale.unwrap_or(1.0), &mut steps);
    let changed = !steps.is_empty();
    for (candidate, step) in steps {
        f.here = f.position(candidate.value);
        let site = Site::open(f, candidate.block, candidate.value);
        match step {
            Step::Intrinsic { start, end, result, slow_path } => {
                cx.emitter(f, site.block).jump(start, &[]);
                cx.emitter(f, end).jump(site.next, result.as_slice());
                site.call(f, slow_path, Call { settled: true, ..candidate.call });
            }
            Step::Dispatch(cases) => cases.emit(f, cx, &site, candidate.call),
            Step::Inline(target, callee) => {
                candidate.note(f, cx, target.method, Verdict::Inlined);
                prepare(f, cx, site.block, candidate.call, &site.args, target);
                splice::splice(f, &site, &callee.function, target.arity);
                if !cx.inlined.contains(&target.method) {
                    cx.inlined.push(target.method);
                }
            }
        }
    }
    f.here = None;
    changed
}

fn plan(
    f: &mut Function,
    cx: &mut Context,
    policy: &mut Policy,
    it: &mut Candidate,
    patience: Patience,
) -> Option<Step> {
    if matches!(it.call.dispatch, Dispatch::Virtual | Dispatch::Interface) {
        let Some(method) = devirtualize::bind(f, cx, it, it.call.method) else {
            let cases = devirtualize::Cases::from_profile(f, cx, it);
            it.note(f, cx, it.call.method, if cases.is_some() { Verdict::ByProfile } else { Verdict::UnknownTarget });
            return cases.map(Step::Dispatch);
        };
        it.call = Call { method, dispatch: Dispatch::Direct, settled: false, ..it.call };
        f[it.value].op = Op::Call(it.call);
    }
    if it.call.settled || (patience < Patience::Boxes && it.makes_box(cx)) {
        return None;
    }
    let target = handles::target(f, cx, it)?;
    if cx.meta.method(target.method).is_intrinsic {
        let (start, slow_path, args) = (f.add_block(), f.add_block(), f[it.value].args.clone());
        let state = prepare(f, cx, start, it.call, &args, target);
        let is_last_chance = patience > Patience::Waits;
        let (support, mut e) = (cx.support, cx.emitter(f, start));
        let (method, args, types) = (target.method, &args[..target.arity], &it.types[..]);
        match (Expansion { e: &mut e, support, method, args, types, state, slow_path, is_last_chance }).expand() {
            Some(Outcome::Later) => return None,
            Some(outcome) => {
                let (end, result) = (e.block, outcome.value());
                it.note(f, cx, method, Verdict::Intrinsic);
                return Some(Step::Intrinsic { start, end, result, slow_path });
            }
            None => {}
        }
    }
    let callee = policy.callee(f, cx, it, target.method);
    // Until it is chosen.
    it.note(f, cx, target.method, callee.as_ref().err().copied().unwrap_or(Verdict::OverBudget));
    callee.ok().map(|callee| Step::Inline(target, callee))
}

/// Appends what the VM would do on the way to the target. Returns the state that makes the call again.
fn prepare(f: &mut Function, cx: &mut Context, block: Block, call: Call, args: &[Value], target: Target) -> Value {
    let mut e = cx.emitter(f, block);
    let state = site::state_before(&mut e, call, args);
    if target.needs_null_check {
        e.check_not_null(args[0], state);
    }
    let method = e.meta.method(target.method);
    if method.is_static {
        e.check_initialized(method.holder, state);
    }
    state
}
