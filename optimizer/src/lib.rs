//! The inliner, and the passes that need Java's rules. LLVM does the rest.

mod barriers;
mod coarsen_locks;
mod contract;
mod duplicate;
mod escape;
mod exits;
mod inline;
mod loads;
mod loops;
mod memory;
mod merge_checks;
mod nested_locks;
pub mod notes;
mod params;
#[cfg(feature = "faults")]
mod plants;
#[cfg(test)]
mod samples;
#[cfg(test)]
mod scaling;
mod shape;
mod simplify;
mod stress;
mod switches;
mod tidy;
mod vector_boxes;
mod zeroing;

use hashbrown::HashMap;
use lanner_frontend::intrinsics::Support;
use lanner_frontend::{Emitter, InContext};
use lanner_ir::{Block, Builder, Function, RefType, VerifyError};
use lanner_metadata::{Metadata, MethodId, ObjectId, Symbols};
use serde::{Deserialize, Serialize};

use crate::contract::Guarantees;
#[cfg(feature = "faults")]
pub use crate::plants::{BarrierKind, Plant};
pub use crate::switches::Switches;

/// What the passes of one compilation share.
pub struct Context<'a, 'vm> {
    pub meta: &'a mut Metadata<'vm>,
    support: &'a Support,
    switches: &'a Switches,
    /// Says whether the method with this full name may be inlined.
    may_inline: &'a dyn Fn(&str) -> bool,
    /// Each method whose bytecode or meaning went into the function, the root aside.
    pub inlined: Vec<MethodId>,
    /// The passes note their decisions here if the caller has set it.
    pub notes: Option<notes::Notes>,
    noted_calls: notes::CallIndex,
    /// What the root's signature says about the entry block's parameters.
    parameters: Vec<RefType>,
    /// Constant arrays whose elements never change once set, and through how many dimensions that holds.
    stable_arrays: HashMap<ObjectId, usize>,
    inliner: inline::Inliner,
    /// The inliner has not run yet, has put off some calls, or may see more after escape analysis.
    may_inline_more: bool,
    /// How many virtual objects have been given a number.
    virtual_objects: u32,
}

impl<'a, 'vm> Context<'a, 'vm> {
    pub fn new(
        meta: &'a mut Metadata<'vm>,
        support: &'a Support,
        switches: &'a Switches,
        may_inline: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let root = meta.request().method;
        let is_osr = meta.request().osr_bci.is_some();
        let mut parameters = Vec::new();
        if let Some(body) = meta.body(root).filter(|_| !is_osr) {
            parameters.extend(body.parameter_classes.iter().map(|&class| simplify::declared(meta, class)));
            if let Some(this) = parameters.first_mut().filter(|_| !meta.method(root).is_static) {
                this.non_null = true;
            }
        }
        let inliner = inline::Inliner::new(InContext::of_root(meta, switches.is_instrumented));
        Context {
            meta,
            support,
            switches,
            may_inline,
            inlined: Vec::new(),
            notes: None,
            noted_calls: notes::CallIndex::default(),
            parameters,
            stable_arrays: HashMap::new(),
            inliner,
            may_inline_more: true,
            virtual_objects: 0,
        }
    }

    /// A number that no virtual object has.
    fn next_virtual(&mut self) -> u32 {
        self.virtual_objects += 1;
        self.virtual_objects
    }

    fn emitter<'e>(&'e mut self, f: &'e mut Function, block: Block) -> Emitter<'e, 'vm> {
        Emitter { builder: Builder::at_end(f, block), meta: self.meta }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Pass {
    Simplify,
    Inline,
    Unroll,
    Escape,
    VectorBoxes,
    DropAnchors,
    NestedLocks,
    CoarsenLocks,
    Hoist,
    ClosedForm,
    /// Search vectorization.
    Skip,
    SkipIdle,
    IfConvert,
    MinChains,
    RangeChecks,
    Divisions,
    Recurrences,
    Polls,
    Jam,
    BackEdgePolls,
    MergeChecks,
    Fences,
    Zeroing,
    Barriers,
    ShareExits,
    /// It runs only if the switches ask for random exits or wasted time.
    Stress,
}

pub const PIPELINE: [Pass; 30] = [
    Pass::Simplify,
    Pass::Inline,
    // Gives escape analysis constant indices.
    Pass::Unroll,
    // Shows the inliner what fields hold, which in turn keeps more objects from escaping.
    Pass::Escape,
    Pass::Inline,
    Pass::Escape,
    // After `escape` has freed the vectors from the objects that held them.
    Pass::VectorBoxes,
    Pass::DropAnchors,
    Pass::Simplify,
    // After `escape` has removed the locks that it can, and `simplify` the checks between the others.
    Pass::NestedLocks,
    Pass::CoarsenLocks,
    // Makes the lengths and limits that range checks need invariant.
    Pass::Hoist,
    // Drops the guards that hoisting added and dominating checks make needless.
    Pass::Simplify,
    // Needs the amounts that a loop adds to be invariant, and the loop to be whole.
    Pass::ClosedForm,
    // Needs the bounds checks in their loops.
    Pass::Skip,
    Pass::SkipIdle,
    Pass::IfConvert,
    // Needs the indices as they were written.
    Pass::MinChains,
    // Needs the state of each loop's poll, and proves for strip mining that the counter does not overflow.
    Pass::RangeChecks,
    // After the passes that know the range of a remainder.
    Pass::Divisions,
    // Needs a loop with no checks, and its poll.
    Pass::Recurrences,
    Pass::Polls,
    // Needs inner loops with no polls.
    Pass::Jam,
    // After all that takes its state from the poll in a header.
    Pass::BackEdgePolls,
    // After `range-checks` and `jam`, which know only a check of its own for each index.
    Pass::MergeChecks,
    // Needs to know which loops keep a poll.
    Pass::Fences,
    Pass::Zeroing,
    // After the safepoints have their final places.
    Pass::Barriers,
    // Late, since it hides why each guard is there.
    Pass::ShareExits,
    // On the code as users would get it.
    Pass::Stress,
];

impl Pass {
    /// Runs the pass, and tidies up behind it.
    pub fn run(self, f: &mut Function, cx: &mut Context) {
        match self {
            Pass::Simplify => drop(simplify::run(f, cx)),
            Pass::Inline => inline::run(f, cx),
            Pass::Unroll => loops::unroll::run(f, cx),
            Pass::SkipIdle => loops::idle::run(f, cx),
            Pass::IfConvert => loops::if_convert::run(f, cx),
            Pass::MinChains => loops::min_chains::run(f),
            Pass::MergeChecks => merge_checks::run(f, cx),
            Pass::Escape => escape::run(f, cx),
            Pass::VectorBoxes => vector_boxes::run(f, cx),
            Pass::DropAnchors => escape::drop_anchors(f),
            Pass::NestedLocks => nested_locks::run(f, cx),
            Pass::CoarsenLocks => coarsen_locks::run(f),
            Pass::Hoist => loops::hoist::run(f, cx),
            Pass::ClosedForm => loops::closed_form::run(f),
            Pass::Skip => loops::search_vectorization::run(f, cx.support),
            Pass::RangeChecks => loops::range_checks::run(f, cx),
            Pass::Divisions => loops::divisions::run(f),
            Pass::Recurrences => loops::recurrences::run(f, cx),
            Pass::Polls => loops::polls::run(f, cx),
            Pass::Jam => loops::jam::run(f, cx),
            Pass::BackEdgePolls => loops::back_edge_polls::run(f),
            Pass::Fences => loops::fences::run(f),
            Pass::Zeroing => zeroing::run(f, cx),
            Pass::Barriers => barriers::run(f),
            Pass::ShareExits => exits::run(f, cx),
            Pass::Stress => {
                if let Some(seed) = cx.switches.stress_exits {
                    stress::run(f, seed);
                }
                if let Some(share) = cx.switches.wasted_share {
                    stress::slow_down(f, share);
                }
            }
        }
        #[cfg(feature = "faults")]
        if let Some(plant) = cx.switches.plant
            && plant.follows() == self
        {
            plant.apply(f);
        }
        tidy::run(f);
    }

    fn is_enabled(self, switches: &Switches) -> bool {
        let wants_stress = switches.stress_exits.is_some() || switches.wasted_share.is_some();
        // Instrumented code runs only briefly, and its counters would stand in the way of these.
        let is_for_speed = matches!(
            self,
            Pass::Unroll
                | Pass::Hoist
                | Pass::Skip
                | Pass::SkipIdle
                | Pass::IfConvert
                | Pass::MinChains
                | Pass::RangeChecks
                | Pass::Divisions
                | Pass::Recurrences
                | Pass::Polls
                | Pass::Jam
                | Pass::MergeChecks
                | Pass::Zeroing
        );
        if switches.is_instrumented && is_for_speed {
            return false;
        }
        !switches.disabled.contains(&self) && (self != Pass::Stress || wants_stress)
    }

    /// The other passes only move, add and remove instructions.
    fn replaces_values(self) -> bool {
        matches!(
            self,
            Pass::Simplify | Pass::Inline | Pass::Unroll | Pass::Escape | Pass::VectorBoxes | Pass::IfConvert
        )
    }
}

#[derive(Debug, thiserror::Error)]
#[error("after {pass}: {error}")]
pub struct BrokenIr {
    pass: Pass,
    error: VerifyError,
}

/// Runs the pipeline, verifying after each pass and showing the result to `observe`.
pub fn optimize(
    f: &mut Function,
    cx: &mut Context,
    mut observe: impl FnMut(Pass, &Function, &Metadata),
) -> Result<(), BrokenIr> {
    let switches = cx.switches;
    for pass in PIPELINE.into_iter().filter(|pass| pass.is_enabled(switches)) {
        let before = (switches.verify_all && !pass.replaces_values()).then(|| Guarantees::of(f, cx.meta));
        tracing::debug_span!("pass", %pass).in_scope(|| pass.run(f, cx));
        observe(pass, f, cx.meta);
        f.verify_if_edited().map_err(|error| BrokenIr { pass, error })?;
        if switches.verify_all {
            verify_costly_rules(f, cx.meta, before).map_err(|error| BrokenIr { pass, error })?;
        }
    }
    Ok(())
}

fn verify_costly_rules(f: &mut Function, symbols: &Symbols, before: Option<Guarantees>) -> Result<(), VerifyError> {
    f.verify_caches()?;
    loops::progress::verify(f, symbols)?;
    contract::verify_referents(f, symbols)?;
    before.map_or(Ok(()), |before| before.verify_kept(f, symbols))
}
