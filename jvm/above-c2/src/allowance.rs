//! Limits what slow code on trial may cost the application.

use std::time::Duration;

use crate::controller::{Controller, SAMPLE_PERIOD_MS, Stop, TICK};
use crate::speed::Speed;

/// Slow code on trial may cost the application this share of its time, and this much at once.
const ALLOWED_LOSS: f64 = 0.01;
const SAVED_LOSS: Duration = Duration::from_millis(1200);

impl Controller<'_> {
    pub fn charge_loss(&mut self, speed: Speed, exposure: Duration) {
        let lost = exposure.mul_f64((1.0 - speed.ratio()).max(0.0));
        self.loss_repaid_at = self.loss_repaid_at.max(self.clock.now()) + lost.div_f64(ALLOWED_LOSS);
    }

    /// No new trial starts for at least this long.
    pub fn use_up_allowance(&mut self, span: Duration) {
        self.loss_repaid_at = self.loss_repaid_at.max(self.clock.now() + SAVED_LOSS.div_f64(ALLOWED_LOSS) + span);
    }

    /// Whether earlier losses leave room for another trial.
    pub fn has_allowance(&self) -> bool {
        self.loss_repaid_at <= self.clock.now() + SAVED_LOSS.div_f64(ALLOWED_LOSS)
    }

    pub fn await_allowance(&mut self) -> Result<(), Stop> {
        if self.has_allowance() {
            return Ok(());
        }
        self.stop_sampling()?;
        while !self.has_allowance() {
            self.pause(TICK)?;
        }
        Ok(self.jvm.start_sampling(SAMPLE_PERIOD_MS)?)
    }
}
