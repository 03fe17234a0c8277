//! For `--stress profiles`: makes up profiles by context, which are wrong on purpose. The program must not notice.

use std::hash::{DefaultHasher, Hash, Hasher};

use lanner_metadata::ClassId;
use lanner_profile::{InliningContext, Profile};

/// This many times the real counts are enough for what they lack to be pruned.
const EXAGGERATION: u32 = 1000;

/// At one site in four, it leaves out a successor or a class that the VM has seen.
pub fn invent(shared: &Profile<ClassId>, context: InliningContext, seed: u32) -> Profile<ClassId> {
    let mut sites = shared.sites.clone();
    for site in &mut sites {
        let mut hasher = DefaultHasher::new();
        (seed, context, site.bci).hash(&mut hasher);
        let random = hasher.finish() as usize;
        for count in site.successors.iter_mut().chain(site.classes.iter_mut().map(|seen| &mut seen.count)) {
            *count = count.saturating_mul(EXAGGERATION);
        }
        if !random.is_multiple_of(4) {
            continue;
        }
        (site.other_classes, site.null_seen) = (0, false);
        if !site.successors.is_empty() {
            let forgotten = random / 4 % site.successors.len();
            site.successors[forgotten] = 0;
        } else if site.classes.len() > 1 {
            site.classes.remove(random / 4 % site.classes.len());
        }
    }
    Profile { sites, traps: Vec::new() }
}
