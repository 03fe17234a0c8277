//! Runs chosen passes on text IR.

use anyhow::{Result, anyhow, bail, ensure};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Function, Op, Type, text};
use lanner_metadata::Transcript;
use lanner_metadata::{Class, ClassId, Inlining, Metadata, Method, MethodId, Object, Recorded, Request, Symbols};
use lanner_optimizer::{Context, Pass};

use crate::{Decline, Recording, STACK_BYTES, logging};

const MAX_LINES: usize = 100_000;
/// Without a recording, this many classes, methods or objects can be named.
const MAX_SYMBOLS: usize = 0x10000;

/// A verified function, and what its class, method and object numbers stand for.
pub struct TextIr {
    function: Function,
    recording: Option<Recording>,
    /// This stands in for a recording's transcript, and answers nothing.
    blank: Transcript,
}

impl TextIr {
    pub fn read(source: &str, recording: Option<Recording>) -> Result<TextIr> {
        logging::start(None);
        ensure!(source.lines().count() <= MAX_LINES, "it has more than the limit of {MAX_LINES} lines");
        let function = text::parse(source)?;
        let code = || source.lines().filter_map(|line| line.split(';').next());
        ensure!(code().any(|line| !line.trim().is_empty()), "it has no blocks");
        verify(&function)?;

        // Words, not operations, so that this also covers the operations that are added later.
        let words = || code().flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_+".contains(c)));
        let count = |prefix| {
            let numbers = words().filter_map(|word| word.strip_prefix(prefix)?.parse::<u32>().ok());
            numbers.max().map_or(0, |highest| highest as usize + 1)
        };
        let counts = ['c', 'm', 'o'].map(count);
        let defined = recording.as_ref().map(|recording| &recording.transcript.symbols);
        let limits = defined
            .map_or([MAX_SYMBOLS; 3], |symbols| [symbols.classes.len(), symbols.methods.len(), symbols.objects.len()]);
        for ((prefix, count), limit) in ['c', 'm', 'o'].into_iter().zip(counts).zip(limits) {
            let whose = if defined.is_some() { "the recording's numbers are" } else { "numbers must be" };
            ensure!(count <= limit, "it names {prefix}{}, but {whose} below {limit}", count - 1);
        }
        Ok(TextIr { function, recording, blank: blank(counts) })
    }

    /// Verifies after each pass.
    pub fn run(mut self, passes: &[Pass]) -> Result<String, Decline> {
        let run = move || {
            let transcript = self.recording.as_ref().map_or(&self.blank, |recording| &recording.transcript);
            let support =
                self.recording.as_ref().map(|recording| recording.target.config.support()).unwrap_or_default();
            let settings = self.recording.as_ref().map(|recording| recording.settings.clone()).unwrap_or_default();
            let may_inline = |method: &str| settings.may_inline(method);
            let mut vm = Recorded::new(transcript);
            let mut meta = Metadata::new(&mut vm, transcript.request.clone(), transcript.symbols.clone());
            let mut cx = Context::new(&mut meta, &support, &settings.switches, &may_inline);
            for pass in passes {
                pass.run(&mut self.function, &mut cx);
                lanner_ir::verify(&self.function)
                    .map_err(|error| Decline::Crashed(format!("after {pass}: {error}")))?;
            }
            let names =
                self.recording.as_ref().map(|recording| recording.transcript.symbols.clone()).unwrap_or_default();
            Ok(text::print(&self.function, &names))
        };
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || Decline::on_panic(run));
            thread.expect("a thread starts").join().expect("it catches its panics")
        })
    }
}

/// The verifier takes for granted what only text can get wrong.
fn verify(f: &Function) -> Result<()> {
    for block in Cfg::new(f).order {
        for &value in f[block].params.iter().chain(&f[block].insts) {
            match (f[value].op, f[value].ty) {
                (Op::State(_), _) => {}
                (_, Type::State) => bail!("invalid IR in {block}: only `state` may give a state"),
                (Op::Param, Type::Void) => bail!("invalid IR in {block}: a parameter cannot be void"),
                _ => {}
            }
        }
    }
    let verified = Decline::on_panic(|| Ok(lanner_ir::verify(f)));
    Ok(verified.map_err(|error| anyhow!("it cannot be verified: {error}"))??)
}

/// Distinct symbols of which nothing is known. The classes are interfaces, so that none rules out another.
fn blank([classes, methods, objects]: [usize; 3]) -> Transcript {
    let class = |id| Class { name: format!("c{id}"), is_interface: true, is_initialized: true, ..Class::default() };
    let other = ClassId(classes as u32);
    let method = |id| Method {
        holder: other,
        name: format!("m{id}"),
        descriptor: "()V".into(),
        is_static: false,
        is_synchronized: false,
        is_statically_bound: false,
        is_intrinsic: false,
        is_caller_sensitive: false,
        uses_reserved_stack: false,
        inlining: Inlining::Forbidden,
        code_size: 0,
        max_locals: 0,
        max_stack: 0,
        result_class: None,
    };
    let symbols = Symbols {
        classes: (0..=classes).map(class).collect(),
        methods: (0..methods.max(1)).map(method).collect(),
        objects: vec![Object { class: other, length: None, mirror_of: None }; objects],
    };
    let request = Request { method: MethodId(0), osr_bci: None, failed_speculations: Vec::new(), missed_handlers: 0 };
    Transcript { request, symbols, exchanges: Vec::new() }
}
