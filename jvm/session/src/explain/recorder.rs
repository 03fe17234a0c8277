//! Records methods of the live JVM on the tier's thread. It runs no LLVM, installs nothing and books nothing.

use std::io;
use std::sync::mpsc::Sender;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use lanner_client::Redactor;
use lanner_conditions::memory::{MEGABYTES_TO_SPARE, free_megabytes};
use lanner_driver::{Decline, Recording, pipeline};
use lanner_metadata::{Metadata, Request, Symbols};
use lanner_protocol::{FromAgent, FromCompiler, Order, Report};

use super::{HotMethod, Recorded};
use crate::link::{Link, out_of_turn};
use crate::live_vm::LiveVm;
use crate::session::Session;

/// The tier notices nothing while it records, so no method is begun after this long.
const MAX_JOB_TIME: Duration = Duration::from_secs(60);

pub struct Job {
    pub methods: Vec<HotMethod>,
    /// It gets one result for each method, in order.
    pub results: Sender<Recorded>,
}

#[derive(Default)]
pub struct Mailbox(Mutex<Option<Job>>);

impl Mailbox {
    pub(super) fn post(&self, job: Job) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(job);
    }

    fn take(&self) -> Option<Job> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

/// Does the job that is waiting, if there is one. The tier calls this between two orders, and at least once a minute.
pub fn serve_request(session: &Session, link: &mut Link) -> io::Result<()> {
    let Some(job) = session.explain_mailbox.take() else { return Ok(()) };
    let started = Instant::now();
    // The agent offers only the methods that it has looked up.
    link.inspect(&job.methods.iter().map(|method| method.name.clone()).collect::<Vec<_>>())?;
    for method in &job.methods {
        let recorded = if !session.options.selects(&method.name) {
            Err("the JVM's --only or --exclude leaves it to C2".into())
        } else if free_megabytes() < MEGABYTES_TO_SPARE {
            Err("the JVM's container is short of memory".into())
        } else if started.elapsed() > MAX_JOB_TIME {
            Err("the hotter methods used up the time; ask for it with --only".into())
        } else {
            record(session, link, method)?
        };
        if job.results.send(recorded).is_err() {
            break;
        }
    }
    Ok(())
}

fn record(session: &Session, link: &mut Link, method: &HotMethod) -> io::Result<Recorded> {
    let order = Order::Offer { method: method.name.clone(), osr_bci: None };
    let recorded = match link.exchange(&FromCompiler::Order(order))? {
        FromAgent::Compile { request, symbols, .. } => transcribe(session, link, method, request, symbols),
        FromAgent::Report(Report::Done) => return Ok(Err("the JVM no longer finds it".into())),
        other => return out_of_turn(other),
    };
    let failure = Some("it was only explained".into());
    match link.exchange(&FromCompiler::Done { failure, may_retry: true, is_fault: false, outcome: Vec::new() })? {
        FromAgent::Report(Report::Done) => Ok(recorded),
        other => out_of_turn(other),
    }
}

fn transcribe(session: &Session, link: &mut Link, method: &HotMethod, request: Request, symbols: Symbols) -> Recorded {
    let mut settings = session.options.settings();
    settings.switches.distrust_call_sites = session.history.distrusts_call_sites(&method.name, &request);
    session.history.weight(&method.name).apply(&mut settings.switches);
    let mut live_vm = LiveVm::new(link, session, &method.name, Some(&method.inlined));
    // A page is made to be passed on, so it gets no private number, even from a JVM that has no cache.
    let mut redactor = Redactor::new(&mut live_vm, symbols.clone());
    let mut meta = Metadata::new(&mut redactor, request, symbols);
    // The replay meets the same decline or crash, and the page then tells of it.
    drop(Decline::on_panic(|| pipeline::optimize(&mut meta, &session.target, &settings, None, |_, _, _| ())));
    let recording = Recording::new(session.target.clone(), settings, meta.into_transcript());
    if redactor.has_passed_private_value() {
        return Err("it uses a computed constant, which may be a secret".into());
    }
    Ok(recording)
}
