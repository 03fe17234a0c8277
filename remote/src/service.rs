//! Answers the calls of clients that were admitted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lanner_cache::{Cache, Header, Name, Shelf};
use tonic::Status;

use crate::claims::Claims;
use crate::metrics::{Counter, Metrics};
use crate::scheduler::Scheduler;
use crate::wire::{Call, MAX_BATCH_BYTES};
use crate::{Event, Request, Response, Subject};

/// For another client's compilation of the same method.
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
        Service { cache, claims: Claims::default(), scheduler: Scheduler::default(), metrics: Metrics::default() }
    }

    async fn with_cache<T: Send + 'static>(
        &self,
        shelf: &Shelf,
        work: impl FnOnce(&Cache, &Shelf) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let (cache, shelf) = (self.cache.clone(), shelf.clone());
        tokio::task::spawn_blocking(move || work(&cache, &shelf)).await.map_err(|it| Status::internal(it.to_string()))
    }

    pub async fn answer(&self, client: u64, Call { shelf, request }: Call) -> Result<Response, Status> {
        match request {
            Request::Fetch { context, from_method } => {
                let batch = move |cache: &Cache, shelf: &_| cache.batch(shelf, context, from_method, MAX_BATCH_BYTES);
                self.with_cache(&shelf, batch).await.map(Response::Variants)
            }
            Request::Lookup { subject, tried } => self.look_up(client, &shelf, subject, tried.into()).await,
            Request::Compile { subject, job } => self.compile(client, &shelf, subject, job).await,
            Request::Tell(events) => self.hear(client, &shelf, events).await,
        }
    }

    async fn look_up(
        &self,
        client: u64,
        shelf: &Shelf,
        subject: Subject,
        tried: Arc<[Name]>,
    ) -> Result<Response, Status> {
        let (start, Subject { method, context }) = (Instant::now(), subject);
        loop {
            // The claim comes first, or an entry could arrive unseen between the two.
            let (released, tried) = (self.claims.released.notified(), tried.clone());
            let is_claimed = self.claims.take(shelf, subject, client);
            let found =
                self.with_cache(shelf, move |cache, shelf| cache.variants(shelf, method, context, &tried)).await?;
            if found.iter().any(|it| it.name.context == context) {
                self.claims.release(shelf, subject, client);
            } else if !is_claimed && start.elapsed() < MAX_WAIT {
                drop(tokio::time::timeout(RECHECK, released).await);
                continue;
            }
            return Ok(Response::Variants(found));
        }
    }

    async fn compile(&self, client: u64, shelf: &Shelf, subject: Subject, job: Vec<u8>) -> Result<Response, Status> {
        let _claim = self.claims.hold(shelf, subject, client);
        self.scheduler.queued();
        let entry = match self.scheduler.submit(client, job).await {
            Ok(Ok(entry)) => entry,
            Ok(Err(why)) => return Ok(Response::Declined(why)),
            Err(_) => return Err(Status::internal("its compiler has stopped")),
        };
        // By what was compiled, and not by what the client called it.
        let name = Header::decode(&entry).map_err(|miss| Status::internal(miss.text))?.0.new_name();
        let store = move |cache: &Cache, shelf: &_| {
            cache.write(shelf, name, &entry).unwrap_or_else(|error| tracing::warn!("cannot keep an entry: {error}"));
            Response::Compiled { name, entry }
        };
        let (response, cache) = (self.with_cache(shelf, store).await, self.cache.clone());
        tokio::task::spawn_blocking(move || cache.tidy());
        response
    }

    async fn hear(&self, client: u64, shelf: &Shelf, events: Vec<Event>) -> Result<Response, Status> {
        for event in &events {
            match *event {
                Event::Hit(_) => self.metrics.add(Counter::CacheHits, 1.0),
                Event::Miss(cause) => self.metrics.count(Counter::CacheMisses, "reason", cause),
                Event::Abandon(subject) => self.claims.release(shelf, subject, client),
                Event::Mark(..) => {}
            }
        }
        let keep = move |cache: &Cache, shelf: &_| {
            for event in events {
                match event {
                    Event::Hit(name) => cache.note_use(shelf, name),
                    Event::Mark(name, mark) => drop(cache.mark(shelf, name, mark)),
                    Event::Miss(_) | Event::Abandon(_) => {}
                }
            }
            Response::Done
        };
        self.with_cache(shelf, keep).await
    }
}
