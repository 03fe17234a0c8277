//! Finds the inlining context of each call and callee, and tells which of them have no counts yet.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hashbrown::HashMap;
use lanner_frontend::intrinsics::vectors::is_in_vector_api;
use lanner_frontend::{InContext, MethodProfiles};
use lanner_ir::{Function, Value};
use lanner_metadata::{Metadata, MethodId};
use lanner_profile::InliningContext;

use crate::notes::ContextNotes;

/// In the units of [`super::policy`], about what binding a call may save.
const DISPATCH_WORK: f32 = 30.0;
/// A context with less than this share of the work is not worth instrumenting.
const MIN_EXPLORED_SHARE: f32 = 0.004;

/// A call in some context, and the method that it reaches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    caller: InliningContext,
    bci: u32,
    callee: MethodId,
}

#[derive(Default)]
pub struct Contexts {
    /// None if only the VM's profiles are used.
    root: Option<InContext>,
    callees: HashMap<Step, InliningContext>,
    callers: HashMap<InliningContext, InliningContext>,
    profiles: HashMap<(MethodId, Option<InContext>), Option<Rc<MethodProfiles>>>,
    /// What each inlined callee runs for each entry of the root.
    inlined_work: BTreeMap<InliningContext, f32>,
    /// By the context of a callee, or by the context and bytecode of a dispatched call.
    uncounted_work: BTreeMap<(InliningContext, Option<u32>), f32>,
}

impl Contexts {
    pub fn new(root: Option<InContext>) -> Contexts {
        Contexts { root, ..Contexts::default() }
    }

    /// The place of the state's innermost frame.
    fn place_of_frame(&mut self, f: &Function, meta: &Metadata, state: Value) -> Option<InContext> {
        let parts = f.state(state);
        match parts.caller {
            Some(call_state) => self.place_of_callee(f, meta, call_state, parts.frame.method),
            None => self.root,
        }
    }

    pub fn place_of_callee(
        &mut self,
        f: &Function,
        meta: &Metadata,
        call_state: Value,
        callee: MethodId,
    ) -> Option<InContext> {
        // Constants decide nearly all the Vector API's branches, and its contexts would be many.
        let root = self.root.filter(|_| !is_in_vector_api(meta, callee))?;
        let step = self.step(f, meta, call_state, callee)?;
        let context = match self.callees.get(&step) {
            Some(&context) => context,
            None => self.name(step, &meta.stable_name(callee)),
        };
        Some(InContext { context, ..root })
    }

    fn step(&mut self, f: &Function, meta: &Metadata, call_state: Value, callee: MethodId) -> Option<Step> {
        let caller = self.place_of_frame(f, meta, call_state)?.context;
        Some(Step { caller, bci: f.state(call_state).frame.bci, callee })
    }

    fn name(&mut self, step: Step, name: &str) -> InliningContext {
        let context = step.caller.callee(step.bci, name);
        self.callees.insert(step, context);
        self.callers.insert(context, step.caller);
        context
    }

    /// Makes the receivers for which a call reaches `callee` a part of that one's context. Otherwise the counts for
    /// some classes would prune the paths that others need.
    pub fn note_receivers(&mut self, f: &Function, meta: &Metadata, state: Value, callee: MethodId, receivers: &str) {
        if let Some(step) = self.step(f, meta, state, callee) {
            self.name(step, &format!("{} for {receivers}", meta.stable_name(callee)));
        }
    }

    /// Those of the method that makes the call with this state.
    pub fn profiles_at(&mut self, f: &Function, meta: &mut Metadata, state: Value) -> Option<Rc<MethodProfiles>> {
        let method = f.state(state).frame.method;
        let place = self.place_of_frame(f, meta, state);
        let load = || MethodProfiles::new(meta, method, place).map(Rc::new);
        self.profiles.entry((method, place)).or_insert_with(load).clone()
    }

    pub fn note_inlined(&mut self, context: InliningContext, work: f32) {
        self.inlined_work.insert(context, work);
    }

    pub fn note_uncounted_callee(&mut self, context: InliningContext, work: f32) {
        self.uncounted_work.insert((context, None), work);
    }

    pub fn note_uncounted_dispatch(&mut self, f: &Function, meta: &Metadata, state: Value, frequency: f32) {
        if let Some(place) = self.place_of_frame(f, meta, state) {
            self.uncounted_work.insert((place.context, Some(f.state(state).frame.bci)), DISPATCH_WORK * frequency);
        }
    }

    pub fn notes(&self) -> ContextNotes {
        let uncounted_work: f32 = self.uncounted_work.values().sum();
        let all_work = self.inlined_work.values().sum::<f32>().max(uncounted_work).max(f32::MIN_POSITIVE);
        let mut uncounted = BTreeSet::new();
        for (&(context, _), &work) in &self.uncounted_work {
            if work >= MIN_EXPLORED_SHARE * all_work {
                uncounted.extend(std::iter::successors(Some(context), |callee| self.callers.get(callee).copied()));
            }
        }
        ContextNotes {
            inlined: self.inlined_work.keys().copied().collect(),
            uncounted,
            uncounted_share: uncounted_work / all_work,
        }
    }
}
