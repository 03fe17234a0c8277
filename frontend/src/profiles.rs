//! Chooses between a method's two profiles: the one that Lanner has counted in this inlining context, and the VM's,
//! which all callers share and which has stood still since the warm-up. The first wins where it has enough counts.

use std::rc::Rc;

use lanner_metadata::{Body, ClassId, Metadata, MethodId};
use lanner_profile::{CountedSite, InliningContext, Profile, Reason, Site};

/// For a path that is compiled although the profile never saw it.
pub(crate) const RARE: f32 = 1e-4;
/// Instrumented code runs only briefly, so a site must have run this often before what it never saw is left out.
const MIN_COUNT_TO_PRUNE: u64 = 200;

/// Where a method stands in a compilation that has profiles by context, or gathers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InContext {
    pub context: InliningContext,
    pub is_instrumented: bool,
}

impl InContext {
    /// None if the root is to be compiled from the VM's profiles alone.
    pub fn of_root(meta: &mut Metadata, is_instrumented: bool) -> Option<InContext> {
        if meta.request().osr_bci.is_some() {
            return None;
        }
        let root = meta.request().method;
        meta.body(root)?;
        let context = InliningContext::root(&meta.stable_name(root));
        let has_profile = meta.context_profile(context, root).is_some();
        (has_profile || is_instrumented).then_some(InContext { context, is_instrumented })
    }
}

pub struct MethodProfiles {
    method: MethodId,
    body: Rc<Body>,
    place: Option<InContext>,
    in_context: Option<Rc<Profile<ClassId>>>,
}

/// Where a branch or a switch goes.
pub struct Successors {
    /// A share is zero only for a successor that is to become an exit.
    pub shares: Vec<f32>,
    /// The reason for that exit.
    pub reason: Reason,
    /// The VM's profile has seen only one way, so counts in context could add nothing.
    pub is_settled: bool,
}

/// The receivers of a call, or the operands of a type test.
pub struct SeenClasses<'p> {
    pub site: &'p Site<ClassId>,
    pub is_in_context: bool,
    /// The reason for an exit that all else takes. None if there must be no such exit.
    pub exit_reason: Option<Reason>,
}

impl MethodProfiles {
    pub fn new(meta: &mut Metadata, method: MethodId, place: Option<InContext>) -> Option<MethodProfiles> {
        let body = meta.body(method)?;
        let in_context = place.and_then(|place| meta.context_profile(place.context, method));
        Some(MethodProfiles { method, body, place, in_context })
    }

    pub fn is_instrumented(&self) -> bool {
        self.place.is_some_and(|place| place.is_instrumented)
    }

    /// What to count at this bytecode, if the code is instrumented. With no successors, classes are counted.
    pub fn counted_site(&self, bci: u32, successors: usize) -> Option<CountedSite> {
        let context = self.place.filter(|place| place.is_instrumented)?.context;
        Some(CountedSite { context, bci: bci.try_into().ok()?, successors: successors.try_into().ok()? })
    }

    /// Whether instrumented code has had a counter at this bytecode, even if it never ran.
    pub fn was_counted(&self, bci: u32) -> bool {
        self.site_in_context(bci).is_some()
    }

    fn site_in_context(&self, bci: u32) -> Option<&Site<ClassId>> {
        self.in_context.as_ref()?.at(bci)
    }

    fn may_prune(&self, meta: &Metadata, site: &Site<ClassId>) -> bool {
        // Code that is instrumented again after a failure has to see what the earlier counts missed.
        let seeks_failure = self.is_instrumented() && meta.request().failures_of(Reason::Unobserved) > 0;
        site.executions() >= MIN_COUNT_TO_PRUNE
            && !seeks_failure
            && meta.may_speculate(self.method, site.bci, Reason::Unobserved)
    }

    /// A loop may not have ended while it was counted, so `may_end_loop` keeps every way that the VM has seen.
    pub fn successors(&self, meta: &Metadata, bci: u32, count: usize, may_end_loop: bool) -> Successors {
        let at_least_rare = |share: f32| share.max(RARE / count as f32);
        let mut shared = match self.body.profile.at(bci).and_then(|site| site.probabilities(count)) {
            Some(shares) => shares,
            None => vec![1.0 / count as f32; count],
        };
        if !meta.may_speculate(self.method, bci, Reason::Unreached) {
            shared.iter_mut().for_each(|share| *share = at_least_rare(*share));
        }

        let site = self.site_in_context(bci);
        let Some((site, mut shares)) = site.zip(site.and_then(|site| site.probabilities(count))) else {
            let is_settled = shared.iter().filter(|&&share| share > 0.0).count() == 1;
            return Successors { shares: shared, reason: Reason::Unreached, is_settled };
        };
        let may_prune = !may_end_loop && self.may_prune(meta, site);
        let mut reason = Reason::Unreached;
        for (share, shared_share) in shares.iter_mut().zip(shared) {
            if *share > 0.0 || shared_share == 0.0 {
                continue;
            }
            if may_prune {
                reason = Reason::Unobserved;
            } else {
                *share = at_least_rare(0.0);
            }
        }
        Successors { shares, reason, is_settled: false }
    }

    pub fn classes(&self, meta: &Metadata, bci: u32) -> Option<SeenClasses<'_>> {
        match self.site_in_context(bci) {
            Some(site) if !site.class_shares().is_empty() => {
                let exit_reason = self.may_prune(meta, site).then_some(Reason::Unobserved);
                Some(SeenClasses { site, is_in_context: true, exit_reason })
            }
            _ => self.shared_classes(meta, bci),
        }
    }

    pub fn shared_classes(&self, meta: &Metadata, bci: u32) -> Option<SeenClasses<'_>> {
        let exit_reason = meta.may_speculate(self.method, bci, Reason::TypeProfile).then_some(Reason::TypeProfile);
        Some(SeenClasses { site: self.body.profile.at(bci)?, is_in_context: false, exit_reason })
    }
}
