//! Answers a request from the cache, or says why not and what earlier compilations have taught.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use lanner_cache::{Cause, Live, Mark, Miss, Name, Variant, method_key, validate};
use lanner_driver::Decline;
use lanner_metadata::Request;
use lanner_wire::Event;

use crate::{Client, Feedback, Jvm, Reused};

/// An entry that is not ready is tried again this long after the first request, before its method is compiled.
const RETRY_TIMES_MS: [u64; 5] = [50, 200, 600, 1500, 3000];
/// A field that has had this many values is no constant worth folding.
const MAX_FIELD_VALUES: usize = 2;
const MAX_CRASHES: usize = 2;
const MAX_SERVER_LOOKUPS: usize = 3;

/// What has happened to one method in this JVM.
#[derive(Default)]
pub struct MethodHistory {
    /// A request for a method shows that the code it had is gone, so no entry is used twice.
    pub used: Vec<Name>,
    /// HotSpot has asked for it, or it has been preloaded, so the preloader leaves it alone.
    pub is_taken: bool,
    /// The next request may be older than the preloaded code.
    pub was_preloaded: bool,
    wait: Option<Wait>,
}

/// A method's requests are put off while its entry waits for classes to load.
#[derive(Clone, Copy)]
struct Wait {
    since: Instant,
    until: Instant,
    round_trips: u32,
}

impl MethodHistory {
    fn must_put_off(&mut self) -> bool {
        std::mem::take(&mut self.was_preloaded) || self.wait.is_some_and(|wait| Instant::now() < wait.until)
    }
}

pub struct Lookup {
    pub found: Found,
    /// The calls to the server, including those for earlier requests that were put off.
    pub round_trips: u32,
    /// Why no entry could be used.
    pub miss: Option<Miss>,
}

pub enum Found {
    Installed(Reused),
    /// The request is put off. HotSpot asks again if it has to.
    Later,
    Declined(Decline),
    Nothing(Feedback),
}

impl Client {
    /// `may_put_off` says that the JVM runs on meanwhile, and will repeat the request.
    pub fn look_up(
        &self,
        compilation: u32,
        request: &Request,
        live: &mut Live,
        jvm: &mut dyn Jvm,
        may_put_off: bool,
    ) -> Lookup {
        if !self.reads {
            return Lookup { found: Found::Nothing(Feedback::default()), round_trips: 0, miss: None };
        }
        let method = method_key(&live.symbols.stable_name(request.method), request.osr_bci);
        let taken = self.with_history(method, |history| {
            if may_put_off && history.must_put_off() {
                return None;
            }
            history.is_taken = true;
            Some((history.used.clone(), history.wait.take()))
        });
        let Some((used, wait)) = taken else {
            return Lookup { found: Found::Later, round_trips: 0, miss: None };
        };

        let since = wait.map_or_else(Instant::now, |wait| wait.since);
        let next_retry = if may_put_off { next_retry(since) } else { None };
        let search = Search {
            client: self,
            compilation,
            request,
            live,
            jvm,
            used,
            may_wait: next_retry.is_some(),
            round_trips: wait.map_or(0, |wait| wait.round_trips),
            tried: Vec::new(),
            misses: Vec::new(),
            feedback: Feedback::default(),
        };
        let lookup = search.run(method);
        if let (Found::Later, Some(until)) = (&lookup.found, next_retry) {
            self.with_history(method, |history| {
                history.is_taken = false;
                history.wait = Some(Wait { since, until, round_trips: lookup.round_trips });
            });
        }
        lookup
    }
}

fn next_retry(first_request: Instant) -> Option<Instant> {
    let now = Instant::now();
    RETRY_TIMES_MS.into_iter().map(|ms| first_request + Duration::from_millis(ms)).find(|&retry| retry > now)
}

/// Tries one method's entries: first the local ones, and then the server's.
struct Search<'a> {
    client: &'a Client,
    compilation: u32,
    request: &'a Request,
    live: &'a mut Live,
    jvm: &'a mut dyn Jvm,
    used: Vec<Name>,
    may_wait: bool,
    round_trips: u32,
    tried: Vec<Name>,
    /// The newest entry's miss comes first.
    misses: Vec<Miss>,
    feedback: Feedback,
}

impl Search<'_> {
    fn run(mut self, method: u64) -> Lookup {
        let found = match self.try_local(method).or_else(|| self.try_server(method)) {
            Some(found) => found,
            None if self.is_worth_waiting() => Found::Later,
            None => return self.give_up(),
        };
        Lookup { found, round_trips: self.round_trips, miss: None }
    }

    fn is_worth_waiting(&self) -> bool {
        self.may_wait && self.misses.iter().any(|miss| miss.cause == Cause::NotReady)
    }

    fn try_local(&mut self, method: u64) -> Option<Found> {
        let client = self.client;
        self.try_all(client.cache.as_ref()?.variants(&client.namespace, method, client.context_key, &[]))
    }

    fn try_server(&mut self, method: u64) -> Option<Found> {
        for _ in 0..MAX_SERVER_LOOKUPS {
            if self.is_worth_waiting() {
                break;
            }
            let subject = self.client.subject(method);
            let lookup = lanner_wire::Request::Lookup { subject, tried: self.tried.clone() };
            let variants = self.client.ask_server(lookup, self.jvm)?;
            self.round_trips += 1;
            let may_have_more = variants.iter().any(|variant| variant.name.context == subject.context);
            let found = self.try_all(variants);
            if found.is_some() || !may_have_more {
                return found;
            }
        }
        None
    }

    fn give_up(mut self) -> Lookup {
        let changed_fields: Vec<_> = self.misses.iter().filter_map(|miss| miss.field.as_ref()).collect();
        for field in &changed_fields {
            if changed_fields.iter().filter(|&other| other == field).count() >= MAX_FIELD_VALUES {
                self.feedback.stop_folding(field);
            }
        }
        let crashes = self.misses.iter().filter(|miss| miss.cause == Cause::Crashed).count();
        let found = if crashes >= MAX_CRASHES {
            Found::Declined(Decline::CrashedTheJvm)
        } else {
            Found::Nothing(self.feedback)
        };

        // An entry from another context explains least.
        let miss = self.misses.into_iter().min_by_key(|miss| miss.cause <= Cause::NoEntry);
        let miss = miss.unwrap_or_else(|| Miss::new(Cause::NoEntry, "it has no entry"));
        self.client.tell_server(Event::Miss(miss.cause));
        Lookup { found, round_trips: self.round_trips, miss: Some(miss) }
    }

    fn try_all(&mut self, mut variants: Vec<Variant>) -> Option<Found> {
        variants.sort_by_key(|variant| Reverse(variant.name.stamp));
        for variant in variants {
            self.tried.push(variant.name);
            match self.try_one(&variant) {
                Ok(found) => return Some(found),
                Err(miss) => self.misses.push(miss),
            }
        }
        None
    }

    fn try_one(&mut self, variant: &Variant) -> Result<Found, Miss> {
        let mut entry = self.client.decode(variant)?;
        self.feedback.learn(&entry.lessons);
        if self.used.contains(&variant.name) || Feedback::of(self.request).refutes(&entry) {
            return Err(Miss::new(Cause::Deoptimized, "its code was deoptimized in this run"));
        }
        if entry.header.osr_bci != self.request.osr_bci {
            return Err(Miss::new(Cause::NoEntry, "its entry is for another way in"));
        }
        let valid = validate(&entry.records, Some(self.request.method), self.live, self.jvm)?;
        if variant.marks.contains(&Mark::Crashed) {
            return Err(Miss::new(Cause::Crashed, "its code crashed a JVM"));
        }

        let code = std::mem::take(&mut entry.code);
        let reused = Reused::new(&self.live.symbols, &valid, entry.header.osr_bci, &code);
        match self.jvm.install(valid.apply(code)) {
            Ok(Ok(())) => {
                self.client.note_hit(self.compilation, variant.name, entry);
                Ok(Found::Installed(reused))
            }
            Ok(Err(why)) => Err(Miss::new(Cause::Rejected, format!("the VM did not take its code: {why}"))),
            Err(_) => Ok(Found::Declined(Decline::agent_gone())),
        }
    }
}
