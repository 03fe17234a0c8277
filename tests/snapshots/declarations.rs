//! Turns a case's declarations into the symbols and the answers that a VM would give.

use std::collections::HashMap;

use lanner_metadata::{
    Answer, Assumption, Class, ClassId, Constant, Field, Inlining, Kind, Method, MethodId, Object, ObjectId, Question,
    Reply, Request, Symbols, Vm,
};
use lanner_profile::Speculation;

use crate::case::Case;
use crate::samples;

/// What a case with no recording has without declaring it.
const PREDECLARED: [&[&str]; 3] = [&["c0", "java.lang.Object"], &["c1", "Test"], &["m0", "Test.test", "static"]];
const OBJECT: ClassId = ClassId(0);

/// All that a pass can learn about the program. Any other question gets "unknown".
pub struct Program {
    pub request: Request,
    pub symbols: Symbols,
    replies: HashMap<Question, Reply>,
}

impl Vm for Program {
    fn ask(&mut self, question: &Question) -> Reply {
        self.replies.get(question).cloned().unwrap_or_else(Reply::unknown)
    }
}

impl Program {
    pub fn of(case: &Case) -> Program {
        let request =
            Request { method: MethodId(0), osr_bci: None, failed_speculations: Vec::new(), missed_handlers: 0 };
        let mut program = Program { request, symbols: Symbols::default(), replies: HashMap::new() };
        if let Some(sample) = case.recording() {
            program.load_recording(sample);
            program.check_numbering(case);
        } else {
            for words in PREDECLARED.iter().map(|words| words.to_vec()).chain(case.directives()) {
                program.declare_symbol(&words);
            }
        }
        for words in case.directives() {
            program.declare_fact(&words);
        }
        program
    }

    fn load_recording(&mut self, sample: &str) {
        let transcript = samples::load(sample).transcript;
        self.request = transcript.request;
        self.symbols = transcript.symbols;
        for exchange in transcript.exchanges {
            self.answer(exchange.question, exchange.answer, exchange.assumptions);
        }
    }

    /// Recording afresh may renumber the symbols, so the case must say by name what each of its numbers stands for.
    fn check_numbering(&self, case: &Case) {
        let symbols = &self.symbols;
        let method_name = |method: &Method| format!("{}.{}", symbols.class(method.holder).name, method.name);
        let mut names = Vec::new();
        names.extend(symbols.classes.iter().enumerate().map(|(id, class)| (format!("c{id}"), class.name.clone())));
        names.extend(symbols.methods.iter().enumerate().map(|(id, method)| (format!("m{id}"), method_name(method))));
        for (id, object) in symbols.objects.iter().enumerate() {
            names.push((format!("o{id}"), symbols.class(object.class).name.clone()));
        }

        for word in case.words().chain(case.without_obstacles().words()) {
            let Some((kind, _)) = split_symbol(word) else { continue };
            let declaration = case.directives().find(|words| words.len() == 2 && words[0] == word);
            let declared = declaration.unwrap_or_else(|| panic!("declare {word} as one of {names:?}"))[1];
            let namesakes = names.iter().filter(|(symbol, name)| symbol.starts_with(kind) && name == declared);
            let recorded: Vec<_> = namesakes.map(|(symbol, _)| symbol).collect();
            assert!(recorded == [word], "the case has {declared} as {word}, but the recording has it as {recorded:?}");
        }
    }

    fn declare_symbol(&mut self, words: &[&str]) {
        let [symbol, name, attributes @ ..] = words else { return };
        match split_symbol(symbol) {
            Some(("c", id)) => define(&mut self.symbols.classes, id, class(name, attributes)),
            Some(("m", id)) => self.declare_method(MethodId(id), name, attributes),
            Some((_, id)) => {
                let object = Object { class: self.class_named(name), length: None, mirror_of: None };
                define(&mut self.symbols.objects, id, object);
            }
            None => {}
        }
    }

    fn declare_method(&mut self, id: MethodId, full_name: &str, attributes: &[&str]) {
        let (holder, name) = full_name.rsplit_once('.').expect("a method's name is CLASS.NAME");
        let holder = self.class_named(holder);
        let mut method = Method {
            holder,
            name: name.into(),
            descriptor: "()V".into(),
            is_static: false,
            is_synchronized: false,
            is_statically_bound: false,
            is_intrinsic: false,
            is_caller_sensitive: false,
            uses_reserved_stack: false,
            inlining: Inlining::Forbidden,
            code_size: 100,
            max_locals: 8,
            max_stack: 8,
            result_class: None,
        };
        for &attribute in attributes {
            match attribute {
                "static" => method.is_static = true,
                "intrinsic" => method.is_intrinsic = true,
                "never_overridden" => {
                    let assumption = Assumption::ConcreteMethod { method: id, context: holder, implementation: id };
                    let question = Question::UniqueMethod { method: id, receiver: holder };
                    self.answer(question, Answer::Method(id), vec![assumption]);
                }
                descriptor if descriptor.starts_with('(') => method.descriptor = descriptor.into(),
                _ => panic!("a method cannot be `{attribute}`"),
            }
        }
        define(&mut self.symbols.methods, id.0, method);
    }

    fn declare_fact(&mut self, words: &[&str]) {
        match *words {
            ["failed", reason, "at", bci] => {
                let root = self.symbols.stable_name(self.request.method);
                let speculation = Speculation::new(&root, bci.parse().unwrap(), reason.parse().unwrap());
                self.request.failed_speculations.push(speculation);
            }
            ["field", class, name, "at", offset] => {
                let holder = ClassId(number(class));
                let field = int_field(holder, name, offset.parse().unwrap());
                self.answer(Question::FindField { class: holder, name: name.into() }, Answer::Field(field), Vec::new());
            }
            ["value", object, "at", offset, "is", value] => {
                let object = ObjectId(number(object));
                let holder = self.symbols.object(object).class;
                let question = Question::ReadField { object, holder, offset: offset.parse().unwrap(), kind: Kind::Int };
                self.answer(question, Answer::Constant(Constant::Int(value.parse().unwrap())), Vec::new());
            }
            // `Case` reads these.
            ["refused:", _, ..] | ["recording", _] | ["twice"] => {}
            [symbol, _, ..] if split_symbol(symbol).is_some() => {}
            _ => panic!("`{}` is not a declaration", words.join(" ")),
        }
    }

    fn answer(&mut self, question: Question, answer: Answer, assumptions: Vec<Assumption>) {
        self.replies.insert(question, Reply { answer, assumptions, defined: Symbols::default() });
    }

    fn class_named(&self, name: &str) -> ClassId {
        let index = self.symbols.classes.iter().position(|class| class.name == name);
        ClassId(index.unwrap_or_else(|| panic!("the class {name} is not declared")) as u32)
    }
}

fn class(name: &str, attributes: &[&str]) -> Class {
    let mut class = Class {
        name: name.into(),
        superclass: if name == "java.lang.Object" { None } else { Some(OBJECT) },
        is_initialized: true,
        instance_size: Some(24),
        ..Class::default()
    };
    match *attributes {
        [] => {}
        ["extends", superclass] => class.superclass = Some(ClassId(number(superclass))),
        ["finalizable"] => class.has_finalizer = true,
        ["interface"] => {
            class.is_interface = true;
            class.superclass = None;
        }
        ["array_of", element] if split_symbol(element).is_some() => {
            class.element = Some(Kind::Reference);
            class.element_class = Some(ClassId(number(element)));
        }
        ["array_of", kind] => class.element = Some(kind.parse().unwrap()),
        _ => panic!("a class cannot be `{}`", attributes.join(" ")),
    }
    class
}

fn int_field(holder: ClassId, name: &str, offset: u32) -> Field {
    Field {
        holder,
        name: name.into(),
        kind: Kind::Int,
        offset,
        static_base: None,
        class: None,
        is_volatile: false,
        is_final: false,
        is_stable: false,
        is_rewritten: false,
    }
}

fn define<T>(table: &mut Vec<T>, id: u32, symbol: T) {
    assert_eq!(id as usize, table.len(), "symbols must be declared in the order of their numbers");
    table.push(symbol);
}

/// Splits `c2`, `m2` or `o2` into its letter and its number.
fn split_symbol(word: &str) -> Option<(&str, u32)> {
    let (kind, digits) = word.split_at_checked(1)?;
    if !["c", "m", "o"].contains(&kind) {
        return None;
    }
    Some((kind, digits.parse().ok()?))
}

fn number(symbol: &str) -> u32 {
    let (_, id) = split_symbol(symbol).unwrap_or_else(|| panic!("`{symbol}` is not a symbol"));
    id
}
