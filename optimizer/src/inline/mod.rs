//! Binds calls to their targets, expands intrinsics, and inlines, the most rewarding calls first. It works in rounds
//! with `simplify` between them, so that each choice sees the constants and types that the earlier ones brought.
//!
//! ```text
//! v1 = call<Shape.area virtual> v0    =>    guard<type_profile> (has_class<Square> v0)
//!                                           v1 = mul (load<side> v0), (load<side> v0)
//! ```

mod builders;
mod contexts;
mod devirtualize;
mod handles;
mod policy;
mod site;
mod splice;
mod vector_calls;

use std::rc::Rc;

use hashbrown::HashSet;
use lanner_frontend::InContext;
use lanner_frontend::intrinsics::vectors::is_in_vector_api;
use lanner_frontend::intrinsics::{Expansion, Intrinsic, Outcome};
use lanner_ir::{Block, Builder, Call, Dispatch, Function, Op, Position, RefType, Type, Value};
use lanner_metadata::MethodId;

use self::contexts::Contexts;
use self::policy::{Callee, Policy};
use self::site::Site;
use self::vector_calls::Receiver;
use crate::escape::boxes;
use crate::notes::{CallNote, Verdict};
use crate::{Context, Pass, simplify};

/// A round goes one level deeper, or binds the calls that the next one inlines. The calls that are left stay calls.
const MAX_ROUNDS: usize = 64;
/// In the Vector API, one operation's constants come from a long chain of calls, each of which waits for the last.
const MAX_ROUNDS_WITH_VECTORS: usize = 1024;

/// A call, and what is known where it stands.
#[derive(Clone)]
struct Candidate {
    block: Block,
    value: Value,
    call: Call,
    state: Value,
    /// One for each operand.
    types: Vec<RefType>,
    /// How often it runs, where 1 counts as hot. See [`policy::hot_frequency`].
    heat: f32,
    /// How often it runs for each entry of the root.
    frequency: f32,
}

impl Candidate {
    fn makes_box(&self, cx: &Context) -> bool {
        boxes::boxed_in(&Op::Call(self.call), cx.meta).is_some()
    }

    /// Whether the Vector API makes the call, itself or through its callees.
    fn is_in_vector_api(&self, f: &Function, cx: &Context) -> bool {
        cx.support.vector_api && f.frames(self.state).any(|parts| is_in_vector_api(cx.meta, parts.frame.method))
    }

    fn note(&self, f: &Function, cx: &mut Context, callee: MethodId, verdict: Verdict) {
        if let Some(notes) = &mut cx.notes {
            let frames = f.frames(self.state);
            let mut path: Vec<_> =
                frames.map(|parts| Position { method: parts.frame.method, bci: parts.frame.bci }).collect();
            path.reverse();
            cx.noted_calls.note(notes, CallNote { path, callee, verdict, frequency: self.frequency });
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
pub struct Inliner {
    policy: Policy,
    contexts: Contexts,
    capacities: builders::Capacities,
    /// The methods in [`Context::inlined`], for a quick look-up.
    inlined: HashSet<MethodId>,
    has_run: bool,
}

/// Some calls are put off while other inlining may still reveal more about them. Each phase lasts until a round
/// changes nothing.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    /// An intrinsic may wait for better types or constants.
    Early,
    /// Intrinsics make do with what is known.
    Late,
    /// The boxes that could be removed are gone, so the other calls of `valueOf` are inlined too.
    Boxing,
}

/// What is to replace a call.
enum Replacement {
    /// The expansion is built, from `start` to `end`, but not yet linked in.
    Intrinsic {
        start: Block,
        end: Block,
        result: Option<Value>,
        slow_path: Block,
        throw_path: Block,
    },
    Dispatch(devirtualize::Cases),
    Inline(Target, Rc<Callee>),
}

struct Decision {
    candidate: Candidate,
    replacement: Replacement,
}

pub fn run(f: &mut Function, cx: &mut Context) {
    if !std::mem::take(&mut cx.may_inline_more) {
        return;
    }
    let mut inliner = std::mem::take(&mut cx.inliner);
    let mut phase = Phase::Early;
    let mut candidates = simplify_and_find_calls(f, cx);
    for round in 0..MAX_ROUNDS_WITH_VECTORS {
        let is_for_vectors = |candidate: &Candidate| {
            is_in_vector_api(cx.meta, candidate.call.method) || candidate.is_in_vector_api(f, cx)
        };
        if round >= MAX_ROUNDS && !candidates.iter().any(is_for_vectors) {
            break;
        }
        if inliner.round(f, cx, &mut candidates, phase) {
            candidates = simplify_and_find_calls(f, cx);
        } else if phase == Phase::Early {
            phase = Phase::Late;
        } else if phase == Phase::Boxing || !candidates.iter().any(|candidate| candidate.makes_box(cx)) {
            break;
        } else if inliner.has_run {
            boxes::remove(f, cx);
            phase = Phase::Boxing;
            candidates = simplify_and_find_calls(f, cx);
        } else {
            // Escape analysis may yet free the boxes from the objects that hold them, so they wait for the next run.
            cx.may_inline_more = true;
            break;
        }
    }
    if let Some(notes) = &mut cx.notes {
        notes.contexts = inliner.contexts.notes();
    }
    inliner.has_run = true;
    cx.inliner = inliner;
}

/// The calls come latest first, so that replacing one leaves the others in their blocks.
fn simplify_and_find_calls(f: &mut Function, cx: &mut Context) -> Vec<Candidate> {
    let mut types = simplify::run(f, cx);
    let cfg = f.cfg();
    let frequency = f.frequencies();
    let hot = policy::hot_frequency(cfg.order.iter().map(|&block| frequency[block]));
    let mut candidates = Vec::new();
    for &block in cfg.order.iter().rev() {
        for &value in f[block].insts.iter().rev() {
            if let Op::Call(call) = f[value].op
                && let Some(state) = f.state_of(value)
            {
                let types = types.remove(&value).unwrap_or_else(|| vec![RefType::default(); f[value].args.len()]);
                let frequency = frequency[block];
                candidates.push(Candidate { block, value, call, state, types, heat: frequency / hot, frequency });
            }
        }
    }
    candidates
}

impl Inliner {
    pub fn new(root: Option<InContext>) -> Inliner {
        Inliner { contexts: Contexts::new(root), ..Inliner::default() }
    }

    /// Returns whether anything changed.
    fn round(&mut self, f: &mut Function, cx: &mut Context, candidates: &mut [Candidate], phase: Phase) -> bool {
        for candidate in candidates.iter() {
            self.capacities.visit(f, cx.meta, candidate);
        }
        let mut decisions = Vec::new();
        for candidate in candidates {
            f.here = f.position(candidate.value);
            if let Some(replacement) = self.plan(f, cx, candidate, phase) {
                decisions.push(Decision { candidate: candidate.clone(), replacement });
            }
        }
        policy::fit_budget(f, cx, &mut decisions);
        let changed = !decisions.is_empty();
        for decision in decisions {
            self.replace(f, cx, decision);
        }
        f.here = None;
        changed
    }

    /// Binds the call if it can. None if the call is to stay for now.
    fn plan(
        &mut self,
        f: &mut Function,
        cx: &mut Context,
        candidate: &mut Candidate,
        phase: Phase,
    ) -> Option<Replacement> {
        if matches!(candidate.call.dispatch, Dispatch::Virtual | Dispatch::Interface) {
            let Some(method) = devirtualize::bind(f, cx, candidate, candidate.call.method) else {
                let cases = match vector_calls::receiver(f, cx, candidate, phase) {
                    Receiver::Pending => return None,
                    Receiver::Guessed(class) => devirtualize::Cases::guessing(f, cx, candidate, class),
                    Receiver::Unknown => self.plan_dispatch(f, cx, candidate),
                };
                let has_target = cases.as_ref().is_some_and(devirtualize::Cases::has_target);
                let verdict = if has_target { Verdict::ByProfile } else { Verdict::UnknownTarget };
                candidate.note(f, cx, candidate.call.method, verdict);
                return cases.map(Replacement::Dispatch);
            };
            candidate.call = Call { method, dispatch: Dispatch::Direct, settled: false, ..candidate.call };
            f[candidate.value].op = Op::Call(candidate.call);
        }
        if candidate.call.settled || (phase < Phase::Boxing && candidate.makes_box(cx)) {
            return None;
        }
        let target = handles::target(f, cx, candidate)?;
        if is_expandable(cx, target.method) {
            let start = f.add_block();
            let slow_path = f.add_block();
            let throw_path = f.add_block();
            f.add_param(throw_path, Type::Ref);
            let args = f[candidate.value].args.clone();
            let state = emit_entry_checks(f, cx, start, candidate.call, &args, target);
            // Without its constants an operation on vectors is very slow, and escape analysis may yet reveal them.
            let waits_for_next_run = !self.has_run && is_vector_operation(cx, target.method);
            let support = cx.support;
            let mut e = cx.emitter(f, start);
            let outcome = Expansion {
                e: &mut e,
                support,
                method: target.method,
                args: &args[..target.arity],
                types: &candidate.types,
                state,
                slow_path,
                throw_path,
                is_last_chance: phase > Phase::Early && !waits_for_next_run,
            }
            .expand();
            match outcome {
                Some(Outcome::Later) => {
                    cx.may_inline_more |= waits_for_next_run && phase > Phase::Early;
                    return None;
                }
                Some(outcome) => {
                    let end = e.block;
                    candidate.note(f, cx, target.method, Verdict::Intrinsic);
                    let result = outcome.value();
                    return Some(Replacement::Intrinsic { start, end, result, slow_path, throw_path });
                }
                None => {}
            }
        }
        let place = self.contexts.place_of_callee(f, cx.meta, candidate.state, target.method);
        match self.policy.callee(f, cx, candidate, target.method, place) {
            Ok(callee) => {
                // This note is replaced if the budget has room for the callee.
                candidate.note(f, cx, target.method, Verdict::OverBudget);
                Some(Replacement::Inline(target, callee))
            }
            Err(objection) => {
                let unknown = self.policy.worth_exploring(target.method, place, candidate.heat);
                if let (Verdict::TooLarge, Some(callee), Some(place)) = (objection, unknown, place) {
                    self.contexts.note_uncounted_callee(place.context, candidate.frequency * callee.work);
                }
                candidate.note(f, cx, target.method, objection);
                None
            }
        }
    }

    fn plan_dispatch(&mut self, f: &Function, cx: &mut Context, candidate: &Candidate) -> Option<devirtualize::Cases> {
        if candidate.call.settled || candidate.heat <= 0.0 {
            return None;
        }
        let profiles = self.contexts.profiles_at(f, cx.meta, candidate.state)?;
        let bci = f.state(candidate.state).frame.bci;
        if !profiles.was_counted(bci) && !devirtualize::is_monomorphic(cx, &profiles, bci) {
            self.contexts.note_uncounted_dispatch(f, cx.meta, candidate.state, candidate.frequency);
        }
        devirtualize::Cases::from_profile(f, cx, candidate, &profiles)
    }

    fn replace(&mut self, f: &mut Function, cx: &mut Context, decision: Decision) {
        let Decision { candidate, replacement } = decision;
        f.here = f.position(candidate.value);
        let site = Site::open(f, candidate.block, candidate.value);
        match replacement {
            Replacement::Intrinsic { start, end, result, slow_path, throw_path } => {
                cx.emitter(f, site.block).jump(start, &[]);
                cx.emitter(f, end).jump(site.next, result.as_slice());
                site.call(f, slow_path, Call { settled: true, ..candidate.call });
                let exception = f[throw_path].params[0];
                site.throw(&mut Builder::at_end(f, throw_path), exception);
            }
            Replacement::Dispatch(cases) => {
                for (method, receivers) in cases.receivers(cx.meta) {
                    self.contexts.note_receivers(f, cx.meta, site.state(), method, &receivers);
                }
                cases.emit(f, cx, &site, candidate.call);
            }
            Replacement::Inline(target, callee) => {
                candidate.note(f, cx, target.method, Verdict::Inlined);
                emit_entry_checks(f, cx, site.block, candidate.call, &site.args, target);
                splice::splice(f, &site, &callee.function, target.arity);
                if let Some(context) = callee.context {
                    self.contexts.note_inlined(context, candidate.frequency * callee.work);
                    if callee.has_uncounted_branch {
                        self.contexts.note_uncounted_callee(context, candidate.frequency * callee.work);
                    }
                }
                if self.inlined.insert(target.method) {
                    cx.inlined.push(target.method);
                }
            }
        }
    }
}

fn is_expandable(cx: &Context, method: MethodId) -> bool {
    // No later stage can deal with a vector's box.
    let keeps_boxes = cx.switches.disabled.contains(&Pass::VectorBoxes);
    cx.meta.method(method).is_intrinsic && !(keeps_boxes && is_vector_operation(cx, method))
}

fn is_vector_operation(cx: &Context, method: MethodId) -> bool {
    matches!(Intrinsic::of(cx.meta, method), Some(Intrinsic::Vector(_)))
}

/// Appends what the VM would check on the way to the target. Returns the state that makes the call again.
fn emit_entry_checks(
    f: &mut Function,
    cx: &mut Context,
    block: Block,
    call: Call,
    args: &[Value],
    target: Target,
) -> Value {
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
