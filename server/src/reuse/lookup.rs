//! Answers a request from the cache, or says why not and what earlier compilations have taught.

use std::time::{Duration, Instant};

use lanner_cache::{Cause, Entry, Lessons, Live, Mark, Miss, Name, Variant, method_key, validate};
use lanner_metadata::Request;
use lanner_profile::Speculation;
use lanner_protocol::{FromAgent, FromCompiler};
use lanner_remote::Request as Call;

use super::Library;
use crate::Decline;
use crate::link::Link;
use crate::stats::Compilation;

/// An entry that is not ready is tried again at these times, in milliseconds, before its method is compiled.
const RETRIES: [u64; 5] = [50, 200, 600, 1500, 3000];
/// A field that has had this many values is no constant worth folding.
const MAX_VALUES: usize = 2;
const MAX_CRASHES: usize = 2;
const MAX_LOOKUPS: usize = 3;
/// Forgetting costs a few more installations, and keeps the table small.
const MAX_METHODS: usize = 50_000;

/// One method in this JVM.
#[derive(Default)]
pub struct Known {
    /// A request for a method shows that the code it had is gone, so no entry is used twice.
    pub used: Vec<Name>,
    /// HotSpot has asked for it, so it is not for the preloader.
    pub is_taken: bool,
    /// A request may be older than that code.
    pub was_preloaded: bool,
    /// Since when its requests are put off, and how many retries have passed.
    waiting: Option<(Instant, usize)>,
    round_trips: u32,
}

pub enum Found {
    Installed,
    /// HotSpot asks again if it has to.
    Later,
    Declined(Decline),
    Nothing(Inherited),
}

/// What the method's entries have for its next compilation.
#[derive(Default)]
pub struct Inherited {
    failed_speculations: Vec<Speculation>,
    missed_handlers: u32,
    pub unfolded: Vec<(String, u32)>,
}

impl Inherited {
    pub fn add_to(&self, request: &mut Request) {
        extend_set(&mut request.failed_speculations, &self.failed_speculations);
        request.missed_handlers = request.missed_handlers.max(self.missed_handlers);
    }

    pub(super) fn learn(&mut self, lessons: &Lessons) {
        extend_set(&mut self.failed_speculations, &lessons.failed_speculations);
        extend_set(&mut self.unfolded, &lessons.unfolded);
        self.missed_handlers = self.missed_handlers.max(lessons.missed_handlers);
    }

    pub(super) fn refutes(&self, entry: &Entry) -> bool {
        is_refuted(entry, &self.failed_speculations, self.missed_handlers)
    }
}

fn extend_set<T: Clone + PartialEq>(set: &mut Vec<T>, more: &[T]) {
    for it in more {
        if !set.contains(it) {
            set.push(it.clone());
        }
    }
}

fn is_refuted(Entry { code, lessons, .. }: &Entry, failed: &[Speculation], missed_handlers: u32) -> bool {
    let is_news = |it: &&Speculation| !lessons.failed_speculations.contains(it);
    missed_handlers > lessons.missed_handlers
        || failed.iter().filter(is_news).any(|it| code.speculations.contains(&it.0))
}

struct Search<'a> {
    library: &'a Library,
    request: &'a Request,
    live: &'a mut Live,
    link: &'a mut Link,
    report: &'a mut Compilation,
    used: Vec<Name>,
    tried: Vec<Name>,
    /// The newest entry's comes first.
    misses: Vec<Miss>,
    inherited: Inherited,
}

impl Library {
    fn known<T>(&self, method: u64, work: impl FnOnce(&mut Known) -> T) -> T {
        let methods = &mut self.memory().methods;
        if methods.len() > MAX_METHODS {
            methods.clear();
        }
        work(methods.entry(method).or_default())
    }

    /// With `may_wait`, HotSpot made the request, and will repeat it.
    pub fn look_up(
        &self,
        request: &Request,
        live: &mut Live,
        link: &mut Link,
        report: &mut Compilation,
        may_wait: bool,
    ) -> Found {
        if !self.reads {
            return Found::Nothing(Inherited::default());
        }
        let method = method_key(&live.symbols.stable_name(request.method), request.osr_bci);
        let may_wait = may_wait && self.in_background;
        let begun = self.known(method, |known| {
            let is_early =
                known.waiting.is_some_and(|(since, retry)| since.elapsed() < Duration::from_millis(RETRIES[retry]));
            if may_wait && (std::mem::take(&mut known.was_preloaded) || is_early) {
                return None;
            }
            known.is_taken = true;
            report.round_trips = std::mem::take(&mut known.round_trips);
            Some((known.used.clone(), known.waiting.take()))
        });
        let Some((used, waiting)) = begun else { return Found::Later };
        let since = waiting.map_or_else(Instant::now, |it| it.0);
        let retry = RETRIES.iter().position(|&it| since.elapsed() < Duration::from_millis(it)).filter(|_| may_wait);

        let (tried, misses, inherited) = Default::default();
        let found = Search { library: self, request, live, link, report, used, tried, misses, inherited }
            .run(method, retry.is_some());
        if let Found::Later = found {
            self.known(method, |known| {
                (known.is_taken, known.waiting, known.round_trips) =
                    (false, retry.map(|it| (since, it)), report.round_trips);
            });
        }
        found
    }
}

impl Search<'_> {
    fn run(mut self, method: u64, may_wait: bool) -> Found {
        let (library, context) = (self.library, self.library.context_key);
        let local = library.cache.iter().flat_map(|it| it.variants(&library.shelf, method, context, &[])).collect();
        let mut found = self.try_all(local);
        let is_worth_waiting = |it: &Self| may_wait && it.misses.iter().any(|miss| miss.cause == Cause::NotReady);
        for _ in 0..MAX_LOOKUPS {
            if found.is_some() || is_worth_waiting(&self) {
                break;
            }
            let lookup = Call::Lookup { subject: library.subject(method), tried: self.tried.clone() };
            let Some(variants) = library.ask_server(lookup, || self.link.show_life()) else { break };
            self.report.round_trips += 1;
            let is_last = variants.iter().all(|it| it.name.context != context);
            found = self.try_all(variants);
            if is_last {
                break;
            }
        }
        match found {
            Some(found) => found,
            None if is_worth_waiting(&self) => Found::Later,
            None => self.give_up(),
        }
    }

    fn give_up(mut self) -> Found {
        let fields: Vec<_> = self.misses.iter().filter_map(|it| it.field.clone()).collect();
        for field in fields.iter().filter(|&field| fields.iter().filter(|&it| it == field).count() >= MAX_VALUES) {
            extend_set(&mut self.inherited.unfolded, std::slice::from_ref(field));
        }
        let crashes = self.misses.iter().filter(|it| it.cause == Cause::Crashed).count();
        // An entry from another context explains least.
        let miss = self.misses.into_iter().min_by_key(|it| it.cause <= Cause::NoEntry);
        let Miss { cause, text, .. } = miss.unwrap_or(Miss::new(Cause::NoEntry, "it has no entry"));
        self.library.note_miss(cause);
        (self.report.cache_miss, self.report.cache_miss_reason) = (Some(cause), Some(text));
        if crashes >= MAX_CRASHES { Found::Declined(Decline::CrashedTheJvm) } else { Found::Nothing(self.inherited) }
    }

    fn try_all(&mut self, mut variants: Vec<Variant>) -> Option<Found> {
        variants.sort_by_key(|it| std::cmp::Reverse(it.name.stamp));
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
        let (mut entry, request) = (self.library.decode(variant)?, self.request);
        self.inherited.learn(&entry.lessons);
        if self.used.contains(&variant.name)
            || is_refuted(&entry, &request.failed_speculations, request.missed_handlers)
        {
            return Err(Miss::new(Cause::Deoptimized, "its code was deoptimized in this run"));
        } else if entry.header.osr_bci != request.osr_bci {
            return Err(Miss::new(Cause::NoEntry, "its entry is for another way in"));
        }
        let valid = validate(&entry.records, Some(request.method), self.live, self.link)?;
        if variant.marks.contains(&Mark::Crashed) {
            return Err(Miss::new(Cause::Crashed, "its code crashed a JVM"));
        } else if variant.marks.contains(&Mark::GivenBack) {
            return Ok(Found::Declined(Decline::GivenBackBefore));
        }
        let mut report = self.report.clone();
        report.note_reuse(&self.live.symbols, &valid, &entry.code);
        match self.link.exchange(&FromCompiler::Reuse(valid.apply(std::mem::take(&mut entry.code)))) {
            Ok(FromAgent::Installed) => *self.report = report,
            Ok(FromAgent::Rejected { message, .. }) => {
                return Err(Miss::new(Cause::Rejected, format!("the VM did not take its code: {message}")));
            }
            _ => return Ok(Found::Declined(Decline::Crashed("the agent stopped answering".into()))),
        }
        self.library.known(variant.name.method, |known| known.used.push(variant.name));
        self.library.note_hit(self.report.id, variant.name, entry);
        Ok(Found::Installed)
    }
}
