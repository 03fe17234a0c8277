//! Where instrumented code keeps its counts, and how they become profiles.
//!
//! The counters are words of 32 bits, in an area that the JVM's threads share. The area has many stripes with the same
//! layout, and each thread adds to one of them, so that threads seldom write to the same cache line. No addition is
//! atomic, since a lost count does no harm.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ClassCount, ContextProfiles, InliningContext, Profile, Site};

pub const STRIPES: usize = 64;
pub const STRIPE_WORDS: usize = 1 << 14;
/// A site that counts classes has this many rows of a class and a count. The first is for those that found no row.
pub const CLASS_ROWS: usize = 16;
/// This stands for null in a row. No class has these bits.
pub const NULL_CLASS: u32 = u32::MAX;

/// One bytecode in one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CountedSite {
    pub context: InliningContext,
    pub bci: u16,
    /// How many successors a branch or a switch has. It is 0 where classes are counted.
    pub successors: u16,
}

impl CountedSite {
    pub fn counts_classes(self) -> bool {
        self.successors == 0
    }

    fn words(self) -> usize {
        if self.counts_classes() { 2 * CLASS_ROWS } else { self.successors.into() }
    }

    /// Takes the site's words in one stripe.
    fn read(self, words: &[u32]) -> Site<u32> {
        let mut site = Site {
            bci: self.bci.into(),
            successors: Vec::new(),
            classes: Vec::new(),
            other_classes: 0,
            null_seen: false,
            exception_seen: false,
        };
        if !self.counts_classes() {
            site.successors = words.to_vec();
            return site;
        }
        site.other_classes = words[1];
        for row in words[2..].chunks(2) {
            match (row[0], row[1]) {
                (0, _) | (_, 0) => {}
                (NULL_CLASS, _) => site.null_seen = true,
                (class, count) => site.classes.push(ClassCount { class, count }),
            }
        }
        // Null may have found no row either.
        site.null_seen |= site.other_classes > 0;
        site
    }
}

/// The place of each site's counters in a stripe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CounterLayout {
    first_words: BTreeMap<CountedSite, usize>,
    words: usize,
}

impl CounterLayout {
    /// The sites that do not fit into a stripe get no counters.
    pub fn new(sites: impl IntoIterator<Item = CountedSite>) -> CounterLayout {
        let mut layout = CounterLayout::default();
        for site in sites {
            if !layout.first_words.contains_key(&site) && layout.words + site.words() <= STRIPE_WORDS {
                layout.first_words.insert(site, layout.words);
                layout.words += site.words();
            }
        }
        layout
    }

    pub fn first_word(&self, site: CountedSite) -> Option<usize> {
        self.first_words.get(&site).copied()
    }

    /// How much of a stripe is in use.
    pub fn words(&self) -> usize {
        self.words
    }

    /// Adds what the stripes hold to the profiles. A site that never ran gets counts of zero.
    pub fn read(&self, stripes: &[Vec<u32>], profiles: &mut ContextProfiles) {
        let unused = vec![0; self.words];
        for stripe in stripes.iter().chain([&unused]) {
            for (&site, &first) in &self.first_words {
                if let Some(words) = stripe.get(first..first + site.words()) {
                    profiles.add(site.context, &Profile { sites: vec![site.read(words)], traps: Vec::new() });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONTEXT: InliningContext = InliningContext(7);
    const BRANCH: CountedSite = CountedSite { context: CONTEXT, bci: 3, successors: 2 };
    const CALL: CountedSite = CountedSite { context: CONTEXT, bci: 9, successors: 0 };

    fn stripe(layout: &CounterLayout, branch: [u32; 2], rows: &[u32]) -> Vec<u32> {
        let mut words = vec![0; layout.words()];
        words[layout.first_word(BRANCH).unwrap()..][..2].copy_from_slice(&branch);
        words[layout.first_word(CALL).unwrap()..][..rows.len()].copy_from_slice(rows);
        words
    }

    #[test]
    fn the_stripes_add_up_although_their_rows_differ() {
        let layout = CounterLayout::new([BRANCH, CALL, BRANCH]);
        let stripes =
            [stripe(&layout, [5, 0], &[0, 0, 80, 1, 96, 2]), stripe(&layout, [1, 2], &[0, 0, 96, 4, NULL_CLASS, 1])];
        let mut profiles = ContextProfiles::default();
        layout.read(&stripes, &mut profiles);

        let profile = profiles.get(CONTEXT).unwrap();
        assert_eq!(profile.at(3).unwrap().successors, [6, 2]);
        let call = profile.at(9).unwrap();
        assert_eq!(call.classes, [ClassCount { class: 96, count: 6 }, ClassCount { class: 80, count: 1 }]);
        assert_eq!((call.null_seen, call.other_classes), (true, 0));
        assert_eq!(profiles.classes(), [80, 96]);
    }

    #[test]
    fn a_site_that_never_ran_is_still_known() {
        let mut profiles = ContextProfiles::default();
        CounterLayout::new([BRANCH]).read(&[], &mut profiles);
        assert_eq!(profiles.get(CONTEXT).unwrap().at(3).unwrap().successors, [0, 0]);
    }

    #[test]
    fn no_counter_lies_beyond_a_stripe() {
        let sites: Vec<_> = (0..1000).map(|bci| CountedSite { bci, ..CALL }).collect();
        let layout = CounterLayout::new(sites.iter().copied());
        assert_eq!(layout.words(), STRIPE_WORDS);
        assert_eq!(layout.first_word(sites[999]), None);
    }
}
