//! One compiling thread: takes the agent's requests, one at a time, from first question to installed code.

use std::fs::File;
use std::io::{self, BufReader, PipeWriter};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use lanner_metadata::{Answer, Constant, Metadata, Question, Reply, Request, Symbols, Vm};
use lanner_protocol::{FromAgent, FromCompiler, receive, send};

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
    fn exchange(&mut self, message: &FromCompiler) -> io::Result<FromAgent> {
        let start = Instant::now();
        let answer = send(&mut self.output, message).and_then(|()| receive(&mut self.input));
        self.waited += start.elapsed();
        answer
    }
}

/// The JVM, and what this process remembers of it.
struct Asked<'a>(&'a mut Link, &'a History);

impl Vm for Asked<'_> {
    fn ask(&mut self, question: &Question) -> Reply {
        if let Question::CompiledSize(name) = question {
            let answer =
                self.1.code_bytes(name).map_or(Answer::Unknown, |it| Answer::Constant(Constant::Int(it as i32)));
            return Reply { answer, ..Reply::unknown() };
        }
        match self.0.exchange(&FromCompiler::Ask(question.clone())) {
            Ok(FromAgent::Reply(reply)) => reply,
            // Installing will fail in the same way, and report it.
            _ => Reply::unknown(),
        }
    }
}

pub fn serve(session: &Session, link: Link) -> io::Result<()> {
    let mut channel = Channel { session, link, worker: Worker::default(), recording: None, digest: None };
    loop {
        let message = receive(&mut channel.link.input)?;
        let done = channel.handle(message)?;
        send(&mut channel.link.output, &done)?;
    }
}

struct Channel<'a> {
    session: &'a Session,
    link: Link,
    worker: Worker,
    /// With `--record`: of the compilation in hand, and of its code.
    recording: Option<Recording>,
    digest: Option<String>,
}

impl Channel<'_> {
    fn handle(&mut self, message: FromAgent) -> io::Result<FromCompiler> {
        let (options, started) = (&self.session.options, thread_cpu_time());
        let (id, request, symbols, obstacle) = match message {
            FromAgent::Compile { id, request, symbols, is_observed } => {
                (id, request, symbols, is_observed.then_some(Decline::Observed))
            }
            FromAgent::Lost { id, request, symbols, timed_out: true } => {
                (id, request, symbols, Some(Decline::TimedOut(options.compile_timeout)))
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
                deoptimized: false,
            });
            self.session.record(id, &recording);
        }
        let mut outcome = Vec::new();
        if options.stats.is_some() {
            outcome = postcard::to_stdvec(&report).map_err(io::Error::other)?;
            self.session.compilations().push(report.clone());
        }
        // Under --strict the agent reports a crash, as it stops the JVM.
        let is_news = |it: &&Decline| matches!(it, Decline::TimedOut(_)) || (it.is_fault() && !options.strict);
        if let Some(decline) = declined.as_ref().filter(is_news) {
            eprintln!("lanner: {} is not compiled: {decline}", report.name);
        }
        Ok(FromCompiler::Done {
            may_retry: matches!(declined, Some(Decline::Outdated(_))),
            is_fault: declined.as_ref().is_some_and(Decline::is_fault),
            failure: declined.map(|it| it.to_string()),
            outcome,
        })
    }

    fn compile(&mut self, request: Request, symbols: Symbols, report: &mut Compilation) -> Result<(), Decline> {
        let Session { options, target, history, .. } = self.session;
        let started = Instant::now();
        self.link.waited = Duration::ZERO;
        let fault = if let Some(Sabotage::Process(kind)) = options.sabotage(&report.name) { Some(kind) } else { None };
        let mut settings = options.settings(&report.name);
        settings.switches.distrust_call_sites = history.distrusts_call_sites(&report.name, &request);

        let mut vm = Asked(&mut self.link, history);
        let mut meta = Metadata::new(&mut vm, request, symbols);
        let unit = Decline::on_panic(|| {
            fault.filter(|it| !it.is_in_worker()).inspect(|it| it.strike());
            pipeline::optimize(&mut meta, target, &settings, None, |_, _, _| ())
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
        // A JVM that stands still, as in a long collection, is no reason to lose a method.
        let started = started + self.link.waited;
        let bounds = Bounds { started, seconds: options.compile_timeout, megabytes: options.compile_memory };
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
