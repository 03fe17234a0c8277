//! What earlier compilations for this JVM showed, and the VM does not keep: how large each method's code is, how
//! much each root weighed, and which are recompiled because a call site keeps changing its target.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use lanner_above_c2::Weight;
use lanner_cache::method_key;
use lanner_metadata::{Assumption, Request};

const MAX_RETARGETS: u32 = 5;
/// Forgetting costs a few more compilations, and keeps the table small.
const MAX_METHODS: usize = 50_000;

#[derive(Default)]
struct Past {
    failed_speculations: usize,
    retargets: u32,
    code_bytes: Option<usize>,
    weight: Weight,
}

/// The key is the `method_key`. A name would keep a page of its compilation's memory from being freed.
#[derive(Default)]
pub struct History(Mutex<HashMap<u64, Past>>);

impl History {
    fn table(&self) -> MutexGuard<'_, HashMap<u64, Past>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn distrusts_call_sites(&self, name: &str, request: &Request) -> bool {
        self.table().get(&method_key(name, request.osr_bci)).is_some_and(|past| past.retargets >= MAX_RETARGETS)
    }

    fn change(&self, name: &str, osr_bci: Option<u32>, change: impl FnOnce(&mut Past)) {
        let mut table = self.table();
        if table.len() >= MAX_METHODS {
            table.clear();
        }
        change(table.entry(method_key(name, osr_bci)).or_default());
    }

    pub fn code_bytes(&self, name: &str) -> Option<usize> {
        self.table().get(&method_key(name, None))?.code_bytes
    }

    pub fn weight(&self, name: &str) -> Weight {
        self.table().get(&method_key(name, None)).map_or(Weight::Ordinary, |past| past.weight)
    }

    pub fn note_weight(&self, name: &str, weight: Weight) {
        self.change(name, None, |past| past.weight = weight);
    }

    pub fn note_code(&self, name: &str, osr_bci: Option<u32>, bytes: usize) {
        self.change(name, osr_bci, |past| past.code_bytes = Some(bytes));
    }

    pub fn note(&self, name: &str, request: &Request, assumptions: &[Assumption]) {
        if !assumptions.iter().any(|assumption| matches!(assumption, Assumption::CallSiteTarget { .. })) {
            return;
        }
        // A new failed speculation explains this compilation by itself.
        let failed = request.failed_speculations.len();
        self.change(name, request.osr_bci, |past| {
            if past.failed_speculations == failed {
                past.retargets += 1;
            }
            past.failed_speculations = failed;
        });
    }
}
