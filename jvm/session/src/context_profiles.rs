//! What each root's instrumented code has counted in this JVM.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use lanner_cache::method_key;
use lanner_profile::{ContextProfiles, CounterLayout};

/// A root's counts take some 100 kB. Forgetting them costs nothing but evidence, since each attempt counts afresh.
const MAX_ROOTS: usize = 200;

/// The key is the root's `method_key`.
#[derive(Default)]
pub struct ContextProfileTable(Mutex<HashMap<u64, Arc<ContextProfiles>>>);

impl ContextProfileTable {
    fn table(&self) -> MutexGuard<'_, HashMap<u64, Arc<ContextProfiles>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn of(&self, root: &str) -> Option<Arc<ContextProfiles>> {
        self.table().get(&method_key(root, None)).cloned()
    }

    pub fn add(&self, root: &str, layout: &CounterLayout, stripes: &[Vec<u32>]) {
        let (mut table, key) = (self.table(), method_key(root, None));
        if table.len() >= MAX_ROOTS {
            table.retain(|&other, _| other == key);
        }
        layout.read(stripes, Arc::make_mut(table.entry(key).or_default()));
    }
}
