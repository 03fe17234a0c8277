//! Takes over at once what an earlier run kept.

use std::io;
use std::time::Duration;

use lanner_cache::Mark;
use lanner_protocol::Order;

use super::{Overseer, Step, TICK};
use crate::reuse::Preloaded;
use crate::{State, Takeover};

impl Overseer<'_> {
    /// The agent starts early when there may be cached code, and the sampling must not.
    pub(super) fn await_start(&mut self) -> Step {
        let start_after = Duration::from_secs(self.session.options.start_after.into());
        loop {
            let left = start_after.saturating_sub(self.session.jvm_start.elapsed());
            let next = self.preloader.as_ref().and_then(|it| it.pause()).unwrap_or(TICK);
            self.pause(left.min(next))?;
            if left <= next {
                return Ok(());
            }
        }
    }

    pub(super) fn preload(&mut self) -> io::Result<()> {
        let Some(preloader) = &mut self.preloader else { return Ok(()) };
        for Preloaded { compilation, marks } in preloader.sweep(&mut self.jvm.0.link)? {
            let state = if marks.contains(&Mark::Kept) { State::Kept } else { State::Unverified };
            self.session.ledger().takeovers.push(Takeover {
                name: compilation.name,
                state,
                reasons: vec![format!("its code is from the cache, and was {state} in an earlier run")],
                share: 0.0,
                speed: None,
                speed_error: None,
                compilations: vec![compilation.id],
            });
        }
        if preloader.pause().is_none() { self.stop_preloading() } else { Ok(()) }
    }

    pub(super) fn stop_preloading(&mut self) -> io::Result<()> {
        self.preloader.take().map_or(Ok(()), |_| self.jvm.command(Order::Forget))
    }

    pub(super) fn remember(&self, index: usize, mark: Mark) {
        let compilations = self.session.ledger().takeovers[index].compilations.clone();
        if let Some(library) = &self.session.library {
            compilations.into_iter().for_each(|id| library.mark(id, mark));
        }
    }
}
