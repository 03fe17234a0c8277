//! Gets code for one request and installs it: from the cache, from the server, or from this thread's worker.

mod instrumentation;

use std::time::{Duration, Instant};

use lanner_above_c2::{Offer, Weight, expected_gains};
use lanner_cache::{Live, method_key};
use lanner_client::{Client, Feedback, Found, Redactor};
use lanner_driver::worker::{Bounds, Worker};
use lanner_driver::{Decline, Recording, Settings, code_digest, naps, pipeline};
use lanner_hotspot::Unit;
use lanner_metadata::{Assumption, Grounds, Metadata, Request, Symbols, Vm};
use lanner_optimizer::notes::Notes;
use lanner_profile::CounterLayout;
use lanner_protocol::{Code, FromAgent, FromCompiler};

use crate::channel::Channel;
#[cfg(feature = "faults")]
use crate::faults::FaultKind;
use crate::link::Link;
use crate::live_vm::LiveVm;
use crate::session::Session;
use crate::stats::{Compilation, Source};

pub struct Attempt<'a> {
    session: &'a Session,
    link: &'a mut Link,
    worker: &'a mut Worker,
    offer: Option<&'a Offer<'a>>,
    pub report: Compilation,
    /// These two are kept only with `--record`.
    pub recording: Option<Recording>,
    pub code_digest: Option<String>,
    pub expected_gains: Vec<String>,
    /// It is empty unless the code is instrumented.
    pub counters: CounterLayout,
    pub is_instrumented: bool,
}

/// Where a method's code is shared with later runs and other JVMs.
#[derive(Clone, Copy)]
struct Sharing<'a> {
    client: &'a Client,
    method_key: u64,
}

/// What the front end and the optimizer leave, whether or not they succeed.
struct Optimized {
    unit: Result<Unit, Decline>,
    notes: Notes,
    assumptions: Vec<Assumption>,
    recording: Recording,
    /// This is None if the code must not be shared.
    grounds: Option<Grounds>,
}

impl<'a> Attempt<'a> {
    pub fn new(channel: &'a mut Channel, report: Compilation, offer: Option<&'a Offer>) -> Attempt<'a> {
        let Channel { session, link, worker } = channel;
        let (recording, code_digest, expected_gains, counters, is_instrumented) = Default::default();
        Attempt {
            session,
            link,
            worker,
            offer,
            report,
            recording,
            code_digest,
            expected_gains,
            counters,
            is_instrumented,
        }
    }

    pub fn provide_code(&mut self, request: Request, symbols: Symbols) -> Result<(), Decline> {
        let is_slowed = self.offer.is_some_and(|offer| offer.wasted_share.is_some());
        let client = match &self.session.client {
            Some(client) if !is_slowed => client,
            _ => return self.compile(request, symbols, Feedback::default(), None),
        };
        let method_key = method_key(&symbols.stable_name(request.method), request.osr_bci);
        // Only HotSpot repeats a request, and only if it is not waiting for this one.
        let may_put_off = self.offer.is_none() && self.session.compiles_in_background;
        // The agent's table of symbols grows with validation's questions, and the compilation shares it.
        let mut live = Live::new(symbols);
        let lookup =
            Decline::on_panic(|| Ok(client.look_up(self.report.id, &request, &mut live, self.link, may_put_off)))?;
        self.report.round_trips = lookup.round_trips;
        if let Some(miss) = lookup.miss {
            self.report.cache_miss = Some(miss.cause);
            self.report.cache_miss_reason = Some(miss.text);
        }
        let result = match lookup.found {
            Found::Installed(reused) => {
                self.report.note_reuse(&reused);
                return Ok(());
            }
            Found::Later => return Err(Decline::PutOff),
            Found::Declined(decline) => Err(decline),
            Found::Nothing(feedback) => {
                self.compile(request, live.symbols, feedback, Some(Sharing { client, method_key }))
            }
        };
        if result.is_err() {
            client.abandon(method_key);
        }
        result
    }

    fn compile(
        &mut self,
        mut request: Request,
        symbols: Symbols,
        feedback: Feedback,
        mut sharing: Option<Sharing>,
    ) -> Result<(), Decline> {
        let started = Instant::now();
        let waited_before = self.link.waited();
        feedback.add_to(&mut request);
        let settings = self.settings(&request, &feedback);
        self.session.history.note_weight(&self.report.name, self.weight());
        #[cfg(feature = "faults")]
        if let Some(fault) = self.session.options.fault_in(&self.report.name) {
            Decline::on_panic(|| {
                fault.strike_in_compiler(self.link);
                Ok(())
            })?;
        }
        let Optimized { unit, notes, assumptions, recording, grounds } =
            naps::during(|| self.optimize_as_offered(request, symbols, settings, sharing.is_some()));
        self.is_instrumented = recording.settings.switches.is_instrumented;
        if !self.is_instrumented {
            self.session.history.note(&self.report.name, &recording.transcript.request, &assumptions);
        }
        if let Some(unshared) = sharing.take_if(|_| grounds.is_none()) {
            unshared.client.abandon(unshared.method_key);
        }
        // This comes before LLVM runs, so that a crash there leaves a recording.
        if self.session.options.record.is_some() {
            self.session.record(self.report.id, &recording);
            self.recording = Some(recording.clone());
        }

        let unit = unit?;
        self.counters = unit.counters.clone();
        self.report.inlined = unit.inlined.iter().map(|&method| unit.symbols.method_name(method)).collect();
        if let Some(Offer { called_by_c2: Some(called_by_c2), .. }) = self.offer {
            self.expected_gains = expected_gains(&unit, &notes, called_by_c2)?;
        }
        // Neither a JVM that stands still, as in a long collection, nor a lost server is a reason to lose a method.
        let time_spent = started.elapsed().saturating_sub(self.link.waited() - waited_before);

        if let Some(Sharing { client, method_key }) = sharing {
            if let Some(compiled) = client.compile_remotely(method_key, recording, self.link) {
                self.report.source = Source::Server;
                self.report.round_trips += 1;
                let (code, entry) = compiled?;
                self.install(Code { assumptions, ..code })?;
                if !self.is_instrumented {
                    client.store(self.report.id, entry);
                }
                return Ok(());
            }
            if self.session.options.strict && client.has_lost_server() {
                return Err(Decline::NoServer);
            }
        }
        let code = self.run_llvm(&unit, time_spent)?;
        let (Some(Sharing { client, .. }), Some(grounds), false) = (sharing, grounds, self.is_instrumented) else {
            return self.install(Code { assumptions, ..code });
        };
        self.install(Code { assumptions, ..code.clone() })?;
        client.store(self.report.id, naps::during(|| client.encode(&grounds, feedback.unfolded, code)));
        Ok(())
    }

    fn weight(&self) -> Weight {
        self.offer.map_or(Weight::Ordinary, |offer| offer.weight)
    }

    fn settings(&self, request: &Request, feedback: &Feedback) -> Settings {
        let method = &self.report.name;
        let mut settings = self.session.options.settings();
        settings.switches.distrust_call_sites = self.session.history.distrusts_call_sites(method, request);
        self.weight().apply(&mut settings.switches);
        settings.switches.wasted_share = self.offer.and_then(|offer| offer.wasted_share);
        settings.switches.unfolded = feedback.unfolded.clone();
        #[cfg(feature = "faults")]
        if let Some(FaultKind::Miscompile(miscompile)) = self.session.options.fault_in(method) {
            settings.switches.plant = Some(miscompile);
        }
        settings
    }

    fn optimize(&mut self, request: Request, symbols: Symbols, settings: Settings, is_shared: bool) -> Optimized {
        let session = self.session;
        let inlined_by_c2 = self.offer.map(|offer| offer.inlined_by_c2);
        let mut live_vm = LiveVm::new(self.link, session, &self.report.name, inlined_by_c2);
        // Code that is neither stored nor sent may fold every value.
        let mut redactor = None;
        let vm: &mut dyn Vm =
            if is_shared { redactor.insert(Redactor::new(&mut live_vm, symbols.clone())) } else { &mut live_vm };

        let mut meta = Metadata::new(vm, request, symbols);
        let mut notes = Notes::default();
        let wanted_notes = if self.offer.is_some() { Some(&mut notes) } else { None };
        let unit =
            Decline::on_panic(|| pipeline::optimize(&mut meta, &session.target, &settings, wanted_notes, |_, _, _| ()));
        let assumptions = meta.assumptions();
        let mut grounds = if is_shared { Some(meta.grounds()) } else { None };
        let recording = Recording::new(session.target.clone(), settings, meta.into_transcript());
        if redactor.is_some_and(|redactor| redactor.has_passed_private_value()) {
            grounds = None;
        }
        Optimized { unit, notes, assumptions, recording, grounds }
    }

    fn run_llvm(&mut self, unit: &Unit, time_spent: Duration) -> Result<Code, Decline> {
        let Session { options, target, .. } = self.session;
        let bounds = Bounds {
            started: Instant::now() - time_spent,
            seconds: options.deadline_seconds(),
            megabytes: options.compile_memory.min(self.offer.map_or(u32::MAX, |offer| offer.max_megabytes)),
        };
        #[cfg(feature = "faults")]
        if let Some(FaultKind::Process(fault)) = options.fault_in(&self.report.name) {
            return Err(self.worker.fail(target, fault, bounds));
        }
        self.worker.compile(target, unit, &[], bounds)
    }

    fn install(&mut self, code: Code) -> Result<(), Decline> {
        self.report.code_bytes = code.bytes.len();
        if self.recording.is_some() {
            self.code_digest = Some(code_digest(&code));
        }
        match self.link.exchange(&FromCompiler::Install(code)) {
            Ok(FromAgent::Installed) => Ok(()),
            Ok(FromAgent::Rejected { message, is_transient: true }) => Err(Decline::Outdated(one_line(&message))),
            // JVMCI tells this cause only in words.
            Ok(FromAgent::Rejected { message, .. }) if message.contains("code is too large") => {
                Err(Decline::TooLarge("its code is over -XX:JVMCINMethodSizeLimit".into()))
            }
            Ok(FromAgent::Rejected { message, .. }) => Err(Decline::Refused(one_line(&message))),
            _ => Err(Decline::agent_gone()),
        }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
