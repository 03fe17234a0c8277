//! One compiling thread: takes the agent's requests, one at a time, from first question to installed code.

use std::fs::File;
use std::io::{self, BufReader, PipeWriter};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use lanner_metadata::{Answer, Constant, Metadata, Question, Reply, Request, Symbols, Vm};
use lanner_optimizer::notes::Notes;
use lanner_protocol::{FromAgent, FromCompiler, receive, send};

use crate::above::{self, Terms};
use crate::fault::Sabotage;
use crate::history::History;
use crate::session::Session;
use crate::stats::{Compilation, Outcome};
use crate::worker::{Bounds, Job, Worker};
use crate::{BUILD, Decline, Ending, Recording, code_digest, pipeline, thread_cpu_time};

pub struct Link {
    pub input: BufReader<File>,
    pub output: PipeWriter,
    /// For the JVM's answers, in this compilation.
    pub waited: Duration,
}

impl Link {
    pub fn exchange(&mut self, message: &FromCompiler) -> io::Result<FromAgent> {
        let start = Instant::now();
        let answer = send(&mut self.output, message).and_then(|()| receive(&mut self.input));
        self.waited += start.elapsed();
        answer
    }
}

/// The JVM, and what this process remembers of it.
struct Asked<'a> {
    link: &'a mut Link,
    history: &'a History,
    terms: Option<&'a Terms>,
}

impl Vm for Asked<'_> {
    fn ask(&mut self, question: &Question) -> Reply {
        let hint = |number: Option<i32>| Reply {
            answer: number.map_or(Answer::Unknown, |it| Answer::Constant(Constant::Int(it))),
            ..Reply::unknown()
        };
        match question {
            Question::CompiledSize(name) => return hint(self.history.code_bytes(name).map(|it| it as i32)),
            Question::IsHotInC2(name) => return hint(self.terms.map(|it| it.inlined_by_c2.contains(name).into())),
            _ => {}
        }
        match self.link.exchange(&FromCompiler::Ask(question.clone())) {
            Ok(FromAgent::Reply(reply)) => reply,
            // Installing will fail in the same way, and report it.
            _ => Reply::unknown(),
        }
    }
}

pub fn serve(session: &Session, link: Link) -> io::Result<()> {
    let (worker, recording, digest, terms) = Default::default();
    let mut channel = Channel { session, link, worker, recording, digest, terms };
    loop {
        match receive(&mut channel.link.input)? {
            FromAgent::Follow => return above::lead(channel),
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
            other => return Err(io::Error::other(format!("the agent sent {other:?} out of turn"))),
        };
        let describe = |it: &lanner_profile::Speculation| Some(format!("{} at bytecode {}", it.reason()?, it.bci()));
        let mut report = Compilation {
            id,
            name: symbols.method_name(request.method),
            outcome: Outcome::Compiled,
            reasons: Vec::new(),
            osr_bci: request.osr_bci,
            inlined: Vec::new(),
            failed_speculations: request.failed_speculations.iter().filter_map(describe).collect(),
            code_bytes: 0,
            compile_cpu_ms: 0.0,
            deoptimized: false,
        };
        let is_wanted = options.selects(&report.name)
            && options.compile_limit.is_none_or(|limit| self.session.requests.fetch_add(1, Ordering::Relaxed) < limit);
        let span = tracing::info_span!("compile", id, name = report.name);
        let declined = (!is_wanted).then_some(Decline::Excluded).or(obstacle);
        let declined = declined.or_else(|| span.in_scope(|| self.compile(request, symbols, &mut report).err()));

        let cpu = thread_cpu_time() - started + std::mem::take(&mut self.worker.cpu_time);
        report.compile_cpu_ms = cpu.as_micros() as f64 / 1000.0;
        if let Some(decline) = &declined {
            report.outcome = if *decline == Decline::Excluded { Outcome::Excluded } else { Outcome::Declined };
            report.reasons.push(decline.to_string());
        }
        if let Some(mut recording) = self.recording.take() {
            recording.ending = Some(Ending {
                build: BUILD.into(),
                pid: self.session.jvm_pid,
                id,
                decline: declined.as_ref().map(Decline::to_string),
                code_digest: self.digest.take(),
                code_bytes: report.code_bytes,
                compile_cpu_ms: report.compile_cpu_ms,
                ..Ending::default()
            });
            self.session.record(id, &recording);
        }
        let mut outcome = Vec::new();
        if options.stats.is_some() {
            outcome = postcard::to_stdvec(&report).map_err(io::Error::other)?;
        }
        self.session.ledger().methods.push(report.clone());
        match &declined {
            None => tracing::info!(
                "compiled {}: {} bytes in {:.0} ms",
                report.name,
                report.code_bytes,
                report.compile_cpu_ms
            ),
            Some(decline) => tracing::info!("declined {}: {decline}", report.name),
        }
        // Under --strict the agent reports a crash, as it stops the JVM.
        let is_news = |it: &&Decline| matches!(it, Decline::TimedOut(_)) || (it.is_fault() && !options.strict);
        if let Some(decline) = declined.as_ref().filter(is_news) {
            eprintln!("lanner: {} is not compiled: {decline}", report.name);
        }
        let done = FromCompiler::Done {
            may_retry: matches!(declined, Some(Decline::Outdated(_))),
            is_fault: declined.as_ref().is_some_and(Decline::is_fault),
            failure: declined.as_ref().map(Decline::to_string),
            outcome,
        };
        send(&mut self.link.output, &done).map(|()| (report, declined))
    }

    fn compile(&mut self, request: Request, symbols: Symbols, report: &mut Compilation) -> Result<(), Decline> {
        let Session { options, target, history, .. } = self.session;
        let started = Instant::now();
        self.link.waited = Duration::ZERO;
        let fault = if let Some(Sabotage::Process(kind)) = options.sabotage(&report.name) { Some(kind) } else { None };
        let mut settings = options.settings(&report.name);
        settings.switches.distrust_call_sites = history.distrusts_call_sites(&report.name, &request);

        settings.switches.wasted_share = self.terms.as_ref().and_then(|it| it.wasted_share);
        let mut notes = Notes::default();

        let mut vm = Asked { link: &mut self.link, history, terms: self.terms.as_ref() };
        let mut meta = Metadata::new(&mut vm, request, symbols);
        let unit = Decline::on_panic(|| {
            fault.filter(|it| !it.is_in_worker()).inspect(|it| it.strike());
            pipeline::optimize(&mut meta, target, &settings, self.terms.is_some().then_some(&mut notes), |_, _, _| ())
        });
        let assumptions = meta.assumptions();
        history.note(&report.name, meta.request(), &assumptions);
        // Before LLVM runs, so that a crash there leaves a recording.
        if options.record.is_some() {
            let recording = Recording::new(target.clone(), settings, meta.into_transcript());
            self.session.record(report.id, self.recording.insert(recording));
        }

        let unit = unit?;
        report.inlined = unit.inlined.iter().map(|&method| unit.symbols.method_name(method)).collect();
        self.terms.as_mut().map_or(Ok(()), |terms| terms.vet(&unit, &notes))?;
        // A JVM that stands still, as in a long collection, is no reason to lose a method.
        let started = started + self.link.waited;
        let megabytes = self.terms.as_ref().map_or(options.compile_memory, |it| it.megabytes);
        let bounds = Bounds { started, seconds: options.deadline(), megabytes };
        let mut code = self.worker.compile(target, &Job { unit, fault }, &[], bounds)?;
        code.assumptions = assumptions;
        report.code_bytes = code.bytes.len();
        history.note_code(&report.name, report.osr_bci, report.code_bytes);
        self.digest = options.record.is_some().then(|| code_digest(&code));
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
