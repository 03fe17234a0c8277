//! The inliner, and the passes that need Java's rules. LLVM does the rest.

mod barriers;
mod contract;
mod duplicate;
mod escape;
mod exits;
mod inline;
mod loads;
mod loops;
mod memory;
pub mod notes;
mod plants;
#[cfg(test)]
mod samples;
mod shape;
mod simplify;
mod stress;
mod switches;
mod tidy;
mod zeroing;

use hashbrown::HashMap;
use lanner_frontend::Emitter;
use lanner_frontend::intrinsics::Support;
use lanner_ir::{Block, Builder, Function, RefType, VerifyError};
use lanner_metadata::{Metadata, MethodId, ObjectId, Symbols};
use serde::{Deserialize, Serialize};

use crate::contract::Guarantees;
pub use crate::plants::Plant;
pub use crate::switches::Switches;

/// What the passes of one compilation share.
pub struct Context<'a, 'vm> {
    pub meta: &'a mut Metadata<'vm>,
    support: &'a Support,
    switches: &'a Switches,
    /// Given a method's full name.
    may_inline: &'a dyn Fn(&str) -> bool,
    /// Each method whose bytecode or meaning went into the function, the root aside.
    pub inlined: Vec<MethodId>,
    /// Kept only if set.
    pub notes: Option<notes::Notes>,
    /// The entry block's parameters.
    parameters: Vec<RefType>,
    /// Constant arrays whose elements never change once set, and through how many dimensions that holds.
    stable_arrays: HashMap<ObjectId, usize>,
    inliner: inline::Memory,
    /// The inliner has not run since its work last changed.
    may_inline_more: bool,
    virtual_objects: u32,
}

impl<'a, 'vm> Context<'a, 'vm> {
    pub fn new(
        meta: &'a mut Metadata<'vm>,
        support: &'a Support,
        switches: &'a Switches,
        may_inline: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let (root, is_osr) = (meta.request().method, meta.request().osr_bci.is_some());
        let mut parameters = Vec::new();
        if let Some(body) = meta.body(root).filter(|_| !is_osr) {
            parameters.extend(body.parameter_classes.iter().map(|&class| simplify::declared(meta, class)));
            if let Some(this) = parameters.first_mut().filter(|_| !meta.method(root).is_static) {
                this.non_null = true;
            }
        }
        Context {
            meta,
            support,
            switches,
            may_inline,
            inlined: Vec::new(),
            notes: None,
            parameters,
            stable_arrays: HashMap::new(),
            inliner: inline::Memory::default(),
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
    Escape,
    DropAnchors,
    Hoist,
    Skip,
    RangeChecks,
    Polls,
    Jam,
    Fences,
    Zeroing,
    Barriers,
    ShareExits,
    /// Only on request.
    Stress,
}

pub const PIPELINE: [Pass; 18] = [
    Pass::Simplify,
    Pass::Inline,
    // Shows the inliner what fields hold, which in turn keeps more objects from escaping.
    Pass::Escape,
    Pass::Inline,
    Pass::Escape,
    Pass::DropAnchors,
    Pass::Simplify,
    // Makes the lengths and limits that range checks need invariant.
    Pass::Hoist,
    // Drops the guards that hoisting added and dominating checks make needless.
    Pass::Simplify,
    // Needs the bounds checks in their loops.
    Pass::Skip,
    // Needs the state of each loop's poll, and proves for strip mining that the counter does not overflow.
    Pass::RangeChecks,
    Pass::Polls,
    // Needs inner loops with no polls.
    Pass::Jam,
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
    pub fn run(self, f: &mut Function, cx: &mut Context) {
        match self {
            Pass::Simplify => drop(simplify::run(f, cx)),
            Pass::Inline => inline::run(f, cx),
            Pass::Escape => escape::run(f, cx),
            Pass::DropAnchors => escape::drop_anchors(f),
            Pass::Hoist => loops::hoist::run(f, cx),
            Pass::Skip => loops::skip::run(f, cx.support),
            Pass::RangeChecks => loops::range_checks::run(f, cx),
            Pass::Polls => loops::polls::run(f, cx),
            Pass::Jam => loops::jam::run(f, cx),
            Pass::Fences => loops::fences::run(f),
            Pass::Zeroing => zeroing::run(f, cx),
            Pass::Barriers => barriers::run(f),
            Pass::ShareExits => exits::run(f, cx),
            Pass::Stress => {
                cx.switches.stress_exits.inspect(|&seed| stress::run(f, seed));
                cx.switches.wasted_share.inspect(|&share| stress::slow_down(f, share));
            }
        }
        cx.switches.plant.filter(|plant| plant.follows() == self).inspect(|plant| plant.apply(f));
        tidy::run(f);
    }

    /// The others only move, add and remove instructions.
    fn replaces_values(self) -> bool {
        matches!(self, Pass::Simplify | Pass::Inline | Pass::Escape)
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
    let is_on = |pass: &Pass| {
        !switches.disabled.contains(pass)
            && (*pass != Pass::Stress || switches.stress_exits.is_some() || switches.wasted_share.is_some())
    };
    for pass in PIPELINE.into_iter().filter(is_on) {
        let before = (switches.verify_all && !pass.replaces_values()).then(|| Guarantees::of(f, cx.meta));
        tracing::debug_span!("pass", %pass).in_scope(|| pass.run(f, cx));
        observe(pass, f, cx.meta);
        lanner_ir::verify(f).map_err(|error| BrokenIr { pass, error })?;
        if switches.verify_all {
            verify_costly_rules(f, cx.meta, before).map_err(|error| BrokenIr { pass, error })?;
        }
    }
    Ok(())
}

fn verify_costly_rules(f: &Function, symbols: &Symbols, before: Option<Guarantees>) -> Result<(), VerifyError> {
    loops::progress::verify(f, symbols)?;
    contract::verify_referents(f, symbols)?;
    before.map_or(Ok(()), |before| before.verify_kept(f, symbols))
}
