//! Installs earlier runs' code as soon as it validates, without waiting for its methods to become hot.

use std::cmp::Reverse;
use std::io;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use lanner_cache::{Cause, Live, Mark, Miss, Variant, validate};
use lanner_driver::Decline;
use lanner_metadata::Question;
use lanner_wire::{MAX_BATCH_BYTES, Request};

use crate::{Client, Feedback, Jvm, Reused};

/// These bound the entries that wait in memory. The rest are found when their methods become hot.
const MAX_PENDING_BYTES: usize = 64 << 20;
const MAX_PENDING_BYTES_WITH_SERVER: usize = 16 << 20;
const MIN_PAUSE: Duration = Duration::from_millis(40);
/// The agent takes a longer silence for a hang.
const MAX_PAUSE: Duration = Duration::from_secs(1);
/// The JVM answers on the application's CPUs, so a pause is at least this many times as long as the asking.
const PAUSE_PER_ASKING: u32 = 10;
/// With no entry installed for this long, the program has gone another way.
const MAX_TIME_WITHOUT_PROGRESS: Duration = Duration::from_secs(60);

struct Pending {
    variant: Variant,
    /// The entry cannot validate until this question's answer changes.
    blocker: Option<Question>,
}

pub struct Preloaded {
    pub compilation: u32,
    pub code: Reused,
}

pub struct Preloader<'a> {
    client: &'a Client,
    /// A method's entries stand together, the newest first.
    pending: Vec<Pending>,
    found_entries: bool,
    live: Live,
    last_progress: Instant,
    pause: Duration,
}

impl<'a> Preloader<'a> {
    /// `is_wanted` is given each entry's method and marks.
    pub fn new(client: &'a Client, jvm: &mut dyn Jvm, is_wanted: impl Fn(&str, &[Mark]) -> bool) -> Preloader<'a> {
        let variants = fetch_variants(client, jvm);
        let found_entries = !variants.is_empty();
        let mut pending = Vec::new();
        let mut method = None;
        let mut newer_feedback = Feedback::default();
        for variant in variants {
            if method != Some(variant.name.method) {
                method = Some(variant.name.method);
                newer_feedback = Feedback::default();
            }
            let Ok(entry) = client.decode(&variant) else { continue };
            let is_sound = variant.marks.iter().all(|mark| *mark == Mark::Kept);
            if is_sound && !newer_feedback.refutes(&entry) && is_wanted(&entry.header.method, &variant.marks) {
                pending.push(Pending { variant, blocker: None });
            }
            newer_feedback.learn(&entry.lessons);
        }
        let live = Live::default();
        Preloader { client, pending, found_entries, live, last_progress: Instant::now(), pause: MIN_PAUSE }
    }

    /// Whether the cache or the server had any entry for this application, wanted or not.
    pub fn found_entries(&self) -> bool {
        self.found_entries
    }

    /// Returns how long to wait before the next sweep, or None if the work is done.
    pub fn pause(&self) -> Option<Duration> {
        if self.pending.is_empty() || self.last_progress.elapsed() >= MAX_TIME_WITHOUT_PROGRESS {
            return None;
        }
        Some(self.pause)
    }

    /// Tries the entries for which something has changed, and reports each as soon as it is installed.
    pub fn sweep(&mut self, jvm: &mut dyn Jvm, mut on_installed: impl FnMut(Preloaded)) -> io::Result<()> {
        let started = Instant::now();
        let blockers: HashSet<_> = self.pending.iter().filter_map(|pending| pending.blocker.clone()).collect();
        let changed = self.live.ask_again(jvm, blockers)?;
        let asking_time = started.elapsed();

        for Pending { variant, blocker } in std::mem::take(&mut self.pending) {
            if self.client.with_history(variant.name.method, |history| history.is_taken) {
                continue;
            }
            if blocker.as_ref().is_some_and(|question| !changed.contains(question)) {
                self.pending.push(Pending { variant, blocker });
                continue;
            }
            let attempt = Decline::on_panic(|| Ok(self.try_one(&variant, jvm))).map_err(io::Error::other)?;
            match attempt? {
                Ok(preloaded) => {
                    self.last_progress = Instant::now();
                    on_installed(preloaded);
                }
                Err(Miss { cause: Cause::NotReady | Cause::Hierarchy, blocker: Some(blocker), .. }) => {
                    self.pending.push(Pending { variant, blocker: Some(*blocker) });
                }
                Err(miss) => tracing::debug!("not preloaded: {miss}"),
            }
        }
        let pause = if changed.is_empty() { 2 * self.pause } else { MIN_PAUSE };
        self.pause = pause.max(PAUSE_PER_ASKING * asking_time).min(MAX_PAUSE);
        Ok(())
    }

    fn try_one(&mut self, variant: &Variant, jvm: &mut dyn Jvm) -> io::Result<Result<Preloaded, Miss>> {
        let mut entry = match self.client.decode(variant) {
            Ok(entry) => entry,
            Err(miss) => return Ok(Err(miss)),
        };
        let valid = match validate(&entry.records, None, &mut self.live, jvm) {
            Ok(valid) => valid,
            Err(miss) => return Ok(Err(miss)),
        };
        let code = std::mem::take(&mut entry.code);
        let reused = Reused::new(&self.live.symbols, &valid, entry.header.osr_bci, &code);
        let compilation = match jvm.preload(valid.root, &reused, valid.apply(code))? {
            Ok(compilation) => compilation,
            Err(why) => {
                self.live.forget_assumptions();
                return Ok(Err(Miss::new(Cause::Rejected, why)));
            }
        };
        self.client.with_history(variant.name.method, |history| {
            history.is_taken = true;
            history.was_preloaded = true;
        });
        self.client.note_hit(compilation, variant.name, entry);
        Ok(Ok(Preloaded { compilation, code: reused }))
    }
}

/// Returns the cache's and the server's entries, by method and the newest first. One that both have counts once.
fn fetch_variants(client: &Client, jvm: &mut dyn Jvm) -> Vec<Variant> {
    let context = client.context_key;
    let max_bytes = if client.has_server() { MAX_PENDING_BYTES_WITH_SERVER } else { MAX_PENDING_BYTES };
    let mut variants = Vec::new();
    if let Some(cache) = &client.cache {
        fetch_batches(&mut variants, max_bytes, |from_method| {
            cache.batch(&client.namespace, context, from_method, MAX_BATCH_BYTES)
        });
    }
    fetch_batches(&mut variants, max_bytes, |from_method| {
        client.ask_server(Request::Fetch { context, from_method }, jvm).unwrap_or_default()
    });
    variants.sort_by_key(|variant| (variant.name.method, Reverse(variant.name.stamp)));
    variants.dedup_by(|copy, kept| {
        let is_copy = copy.name == kept.name;
        if is_copy {
            kept.marks.extend(&copy.marks);
        }
        is_copy
    });
    variants
}

/// `fetch` returns the next entries from a method's key on, in the order of their keys.
fn fetch_batches(variants: &mut Vec<Variant>, max_bytes: usize, mut fetch: impl FnMut(u64) -> Vec<Variant>) {
    let size = |variant: &Variant| variant.bytes.as_ref().map_or(0, Vec::len);
    let mut from_method = 0;
    while variants.iter().map(size).sum::<usize>() < max_bytes {
        let batch = fetch(from_method);
        let next_method = batch.last().and_then(|last| last.name.method.checked_add(1));
        variants.extend(batch);
        // A server that does not move on must not be asked for ever.
        match next_method {
            Some(next) if next > from_method => from_method = next,
            _ => break,
        }
    }
}
