//! Per-bytecode counts. `C` is however the user of this crate names a class.

use serde::{Deserialize, Serialize};

use crate::{Reason, Trap};

/// Below this many executions, a count of zero says nothing.
const MEANINGFUL: u64 = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile<C> {
    /// In order of `bci`.
    pub sites: Vec<Site<C>>,
    /// Older recordings have none.
    #[serde(default)]
    pub traps: Vec<Trap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "ProfileSite")] // The wire schema has one namespace, and machine code has sites too.
pub struct Site<C> {
    pub bci: u32,
    /// For a branch, taken then not taken. For a switch, each case then the default.
    pub successors: Vec<u32>,
    /// Receivers or cast operands, most frequent first.
    pub classes: Vec<ClassCount<C>>,
    /// Executions whose class did not fit in `classes`.
    pub other_classes: u32,
    pub null_seen: bool,
    pub exception_seen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassCount<C> {
    pub class: C,
    pub count: u32,
}

impl<C> Profile<C> {
    pub fn at(&self, bci: u32) -> Option<&Site<C>> {
        self.sites.binary_search_by_key(&bci, |site| site.bci).ok().map(|index| &self.sites[index])
    }

    /// Whether the VM's own compiler has lost this guess.
    pub fn has_lost(&self, bci: u32, reason: Reason) -> bool {
        self.traps.iter().any(|trap| trap.bci == bci && trap.rules_out(reason))
    }

    /// A class that has no new name counts among the others.
    pub fn rename<D>(&self, mut new_name: impl FnMut(&C) -> Option<D>) -> Profile<D> {
        let sites = self.sites.iter().map(|site| {
            let Site { bci, mut other_classes, null_seen, exception_seen, .. } = *site;
            let mut classes = Vec::new();
            for &ClassCount { ref class, count } in &site.classes {
                match new_name(class) {
                    Some(class) => classes.push(ClassCount { class, count }),
                    None => other_classes = other_classes.saturating_add(count),
                }
            }
            Site { bci, successors: site.successors.clone(), classes, other_classes, null_seen, exception_seen }
        });
        Profile { sites: sites.collect(), traps: self.traps.clone() }
    }
}

impl<C: Copy + PartialEq> Profile<C> {
    pub fn add(&mut self, other: &Profile<C>) {
        for site in &other.sites {
            match self.sites.binary_search_by_key(&site.bci, |it| it.bci) {
                Ok(index) => self.sites[index].add(site),
                Err(index) => self.sites.insert(index, site.clone()),
            }
        }
        for trap in &other.traps {
            if !self.traps.contains(trap) {
                self.traps.push(*trap);
            }
        }
    }
}

impl<C: Copy + PartialEq> Site<C> {
    fn add(&mut self, other: &Site<C>) {
        self.successors.iter_mut().zip(&other.successors).for_each(|(own, &more)| *own = own.saturating_add(more));
        for more in &other.classes {
            match self.classes.iter_mut().find(|it| it.class == more.class) {
                Some(own) => own.count = own.count.saturating_add(more.count),
                None => self.classes.push(more.clone()),
            }
        }
        self.classes.sort_by_key(|it| std::cmp::Reverse(it.count));
        self.other_classes = self.other_classes.saturating_add(other.other_classes);
        self.null_seen |= other.null_seen;
        self.exception_seen |= other.exception_seen;
    }
}

impl<C: Copy> Site<C> {
    /// It leaves out the times that a type test saw null.
    pub fn executions(&self) -> u64 {
        let classes = self.classes.iter().map(|seen| seen.count).chain([self.other_classes]);
        self.successors.iter().copied().chain(classes).map(u64::from).sum()
    }

    /// The share of each of the `count` successors, if the site ran often enough to tell.
    pub fn probabilities(&self, count: usize) -> Option<Vec<f32>> {
        let total = self.executions();
        (total >= MEANINGFUL && self.successors.len() == count)
            .then(|| self.successors.iter().map(|&n| n as f32 / total as f32).collect())
    }

    /// Each class seen with its share, or nothing if the site ran too seldom to tell.
    pub fn class_shares(&self) -> Vec<(C, f32)> {
        let total = self.executions();
        if total < MEANINGFUL {
            return Vec::new();
        }
        self.classes.iter().map(|it| (it.class, it.count as f32 / total as f32)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TrapKind;

    fn site(successors: Vec<u32>, counts: &[u32], other_classes: u32) -> Site<usize> {
        let classes = counts.iter().enumerate().map(|(class, &count)| ClassCount { class, count }).collect();
        Site { bci: 0, successors, classes, other_classes, null_seen: false, exception_seen: false }
    }

    #[test]
    fn few_executions_give_no_probabilities() {
        assert_eq!(site(vec![3, 0], &[], 0).probabilities(2), None);
        assert_eq!(site(vec![300, 100], &[], 0).probabilities(2), Some(vec![0.75, 0.25]));
        assert_eq!(site(vec![300, 100], &[], 0).probabilities(3), None);
    }

    #[test]
    fn added_profiles_keep_all_that_either_saw() {
        let mut sum = Profile { sites: vec![site(vec![5, 0], &[1], 0)], traps: Vec::new() };
        let trap = Trap { bci: 0, kind: TrapKind::Class, has_thrown: false };
        let past = Profile { sites: vec![site(vec![u32::MAX, 2], &[1, 7, 9], 0)], traps: vec![trap] };
        sum.add(&past.rename(|&class| (class < 2).then_some(class)));
        let mut expected = site(vec![u32::MAX, 2], &[2, 7], 9);
        expected.classes.reverse();
        assert_eq!(sum.sites, [expected]);
        assert_eq!(sum.traps, [trap]);
    }

    #[test]
    fn a_trap_that_threw_nothing_rules_out_the_guess_and_not_the_check() {
        let trap = |bci, has_thrown| Trap { bci, kind: TrapKind::Class, has_thrown };
        let profile = Profile::<usize> { sites: Vec::new(), traps: vec![trap(3, false), trap(7, true)] };
        assert!(profile.has_lost(3, Reason::TypeProfile) && !profile.has_lost(3, Reason::ClassCast));
        assert!(profile.has_lost(7, Reason::ClassCast) && !profile.has_lost(7, Reason::NullCheck));
        assert!(!profile.has_lost(5, Reason::TypeProfile));
    }

    #[test]
    fn shares_count_the_classes_that_did_not_fit() {
        assert_eq!(site(vec![], &[300], 100).class_shares(), [(0, 0.75)]);
        assert_eq!(site(vec![], &[3], 1).class_shares(), []);
    }
}
