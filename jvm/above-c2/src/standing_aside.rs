//! Returns every method to C2 for as long as the user wishes. Lanner's code stays parked, so that it can come back.

use std::io;

use lanner_sampler::CodeKind;

use crate::controller::{Controller, SAMPLE_PERIOD_MS, TICK};
use crate::methods::Method;
use crate::samples::Samples;
use crate::{Activity, State, Summary};

const REASON: &str = "it was asked for";

impl Controller<'_> {
    pub fn stand_aside(&mut self) -> io::Result<()> {
        self.breaking_in.clear();
        self.run_only(&[])?;
        self.close_loops()?;
        let still_running = self.methods_in_our_code()?;
        let mut parked = Vec::new();
        for index in self.with_code() {
            // Only discarding the code moves a thread out of a long call.
            if self.policy.takes_everything || still_running.contains(&self.attempts[index].method) {
                self.discard(index, State::GivenBack, REASON)?;
            } else {
                parked.push((index, self.attempts[index].takeover.clone()));
                self.settle(index, State::GivenBack, REASON);
            }
        }
        self.stop_sampling()?;
        self.jvm.report_summary(Summary { share: Some(0.0), ..Summary::default() });
        self.jvm.report_activity(Activity::Stopped);

        while self.jvm.must_give_back() {
            self.clock.sleep(TICK);
            // The agent must keep hearing from the compiler.
            self.jvm.invalidated_compilations()?;
        }
        for (index, earlier) in parked {
            self.change_takeover(index, |takeover| *takeover = earlier);
        }
        if !self.policy.takes_everything {
            self.run_accepted()?;
        }
        self.jvm.report_summary(self.summary);
        self.jvm.report_activity(Activity::Resting);
        Ok(())
    }

    fn methods_in_our_code(&mut self) -> io::Result<Vec<Method>> {
        if self.policy.takes_everything {
            return Ok(Vec::new());
        }
        self.clock.sleep(TICK);
        self.jvm.start_sampling(SAMPLE_PERIOD_MS)?;
        self.jvm.collect_samples()?;
        self.clock.sleep(TICK);
        let samples = Samples::new(self.jvm.collect_samples()?, &mut self.methods);
        let ours =
            samples.stacks().flat_map(|stack| stack.physical_frames()).filter(|frame| frame.code == CodeKind::Lanner);
        Ok(ours.map(|frame| frame.method.clone()).collect())
    }
}
