//! Taking a method from C2, and handing it back.

use std::io;
use std::time::{Duration, Instant};

use lanner_protocol::Order;

use super::heat::Root;
use super::{Overseer, Step, Terms, limits};
use crate::{Decline, State, Stress, Takeover};

/// Each deoptimization costs one.
const CHANCES: u32 = 6;
/// So that the measurements before and after are not far apart.
const MAX_BATCH: usize = 24;
const MAX_BATCH_TIME: Duration = Duration::from_secs(12);
/// A callee with this part of its samples under a root that inlines it needs no code of its own.
const COVERED: f64 = 0.7;
const MAX_LOOP_ENTRIES: usize = 3;
const SPARE_MEGABYTES: u32 = 48;

pub struct Taken {
    /// Among the ledger's takeovers.
    pub index: usize,
    pub root: Root,
    pub inlined: Vec<String>,
}

impl Overseer<'_> {
    pub(super) fn may_try(&self, name: &str) -> bool {
        let is_ours = self.session.ledger().takeovers.iter().any(|it| it.name == name && it.state.has_code());
        self.session.options.selects(name) && !is_ours && self.chances.get(name) != Some(&0)
    }

    /// As indices into the ledger's takeovers.
    pub(super) fn in_use(&self) -> Vec<usize> {
        self.session.ledger().takeovers.iter().enumerate().filter(|it| it.1.state.has_code()).map(|it| it.0).collect()
    }

    pub(super) fn take_batch(&mut self, roots: Vec<Root>) -> Step<Vec<Taken>> {
        let (start, mut batch) = (Instant::now(), Vec::<Taken>::new());
        for root in roots {
            let inlining = batch.iter().filter(|it| it.inlined.contains(&root.name));
            let covered: f64 =
                inlining.flat_map(|it| &it.root.callees).filter(|it| it.0 == root.name).map(|it| it.1).sum();
            if batch.len() == MAX_BATCH || (!batch.is_empty() && start.elapsed() > MAX_BATCH_TIME) {
                break;
            } else if covered < COVERED {
                batch.extend(self.take(root, None)?);
            }
        }
        Ok(batch)
    }

    /// None if no code was installed.
    pub(super) fn take(&mut self, root: Root, wasted_share: Option<f32>) -> Step<Option<Taken>> {
        // A thread that never returns from a method stays in the code of its loop. C2 may have compiled the method's
        // entry as well, during that first call.
        let may_be_stuck = root.state.calls <= 1 || (!root.state.is_optimized && root.is_called != Some(true));
        let loops: Vec<_> = root.state.loops.iter().copied().filter(|_| may_be_stuck).take(MAX_LOOP_ENTRIES).collect();
        let entry = (loops.is_empty() || root.is_called.is_none() || root.state.is_optimized).then_some(None);

        let (name, state, share) = (root.name.clone(), State::PassedOver, root.share);
        let (reasons, speed, speed_error, compilations) = Default::default();
        let mut record = Takeover { name, state, reasons, share, speed, speed_error, compilations };
        let (mut inlined, mut cpu_ms, mut may_retry) = (Vec::new(), 0.0, false);
        for code in entry.into_iter().chain(loops.into_iter().map(Some)) {
            let terms = self.terms(&root, wasted_share);
            let Some(offered) = self.jvm.offer(&root.name, code.map(|it| it.bci), terms)? else { break };
            cpu_ms += offered.compilation.compile_cpu_ms;
            if let Some(decline) = offered.decline {
                may_retry = matches!(decline, Decline::Outdated(_));
                record.reasons.extend((record.state == State::PassedOver).then(|| decline.to_string()));
                continue;
            }
            self.jvm.command(Order::Evict(code.into_iter().collect()))?;
            (record.state, record.reasons) = (State::OnTrial, offered.hopes);
            record.compilations.push(offered.compilation.id);
            inlined.extend(offered.compilation.inlined);
        }

        let is_taken = record.state == State::OnTrial;
        let chances = self.chances.entry(root.name.clone()).or_insert(CHANCES);
        *chances = if is_taken || may_retry { chances.saturating_sub(1) } else { 0 };
        if is_taken {
            tracing::info!(
                "took over {}, with {:.0}% of the time: {}",
                root.name,
                100.0 * share,
                record.reasons.join("; ")
            );
        }
        let index = self.session.ledger().takeovers.len();
        self.session.ledger().takeovers.push(record);
        if !self.session.options.stress.contains(&Stress::Takeover) {
            let budget = f64::from(self.session.options.cpu_budget.unwrap_or_else(limits::default_cpu_budget));
            self.pause(Duration::from_secs_f64(cpu_ms / 1000.0 * (100.0 / budget - 1.0)))?;
        }
        Ok(is_taken.then_some(Taken { index, root, inlined }))
    }

    fn terms(&self, root: &Root, wasted_share: Option<f32>) -> Terms {
        let options = &self.session.options;
        let callees = root.callees.iter().map(|it| it.0.clone()).collect();
        Terms {
            megabytes: options.compile_memory.min(limits::free_megabytes().saturating_sub(SPARE_MEGABYTES)),
            wasted_share,
            callees: (!options.stress.contains(&Stress::Takeover)).then_some(callees),
            inlined_by_c2: root.inlined.clone(),
            hopes: Vec::new(),
        }
    }

    /// Returns its compilations.
    pub(super) fn settle(&self, index: usize, state: State, reason: String) -> Vec<u32> {
        let record = &mut self.session.ledger().takeovers[index];
        tracing::info!("{} is {state}: {reason}", record.name);
        record.state = state;
        record.reasons.push(reason);
        record.compilations.clone()
    }

    pub(super) fn give_back(&mut self, index: usize, reason: String) -> io::Result<()> {
        let compilations = self.settle(index, State::GivenBack, reason);
        self.jvm.command(Order::Release(compilations))
    }

    /// C2 then compiles the method again, and a later look finds it.
    pub(super) fn note_losses(&mut self) -> io::Result<()> {
        let lost = self.jvm.lost()?;
        for index in self.in_use() {
            if self.session.ledger().takeovers[index].compilations.iter().any(|id| lost.contains(id)) {
                let compilations = self.settle(index, State::Deoptimized, "the VM discarded its code".into());
                self.jvm.command(Order::Release(compilations))?;
            }
        }
        self.session.ledger().mark_deoptimized(&lost);
        Ok(())
    }
}
