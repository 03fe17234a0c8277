//! Which client is compiling each method, so that the others wait for its entry.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use lanner_cache::Namespace;
use lanner_wire::Subject;
use lanner_wire::plumbing::lock;
use tokio::sync::Notify;

/// For a client's front end to send its job.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_CLAIMS: usize = 10_000;

struct Claim {
    client: u64,
    /// None once its job has come.
    expires: Option<Instant>,
}

#[derive(Default)]
pub struct Claims {
    table: Mutex<HashMap<(Namespace, Subject), Claim>>,
    pub released: Notify,
}

/// Releases the claim when dropped, unless it is kept for another job.
pub struct Held<'a>(&'a Claims, Namespace, Subject, u64);

impl Claims {
    /// False if another client has it.
    pub fn take(&self, namespace: &Namespace, subject: Subject, client: u64) -> bool {
        let mut table = lock(&self.table);
        let now = Instant::now();
        table.retain(|_, claim| claim.expires.is_none_or(|expiry| expiry > now));
        let claim = Claim { client, expires: Some(now + PATIENCE) };
        table.len() >= MAX_CLAIMS || table.entry((namespace.clone(), subject)).or_insert(claim).client == client
    }

    pub fn hold(&self, namespace: &Namespace, subject: Subject, client: u64) -> Held<'_> {
        lock(&self.table).insert((namespace.clone(), subject), Claim { client, expires: None });
        Held(self, namespace.clone(), subject, client)
    }

    pub fn release(&self, namespace: &Namespace, subject: Subject, client: u64) {
        let mut table = lock(&self.table);
        let key = (namespace.clone(), subject);
        if table.get(&key).is_some_and(|claim| claim.client == client) {
            table.remove(&key);
            self.released.notify_waiters();
        }
    }
}

impl Held<'_> {
    /// The claim lasts as if the client had just looked the method up.
    pub fn keep_for_next_job(self) {
        if let Some(claim) = lock(&self.0.table).get_mut(&(self.1.clone(), self.2)) {
            claim.expires = Some(Instant::now() + PATIENCE);
        }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let is_kept = lock(&self.0.table).get(&(self.1.clone(), self.2)).is_some_and(|claim| claim.expires.is_some());
        if !is_kept {
            self.0.release(&self.1, self.2, self.3);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn others_go_on_waiting_after_instrumented_code_but_not_after_final_code() {
        let (claims, subject) = (Claims::default(), Subject { method: 1, context: 2 });
        let namespace = Namespace::try_from("App/above-c2".to_owned()).unwrap();
        claims.hold(&namespace, subject, 1).keep_for_next_job();
        assert!(!claims.take(&namespace, subject, 2));
        drop(claims.hold(&namespace, subject, 1));
        assert!(claims.take(&namespace, subject, 2));
    }
}
