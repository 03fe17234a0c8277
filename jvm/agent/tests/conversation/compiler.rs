//! A compiler that declines all but `Sample.hot`, and treats that as its script says.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::{process, thread};

use lanner_metadata::{Answer, Assumption, Body, Constant, Linked, MethodId, ObjectId, Question, Symbols};
use lanner_protocol::{
    Address, Caught, Channel, Code, DataConstant, DebugFrame, DebugInfo, DebugValue, FromAgent, FromCompiler, Location,
    Relocation, Site, SiteKind, Stub, ValueKind, receive, send,
};

pub fn play(script: &str) {
    if script == "exit" {
        return;
    }
    let (mut input, mut output) = (io::stdin(), io::stdout());
    let names = ["arrayBaseOffset:Int", "JVM_CONSTANT_Class", "UseJVMCICompiler", "JVMCIThreads", "ErrorFile", "None"];
    send(&mut output, &FromCompiler::Greeting { names: names.map(String::from).into() }).unwrap();
    let Ok(FromAgent::Welcome { values, .. }) = receive(&mut input) else { return eprintln!("no welcome") };
    assert_eq!(values, [Some(16), Some(7), Some(1), Some(2), None, None]);
    if script == "unfit" {
        return send(&mut output, &FromCompiler::Unfit { why: "unfit".into() }).unwrap();
    }

    let ((from_agent, to_compiler), (from_compiler, to_agent)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let path = |fd| format!("/proc/{}/fd/{fd}", process::id());
    let channel =
        Channel { to_compiler: path(to_compiler.as_raw_fd()), from_compiler: path(from_compiler.as_raw_fd()) };
    let stub = Stub { name: "stub".into(), code: Code { bytes: vec![RET], frame_size: 16, ..Code::default() } };
    let patience_ms = if script == "hang" { 2_000 } else { 30_000 };
    send(
        &mut output,
        &FromCompiler::Ready { stubs: vec![stub], channels: vec![channel], preloads: false, patience_ms },
    )
    .unwrap();

    let (mut session, script) = (Session { from_agent, to_agent, symbols: Symbols::default() }, script.to_owned());
    thread::spawn(move || {
        loop {
            session.serve(&script);
        }
    });
    let mut caught = Caught::default();
    loop {
        match receive(&mut input) {
            Ok(FromAgent::Caught(totals)) => caught = totals,
            Ok(FromAgent::Farewell { invalidated }) => break eprintln!("farewell: {} invalidated", invalidated.len()),
            _ => return,
        }
    }
    for kind in caught.kinds.iter().filter(|kind| !kind.is_expected) {
        eprintln!("{} fault while {}", kind.count, kind.activity);
    }
    send(&mut output, &FromCompiler::Goodbye { fault: None }).unwrap();
}

const RET: u8 = 0xc3;

struct Session {
    from_agent: PipeReader,
    to_agent: PipeWriter,
    symbols: Symbols,
}

impl Session {
    fn serve(&mut self, script: &str) {
        let (failure, is_fault) = match receive(&mut self.from_agent).unwrap() {
            FromAgent::Compile { request, symbols, .. } => {
                self.symbols = symbols;
                let body = self.body(request.method);
                match script {
                    _ if self.symbols.method_name(request.method) != "Sample.hot(I)I" => (Some("declined"), false),
                    "die" => process::exit(1),
                    "hang" => loop {
                        thread::park();
                    },
                    _ => {
                        let assumptions = self.examine(&body);
                        self.install(request.method, assumptions);
                        (None, false)
                    }
                }
            }
            FromAgent::Lost { timed_out, .. } => {
                eprintln!("lost: {timed_out}");
                (Some("lost"), true)
            }
            other => panic!("{other:?}"),
        };
        let done =
            FromCompiler::Done { failure: failure.map(String::from), may_retry: false, is_fault, outcome: vec![] };
        send(&mut self.to_agent, &done).unwrap();
    }

    fn exchange(&mut self, message: FromCompiler) -> FromAgent {
        send(&mut self.to_agent, &message).unwrap();
        receive(&mut self.from_agent).unwrap()
    }

    fn ask(&mut self, question: Question) -> (Answer, Vec<Assumption>) {
        let FromAgent::Reply(reply) = self.exchange(FromCompiler::Ask(question)) else { panic!("no reply") };
        self.symbols.classes.extend(reply.defined.classes);
        self.symbols.methods.extend(reply.defined.methods);
        self.symbols.objects.extend(reply.defined.objects);
        (reply.answer, reply.assumptions)
    }

    fn body(&mut self, method: MethodId) -> Body {
        let (Answer::Body(body), _) = self.ask(Question::Body(method)) else { panic!("no body") };
        body
    }

    fn static_final(&mut self, body: &Body, name: &str) -> ObjectId {
        let field = body.links.iter().find_map(|link| match &link.target {
            Linked::Field(field) if field.name == name => Some(field),
            _ => None,
        });
        let field = field.unwrap();
        let (object, holder, offset, kind) = (field.static_base.unwrap(), field.holder, field.offset, field.kind);
        match self.ask(Question::ReadField { object, holder, offset, kind }).0 {
            Answer::Constant(Constant::Object(object)) => object,
            other => panic!("{other:?}"),
        }
    }

    fn examine(&mut self, body: &Body) -> Vec<Assumption> {
        let calls = body.links.iter().filter_map(|link| match link.target {
            Linked::Method { method, receiver_check, appendix } => {
                Some((self.symbols.method(method).name.as_str(), receiver_check.is_some(), appendix.is_some()))
            }
            _ => None,
        });
        let expected = [
            ("invokeExact_MT", false, true),
            ("hashCode", false, false),
            ("linkToTargetMethod", false, true),
            ("length", false, false),
            ("sides", true, false),
        ];
        assert_eq!(calls.collect::<Vec<_>>(), expected);
        assert!(self.symbols.classes.iter().all(|class| class.name != "Sample$NeverLoaded"));

        let sites = &body.profile.sites;
        let successors = sites.iter().map(|site| site.successors.iter().map(|&n| n > 0).collect::<Vec<_>>());
        assert_eq!(
            successors.filter(|counts| !counts.is_empty()).collect::<Vec<_>>(),
            [&[true; 4][..], &[true, false, true]]
        );
        let cast = sites
            .iter()
            .find(|site| body.code[site.bci as usize] == lanner_metadata::bytecode::Opcode::CHECKCAST as u8)
            .unwrap();
        let square = cast.class_shares().first().map(|share| share.0).unwrap();
        assert_eq!(self.symbols.class(square).name, "Sample$Square");

        let array = self.static_final(body, "TABLE");
        assert_eq!(self.ask(Question::ReadElement { array, index: 0 }).0, Answer::Constant(Constant::Long(i64::MIN)));
        assert_eq!(self.ask(Question::ReadElement { array, index: 1 }).0, Answer::Unknown);
        assert_eq!(self.ask(Question::HandleTarget(array)).0, Answer::Unknown);
        assert_eq!(self.ask(Question::Body(MethodId(u32::MAX))).0, Answer::Unknown);
        let handle = self.static_final(body, "ABS");
        let (Answer::Method(form), _) = self.ask(Question::HandleTarget(handle)) else { panic!("no target") };
        self.body(form);

        let Some(&Linked::Class(shape)) = body.link(cast.bci) else { panic!("no class") };
        let (answer, assumptions) = self.ask(Question::UniqueSubtype(shape));
        assert_eq!((answer, assumptions.len()), (Answer::Class(square), 2));
        assumptions
    }

    fn install(&mut self, method: MethodId, assumptions: Vec<Assumption>) {
        let entry_barrier = [0x41, 0x81, 0x7f, 0, 0, 0, 0, 0]; // cmp dword ptr [r15], 0
        let result = [0xb8, 0xff, 0xff, 0xff, 0xff, RET]; // mov eax, -1
        let mark = |pc, name: &str| Site { pc, kind: SiteKind::Mark(name.into()) };
        let values = vec![
            DebugValue { kind: ValueKind::Float, location: Location::FloatRegister(15) },
            DebugValue { kind: ValueKind::Reference, location: Location::Object(ObjectId(0)) },
        ];
        let (during_call, rethrow) = (false, false);
        let frame = DebugFrame {
            method,
            bci: 0,
            during_call,
            rethrow,
            locals: 2,
            stack: 0,
            values,
            nested_locks: 0,
            lock_slot: None,
        };
        let holder = self.symbols.method(method).holder;
        let mut code = Code {
            // Nothing after the return ever runs.
            bytes: [&entry_barrier[..], &result, &[0; 34]].concat(),
            sites: vec![
                mark(0, "VERIFIED_ENTRY"),
                mark(0, "ENTRY_BARRIER_PATCH"),
                Site { pc: 16, kind: SiteKind::Poll(DebugInfo { frames: vec![frame], ..DebugInfo::default() }) },
                Site { pc: 18, kind: SiteKind::NullFault(20) },
                mark(20, "EXCEPTION_HANDLER_ENTRY"),
                mark(24, "DEOPT_HANDLER_ENTRY"),
            ],
            relocations: vec![
                Relocation { offset: 32, target: Address::Named("no such name".into()) },
                Relocation { offset: 40, target: Address::NarrowClass(holder) },
            ],
            data_size: 16,
            data: vec![DataConstant::Class(holder), DataConstant::Object(ObjectId(0))],
            frame_size: 16,
            methods: vec![method],
            assumptions,
            speculations: vec![u64::MAX],
            ..Code::default()
        };
        let reply = self.exchange(FromCompiler::Install(code.clone()));
        assert!(matches!(reply, FromAgent::Rejected { is_transient: false, .. }), "{reply:?}");
        code.relocations[0].target = Address::Named("stub".into());
        let reply = self.exchange(FromCompiler::Install(code));
        assert!(matches!(reply, FromAgent::Installed), "{reply:?}");
    }
}
