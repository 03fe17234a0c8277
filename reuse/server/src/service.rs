//! Answers the calls of clients that were admitted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lanner_cache::{Cache, Header, Name, Namespace};
use lanner_wire::{Call, Event, MAX_BATCH_BYTES, Request, Response, Subject};
use tonic::Status;

use crate::claims::Claims;
use crate::metrics::Metrics;
use crate::scheduler::Scheduler;

/// A lookup waits this long at most for another client's compilation of the same method.
const MAX_WAIT: Duration = Duration::from_secs(20);
/// Nothing announces that a claim has expired.
const RECHECK: Duration = Duration::from_millis(500);

pub struct Service {
    cache: Arc<Cache>,
    claims: Claims,
    pub scheduler: Scheduler,
    pub metrics: Metrics,
}

impl Service {
    pub fn new(cache: Arc<Cache>) -> Service {
        Service { cache, claims: Claims::default(), scheduler: Scheduler::default(), metrics: Metrics::new() }
    }

    async fn with_cache<T: Send + 'static>(
        &self,
        namespace: &Namespace,
        work: impl FnOnce(&Cache, &Namespace) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let cache = self.cache.clone();
        let namespace = namespace.clone();
        tokio::task::spawn_blocking(move || work(&cache, &namespace))
            .await
            .map_err(|error| Status::internal(error.to_string()))
    }

    pub async fn answer(&self, client: u64, Call { namespace, request }: Call) -> Result<Response, Status> {
        match request {
            Request::Fetch { context, from_method } => {
                let batch =
                    move |cache: &Cache, namespace: &_| cache.batch(namespace, context, from_method, MAX_BATCH_BYTES);
                self.with_cache(&namespace, batch).await.map(Response::Variants)
            }
            Request::Lookup { subject, tried } => self.look_up(client, &namespace, subject, tried.into()).await,
            Request::Compile { subject, job, is_instrumented } => {
                let claim = self.claims.hold(&namespace, subject, client);
                let response = self.compile(client, &namespace, job, is_instrumented).await;
                if is_instrumented {
                    claim.keep_for_next_job();
                }
                response
            }
            Request::Tell(events) => self.hear(client, &namespace, events).await,
        }
    }

    async fn look_up(
        &self,
        client: u64,
        namespace: &Namespace,
        subject: Subject,
        tried: Arc<[Name]>,
    ) -> Result<Response, Status> {
        let start = Instant::now();
        let Subject { method, context } = subject;
        loop {
            // The claim comes first, or an entry could arrive unseen between the two.
            let released = self.claims.released.notified();
            let tried = tried.clone();
            let is_claimed = self.claims.take(namespace, subject, client);
            let found = self
                .with_cache(namespace, move |cache, namespace| cache.variants(namespace, method, context, &tried))
                .await?;
            if found.iter().any(|variant| variant.name.context == context) {
                self.claims.release(namespace, subject, client);
            } else if !is_claimed && start.elapsed() < MAX_WAIT {
                drop(tokio::time::timeout(RECHECK, released).await);
                continue;
            }
            return Ok(Response::Variants(found));
        }
    }

    async fn compile(
        &self,
        client: u64,
        namespace: &Namespace,
        job: Vec<u8>,
        is_instrumented: bool,
    ) -> Result<Response, Status> {
        self.scheduler.queued();
        let entry = match self.scheduler.submit(client, job).await {
            Ok(Ok(entry)) => entry,
            Ok(Err(decline)) => return Ok(Response::Declined(decline.to_string())),
            Err(_) => return Err(Status::internal("its compiler has stopped")),
        };
        // The entry is named by what was compiled, and not by what the client called it.
        let name = Header::decode(&entry).map_err(|miss| Status::internal(miss.text))?.0.new_name();
        if is_instrumented {
            return Ok(Response::Compiled { name, entry });
        }
        let store = move |cache: &Cache, namespace: &_| {
            cache
                .write(namespace, name, &entry)
                .unwrap_or_else(|error| tracing::warn!("cannot keep an entry: {error}"));
            Response::Compiled { name, entry }
        };
        let response = self.with_cache(namespace, store).await;
        let cache = self.cache.clone();
        tokio::task::spawn_blocking(move || cache.tidy());
        response
    }

    async fn hear(&self, client: u64, namespace: &Namespace, events: Vec<Event>) -> Result<Response, Status> {
        for event in &events {
            match *event {
                Event::Hit(_) => self.metrics.count_hit(),
                Event::Miss(cause) => self.metrics.count_miss(cause),
                Event::Abandon(subject) => self.claims.release(namespace, subject, client),
                Event::Mark(..) => {}
            }
        }
        let keep = move |cache: &Cache, namespace: &_| {
            for event in events {
                match event {
                    Event::Hit(name) => cache.note_use(namespace, name),
                    Event::Mark(name, mark) => drop(cache.mark(namespace, name, mark)),
                    Event::Miss(_) | Event::Abandon(_) => {}
                }
            }
            Response::Done
        };
        self.with_cache(namespace, keep).await
    }
}
