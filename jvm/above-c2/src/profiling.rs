//! Gathers a root's profile by context. Instrumented code runs briefly, for one root at a time, and the next
//! compilation inlines by what it saw. That may open up new contexts, which get another round.

use std::io;
use std::time::Duration;

use crate::controller::{Controller, Stop, TICK};
use crate::roots::Root;
use crate::{Instrumentation, Offer, Offered, Weight};

/// Instrumented code runs this long.
const WINDOW: Duration = Duration::from_millis(300);
/// A flat profile has so many roots under this share that they get half of that, or the windows would add up to minutes.
const MIN_SHARE_FOR_WHOLE_WINDOW: f64 = 0.005;
/// A root that has had code before may have failed on something that so short a look missed.
const WINDOW_OF_RETRY: Duration = Duration::from_millis(900);
/// A root that promises less than this share is compiled from the VM's profiles alone.
const MIN_PROFILED_SHARE: f64 = 0.002;

impl Root {
    pub fn is_profiled(&self) -> bool {
        self.promised_share >= MIN_PROFILED_SHARE
    }
}

fn max_rounds(root: &Root, weight: Weight) -> usize {
    match weight {
        Weight::Minor => usize::from(root.is_profiled()),
        Weight::Ordinary => 2,
        Weight::Major => 4,
    }
}

impl Controller<'_> {
    /// Returns how the offer of final code has ended, or None if the method has been unloaded.
    pub fn profile_and_offer(&mut self, root: &Root, mut offer: Offer) -> Result<Option<Offered>, Stop> {
        let window = if self.latest_takeover(&root.method).is_some() {
            WINDOW_OF_RETRY
        } else if root.promised_share < MIN_SHARE_FOR_WHOLE_WINDOW {
            WINDOW / 2
        } else {
            WINDOW
        };
        // Code that wastes time is only for testing the trials.
        let mut rounds_left = if offer.wasted_share.is_some() { 0 } else { max_rounds(root, offer.weight) };
        let mut has_counts = false;
        loop {
            offer.instrumentation = match (rounds_left, has_counts) {
                (0, _) => Instrumentation::Never,
                (_, false) => Instrumentation::Always,
                (_, true) => Instrumentation::IfUncounted,
            };
            let Some(offered) = self.jvm.offer(&offer)? else { return Ok(None) };
            self.budget.spend(offered.cpu_time);
            match &offered.decline {
                Some(decline)
                    if decline.is_for_size() && (offered.is_instrumented || offer.weight != Weight::Minor) =>
                {
                    offer.weight = Weight::Minor;
                    rounds_left = 0;
                }
                None if offered.is_instrumented => {
                    has_counts = self.run_instrumented(root, offered.compilation, window)?;
                    rounds_left -= 1;
                }
                _ => return Ok(Some(offered)),
            }
            while !self.has_budget() {
                self.pause(TICK / 4)?;
            }
        }
    }

    /// Runs the code beside that which runs now, and then discards it. Returns false if it failed before its time.
    fn run_instrumented(&mut self, root: &Root, compilation: u32, window: Duration) -> io::Result<bool> {
        if self.breaking_in.is_empty() {
            self.collect_samples()?;
        } else {
            self.take_samples()?;
        }
        let running = self.attempts.iter().filter(|attempt| attempt.is_running);
        let mut wanted: Vec<u32> = running.flat_map(|attempt| attempt.takeover.compilations.clone()).collect();
        wanted.push(compilation);
        self.jvm.switch_to(&wanted)?;

        let end = self.clock.now() + window;
        let mut has_failed = false;
        while !has_failed && self.clock.now() < end {
            // Until C2's code is put back, a root whose code has failed runs in the interpreter.
            self.clock.sleep(WINDOW / 6);
            has_failed = self.jvm.invalidated_compilations()?.contains(&compilation);
        }
        self.jvm.release(&[compilation])?;
        self.jvm.collect_profile(root.method.name())?;
        // These samples would make the root look hotter than it is.
        self.jvm.collect_samples()?;
        Ok(!has_failed)
    }
}
