//! Finds the inlining context of each call and callee, and adds up the work that lies in contexts with no counts.

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::HashMap;
use lanner_frontend::{InContext, MethodProfiles};
use lanner_ir::{Function, Value};
use lanner_metadata::{Metadata, MethodId};
use lanner_profile::InliningContext;

/// In the units of [`super::policy`], about what binding a call may save.
const DISPATCH_WORK: f32 = 30.0;

#[derive(Default)]
pub struct Contexts {
    /// None if only the VM's profiles are used.
    root: Option<InContext>,
    /// Each method's context as a root, of which the others are made.
    digests: HashMap<MethodId, InliningContext>,
    profiles: HashMap<(MethodId, Option<InContext>), Option<Rc<MethodProfiles>>>,
    inlined_work: f32,
    /// By the context of a callee, or by the context and bytecode of a dispatched call.
    uncounted_work: BTreeMap<(InliningContext, Option<u32>), f32>,
}

impl Contexts {
    pub fn new(root: Option<InContext>) -> Contexts {
        Contexts { root, ..Contexts::default() }
    }

    /// The place of `method` when it is called in this state. With no state it is the root.
    pub fn place(
        &mut self,
        f: &Function,
        meta: &Metadata,
        method: MethodId,
        call_state: Option<Value>,
    ) -> Option<InContext> {
        let root = self.root?;
        let mut digest = |method| {
            *self.digests.entry(method).or_insert_with(|| InliningContext::root(&meta.stable_name(method)))
        };
        let mut context = digest(method);
        for caller in call_state.into_iter().flat_map(|state| f.frames(state)) {
            context = context.inlined_into(digest(caller.frame.method), caller.frame.bci);
        }
        Some(InContext { context, ..root })
    }

    /// Those of the method that makes the call with this state.
    pub fn profiles_at(&mut self, f: &Function, meta: &mut Metadata, state: Value) -> Option<Rc<MethodProfiles>> {
        let parts = f.state(state);
        let method = parts.frame.method;
        let place = self.place(f, meta, method, parts.caller);
        let load = || MethodProfiles::new(meta, method, place).map(Rc::new);
        self.profiles.entry((method, place)).or_insert_with(load).clone()
    }

    /// `work` is what the callee runs for each entry of the root.
    pub fn note_inlined(&mut self, work: f32, uncounted: Option<InliningContext>) {
        self.inlined_work += work;
        if let Some(context) = uncounted {
            self.uncounted_work.insert((context, None), work);
        }
    }

    pub fn note_uncounted_dispatch(&mut self, f: &Function, meta: &Metadata, state: Value, frequency: f32) {
        let parts = f.state(state);
        if let Some(place) = self.place(f, meta, parts.frame.method, parts.caller) {
            self.uncounted_work.insert((place.context, Some(parts.frame.bci)), DISPATCH_WORK * frequency);
        }
    }

    /// The share of the inlined work about which more instrumented code would tell something new.
    pub fn uncounted_share(&self) -> f32 {
        let uncounted: f32 = self.uncounted_work.values().sum();
        if uncounted > 0.0 { uncounted / self.inlined_work.max(uncounted) } else { 0.0 }
    }
}
