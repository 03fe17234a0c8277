//! Profiles that Lanner gathers itself, apart for each way in which a root reaches a method.

use std::collections::BTreeMap;
use std::hash::Hasher;

use serde::{Deserialize, Serialize};

use crate::Profile;

/// A method, with the chain of inlined calls that leads to it from a root. It is a digest of their stable names and
/// bytecode indices, and so is the same in every compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InliningContext(pub u64);

impl InliningContext {
    /// The context of the method of this stable name, where it is the root.
    pub fn root(method: &str) -> InliningContext {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(method.as_bytes());
        InliningContext(hasher.finish())
    }

    /// The context of a method that this one's calls at `bci`.
    pub fn callee(self, bci: u32, name: &str) -> InliningContext {
        let mut hasher = fnv::FnvHasher::with_key(self.0);
        hasher.write(&bci.to_le_bytes());
        hasher.write(name.as_bytes());
        InliningContext(hasher.finish())
    }
}

/// What one root's instrumented code has counted. A class is known by the bits that stand for it in a header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContextProfiles(BTreeMap<InliningContext, Profile<u32>>);

impl ContextProfiles {
    pub fn get(&self, context: InliningContext) -> Option<&Profile<u32>> {
        self.0.get(&context)
    }

    pub fn add(&mut self, context: InliningContext, more: &Profile<u32>) {
        self.0.entry(context).or_insert_with(|| Profile { sites: Vec::new(), traps: Vec::new() }).add(more);
    }

    /// Each class that any site has seen, in rising order.
    pub fn classes(&self) -> Vec<u32> {
        let sites = self.0.values().flat_map(|profile| &profile.sites);
        let mut classes: Vec<u32> = sites.flat_map(|site| &site.classes).map(|seen| seen.class).collect();
        classes.sort_unstable();
        classes.dedup();
        classes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_site_and_each_order_of_callers_is_a_context_of_its_own() {
        let [get, left, right] = ["get", "left", "right"].map(InliningContext::root);
        let mut all = vec![
            get,
            left.callee(1, "get"),
            left.callee(2, "get"),
            right.callee(1, "get"),
            left.callee(1, "right").callee(1, "get"),
            right.callee(1, "left").callee(1, "get"),
        ];
        all.sort();
        all.dedup();
        assert_eq!(all.len(), 6);
    }
}
