//! One compiling thread. It takes the agent's requests one at a time, and reports how each ended.

use std::io;
use std::time::Duration;

use lanner_above_c2::Offer;
use lanner_conditions::memory::{MEGABYTES_TO_SPARE, free_megabytes};
use lanner_driver::worker::Worker;
use lanner_driver::{BUILD, Decline, Ending, Recording, thread_cpu_time};
use lanner_metadata::{Request, Symbols};
use lanner_profile::{CounterLayout, Speculation};
use lanner_protocol::{FromAgent, FromCompiler};

use crate::compile::Attempt;
use crate::link::{Link, out_of_turn};
use crate::session::Session;
use crate::stats::{Compilation, Outcome};
use crate::{Tier, above_c2, preload};

/// HotSpot repeats the request for a hot method at once, so putting it off must take some time.
const PUT_OFF_TIME: Duration = Duration::from_millis(3);

pub struct Channel<'a> {
    pub session: &'a Session,
    pub link: Link,
    pub worker: Worker,
}

/// How a request ended.
pub struct Handled {
    pub report: Compilation,
    pub decline: Option<Decline>,
    /// For an offer from the tier above C2, why the code should be faster than C2's.
    pub expected_gains: Vec<String>,
    pub counters: CounterLayout,
    pub is_instrumented: bool,
}

/// Returns only when the agent is gone.
pub fn serve(session: &Session, link: Link) -> io::Result<()> {
    let mut channel = Channel { session, link, worker: Worker::default() };
    loop {
        match channel.link.receive()? {
            FromAgent::Follow if session.options.tier == Tier::AboveC2 => return above_c2::run(channel),
            FromAgent::Follow => preload::run_to_end(session, &mut channel.link)?,
            request => drop(channel.handle(request, None)?),
        }
    }
}

impl Channel<'_> {
    /// Sees a request through, and tells the agent how it ended. Above C2, each request answers an offer.
    pub fn handle(&mut self, message: FromAgent, offer: Option<&Offer>) -> io::Result<Handled> {
        let started = thread_cpu_time();
        let session = self.session;
        let (id, request, symbols, obstacle) = match message {
            FromAgent::Compile { id, request, symbols, is_observed } => {
                (id, request, symbols, is_observed.then_some(Decline::Observed))
            }
            FromAgent::Lost { id, request, symbols, timed_out: true } => {
                (id, request, symbols, Some(Decline::TimedOut(session.options.deadline_seconds())))
            }
            FromAgent::Lost { id, request, symbols, timed_out: false } => {
                (id, request, symbols, Some(Decline::Crashed("its process died".into())))
            }
            other => return out_of_turn(other),
        };
        let mut attempt = Attempt::new(self, new_report(id, &request, &symbols), offer);
        let decline = if !session.admits(&attempt.report.name) {
            Some(Decline::Excluded)
        } else if obstacle.is_some() {
            obstacle
        } else if offer.is_none() && free_megabytes() < MEGABYTES_TO_SPARE {
            Some(Decline::PutOff)
        } else {
            let _span = tracing::info_span!("compile", id, name = attempt.report.name).entered();
            attempt.provide_code(request, symbols).err()
        };
        let Attempt { mut report, recording, code_digest, expected_gains, counters, is_instrumented, .. } = attempt;
        // Without an offer it is the method's code for good, and a decline has to show among the others.
        report.instrumented = is_instrumented && offer.is_some() && decline.is_none();
        if let Some(decline) = &decline
            && decline.is_fault()
        {
            session.note_fault(&report.name, decline);
        }

        let cpu_time = thread_cpu_time() - started + self.worker.take_cpu_time();
        // The agent keeps this for the next compiler process, should this one die.
        let mut outcome = Vec::new();
        if decline == Some(Decline::PutOff) {
            session.ledger().reuse_cpu_time += cpu_time;
            std::thread::sleep(PUT_OFF_TIME);
        } else {
            report.compile_cpu_ms = cpu_time.as_micros() as f64 / 1000.0;
            if let Some(decline) = &decline {
                report.outcome = if *decline == Decline::Excluded { Outcome::Excluded } else { Outcome::Declined };
                report.reasons.push(decline.to_string());
            }
            if let Some(recording) = recording {
                self.finish_recording(recording, &report, code_digest, decline.as_ref());
            }
            session.book(&report, decline.as_ref());
            if session.options.stats.is_some() {
                outcome = postcard::to_stdvec(&report).map_err(io::Error::other)?;
            }
        }
        self.link.send(&FromCompiler::Done {
            may_retry: matches!(decline, Some(Decline::Outdated(_) | Decline::PutOff | Decline::ShortOfMemory)),
            is_fault: decline.as_ref().is_some_and(Decline::is_fault),
            failure: decline.as_ref().map(Decline::to_string),
            outcome,
        })?;
        Ok(Handled { report, decline, expected_gains, counters, is_instrumented })
    }

    fn finish_recording(
        &self,
        mut recording: Recording,
        report: &Compilation,
        code_digest: Option<String>,
        decline: Option<&Decline>,
    ) {
        recording.ending = Some(Ending {
            build: BUILD.into(),
            pid: self.session.jvm_pid,
            id: report.id,
            decline: decline.map(Decline::to_string),
            code_digest,
            code_bytes: report.code_bytes,
            compile_cpu_ms: report.compile_cpu_ms,
            ..Ending::default()
        });
        self.session.record(report.id, &recording);
    }
}

fn new_report(id: u32, request: &Request, symbols: &Symbols) -> Compilation {
    let describe = |failed: &Speculation| Some(format!("{} at bytecode {}", failed.reason()?, failed.bci()));
    let mut report = Compilation::new(id, symbols.method_name(request.method), request.osr_bci);
    report.failed_speculations = request.failed_speculations.iter().filter_map(describe).collect();
    report
}
