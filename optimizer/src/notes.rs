//! What the optimizer decided and why, for people and for later compilations. Nothing here changes this one's code.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use lanner_ir::Position;
use lanner_metadata::{ClassId, MethodId};
use lanner_profile::InliningContext;

#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// A call through several classes has one for each target.
    pub calls: Vec<CallNote>,
    pub removed_allocations: Vec<RemovedAllocation>,
    pub contexts: ContextNotes,
}

/// It is empty for a root that has no profiles by context.
#[derive(Clone, Debug, Default)]
pub struct ContextNotes {
    pub inlined: BTreeSet<InliningContext>,
    /// The contexts with much work and no counts, and those that lead to them.
    pub uncounted: BTreeSet<InliningContext>,
    /// The share of the inlined work that has no counts.
    pub uncounted_share: f32,
}

#[derive(Clone, Debug)]
pub struct CallNote {
    /// The inlined calls that lead here, outermost first, and then this one.
    pub path: Vec<Position>,
    pub callee: MethodId,
    pub verdict: Verdict,
    /// How often the call runs for each entry of the root.
    pub frequency: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Verdict {
    #[strum(to_string = "inlined")]
    Inlined,
    #[strum(to_string = "replaced by an intrinsic")]
    Intrinsic,
    #[strum(to_string = "dispatched by the classes that the profile saw")]
    ByProfile,
    #[strum(to_string = "not inlined: its target is not known")]
    UnknownTarget,
    #[strum(to_string = "not inlined: it has no bytecode that Lanner compiles")]
    NoBytecode,
    #[strum(to_string = "not inlined: an annotation or option forbids it")]
    Forbidden,
    #[strum(to_string = "not inlined: its class is not initialized")]
    Uninitialized,
    #[strum(to_string = "not inlined: the nesting is too deep")]
    TooDeep,
    #[strum(to_string = "not inlined: it is recursive")]
    Recursive,
    #[strum(to_string = "not inlined: it is too large for how often it runs")]
    TooLarge,
    #[strum(to_string = "not inlined: it already has large code of its own")]
    CompiledLarge,
    #[strum(to_string = "not inlined: it runs so long that the call costs nothing")]
    LongRunning,
    #[strum(to_string = "not inlined: the caller's budget is spent")]
    OverBudget,
    #[strum(to_string = "not inlined: this instrumented code is to count elsewhere")]
    Unexplored,
}

#[derive(Clone, Debug)]
pub struct RemovedAllocation {
    pub class: ClassId,
    pub position: Option<Position>,
    /// Otherwise it is still made on the paths where it escapes.
    pub is_complete: bool,
}

impl Notes {
    /// An allocation that one round moved may be removed by the next.
    pub(crate) fn allocation(&mut self, new: RemovedAllocation) {
        self.removed_allocations
            .retain(|old| old.is_complete || (old.class, old.position) != (new.class, new.position));
        self.removed_allocations.push(new);
    }
}

/// Where each call is in [`Notes::calls`], by its callee and path. The inliner notes every call again in each round.
#[derive(Default)]
pub(crate) struct CallIndex(HashMap<(MethodId, Vec<Position>), usize>);

impl CallIndex {
    /// Replaces what was noted of the same call before.
    pub(crate) fn note(&mut self, notes: &mut Notes, new: CallNote) {
        let index = self.0.entry((new.callee, new.path.clone())).or_insert(notes.calls.len());
        match notes.calls.get_mut(*index) {
            // The context's owner may have put other notes in since.
            Some(note) if note.callee == new.callee && note.path == new.path => *note = new,
            _ => {
                *index = notes.calls.len();
                notes.calls.push(new);
            }
        }
    }
}
