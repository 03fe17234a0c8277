//! A thread that never leaves a loop stays in C2's code for it, with all that C2 has inlined there. If those methods
//! run long, C2 is made to compile the loop again with calls to them, so that they can be counted and switched.
//!
//! That is the only ban on inlining. It lasts for one compilation, and is undone unless it pays.

use std::io;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use lanner_sampler::CodeKind;

use crate::controller::{Controller, Stop, TICK};
use crate::methods::{Method, names};
use crate::samples::{Samples, share};
use crate::{State, Takeover};

/// A loop is stuck if it has held this share of the time for this long.
const MIN_LOOP_SHARE: f64 = 0.2;
const MIN_STUCK_TIME: Duration = Duration::from_secs(3);
const MIN_CALLEE_SHARE: f64 = 0.15;
const MAX_OPENINGS: u32 = 6;
const MAX_RECOMPILATION_TIME: Duration = Duration::from_secs(5);
/// No trial sees what the loop has lost by its calls, so a smaller gain may be none.
const MIN_SPEED: f64 = 1.1;
/// A call costs at most about this, with the allocations that inlining would have removed.
const CALL_SECONDS: f64 = 30e-9;
/// Until the callees' speed is known, the calls may cost this share of a CPU.
const MAX_UNPAID_COST: f64 = 0.03;

#[derive(Default)]
pub struct StuckLoops {
    seen_since: HashMap<Method, Duration>,
    /// C2 inlines again whenever it compiles a loop anew, so a loop may be opened more than once.
    openings: HashMap<Method, u32>,
    /// Calls to these have not paid.
    better_inlined: HashSet<Method>,
    /// The methods that each loop now calls.
    opened: Vec<OpenedLoop>,
}

struct OpenedLoop {
    method: Method,
    callees: Vec<Method>,
}

/// Returns the hot methods that C2 has inlined directly into the loop.
fn inlined_callees(method: &Method, samples: &Samples) -> Vec<Method> {
    let mut counts: HashMap<&Method, u32> = HashMap::new();
    for stack in samples.stacks() {
        if stack.compiled_top().is_some_and(|top| top.method == *method && top.code == CodeKind::C2Loop)
            && let Some(outermost) = stack.frames.iter().take_while(|frame| frame.is_inlined).last()
        {
            *counts.entry(&outermost.method).or_default() += stack.count;
        }
    }
    counts.retain(|_, count| share(*count, samples.in_compiled_code()) >= MIN_CALLEE_SHARE);
    counts.into_keys().cloned().collect()
}

impl Controller<'_> {
    /// Returns true while a loop may have to be opened, since a trial before that would find no work to count.
    pub fn open_stuck_loops(&mut self, samples: &Samples) -> Result<bool, Stop> {
        let mut in_loops = samples.by_root(&[CodeKind::C2Loop]);
        in_loops.retain(|_, count| share(*count, samples.in_compiled_code()) >= MIN_LOOP_SHARE);
        self.stuck_loops.seen_since.retain(|method, _| in_loops.contains_key(method));
        let mut is_undecided = false;
        for (method, count) in in_loops {
            let since = *self.stuck_loops.seen_since.entry(method.clone()).or_insert(self.clock.now());
            let is_stuck = self.clock.now() - since >= MIN_STUCK_TIME;
            let mut callees = inlined_callees(&method, samples);
            callees.retain(|callee| !self.stuck_loops.better_inlined.contains(callee));
            let openings = self.stuck_loops.openings.get(&method).copied().unwrap_or(0);
            if self.may_pay(&callees) && openings < MAX_OPENINGS {
                is_undecided = true;
                if is_stuck {
                    self.stuck_loops.openings.insert(method.clone(), openings + 1);
                    self.open(method, callees)?;
                }
            } else if is_stuck && self.may_try(&method) && self.latest_takeover(&method).is_none() {
                let share = share(count, samples.in_compiled_code());
                let mut takeover = Takeover::new(method.name().into(), State::PassedOver, share);
                takeover.reasons.push("its loop does not end, so no other code could be compared with it".into());
                self.add_attempt(method, takeover, &[]);
            }
        }
        Ok(is_undecided)
    }

    fn open(&mut self, method: Method, callees: Vec<Method>) -> Result<(), Stop> {
        if self.jvm.inspect(&names(&callees))?.iter().any(|state| state.is_pinned) {
            self.stuck_loops.better_inlined.extend(callees);
            return Ok(());
        }
        tracing::info!("{} is to call {}, which C2 has inlined", method.name(), names(&callees).join(" and "));
        for callee in &callees {
            self.jvm.ban_inlining(callee.name(), true)?;
        }
        let waited = self.have_loop_compiled_again(&method);
        for callee in &callees {
            self.jvm.ban_inlining(callee.name(), false)?;
        }
        self.stuck_loops.opened.retain(|opened| opened.method != method);
        self.stuck_loops.opened.push(OpenedLoop { method, callees });
        waited?;
        // What was sampled before shows the callees inlined, which would keep them from being units.
        self.take_samples()?;
        self.profile = Samples::default();
        Ok(self.review_opened_loops()?)
    }

    fn have_loop_compiled_again(&mut self, method: &Method) -> Result<(), Stop> {
        self.evict(method)?;
        let deadline = self.clock.now() + MAX_RECOMPILATION_TIME;
        loop {
            self.pause(TICK / 2)?;
            let is_compiled = self.jvm.inspect(&names([method]))?.iter().any(|state| !state.loops.is_empty());
            if is_compiled || self.clock.now() >= deadline {
                return Ok(());
            }
        }
    }

    fn evict(&mut self, method: &Method) -> io::Result<()> {
        for code in self.jvm.inspect(&names([method]))?.into_iter().flat_map(|state| state.loops) {
            self.jvm.evict(code)?;
        }
        Ok(())
    }

    /// Lets C2 inline again where the calls are many, or where Lanner's code does not make up for them.
    pub fn review_opened_loops(&mut self) -> io::Result<()> {
        for opened in std::mem::take(&mut self.stuck_loops.opened) {
            self.jvm.count_calls(&names(&opened.callees))?;
            let cost = CALL_SECONDS * self.call_rates()?.iter().sum::<f64>();
            self.jvm.count_calls(&[])?;
            let saving = self.speed_of(&opened.callees).map_or(MAX_UNPAID_COST, |speed| speed - 1.0);
            if cost <= saving && self.may_pay(&opened.callees) {
                self.stuck_loops.opened.push(opened);
            } else {
                tracing::info!("{} may inline its callees again", opened.method.name());
                self.evict(&opened.method)?;
                let mut unused = self.with_code();
                unused.retain(|&index| opened.callees.contains(&self.attempts[index].method));
                self.reject(&unused, "its code does not make up for the calls from a loop that could inline it")?;
                self.stuck_loops.better_inlined.extend(opened.callees);
            }
        }
        Ok(())
    }

    /// Returns None while one of them has yet to be judged. The best of several noisy figures would flatter them, so
    /// they are taken together, less two standard errors.
    fn speed_of(&self, callees: &[Method]) -> Option<f64> {
        let (mut time, mut time_on_c2) = (0.0, 0.0);
        for callee in callees {
            let (share, speed) = match self.latest_takeover(callee) {
                Some(Takeover { state: State::Kept, share, speed: Some(speed), speed_error: Some(error), .. }) => {
                    (*share, speed - 2.0 * error / (callees.len() as f64).sqrt())
                }
                Some(takeover) if takeover.state.has_code() => return None,
                _ if self.may_try(callee) => return None,
                takeover => (takeover.map_or(0.0, |takeover| takeover.share), 1.0),
            };
            // A callee that the loop has inlined again has no samples of its own.
            let share = share.max(MIN_CALLEE_SHARE);
            time += share;
            time_on_c2 += share * speed;
        }
        Some(if callees.is_empty() { 1.0 } else { time_on_c2 / time })
    }

    fn may_pay(&self, callees: &[Method]) -> bool {
        self.speed_of(callees).is_none_or(|speed| speed >= MIN_SPEED)
    }

    /// Lets C2 inline as it likes. A later look finds the loops stuck, and opens them again.
    pub fn close_loops(&mut self) -> io::Result<()> {
        self.stuck_loops.openings.clear();
        for opened in std::mem::take(&mut self.stuck_loops.opened) {
            self.evict(&opened.method)?;
        }
        Ok(())
    }
}
