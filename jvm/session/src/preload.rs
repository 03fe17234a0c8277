//! Runs the client's preloader for this JVM, and books what it does.

use std::io;
use std::time::Duration;

use lanner_cache::Mark;
use lanner_client::Preloaded;
use lanner_driver::thread_cpu_time;
use lanner_protocol::{FromCompiler, Order};

use crate::Tier;
use crate::link::Link;
use crate::session::Session;
use crate::stats::Compilation;

pub struct Preloader<'a> {
    session: &'a Session,
    entries: lanner_client::Preloader<'a>,
}

impl<'a> Preloader<'a> {
    /// Returns None if there is nothing that may be preloaded.
    pub fn new(session: &'a Session, link: &mut Link) -> Option<Preloader<'a>> {
        if !session.may_preload() {
            return None;
        }
        let started = thread_cpu_time();
        let options = &session.options;
        // Above C2, only code that has come through a trial may run ahead of the next one.
        let is_wanted = |method: &str, marks: &[Mark]| {
            options.selects(method) && (options.tier == Tier::ReplaceC2 || !marks.is_empty())
        };
        let entries = lanner_client::Preloader::new(session.client.as_ref()?, link, is_wanted);
        let mut ledger = session.ledger();
        ledger.note_warmth(entries.found_entries());
        ledger.reuse_cpu_time += thread_cpu_time() - started;
        Some(Preloader { session, entries })
    }

    /// Returns how long to wait before the next sweep, or None if the work is done.
    pub fn pause(&self) -> Option<Duration> {
        self.entries.pause()
    }

    /// Installs the entries that have become valid.
    pub fn sweep(&mut self, link: &mut Link) -> io::Result<Vec<Preloaded>> {
        let started = thread_cpu_time();
        let mut installed = Vec::new();
        self.entries.sweep(link, |preloaded| {
            let mut report =
                Compilation::new(preloaded.compilation, preloaded.code.name.clone(), preloaded.code.osr_bci);
            report.note_reuse(&preloaded.code);
            self.session.book(&report, None);
            installed.push(preloaded);
        })?;
        self.session.ledger().reuse_cpu_time += thread_cpu_time() - started;
        Ok(installed)
    }
}

/// In place of C2, one channel does this first, and then takes requests like any other.
pub fn run_to_end(session: &Session, link: &mut Link) -> io::Result<()> {
    if let Some(mut preloader) = Preloader::new(session, link) {
        while preloader.sweep(link).is_ok()
            && let Some(pause) = preloader.pause()
        {
            std::thread::sleep(pause);
        }
    }
    link.send(&FromCompiler::Order(Order::Dismiss))
}
