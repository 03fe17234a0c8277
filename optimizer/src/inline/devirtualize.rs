//! Finds the targets of dispatched calls: from known types, the loaded hierarchy, or the profile.

use std::collections::BTreeMap;

use lanner_frontend::{MethodProfiles, SeenClasses};
use lanner_ir::{Call, Dispatch, Edge, Function, Op, Type};
use lanner_metadata::{ClassId, Linked, MethodId, Symbols};
use lanner_profile::{CountedSite, Reason};

use super::Candidate;
use super::site::{Site, state_before};
use crate::Context;

/// More tests than this cost as much as dispatching.
const MAX_CASES: usize = 4;
/// Where other classes remain, a rarer one is not worth its test.
const MIN_SHARE: f32 = 0.15;
/// The same two for a hot call whose shares have been counted in its context, and so can be trusted.
const MAX_COUNTED_CASES: usize = 8;
const MIN_COUNTED_SHARE: f32 = 0.04;
const MIN_HEAT_FOR_MORE_CASES: f32 = 0.2;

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
    /// A test of the receiver: for its exact class, or for a class below which nothing overrides the method.
    test: Op,
    /// The share of all calls that passed it.
    share: f32,
    method: MethodId,
}

/// Tests of the receiver's class, each leading to a direct call.
#[derive(Default)]
pub struct Cases {
    /// Most frequent first.
    cases: Vec<Case>,
    /// If no other class was seen, any other takes an exit with this reason.
    exit_reason: Option<Reason>,
    /// Where instrumented code counts the receivers.
    counter: Option<CountedSite>,
}

/// Whether the VM has seen one receiver at this call, so that counts in context could add nothing.
pub fn is_monomorphic(cx: &Context, profiles: &MethodProfiles, bci: u32) -> bool {
    let Some(SeenClasses { site, exit_reason, .. }) = profiles.shared_classes(cx.meta, bci) else { return false };
    site.class_shares().len() == 1 && site.other_classes == 0 && exit_reason.is_some()
}

impl Cases {
    /// None if the call is to stay as it is.
    pub fn from_profile(
        f: &Function,
        cx: &mut Context,
        candidate: &Candidate,
        profiles: &MethodProfiles,
    ) -> Option<Cases> {
        let bci = f.state(candidate.state).frame.bci;
        let mut cases = match profiles.classes(cx.meta, bci) {
            Some(seen) => Cases::for_classes(f, cx, candidate, seen),
            None => Cases::default(),
        };
        if !is_monomorphic(cx, profiles, bci) {
            cases.counter = profiles.counted_site(bci, 0);
        }
        (!cases.cases.is_empty() || cases.counter.is_some()).then_some(cases)
    }

    /// For a receiver that is all but sure to be a vector of this class.
    pub fn guessing(f: &Function, cx: &mut Context, candidate: &Candidate, class: ClassId) -> Option<Cases> {
        let method = select(f, cx, candidate, candidate.call.method, class)?;
        let cases = vec![Case { test: Op::HasClass(class), share: 1.0, method }];
        Some(Cases { cases, exit_reason: Some(Reason::VectorClass), counter: None })
    }

    fn for_classes(f: &Function, cx: &mut Context, candidate: &Candidate, seen: SeenClasses) -> Cases {
        let mut shares = seen.site.class_shares();
        // The profile may be shared by all callers, and this one may know better.
        if let Some(known) = candidate.types[0].class {
            shares.retain(|&(class, _)| cx.meta.is_subtype(class, known) != Some(false));
        }
        let mut has_others = seen.site.other_classes > 0;
        let total: f32 = if has_others { 1.0 } else { shares.iter().map(|&(_, share)| share).sum() };
        let mut cases = Vec::new();
        for (class, share) in shares {
            let share = share / total.max(f32::MIN_POSITIVE);
            match select(f, cx, candidate, candidate.call.method, class) {
                Some(method) => cases.push(Case { test: Op::HasClass(class), share, method }),
                None => has_others = true,
            }
        }
        let mut cases = join_by_target(f, cx, candidate, cases);

        let is_hot_and_counted = seen.is_in_context && candidate.heat >= MIN_HEAT_FOR_MORE_CASES;
        let (max_cases, min_share) =
            if is_hot_and_counted { (MAX_COUNTED_CASES, MIN_COUNTED_SHARE) } else { (MAX_CASES, MIN_SHARE) };
        if has_others || cases.len() > max_cases {
            cases.retain(|case| case.share >= min_share);
            cases.truncate(max_cases);
            return Cases { cases, ..Cases::default() };
        }
        Cases { cases, exit_reason: seen.exit_reason, counter: None }
    }

    pub fn has_target(&self) -> bool {
        !self.cases.is_empty()
    }

    /// For each target, the names of the classes that lead to it.
    pub fn receivers(&self, symbols: &Symbols) -> BTreeMap<MethodId, String> {
        let mut names: BTreeMap<MethodId, Vec<&str>> = BTreeMap::new();
        for case in &self.cases {
            let name = match case.test {
                Op::HasClass(class) => symbols.class(class).stable_name(),
                _ => "every subclass",
            };
            names.entry(case.method).or_default().push(name);
        }
        names.values_mut().for_each(|classes| classes.sort_unstable());
        names.into_iter().map(|(method, classes)| (method, classes.join(", "))).collect()
    }

    pub fn emit(&self, f: &mut Function, cx: &mut Context, site: &Site, call: Call) {
        let mut e = cx.emitter(f, site.block);
        if let Some(counter) = self.counter {
            e.emit(Op::Count(counter), Type::Void, &site.args[..1]);
        }
        let mut targets = Vec::new();
        let mut remaining = 1.0_f32;
        for (index, &Case { test, share, method }) in self.cases.iter().enumerate() {
            let target =
                targets.iter().find(|(known, _)| *known == method).map(|&(_, block)| block).unwrap_or_else(|| {
                    let block = e.f.add_block();
                    site.call(e.f, block, Call { method, dispatch: Dispatch::Direct, ..call });
                    targets.push((method, block));
                    block
                });
            let matches = e.emit(test, Type::Bool, &site.args[..1]);
            if let Some(reason) = self.exit_reason.filter(|_| index + 1 == self.cases.len()) {
                let state = state_before(&mut e, call, &site.args);
                e.check(matches, reason, state);
                return e.jump(target, &[]);
            }
            e.leave_if(matches, (share / remaining.max(1e-6)).min(0.999), Edge::to(target, &[]));
            remaining -= share;
        }
        let rest = e.block;
        site.call(f, rest, Call { settled: true, ..call });
    }
}

/// Gives one test to the classes that inherit the same method, if no other loaded subclass overrides it.
fn join_by_target(f: &Function, cx: &mut Context, candidate: &Candidate, mut cases: Vec<Case>) -> Vec<Case> {
    let mut joined = Vec::new();
    while let Some(&Case { method, .. }) = cases.first() {
        let alike: Vec<Case> = cases.extract_if(.., |case| case.method == method).collect();
        if let Some(ancestor) = shared_ancestor(f, cx, candidate, &alike) {
            let share = alike.iter().map(|case| case.share).sum();
            joined.push(Case { test: Op::InstanceOf(ancestor), share, method });
        } else {
            joined.extend(alike);
        }
    }
    joined.sort_by(|first, second| second.share.total_cmp(&first.share));
    joined
}

/// A superclass of all these receivers, below which every loaded class runs their method. That is the method's holder
/// if it can be, and otherwise the nearest class that they share.
fn shared_ancestor(f: &Function, cx: &mut Context, candidate: &Candidate, alike: &[Case]) -> Option<ClassId> {
    let [Case { test: Op::HasClass(first), method, .. }, _, ..] = *alike else { return None };
    let descends = |case: &Case, ancestor: ClassId| match case.test {
        Op::HasClass(class) => cx.meta.ancestors(class).any(|each| each == ancestor),
        _ => false,
    };
    let nearest = cx.meta.ancestors(first).find(|&ancestor| alike.iter().all(|case| descends(case, ancestor)))?;
    let mut ancestors = vec![cx.meta.method(method).holder, nearest];
    ancestors.dedup();
    ancestors.into_iter().find(|&ancestor| {
        let is_class = !cx.meta.class(ancestor).is_interface && !cx.meta.is_object(ancestor);
        is_class
            && accepts(f, cx, candidate, candidate.call.method, ancestor)
            && cx.meta.assume_unique_method(candidate.call.method, ancestor) == Some(method)
    })
}
