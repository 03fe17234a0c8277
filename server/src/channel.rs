//! One compiling thread: takes the agent's requests, one at a time, from first question to installed code.

use std::io;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use lanner_cache::{Live, method_key};
use lanner_metadata::{Metadata, Request, Symbols, Vm};
use lanner_optimizer::notes::Notes;
use lanner_protocol::{Code, FromAgent, FromCompiler, receive, send};

use crate::above::{self, Terms};
use crate::asked::Asked;
use crate::fault::{Sabotage, ask_bad_questions};
use crate::link::{Link, out_of_turn};
use crate::redact::Redactor;
use crate::reuse::{Found, Inherited, Library, Preloader};
use crate::session::Session;
use crate::stats::{Compilation, Outcome, Source};
use crate::worker::{Bounds, Job, Worker};
use crate::{BUILD, Decline, Ending, Recording, Tier, code_digest, pipeline, thread_cpu_time};

/// HotSpot repeats the request for a hot method at once.
const PUT_OFF: Duration = Duration::from_millis(3);

pub fn serve(session: &Session, link: Link) -> io::Result<()> {
    let (worker, recording, digest, terms) = Default::default();
    let mut channel = Channel { session, link, worker, recording, digest, terms };
    loop {
        match receive(&mut channel.link.input)? {
            FromAgent::Follow if session.options.tier == Tier::AboveC2 => return above::lead(channel),
            FromAgent::Follow => Preloader::run(session, &mut channel.link)?,
            request => drop(channel.handle(request)?),
        }
    }
}

pub struct Channel<'a> {
    pub session: &'a Session,
    pub link: Link,
    pub worker: Worker,
    /// With `--record`: of the compilation in hand, and of its code.
    recording: Option<Recording>,
    digest: Option<String>,
    /// Above C2, for the next request.
    pub terms: Option<Terms>,
}

impl Channel<'_> {
    /// Sees a request through, and tells the agent how it ended.
    pub fn handle(&mut self, message: FromAgent) -> io::Result<(Compilation, Option<Decline>)> {
        let (options, started) = (&self.session.options, thread_cpu_time());
        let (id, request, symbols, obstacle) = match message {
            FromAgent::Compile { id, request, symbols, is_observed } => {
                (id, request, symbols, is_observed.then_some(Decline::Observed))
            }
            FromAgent::Lost { id, request, symbols, timed_out: true } => {
                (id, request, symbols, Some(Decline::TimedOut(options.deadline())))
            }
            FromAgent::Lost { id, request, symbols, .. } => {
                (id, request, symbols, Some(Decline::Crashed("its process died".into())))
            }
            other => return out_of_turn(other),
        };
        let describe = |it: &lanner_profile::Speculation| Some(format!("{} at bytecode {}", it.reason()?, it.bci()));
        let mut report = Compilation::new(id, symbols.method_name(request.method), request.osr_bci);
        report.failed_speculations = request.failed_speculations.iter().filter_map(describe).collect();
        let is_wanted = options.selects(&report.name)
            && options.compile_limit.is_none_or(|limit| self.session.requests.fetch_add(1, Ordering::Relaxed) < limit);
        let span = tracing::info_span!("compile", id, name = report.name);
        let declined = (!is_wanted).then_some(Decline::Excluded).or(obstacle);
        let declined = declined.or_else(|| span.in_scope(|| self.provide(request, symbols, &mut report).err()));
        if let Some(fault) = declined.as_ref().filter(|decline| decline.is_fault()) {
            self.session.note_fault(&report.name, fault);
        }

        let (cpu, mut outcome) = (thread_cpu_time() - started + std::mem::take(&mut self.worker.cpu_time), Vec::new());
        if declined == Some(Decline::PutOff) {
            self.session.ledger().reuse_cpu += cpu;
            std::thread::sleep(PUT_OFF);
        } else {
            report.compile_cpu_ms = cpu.as_micros() as f64 / 1000.0;
            self.conclude(&mut report, declined.as_ref());
            if options.stats.is_some() {
                outcome = postcard::to_stdvec(&report).map_err(io::Error::other)?;
            }
        }
        let done = FromCompiler::Done {
            may_retry: matches!(declined, Some(Decline::Outdated(_) | Decline::PutOff)),
            is_fault: declined.as_ref().is_some_and(Decline::is_fault),
            failure: declined.as_ref().map(Decline::to_string),
            outcome,
        };
        send(&mut self.link.output, &done).map(|()| (report, declined))
    }

    fn conclude(&mut self, report: &mut Compilation, declined: Option<&Decline>) {
        if let Some(decline) = declined {
            report.outcome = if *decline == Decline::Excluded { Outcome::Excluded } else { Outcome::Declined };
            report.reasons.push(decline.to_string());
        }
        if let Some(mut recording) = self.recording.take() {
            recording.ending = Some(Ending {
                build: BUILD.into(),
                pid: self.session.jvm_pid,
                id: report.id,
                decline: declined.map(Decline::to_string),
                code_digest: self.digest.take(),
                code_bytes: report.code_bytes,
                compile_cpu_ms: report.compile_cpu_ms,
                ..Ending::default()
            });
            self.session.record(report.id, &recording);
        }
        self.session.enter(report, declined);
    }

    /// From the cache, or else by compiling.
    fn provide(&mut self, request: Request, symbols: Symbols, report: &mut Compilation) -> Result<(), Decline> {
        let is_slowed = self.terms.as_ref().is_some_and(|it| it.wasted_share.is_some());
        let Some(library) = self.session.library.as_ref().filter(|_| !is_slowed) else {
            return self.compile(request, symbols, Inherited::default(), None, report);
        };
        let method = method_key(&symbols.stable_name(request.method), request.osr_bci);
        // The agent's table of symbols grows with validation's questions, and the compilation shares it.
        let (mut live, may_wait) = (Live::new(symbols), self.terms.is_none());
        let found = Decline::on_panic(|| Ok(library.look_up(&request, &mut live, &mut self.link, report, may_wait)));
        let result = match found? {
            Found::Installed => return Ok(()),
            Found::Later => return Err(Decline::PutOff),
            Found::Declined(decline) => Err(decline),
            Found::Nothing(inherited) => {
                self.compile(request, live.symbols, inherited, Some((library, method)), report)
            }
        };
        result.inspect_err(|_| library.abandon(method))
    }

    /// `library` comes with the method's key.
    fn compile(
        &mut self,
        mut request: Request,
        symbols: Symbols,
        inherited: Inherited,
        mut library: Option<(&Library, u64)>,
        report: &mut Compilation,
    ) -> Result<(), Decline> {
        let Session { options, target, history, .. } = self.session;
        let started = Instant::now();
        self.link.waited = Duration::ZERO;
        let fault = if let Some(Sabotage::Process(kind)) = options.sabotage(&report.name) { Some(kind) } else { None };
        if let Some(Sabotage::BadQuestions) = options.sabotage(&report.name) {
            ask_bad_questions(&mut self.link);
        }
        inherited.add_to(&mut request);
        let mut settings = options.settings(&report.name);
        settings.switches.distrust_call_sites = history.distrusts_call_sites(&report.name, &request);
        settings.switches.wasted_share = self.terms.as_ref().and_then(|it| it.wasted_share);
        settings.switches.unfolded = inherited.unfolded;
        let mut notes = Notes::default();

        let mut jvm = Asked { link: &mut self.link, session: self.session, terms: self.terms.as_ref() };
        // Code that is neither stored nor sent may fold every value.
        let mut redactor = None;
        let vm: &mut dyn Vm = match library {
            Some(_) => redactor.insert(Redactor::new(&mut jvm, symbols.clone())),
            None => &mut jvm,
        };
        let mut meta = Metadata::new(vm, request, symbols);
        let unit = Decline::on_panic(|| {
            fault.filter(|it| !it.is_in_worker()).inspect(|it| it.strike());
            pipeline::optimize(&mut meta, target, &settings, self.terms.is_some().then_some(&mut notes), |_, _, _| ())
        });
        let (assumptions, grounds) = (meta.assumptions(), library.map(|_| meta.grounds()));
        history.note(&report.name, meta.request(), &assumptions);
        let recording = Recording::new(target.clone(), settings.clone(), meta.into_transcript());
        if redactor.is_some_and(|it| it.has_passed_private_value())
            && let Some((library, method)) = library.take()
        {
            library.abandon(method);
        }
        // Before LLVM runs, so that a crash there leaves a recording.
        if options.record.is_some() {
            self.session.record(report.id, self.recording.insert(recording.clone()));
        }

        let unit = unit?;
        report.inlined = unit.inlined.iter().map(|&method| unit.symbols.method_name(method)).collect();
        self.terms.as_mut().map_or(Ok(()), |terms| terms.vet(&unit, &notes))?;
        // Neither a JVM that stands still, as in a long collection, nor a lost server is a reason to lose a method.
        let spent = started.elapsed().saturating_sub(self.link.waited);
        let remote = library.filter(|it| it.0.has_server());
        if let Some(compiled) = remote.and_then(|it| it.0.compile_remotely(it.1, recording, &mut self.link)) {
            (report.source, report.round_trips) = (Source::Server, report.round_trips + 1);
            let (code, kept) = compiled?;
            self.install(Code { assumptions, ..code }, report)?;
            remote.inspect(|it| it.0.keep(report.id, &kept));
            return Ok(());
        } else if options.strict && remote.is_some_and(|it| it.0.has_lost_server()) {
            return Err(Decline::NoServer);
        }
        let megabytes = self.terms.as_ref().map_or(options.compile_memory, |it| it.megabytes);
        let bounds = Bounds { started: Instant::now() - spent, seconds: options.deadline(), megabytes };
        let code = self.worker.compile(target, &Job { unit, fault }, &[], bounds)?;
        let copy = library.map(|_| code.clone());
        self.install(Code { assumptions, ..code }, report)?;
        if let Some((((library, _), grounds), code)) = library.zip(grounds).zip(copy) {
            library.keep(report.id, &library.entry(&grounds, &settings.switches.unfolded, code));
        }
        Ok(())
    }

    fn install(&mut self, code: Code, report: &mut Compilation) -> Result<(), Decline> {
        report.code_bytes = code.bytes.len();
        self.digest = self.session.options.record.is_some().then(|| code_digest(&code));
        match self.link.exchange(&FromCompiler::Install(code)) {
            Ok(FromAgent::Installed) => Ok(()),
            Ok(FromAgent::Rejected { message, is_transient: true }) => Err(Decline::Outdated(one_line(&message))),
            Ok(FromAgent::Rejected { message, .. }) if message.contains("code is too large") => {
                Err(Decline::Unsupported("its code is over -XX:JVMCINMethodSizeLimit".into()))
            }
            Ok(FromAgent::Rejected { message, .. }) => Err(Decline::Refused(one_line(&message))),
            _ => Err(Decline::Crashed("the agent stopped answering".into())),
        }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
