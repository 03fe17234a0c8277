//! Notices methods that are recompiled because a call site keeps changing its target. The VM counts every other cause
//! of recompilation, or records it as a failed speculation, but not this one.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use lanner_metadata::{Assumption, Request};

const MAX_RETARGETS: u32 = 5;
/// Forgetting costs a few more compilations, and keeps the table small.
const MAX_METHODS: usize = 10_000;

#[derive(Default)]
struct Past {
    failed_speculations: usize,
    retargets: u32,
}

/// Of the methods whose code assumed a call site's target, by name and entry.
#[derive(Default)]
pub struct History(Mutex<HashMap<(String, Option<u32>), Past>>);

impl History {
    fn table(&self) -> MutexGuard<'_, HashMap<(String, Option<u32>), Past>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn distrusts_call_sites(&self, name: &str, request: &Request) -> bool {
        self.table().get(&(name.to_owned(), request.osr_bci)).is_some_and(|past| past.retargets >= MAX_RETARGETS)
    }

    pub fn note(&self, name: &str, request: &Request, assumptions: &[Assumption]) {
        if !assumptions.iter().any(|it| matches!(it, Assumption::CallSiteTarget { .. })) {
            return;
        }
        let mut table = self.table();
        if table.len() >= MAX_METHODS {
            table.clear();
        }
        let past = table.entry((name.to_owned(), request.osr_bci)).or_default();
        // A new failed speculation explains this compilation by itself.
        let failed = request.failed_speculations.len();
        past.retargets += u32::from(std::mem::replace(&mut past.failed_speculations, failed) == failed);
    }
}
