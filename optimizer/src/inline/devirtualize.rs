//! Finds the targets of dispatched calls: from known types, the loaded hierarchy, or the profile.

use lanner_ir::{Call, Dispatch, Edge, Function, Op, Type};
use lanner_metadata::{ClassId, Linked, MethodId};
use lanner_profile::Reason;

use super::Candidate;
use super::site::{Site, state_before};
use crate::Context;

/// More tests than this cost as much as dispatching.
const MAX_CASES: usize = 4;
/// Where other classes remain, a rarer one is not worth its test.
const MIN_SHARE: f32 = 0.15;

/// The method that `method` selects for every possible receiver.
pub fn bind(f: &Function, cx: &mut Context, candidate: &Candidate, method: MethodId) -> Option<MethodId> {
    let receiver = candidate.types[0];
    let holder = cx.meta.method(method).holder;
    if receiver.element(cx.meta).is_some() && cx.meta.is_object(holder) && candidate.call.dispatch == Dispatch::Virtual
    {
        return Some(method);
    }
    if let Some(class) = receiver.exact_class() {
        return select(f, cx, candidate, method, class);
    }
    let known =
        receiver.class.filter(|&class| !cx.meta.class(class).is_interface && accepts(f, cx, candidate, method, class));
    // The verifier vouches for the holder only in a virtual call on a class.
    let declared = Some(holder)
        .filter(|&class| !cx.meta.class(class).is_interface && candidate.call.dispatch != Dispatch::Interface);
    cx.meta.assume_unique_method(method, known.or(declared)?).or_else(|| {
        // The VM gives no unique method that the receiver's class could not call itself.
        let class = cx.meta.assume_unique_subtype(known?)?;
        select(f, cx, candidate, method, class)
    })
}

/// Whether a receiver of this class passes the checks that dispatch would make.
fn accepts(f: &Function, cx: &mut Context, candidate: &Candidate, method: MethodId, class: ClassId) -> bool {
    let frame = f.state(candidate.state).frame;
    let interface = match cx.meta.body(frame.method).as_ref().and_then(|body| body.link(frame.bci)) {
        Some(Linked::Method { receiver_check, .. }) => *receiver_check,
        _ => return false,
    };
    interface.into_iter().chain([cx.meta.method(method).holder]).all(|of| cx.meta.is_subtype(class, of) == Some(true))
}

fn select(f: &Function, cx: &mut Context, candidate: &Candidate, method: MethodId, class: ClassId) -> Option<MethodId> {
    // Through a method handle the access was checked for someone else, so ask as the holder.
    let asker = if method == candidate.call.method { f.state(candidate.state).frame.method } else { method };
    if !accepts(f, cx, candidate, method, class) {
        return None;
    }
    cx.meta.select(method, class, cx.meta.method(asker).holder)
}

struct Case {
    class: ClassId,
    /// The share of all calls that had a receiver of this class.
    share: f32,
    method: MethodId,
}

/// Tests of the receiver's class, each leading to a direct call.
pub struct Cases {
    /// Most frequent first.
    cases: Vec<Case>,
    /// No other class was seen, so any other is a trap.
    is_complete: bool,
}

impl Cases {
    pub fn from_profile(f: &Function, cx: &mut Context, candidate: &Candidate) -> Option<Cases> {
        let frame = f.state(candidate.state).frame;
        let body = cx.meta.body(frame.method).filter(|_| !candidate.call.settled && candidate.heat > 0.0)?;
        let site = body.profile.at(frame.bci)?;
        let mut shares = site.class_shares();
        // The profile is shared by all callers; this one may know better.
        if let Some(known) = candidate.types[0].class {
            shares.retain(|&(class, _)| cx.meta.is_subtype(class, known) != Some(false));
        }
        let seen = shares.len();
        let overflow = site.other_classes > 0 || seen > MAX_CASES;
        let total: f32 = if site.other_classes > 0 { 1.0 } else { shares.iter().map(|&(_, share)| share).sum() };
        let shares = shares.into_iter().map(|(class, share)| (class, share / total.max(f32::MIN_POSITIVE)));
        let worthwhile = shares.filter(|&(_, share)| !overflow || share >= MIN_SHARE).take(MAX_CASES);
        let cases: Vec<_> = worthwhile
            .filter_map(|(class, share)| {
                Some(Case { class, share, method: select(f, cx, candidate, candidate.call.method, class)? })
            })
            .collect();
        let is_complete =
            !overflow && cases.len() == seen && cx.meta.may_speculate(frame.method, frame.bci, Reason::TypeProfile);
        (!cases.is_empty()).then_some(Cases { cases, is_complete })
    }

    pub fn emit(&self, f: &mut Function, cx: &mut Context, site: &Site, call: Call) {
        let mut e = cx.emitter(f, site.block);
        let mut targets = Vec::new();
        let mut remaining = 1.0_f32;
        for (index, &Case { class, share, method }) in self.cases.iter().enumerate() {
            let target =
                targets.iter().find(|(known, _)| *known == method).map(|&(_, block)| block).unwrap_or_else(|| {
                    let block = e.f.add_block();
                    site.call(e.f, block, Call { method, dispatch: Dispatch::Direct, ..call });
                    targets.push((method, block));
                    block
                });
            let matches = e.emit(Op::HasClass(class), Type::Bool, &site.args[..1]);
            if self.is_complete && index + 1 == self.cases.len() {
                let state = state_before(&mut e, call, &site.args);
                e.check(matches, Reason::TypeProfile, state);
                return e.jump(target, &[]);
            }
            e.leave_if(matches, (share / remaining.max(1e-6)).min(0.999), Edge::to(target, &[]));
            remaining -= share;
        }
        let rest = e.block;
        site.call(f, rest, Call { settled: true, ..call });
    }
}
