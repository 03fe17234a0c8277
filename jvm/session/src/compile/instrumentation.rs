//! Decides between instrumented code and final code, by the offer and by the counts that the root has so far.

use lanner_above_c2::Instrumentation;
use lanner_driver::Settings;
use lanner_metadata::{Request, Symbols};
use lanner_optimizer::notes::ContextNotes;
use lanner_profile::Reason;

use super::{Attempt, Optimized};
use crate::Stress;

/// Another round of instrumented code is worth its cost if this share of the inlined work has no counts.
const MIN_UNCOUNTED_SHARE: f32 = 0.2;
/// Under `--stress profiles`, one compilation in this many is instrumented.
const STRESS_PERIOD: u32 = 4;

impl Attempt<'_> {
    pub(super) fn optimize_as_offered(
        &mut self,
        request: Request,
        mut symbols: Symbols,
        settings: Settings,
        is_shared: bool,
    ) -> Optimized {
        let has_counts = self.session.context_profiles.of(&self.report.name).is_some();
        let instrumentation = match self.instrumentation() {
            _ if settings.skip_instrumentation => Instrumentation::Never,
            Instrumentation::Always if has_counts && !may_be_misled_by_counts(&request) => Instrumentation::IfUncounted,
            wanted => wanted,
        };
        let mut instrumented = settings.clone();
        instrumented.switches.is_instrumented = true;
        if instrumentation == Instrumentation::Never || has_counts {
            let optimized = self.optimize(request.clone(), symbols, settings.clone(), is_shared);
            let ContextNotes { inlined, uncounted, uncounted_share } = &optimized.notes.contexts;
            // Instrumented code costs as much as any other, so it inlines only what it has to count.
            instrumented.switches.explored = match instrumentation {
                Instrumentation::Always => Some(inlined | uncounted),
                Instrumentation::IfUncounted if *uncounted_share >= MIN_UNCOUNTED_SHARE => Some(uncounted.clone()),
                _ => return optimized,
            };
            // The agent's table has grown meanwhile.
            symbols = optimized.recording.transcript.symbols;
        }

        let optimized = self.optimize(request.clone(), symbols, instrumented, is_shared);
        let counts_nothing = optimized.unit.as_ref().is_ok_and(|unit| unit.counters.words() == 0);
        if counts_nothing {
            return self.optimize(request, optimized.recording.transcript.symbols, settings, is_shared);
        }
        optimized
    }

    fn instrumentation(&self) -> Instrumentation {
        if self.session.options.stress.contains(&Stress::Profiles) && self.offer.is_none() {
            let is_chosen = self.report.id.is_multiple_of(STRESS_PERIOD);
            return if is_chosen { Instrumentation::Always } else { Instrumentation::Never };
        }
        self.offer.map_or(Instrumentation::Never, |offer| offer.instrumentation)
    }
}

/// False if the root's last code failed on a guess of another kind, such as a hoisted check.
fn may_be_misled_by_counts(request: &Request) -> bool {
    use Reason::{SharedExit, TypeProfile, Unobserved, Unreached};
    let latest = request.failed_speculations.last().and_then(|failed| failed.reason());
    latest.is_none_or(|reason| matches!(reason, Unobserved | Unreached | TypeProfile | SharedExit))
}
