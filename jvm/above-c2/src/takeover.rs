//! Taking a method from C2, and handing it back.

use std::io;
use std::time::Duration;

use lanner_cache::Mark;
use lanner_conditions::memory::MEGABYTES_TO_SPARE;
use lanner_driver::Decline;
use lanner_protocol::LoopCode;

use crate::controller::{Controller, Stop};
use crate::heat::Root;
use crate::{Offer, Preloaded, State, Takeover};

/// Each deoptimization uses up one attempt.
const MAX_ATTEMPTS: u32 = 6;
/// A batch is bounded so that the measurements before and after it are not far apart.
const MAX_BATCH_METHODS: usize = 24;
const MAX_BATCH_TIME: Duration = Duration::from_secs(12);
/// A callee that has this share of its samples under roots that inline it needs no code of its own.
const MIN_COVERED_SHARE: f64 = 0.7;
const MAX_OSR_ENTRIES: usize = 3;

/// A method that now runs in Lanner's code.
pub struct Taken {
    /// Its place among the takeovers.
    pub index: usize,
    pub root: Root,
    pub inlined: Vec<String>,
}

impl Taken {
    pub fn inlines(&self, method: &str) -> bool {
        self.inlined.iter().any(|inlined| inlined == method)
    }
}

/// The share of a method's own samples that fall under those of the batch that inline it.
fn covered_share(batch: &[Taken], method: &str) -> f64 {
    let hosts = batch.iter().filter(|taken| taken.inlines(method));
    let calls = hosts.flat_map(|host| &host.root.callees).filter(|callee| callee.name == method);
    calls.map(|callee| callee.share_under_root).sum()
}

/// Returns the ways into a method that need code: None for its start, and C2's code for each loop to be entered.
fn entries(root: &Root) -> Vec<Option<LoopCode>> {
    // A thread that never returns from a method stays in the code of its loop. C2 may have compiled the method's
    // start as well, during that first call.
    let state = &root.state;
    let may_be_stuck = state.calls <= 1 || (!state.is_optimized && root.was_called != Some(true));
    let mut entries = Vec::new();
    if !may_be_stuck || state.loops.is_empty() || root.was_called.is_none() || state.is_optimized {
        entries.push(None);
    }
    if may_be_stuck {
        entries.extend(state.loops.iter().copied().take(MAX_OSR_ENTRIES).map(Some));
    }
    entries
}

impl Controller<'_> {
    pub fn may_try(&self, method: &str) -> bool {
        let is_taken = self.takeovers.iter().any(|takeover| takeover.name == method && takeover.state.has_code());
        self.jvm.is_selected(method) && !is_taken && self.attempts_left.get(method) != Some(&0)
    }

    /// Returns the indices of the takeovers whose code runs.
    pub fn in_use(&self) -> Vec<usize> {
        (0..self.takeovers.len()).filter(|&index| self.is_in_use(index)).collect()
    }

    pub fn is_in_use(&self, index: usize) -> bool {
        self.takeovers[index].state.has_code()
    }

    pub fn take_batch(&mut self, roots: Vec<Root>) -> Result<Vec<Taken>, Stop> {
        let deadline = self.clock.now() + MAX_BATCH_TIME;
        let mut batch = Vec::new();
        for root in roots {
            if batch.len() == MAX_BATCH_METHODS || (!batch.is_empty() && self.clock.now() > deadline) {
                break;
            }
            if covered_share(&batch, &root.name) < MIN_COVERED_SHARE {
                batch.extend(self.take(root, None)?);
            }
        }
        Ok(batch)
    }

    /// Returns None if no code was installed.
    pub fn take(&mut self, root: Root, wasted_share: Option<f32>) -> Result<Option<Taken>, Stop> {
        let mut takeover = Takeover::new(root.name.clone(), State::PassedOver, root.share);
        let mut inlined = Vec::new();
        let mut cpu_time = Duration::ZERO;
        let mut may_retry = false;
        for entry in entries(&root) {
            let offer = self.offer(&root, entry, wasted_share);
            let Some(offered) = self.jvm.offer(&offer)? else { break };
            cpu_time += offered.cpu_time;
            if let Some(decline) = offered.decline {
                may_retry = matches!(decline, Decline::Outdated(_) | Decline::ShortOfMemory);
                if takeover.state == State::PassedOver {
                    takeover.reasons.push(decline.to_string());
                }
                continue;
            }
            if let Some(c2_code) = entry {
                self.jvm.evict(c2_code)?;
            }
            takeover.state = State::OnTrial;
            takeover.reasons = offered.expected_gains;
            takeover.compilations.push(offered.compilation);
            inlined.extend(offered.inlined);
        }

        let is_taken = takeover.state == State::OnTrial;
        let attempts_left = self.attempts_left.entry(root.name.clone()).or_insert(MAX_ATTEMPTS);
        *attempts_left = if is_taken || may_retry { attempts_left.saturating_sub(1) } else { 0 };
        if is_taken {
            let percent = 100.0 * root.share;
            tracing::info!("took over {}, with {percent:.0}% of the time: {}", root.name, takeover.reasons.join("; "));
        }
        let index = self.add_takeover(takeover);
        self.stay_within_budget(cpu_time)?;
        Ok(is_taken.then_some(Taken { index, root, inlined }))
    }

    fn offer<'r>(&mut self, root: &'r Root, entry: Option<LoopCode>, wasted_share: Option<f32>) -> Offer<'r> {
        let callees = root.callees.iter().map(|callee| callee.name.clone());
        Offer {
            method: &root.name,
            osr_bci: entry.map(|code| code.bci),
            called_by_c2: if self.policy.takes_everything { None } else { Some(callees.collect()) },
            inlined_by_c2: &root.inlined,
            max_megabytes: self.jvm.free_megabytes().saturating_sub(MEGABYTES_TO_SPARE),
            wasted_share,
        }
    }

    fn stay_within_budget(&mut self, compile_time: Duration) -> Result<(), Stop> {
        if self.policy.takes_everything {
            return Ok(());
        }
        let idle_time_per_busy_time = 100.0 / f64::from(self.policy.cpu_budget_percent) - 1.0;
        self.pause(compile_time.mul_f64(idle_time_per_busy_time))
    }

    /// Code that an earlier run did not give back is used with no new trial.
    pub fn adopt_preloaded(&mut self) -> io::Result<()> {
        for Preloaded { method, compilation, was_kept } in self.jvm.preload()? {
            let state = if was_kept { State::Kept } else { State::Unverified };
            let mut takeover = Takeover::new(method, state, 0.0);
            takeover.reasons.push(format!("its code is from the cache, and was {state} in an earlier run"));
            takeover.compilations.push(compilation);
            self.add_takeover(takeover);
        }
        Ok(())
    }

    fn add_takeover(&mut self, takeover: Takeover) -> usize {
        let index = self.takeovers.len();
        self.jvm.report_takeover(index, &takeover);
        self.takeovers.push(takeover);
        index
    }

    pub fn change_takeover(&mut self, index: usize, change: impl FnOnce(&mut Takeover)) {
        change(&mut self.takeovers[index]);
        self.jvm.report_takeover(index, &self.takeovers[index]);
    }

    pub fn settle(&mut self, index: usize, state: State, reason: String) {
        self.change_takeover(index, |takeover| {
            tracing::info!("{} is {state}: {reason}", takeover.name);
            takeover.state = state;
            takeover.reasons.push(reason);
        });
    }

    pub fn remember(&mut self, index: usize, verdict: Mark) {
        for &compilation in &self.takeovers[index].compilations {
            self.jvm.remember(compilation, verdict);
        }
    }

    pub fn give_back(&mut self, index: usize, reason: String) -> io::Result<()> {
        self.settle(index, State::GivenBack, reason);
        self.jvm.release(&self.takeovers[index].compilations)
    }

    /// C2 compiles a deoptimized method again, and a later look finds it.
    pub fn note_deoptimizations(&mut self) -> io::Result<()> {
        let invalidated = self.jvm.invalidated_compilations()?;
        for index in self.in_use() {
            if self.takeovers[index].compilations.iter().any(|compilation| invalidated.contains(compilation)) {
                self.settle(index, State::Deoptimized, "the VM discarded its code".into());
                self.jvm.release(&self.takeovers[index].compilations)?;
            }
        }
        Ok(())
    }
}
