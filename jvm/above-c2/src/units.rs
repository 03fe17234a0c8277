//! The units of work: methods whose calls are counted while C2's code and Lanner's run by turns.
//!
//! A unit must be called as often for the same work on both sides, so neither may inline it. Each sample is credited
//! to the innermost unit on its stack, and that gives the units their weights.

use std::cmp::Reverse;
use std::io;
use std::ops::RangeInclusive;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use lanner_driver::naps;
use lanner_sampler::CodeKind;

use crate::controller::{Controller, MIN_BUSY_CPUS, Stop};
use crate::methods::{Method, names};
use crate::samples::{Samples, Stack, share};
use crate::turns::Turn;

/// A unit is on at least this share of the stacks.
const MIN_SHARE: f64 = 0.01;
const MAX_CANDIDATES: usize = 200;
const MAX_UNITS: usize = 48;
/// A count takes some nanoseconds, and more when threads contend for it.
const CHEAP_CALLS_PER_SECOND: f64 = 400_000.0;
/// Units up to this rate serve where the cheap ones hold too little of the time. Both sides pay the same for them.
pub const MAX_CALLS_PER_SECOND: f64 = 5_000_000.0;
/// At this rate, all units together cost about half a percent of a CPU.
const CHEAP_CALLS_PER_SECOND_IN_ALL: f64 = 1_000_000.0;
/// To get down to that rate, the fine units may lose this share of their weight.
const MAX_LOST_WEIGHT: f64 = 0.15;
const RATE_PROBE: Duration = Duration::from_millis(10);
/// The units have this long to show that they are called.
const MIN_PROBE: Duration = Duration::from_millis(400);
const MAX_PROBE: Duration = Duration::from_secs(5);
/// The probe ends once this many calls of each unit have been seen, for half of the weight.
const MIN_PROBED_CALLS: u64 = 2;
/// Units that are called less often than this are too coarse for a turn, unless the turn is fitted to their calls.
pub const FINE_CALLS_PER_SECOND: f64 = 100.0;
/// Units with this share of the weight may have calls that outlast the settling after a switch.
const MAX_UNSETTLED_SHARE: f64 = 0.1;
/// Under this load one thread does the work, so no other call is under way as one of the pacer's begins.
const ONE_THREAD_CPUS: f64 = 1.3;
const PACER_PERIODS_PER_SETTLING: u32 = 5;
/// If a root with this share has long calls, the turns are fitted to them.
const LARGE_ROOT_SHARE: f64 = 0.15;
/// A stack overflow in a counter would not get the reserve that the JDK's locks rely on.
const UNCOUNTED_PACKAGES: [&str; 4] = ["java.lang.", "java.util.concurrent.", "jdk.internal.", "sun."];

#[derive(Clone)]
pub struct Unit {
    pub method: Method,
    pub weight: f64,
}

#[derive(Clone, Default)]
pub struct Units {
    /// They are in the order of the JVM's readings.
    pub all: Vec<Unit>,
    /// If the work comes in long calls, each turn starts and ends as a call of this unit begins.
    pub pacer: Option<Pacer>,
    /// For at most about this long after a switch, calls go on in the code that they began in.
    pub longest_call: Duration,
    /// The load for which they were chosen.
    pub busy_cpus: f64,
}

#[derive(Clone, Copy)]
pub struct Pacer {
    pub position: usize,
    pub period: Duration,
}

impl Units {
    pub fn methods(&self) -> Vec<Method> {
        self.all.iter().map(|unit| unit.method.clone()).collect()
    }
}

/// Returns the methods that hold much of the time, and that nobody is known to inline.
fn candidates(samples: &Samples, mut excluded: HashSet<Method>) -> Vec<Method> {
    excluded.extend(samples.inlined_methods());
    let wrappers = samples.stacks().flat_map(|stack| &stack.frames).filter(|frame| frame.code == CodeKind::Wrapper);
    excluded.extend(wrappers.map(|frame| frame.method.clone()));
    let total = samples.in_java();
    let mut hot: Vec<(Method, u32)> = samples.with_callees().into_iter().collect();
    hot.retain(|(method, count)| {
        let is_uncounted = UNCOUNTED_PACKAGES.iter().any(|package| method.name().starts_with(package));
        share(*count, total) >= MIN_SHARE && !excluded.contains(method) && !is_uncounted
    });
    hot.sort_by_cached_key(|(method, count)| (Reverse(*count), method.name().to_owned()));
    hot.into_iter().take(MAX_CANDIDATES).map(|(method, _)| method).collect()
}

pub fn innermost<'s>(stack: &'s Stack, units: &HashSet<&Method>) -> Option<&'s Method> {
    stack.physical_frames().map(|frame| &frame.method).find(|method| units.contains(method))
}

/// Returns the units that have any weight, the heaviest first.
fn weigh(samples: &Samples, methods: &[Method]) -> Vec<Unit> {
    let units: HashSet<&Method> = methods.iter().collect();
    let mut counts: HashMap<&Method, u32> = HashMap::new();
    for stack in samples.stacks() {
        if let Some(unit) = innermost(stack, &units) {
            *counts.entry(unit).or_default() += stack.count;
        }
    }
    let mut counts: Vec<(&Method, u32)> = counts.into_iter().collect();
    counts.sort_by_key(|&(method, count)| (Reverse(count), method.name()));
    let total = samples.in_java();
    counts.into_iter().map(|(method, count)| Unit { method: method.clone(), weight: share(count, total) }).collect()
}

fn with_rates(methods: &[Method], rates: &[f64], range: RangeInclusive<f64>) -> Vec<Method> {
    let within = methods.iter().zip(rates).filter(|&(_, rate)| range.contains(rate));
    within.map(|(method, _)| method.clone()).collect()
}

/// Returns whether the methods that are called, and are cheap to count, would count half of the time.
fn has_enough_cheap_units(samples: &Samples, methods: &[Method], rates: &[f64]) -> bool {
    let called = with_rates(methods, rates, 1.0..=CHEAP_CALLS_PER_SECOND);
    weigh(samples, &called).iter().map(|unit| unit.weight).sum::<f64>() >= 0.5
}

/// Returns the methods whose calls are few enough to count.
fn affordable(samples: &Samples, methods: &[Method], rates: &[f64]) -> Vec<Method> {
    if has_enough_cheap_units(samples, methods, rates) {
        return with_rates(methods, rates, 0.0..=CHEAP_CALLS_PER_SECOND);
    }
    // The rarest come first, until their calls together reach the limit.
    let mut by_rate: Vec<(&Method, f64)> = methods.iter().zip(rates.iter().copied()).collect();
    by_rate.sort_by(|(_, first), (_, second)| first.total_cmp(second));
    let mut calls_left = MAX_CALLS_PER_SECOND;
    by_rate.retain(|(_, rate)| {
        calls_left -= rate;
        calls_left >= 0.0
    });
    by_rate.into_iter().map(|(method, _)| method.clone()).collect()
}

/// Leaves out the units with the most calls for their weight, until all together are cheap to count. The next unit on
/// the stack inherits a unit's weight. Returns the others, each with its calls.
fn thin_out(samples: &Samples, units: Vec<Unit>, calls: &[u64], span: Duration) -> (Vec<Unit>, Vec<u64>) {
    let calls: HashMap<Method, u64> = units.iter().map(|unit| unit.method.clone()).zip(calls.iter().copied()).collect();
    let rate = |unit: &Unit| calls[&unit.method] as f64 / span.as_secs_f64();
    let fine_weight = |units: &[Unit]| -> f64 {
        units.iter().filter(|unit| rate(unit) >= FINE_CALLS_PER_SECOND).map(|unit| unit.weight).sum()
    };
    let min_fine_weight = (1.0 - MAX_LOST_WEIGHT) * fine_weight(&units);

    let mut costliest_first = units.clone();
    costliest_first.retain(|unit| rate(unit) >= CHEAP_CALLS_PER_SECOND_IN_ALL / MAX_UNITS as f64);
    costliest_first.sort_by(|first, second| (rate(second) / second.weight).total_cmp(&(rate(first) / first.weight)));
    let mut kept = units;
    for costly in costliest_first {
        if kept.iter().map(rate).sum::<f64>() <= CHEAP_CALLS_PER_SECOND_IN_ALL {
            break;
        }
        let others = kept.iter().map(|unit| unit.method.clone()).filter(|method| *method != costly.method);
        let others = weigh(samples, &others.collect::<Vec<_>>());
        if fine_weight(&others) >= min_fine_weight {
            kept = others;
        }
    }
    let kept_calls = kept.iter().map(|unit| calls[&unit.method]).collect();
    (kept, kept_calls)
}

/// Returns the heaviest unit with long calls, if the others have too little of the weight. A large root with long
/// calls comes first, since only its next call runs the other code.
fn pacer(units: &[Unit], calls: &[u64], span: Duration, large_roots: &[Method]) -> Option<Pacer> {
    let is_fine = |unit: usize| calls[unit] as f64 >= FINE_CALLS_PER_SECOND * span.as_secs_f64();
    let (fine, coarse): (Vec<usize>, Vec<usize>) =
        (0..units.len()).filter(|&unit| calls[unit] > 0).partition(|&unit| is_fine(unit));
    let weight = |some: &[usize]| some.iter().map(|&unit| units[unit].weight).sum::<f64>();
    let roots = coarse.iter().filter(|&&unit| large_roots.contains(&units[unit].method));
    let position = match roots.min_by_key(|&&unit| calls[unit]) {
        Some(&root) => root,
        None if weight(&coarse) > weight(&fine) => coarse[0],
        None => return None,
    };
    Some(Pacer { position, period: span.div_f64(calls[position] as f64) })
}

/// A call is taken to last until its thread's next one.
fn longest_call(units: &Units, calls: &[u64], span: Duration) -> Duration {
    let pacer = units.pacer.filter(|_| units.busy_cpus < ONE_THREAD_CPUS);
    let mut called: Vec<(&Unit, &u64)> = units.all.iter().zip(calls).filter(|&(_, &calls)| calls > 0).collect();
    called.sort_by_key(|&(_, &calls)| calls);
    let mut weight_left = MAX_UNSETTLED_SHARE * called.iter().map(|(unit, _)| unit.weight).sum::<f64>();
    for (unit, &count) in called {
        if let Some(pacer) = pacer
            && 2 * count > calls[pacer.position]
        {
            // These have ended when the pacer's next call begins. Each slice waits for that, so it must not be far off.
            return pacer.period / PACER_PERIODS_PER_SETTLING;
        }
        weight_left -= unit.weight;
        if weight_left < 0.0 {
            return span.mul_f64(units.busy_cpus.max(1.0) / count as f64);
        }
    }
    span
}

pub fn calls_between(earlier: &[u64], later: &[u64]) -> Vec<u64> {
    // The VM resets its own counters now and then.
    later.iter().zip(earlier).map(|(later, earlier)| later.saturating_sub(*earlier)).collect()
}

impl Controller<'_> {
    /// Chooses the units for a trial of these attempts, and has them counted. Returns None if none is called.
    pub fn choose_units(&mut self, attempts: &[usize]) -> Result<Option<Units>, Stop> {
        let inlined = attempts.iter().flat_map(|&index| &self.attempts[index].inlined).cloned().collect();
        let methods = candidates(&self.profile, inlined);
        self.jvm.count_calls(&names(&methods))?;
        let rates = self.rates_to_choose_by(&methods)?;
        let methods = affordable(&self.profile, &methods, &rates);
        let heaviest: Vec<Method> =
            weigh(&self.profile, &methods).into_iter().take(MAX_UNITS).map(|unit| unit.method).collect();
        let mut units = Units { all: weigh(&self.profile, &heaviest), ..Units::default() };
        self.jvm.count_calls(&names(&units.methods()))?;

        let large = attempts.iter().map(|&index| &self.attempts[index]);
        let large = large.filter(|attempt| attempt.takeover.share >= LARGE_ROOT_SHARE);
        let large_roots: Vec<Method> = large.map(|attempt| attempt.method.clone()).collect();
        let mut first = self.jvm.read_counters()?;
        let mut span = Duration::ZERO;
        loop {
            self.pause(MIN_PROBE)?;
            span += MIN_PROBE;
            let Turn { cpu_seconds, calls } = Turn::between(&first, &self.jvm.read_counters()?);
            units.busy_cpus = cpu_seconds / span.as_secs_f64();
            let called = units.all.iter().zip(&calls).filter(|&(_, &calls)| calls >= MIN_PROBED_CALLS);
            let called_weight: f64 = called.map(|(unit, _)| unit.weight).sum();
            let mut probed = units.all.iter().zip(&calls);
            let awaits_root =
                probed.any(|(unit, &calls)| calls < MIN_PROBED_CALLS && large_roots.contains(&unit.method));
            if called_weight < 0.5 && span >= MAX_PROBE && units.busy_cpus < MIN_BUSY_CPUS {
                // An application that does nothing has not shown that it lacks a unit.
                self.await_load()?;
                (first, span) = (self.jvm.read_counters()?, Duration::ZERO);
            } else if (called_weight >= 0.5 && !awaits_root) || span >= MAX_PROBE {
                let (all, calls) = naps::during(|| thin_out(&self.profile, units.all, &calls, span));
                units.all = all;
                self.jvm.count_calls(&names(&units.methods()))?;
                tracing::debug!(
                    "{} units have {:.0} calls a second",
                    calls.len(),
                    calls.iter().sum::<u64>() as f64 / span.as_secs_f64()
                );
                units.pacer = pacer(&units.all, &calls, span, &large_roots);
                units.longest_call = longest_call(&units, &calls, span);
                return Ok((called_weight > 0.0).then_some(units));
            }
        }
    }

    /// Accepted code may be so fast that no unit is affordable. It must not go back for that, so C2's rates decide then.
    fn rates_to_choose_by(&mut self, methods: &[Method]) -> io::Result<Vec<f64>> {
        let rates = self.call_rates()?;
        let is_affordable =
            rates.iter().sum::<f64>() <= MAX_CALLS_PER_SECOND || has_enough_cheap_units(&self.profile, methods, &rates);
        if is_affordable || self.accepted().is_empty() {
            return Ok(rates);
        }
        self.run_only(&[])?;
        let rates_on_c2 = self.call_rates()?;
        self.run_accepted()?;
        Ok(rates_on_c2)
    }

    /// Returns each counted method's calls per second. This is brief, since counting some of them may be costly.
    pub fn call_rates(&mut self) -> io::Result<Vec<f64>> {
        let first = self.jvm.read_counters()?;
        let started = self.clock.now();
        self.clock.sleep(RATE_PROBE);
        let calls = calls_between(&first.counts, &self.jvm.read_counters()?.counts);
        let seconds = (self.clock.now() - started).as_secs_f64();
        Ok(calls.into_iter().map(|calls| calls as f64 / seconds).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::methods::MethodTable;
    use crate::samples::tests::samples;

    const SECOND: Duration = Duration::from_secs(1);

    fn three_units(table: &mut MethodTable) -> Vec<Unit> {
        [("a", 0.5), ("b", 0.3), ("c", 0.05)].map(|(name, weight)| Unit { method: table.get(name), weight }).into()
    }

    #[test]
    fn what_either_side_inlines_is_no_unit() {
        let mut table = MethodTable::default();
        let stacks = [(50, "by_c2 by_us java.lang.Thread.run main"), (49, "by_c2* request main")];
        let samples = samples(&mut table, &stacks);
        assert_eq!(names(&candidates(&samples, [table.get("by_us")].into())), ["main", "request"]);
    }

    #[test]
    fn the_innermost_unit_gets_the_weight() {
        let mut table = MethodTable::default();
        let samples = samples(&mut table, &[(70, "leaf query request main"), (30, "request main")]);
        let units = weigh(&samples, &["main", "request", "query"].map(|name| table.get(name)));
        let weights: Vec<_> = units.iter().map(|unit| (unit.method.name(), unit.weight)).collect();
        assert_eq!(weights, [("query", 0.7), ("request", 0.3)]);
    }

    #[test]
    fn a_frequent_method_is_a_unit_only_for_want_of_others() {
        let mut table = MethodTable::default();
        let samples = samples(&mut table, &[(100, "tiny kernel request main")]);
        let methods = ["main", "request", "kernel", "tiny"].map(|name| table.get(name));
        let chosen = |rates: [f64; 4]| names(&affordable(&samples, &methods, &rates));
        assert_eq!(chosen([0.0, 1e3, 1e6, 1e8]), ["main", "request"]);
        assert_eq!(chosen([0.0, 0.0, 1e6, 1e8]), ["main", "request", "kernel"]);
    }

    #[test]
    fn the_units_together_are_cheap_unless_their_work_would_go_uncounted() {
        let mut table = MethodTable::default();
        let stacks = [(40, "alone thread"), (30, "query request main"), (20, "get request main"), (10, "request main")];
        let samples = samples(&mut table, &stacks);
        let units = weigh(&samples, &["alone", "query", "get", "request"].map(|name| table.get(name)));
        let kept = |calls: &[u64]| {
            let (units, calls) = thin_out(&samples, units.clone(), calls, SECOND);
            let describe = |(unit, calls): (&Unit, u64)| format!("{} {} {calls}", unit.method.name(), unit.weight);
            units.iter().zip(calls).map(describe).collect::<Vec<_>>()
        };
        assert_eq!(kept(&[300_000, 300_000, 300_000, 900]).len(), 4);
        assert_eq!(
            kept(&[350_000, 350_000, 350_000, 900]),
            ["alone 0.4 350000", "query 0.3 350000", "request 0.3 900"]
        );
        assert_eq!(kept(&[2_000_000, 350_000, 350_000, 900]), ["request 0.6 900", "alone 0.4 2000000"]);
    }

    #[test]
    fn long_calls_pace_the_turns_only_if_they_hold_the_weight() {
        let mut table = MethodTable::default();
        let units = three_units(&mut table);
        let period = |calls| pacer(&units, calls, SECOND, &[]).map(|pacer| (pacer.position, pacer.period));
        assert_eq!(period(&[0, 4, 9000]), Some((1, Duration::from_millis(250))));
        assert_eq!(period(&[9000, 4, 4]), None);
    }

    #[test]
    fn a_large_root_with_long_calls_paces_the_turns() {
        let mut table = MethodTable::default();
        let (units, roots) = (three_units(&mut table), [table.get("a"), table.get("b")]);
        let position = |calls| pacer(&units, calls, SECOND, &roots).map(|pacer| pacer.position);
        assert_eq!(position(&[9000, 4, 2]), Some(1));
        assert_eq!(position(&[40, 4, 2]), Some(1));
        assert_eq!(position(&[9000, 9000, 2]), None);
    }

    #[test]
    fn a_switch_must_outlast_the_calls_that_hold_some_weight() {
        let all = three_units(&mut MethodTable::default());
        let milliseconds = |calls: &[u64], busy_cpus| {
            let units =
                Units { all: all.clone(), pacer: pacer(&all, calls, SECOND, &[]), busy_cpus, ..Units::default() };
            longest_call(&units, calls, SECOND).as_millis()
        };
        assert_eq!(milliseconds(&[1000, 500, 2], 1.0), 2);
        assert_eq!(milliseconds(&[1000, 500, 2], 4.0), 8);
        assert_eq!(milliseconds(&[1000, 10, 2], 1.0), 100);
        // The first unit is the pacer of these.
        assert_eq!(milliseconds(&[20, 20, 2], 1.0), 10);
        assert_eq!(milliseconds(&[20, 20, 2], 2.0), 100);
        assert_eq!(milliseconds(&[20, 4, 2], 1.0), 250);
    }
}
