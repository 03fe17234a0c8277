//! Lanner's code for each method, and C2's beside it. One of the two runs, and the other is parked.

use std::collections::{HashMap, HashSet};

use crate::jump::FirstWord;
use crate::locks::LockedVm;
use crate::nmethod::{CodeId, Nmethod};

/// How things stand after a switch.
#[derive(Default)]
pub struct Switched {
    pub running: Vec<i32>,
    /// These run too, but the VM has discarded C2's code, so there is nothing to compare them with or to return to.
    pub orphans: Vec<i32>,
}

#[derive(Default)]
pub struct Pairs(HashMap<i32, Pair>);

struct Pair {
    ours: CodeId,
    our_first_word: FirstWord,
    /// This is None while ours is the one that is parked.
    twin: Option<Twin>,
}

/// C2's code, parked.
#[derive(Clone, Copy)]
struct Twin {
    id: CodeId,
    first_word: FirstWord,
    adapter: usize,
}

impl Pairs {
    pub fn add(&mut self, vm: &LockedVm, compilation: i32, address: usize) {
        let ours = CodeId { address, compilation };
        if let Some(code) = vm.find(ours) {
            self.0.insert(compilation, Pair { ours, our_first_word: code.turn_calls_away(), twin: None });
        }
    }

    pub fn remove(&mut self, vm: &LockedVm, compilation: i32) {
        if let Some(mut pair) = self.0.remove(&compilation) {
            pair.run_c2(vm);
        }
    }

    pub fn switch_to(&mut self, vm: &LockedVm, wanted: &[i32]) -> Switched {
        let wanted: HashSet<i32> = wanted.iter().copied().collect();
        let mut switched = Switched::default();
        self.0.retain(|&compilation, pair| {
            let Some(ours) = vm.find(pair.ours) else {
                pair.run_c2(vm);
                return false;
            };
            if pair.twin.is_some_and(|twin| vm.find(twin.id).is_none()) {
                switched.orphans.push(compilation);
                return false;
            }
            if !wanted.contains(&compilation) {
                pair.run_c2(vm);
            } else if pair.twin.is_some() || pair.run_ours(vm, &ours) {
                switched.running.push(compilation);
            }
            true
        });
        switched
    }
}

impl Pair {
    /// Returns false if the method does not run in C2's code.
    fn run_ours(&mut self, vm: &LockedVm, ours: &Nmethod) -> bool {
        // SAFETY: valid code has a loaded method.
        let Some(twin) = unsafe { vm.code_of(ours.method()) }.filter(Nmethod::is_by_c2) else { return false };
        let adapter = twin.interpreted_entry();
        ours.appear_as_large_as(&twin);
        ours.set_first_word(self.our_first_word);
        ours.link(adapter);
        self.twin = Some(Twin { id: twin.id(), first_word: twin.turn_calls_away(), adapter });
        true
    }

    /// After a deoptimization of ours, this spares the method its way up from the interpreter.
    fn run_c2(&mut self, vm: &LockedVm) {
        let Some(Twin { id, first_word, adapter }) = self.twin.take() else { return };
        let Some(twin) = vm.find(id) else { return };
        // SAFETY: valid code has a loaded method.
        let current = unsafe { vm.code_of(twin.method()) };
        let may_replace = match &current {
            Some(current) => current.id() == self.ours || current.is_by_c1(),
            None => twin.is_method_interpreted(),
        };
        if !may_replace {
            // C2 has compiled the method again, or the VM is in the middle of discarding its code.
            return twin.make_not_entrant();
        }
        twin.set_first_word(first_word);
        twin.link(adapter);
        match current {
            Some(ours) if ours.id() == self.ours => drop(ours.turn_calls_away()),
            Some(by_c1) => by_c1.make_not_entrant(),
            None => {}
        }
    }
}
