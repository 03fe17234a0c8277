//! Installs earlier runs' code as soon as it validates, without waiting for its methods to become hot.

use std::io;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use lanner_cache::{Cause, Live, Mark, Miss, Variant, validate};
use lanner_metadata::Question;
use lanner_protocol::{FromAgent, FromCompiler, LoopCode, Order, Report, send};
use lanner_remote::Request;

use super::{Inherited, Library};
use crate::link::{Link, out_of_turn};
use crate::session::Session;
use crate::stats::Compilation;
use crate::{Decline, Tier, thread_cpu_time};

const BATCH_BYTES: usize = 2 << 20;
/// Of the entries that wait, and of those for a server's client. The rest are found when their methods are hot.
const MAX_BYTES: usize = 64 << 20;
const MAX_CLIENT_BYTES: usize = 16 << 20;
const MIN_PAUSE: Duration = Duration::from_millis(40);
/// The agent takes a longer silence for a hang.
const MAX_PAUSE: Duration = Duration::from_secs(1);
/// With no entry installed for this long, the program has gone another way.
const PATIENCE: Duration = Duration::from_secs(60);

struct Pending {
    variant: Variant,
    blocker: Option<Question>,
}

pub struct Preloaded {
    pub compilation: Compilation,
    pub marks: Vec<Mark>,
}

pub struct Preloader<'a> {
    session: &'a Session,
    library: &'a Library,
    /// For each method, the newest first.
    pending: Vec<Pending>,
    live: Live,
    last_progress: Instant,
    pause: Duration,
}

impl<'a> Preloader<'a> {
    pub fn new(session: &'a Session, link: &mut Link) -> Option<Preloader<'a>> {
        let (library, started) =
            (session.library.as_ref().filter(|it| it.may_preload(&session.options))?, thread_cpu_time());
        let (context, mut variants) = (library.context_key, Vec::new());
        let most = if library.has_server() { MAX_CLIENT_BYTES } else { MAX_BYTES };
        if let Some(cache) = &library.cache {
            fetch_all(&mut variants, most, |from| Some(cache.batch(&library.shelf, context, from, BATCH_BYTES)));
        }
        fetch_all(&mut variants, most, |from_method| {
            library.ask_server(Request::Fetch { context, from_method }, || link.show_life())
        });
        variants.sort_by_key(|it| (it.name.method, std::cmp::Reverse(it.name.stamp)));
        variants.dedup_by(|copy, kept| {
            let is_copy = copy.name == kept.name;
            kept.marks.extend(copy.marks.iter().filter(|_| is_copy));
            is_copy
        });
        session.ledger().note_warmth(!variants.is_empty());

        let is_wanted = |marks: &[Mark]| {
            // Above C2, only code that has come through a trial may skip it.
            let is_tried = session.options.tier == Tier::ReplaceC2 || !marks.is_empty();
            is_tried && marks.iter().all(|it| matches!(it, Mark::Kept | Mark::Unverified))
        };
        let mut pending = Vec::new();
        let mut lessons = (0, Inherited::default());
        for variant in variants {
            if lessons.0 != variant.name.method {
                lessons = (variant.name.method, Inherited::default());
            }
            let Ok(entry) = library.decode(&variant) else { continue };
            let is_refuted = lessons.1.refutes(&entry);
            lessons.1.learn(&entry.lessons);
            if is_wanted(&variant.marks) && !is_refuted && session.options.selects(&entry.header.method) {
                pending.push(Pending { variant, blocker: None });
            }
        }
        session.ledger().reuse_cpu += thread_cpu_time() - started;
        Some(Preloader {
            session,
            library,
            pending,
            live: Live::default(),
            last_progress: Instant::now(),
            pause: MIN_PAUSE,
        })
    }

    /// How long to wait before the next sweep. None if there is to be none.
    pub fn pause(&self) -> Option<Duration> {
        (!self.pending.is_empty() && self.last_progress.elapsed() < PATIENCE).then_some(self.pause)
    }

    /// In place of C2. The channel then takes requests like any other.
    pub fn run(session: &Session, link: &mut Link) -> io::Result<()> {
        if let Some(mut preloader) = Preloader::new(session, link) {
            while preloader.sweep(link).is_ok()
                && let Some(pause) = preloader.pause()
            {
                std::thread::sleep(pause);
            }
        }
        send(&mut link.output, &FromCompiler::Order(Order::Dismiss))
    }

    /// Tries the entries for which something has changed.
    pub fn sweep(&mut self, link: &mut Link) -> io::Result<Vec<Preloaded>> {
        let (started, start) = (thread_cpu_time(), Instant::now());
        let blockers: HashSet<_> = self.pending.iter().filter_map(|it| it.blocker.clone()).collect();
        let (changed, mut installed) = (self.live.ask_again(link, blockers)?, Vec::new());
        let (is_idle, asking) = (changed.is_empty(), start.elapsed());
        for mut it in std::mem::take(&mut self.pending) {
            if self.library.memory().methods.get(&it.variant.name.method).is_some_and(|it| it.is_taken) {
                continue;
            } else if it.blocker.as_ref().is_none_or(|it| changed.contains(it)) {
                let tried = Decline::on_panic(|| Ok(self.try_one(&it.variant, link)));
                match tried.map_err(io::Error::other)?? {
                    Ok(compilation) => {
                        installed.push(Preloaded { compilation, marks: std::mem::take(&mut it.variant.marks) })
                    }
                    Err(Miss { cause: Cause::NotReady | Cause::Hierarchy, blocker: Some(blocker), .. }) => {
                        self.pending.push(Pending { blocker: Some(*blocker), ..it });
                    }
                    Err(miss) => tracing::debug!("not preloaded: {miss}"),
                }
            } else {
                self.pending.push(it);
            }
        }
        if !installed.is_empty() {
            self.last_progress = Instant::now();
        }
        // The JVM answers on the application's CPUs.
        self.pause = if is_idle { 2 * self.pause } else { MIN_PAUSE }.max(10 * asking).min(MAX_PAUSE);
        self.session.ledger().reuse_cpu += thread_cpu_time() - started;
        Ok(installed)
    }

    fn try_one(&mut self, variant: &Variant, link: &mut Link) -> io::Result<Result<Compilation, Miss>> {
        let validated = self
            .library
            .decode(variant)
            .and_then(|entry| validate(&entry.records, None, &mut self.live, link).map(|valid| (entry, valid)));
        let (mut entry, valid) = match validated {
            Ok(validated) => validated,
            Err(miss) => return Ok(Err(miss)),
        };
        let (method, osr_bci) = (valid.root, entry.header.osr_bci);
        let mut report = Compilation::new(0, self.live.symbols.method_name(method), osr_bci);
        report.note_reuse(&self.live.symbols, &valid, &entry.code);
        let loops = if self.session.options.tier == Tier::AboveC2 { loops_of_c2(&report, link)? } else { Vec::new() };
        let reuse = Box::new(valid.apply(std::mem::take(&mut entry.code)));
        match link.order(Order::Preload { method, osr_bci, reuse })? {
            Report::Preloaded { id } => report.id = id,
            Report::NotPreloaded { why, .. } => {
                self.live.forget_assumptions();
                return Ok(Err(Miss::new(Cause::Rejected, why)));
            }
            other => return out_of_turn(FromAgent::Report(other)),
        }
        if !loops.is_empty() {
            link.order(Order::Evict(loops))?;
        }
        let mut memory = self.library.memory();
        let known = memory.methods.entry(variant.name.method).or_default();
        (known.is_taken, known.was_preloaded) = (true, true);
        known.used.push(variant.name);
        drop(memory);
        self.library.note_hit(report.id, variant.name, entry);
        self.session.enter(&report, None);
        Ok(Ok(report))
    }
}

/// A thread that is in C2's code for the same loop would stay there.
fn loops_of_c2(report: &Compilation, link: &mut Link) -> io::Result<Vec<LoopCode>> {
    let Some(bci) = report.osr_bci else { return Ok(Vec::new()) };
    match link.order(Order::Inspect(vec![report.name.clone()]))? {
        Report::States(states) => Ok(states.into_iter().flat_map(|it| it.loops).filter(|it| it.bci == bci).collect()),
        other => out_of_turn(other),
    }
}

fn fetch_all(all: &mut Vec<Variant>, most_bytes: usize, mut batch: impl FnMut(u64) -> Option<Vec<Variant>>) {
    let mut from_method = Some(0);
    while all.iter().filter_map(|it| it.bytes.as_ref().ok()).map(Vec::len).sum::<usize>() < most_bytes
        && let Some(more) = from_method.and_then(&mut batch)
    {
        from_method = more.last().and_then(|it| it.name.method.checked_add(1)).filter(|&next| Some(next) > from_method);
        all.extend(more);
    }
}
