//! Asks an entry's questions again in another JVM.
//!
//! The answers must agree, and the entry's symbols must map one to one onto the JVM's, since code may rely on two of
//! them being the same or different. No question loads or initializes a class.

mod symbols;

use hashbrown::HashMap;
use lanner_metadata::{Answer, Assumption, ClassId, Constant, Field, Linked, MethodId, ObjectId, Place, Question};
use lanner_protocol::{Code, Reuse};

use self::symbols::Mapping;
use crate::records::{Expected, Fact, as_constant, outline_digest};
use crate::{Cause, Live, Miss, Oracle, Records, digest};

/// The proof that an entry's code is right for a JVM.
pub struct Valid {
    /// In the JVM's ids.
    pub root: MethodId,
    reuse: Reuse,
}

impl Valid {
    /// In the JVM's ids: the root and all that it inlines.
    pub fn methods(&self, code: &Code) -> Vec<MethodId> {
        code.methods.iter().filter_map(|id| *self.reuse.methods.get(id.0 as usize)?).collect()
    }

    pub fn apply(self, code: Code) -> Reuse {
        Reuse { code: Code { assumptions: self.reuse.code.assumptions, ..code }, ..self.reuse }
    }
}

/// With no `root`, it looks for the method by its name.
pub fn validate(
    records: &Records,
    root: Option<MethodId>,
    live: &mut Live,
    jvm: &mut dyn Oracle,
) -> Result<Valid, Miss> {
    let mut validator = Validator {
        records,
        live,
        jvm,
        classes: Mapping::new(records.classes.len()),
        methods: Mapping::new(records.methods.len()),
        objects: Mapping::new(records.objects.len()),
        origins: HashMap::new(),
        assumptions: Vec::new(),
        latest: None,
    };
    let root = validator.run(root).map_err(|miss| Miss { blocker: validator.latest.take().map(Box::new), ..miss })?;
    let Validator { classes, methods, objects, assumptions, .. } = validator;
    let (classes, methods, objects) = (classes.table(ClassId), methods.table(MethodId), objects.table(ObjectId));
    Ok(Valid { root, reuse: Reuse { code: Code { assumptions, ..Code::default() }, classes, methods, objects } })
}

type Checked<T = ()> = Result<T, Miss>;

struct Validator<'a> {
    records: &'a Records,
    live: &'a mut Live,
    jvm: &'a mut dyn Oracle,
    classes: Mapping,
    methods: Mapping,
    objects: Mapping,
    /// The field that each constant object was read from.
    origins: HashMap<ObjectId, (ClassId, u32)>,
    assumptions: Vec<Assumption>,
    /// The question whose answer is being checked.
    latest: Option<Question>,
}

fn not_ready(text: String) -> Miss {
    Miss::new(Cause::NotReady, text)
}

impl Validator<'_> {
    fn run(&mut self, root: Option<MethodId>) -> Checked<MethodId> {
        let records = self.records;
        let root = root.map_or_else(|| self.find_root(), Ok)?;
        self.method(records.root, root)?;
        for (index, fact) in records.facts.iter().enumerate() {
            self.check(fact)?;
            if let Question::Outline(_) = fact.question {
                let links =
                    records.facts[index + 1..].iter().take_while(|link| matches!(link.question, Question::Link(_)));
                let questions = links.map(|link| self.translate(&link.question)).collect::<Checked<_>>()?;
                self.learn(questions)?;
            }
        }
        // Code may test for a class that no question mentions.
        for &(class, _) in &records.sightings {
            self.live_class(class)?;
        }
        let is_complete = self.classes.covers(&records.classes)
            && self.methods.covers(&records.methods)
            && self.objects.covers(&records.objects);
        if is_complete { Ok(root) } else { Err(Miss::damaged("no record leads to one of its symbols")) }
    }

    fn find_root(&mut self) -> Checked<MethodId> {
        let root = self.records.method(self.records.root).ok_or_else(symbols::undefined)?;
        let (class, name, descriptor) = (self.live_class(root.holder)?, root.name.clone(), root.descriptor.clone());
        match self.ask(Question::DeclaredMethod { class, name, descriptor })? {
            Answer::Method(method) => Ok(method),
            _ => Err(not_ready(format!("{} is not linked", self.records.method_name(self.records.root)))),
        }
    }

    fn learn(&mut self, questions: Vec<Question>) -> Checked {
        self.live.learn(self.jvm, questions).map_err(|error| Miss::new(Cause::Rejected, error.to_string()))
    }

    fn ask(&mut self, question: Question) -> Checked<Answer> {
        if self.live.get(&question).is_none() {
            self.learn(vec![question.clone()])?;
        }
        let (answer, assumptions) = self.live.get(&question).cloned().unwrap_or((Answer::Unknown, Vec::new()));
        for assumption in assumptions {
            if !self.assumptions.contains(&assumption) {
                self.assumptions.push(assumption);
            }
        }
        self.latest = Some(question);
        Ok(answer)
    }

    /// Into the JVM's ids.
    fn translate(&mut self, question: &Question) -> Checked<Question> {
        use Question::*;
        Ok(match *question {
            Outline(method) => Outline(self.live_method(method)?),
            Link(Place { method, bci }) => Link(Place { method: self.live_method(method)?, bci }),
            IsSubtype { class, of } => IsSubtype { class: self.live_class(class)?, of: self.live_class(of)? },
            Select { method, receiver, caller } => Select {
                method: self.live_method(method)?,
                receiver: self.live_class(receiver)?,
                caller: self.live_class(caller)?,
            },
            UniqueMethod { method, receiver } => {
                UniqueMethod { method: self.live_method(method)?, receiver: self.live_class(receiver)? }
            }
            UniqueSubtype(class) => UniqueSubtype(self.live_class(class)?),
            HasNoFinalizableSubclass(class) => HasNoFinalizableSubclass(self.live_class(class)?),
            FindField { class, ref name } => FindField { class: self.live_class(class)?, name: name.clone() },
            ReadField { object, holder, offset, kind } => {
                ReadField { object: self.live_object(object)?, holder: self.live_class(holder)?, offset, kind }
            }
            ReadElement { array, index } => ReadElement { array: self.live_object(array)?, index },
            ArrayLength(array) => ArrayLength(self.live_object(array)?),
            CallSiteTarget(site) => CallSiteTarget(self.live_object(site)?),
            HandleTarget(handle) => HandleTarget(self.live_object(handle)?),
            MemberTarget(member) => MemberTarget(self.live_object(member)?),
            Mirror(class) => Mirror(self.live_class(class)?),
            ArrayOf(class) => ArrayOf(self.live_class(class)?),
            NthField { class, index } => NthField { class: self.live_class(class)?, index },
            JdkClass(_) | PreallocatedException(_) => question.clone(),
            Body(_)
            | CompiledSize(_)
            | IsHotInC2(_)
            | PastProfile(_)
            | ContextProfile { .. }
            | ClassesByHeader(_)
            | HoldsLiteral { .. }
            | HoldsUnsafeOffset { .. }
            | IsInitialized(_)
            | ResultClass(_)
            | LoadedClass { .. }
            | DeclaredMethod { .. } => return Err(Miss::damaged("a record is no fact")),
        })
    }

    fn check(&mut self, fact: &Fact) -> Checked {
        let question = self.translate(&fact.question)?;
        let answer = self.ask(question.clone())?;
        let origin = match fact.question {
            Question::ReadField { holder, offset, .. } => Some((holder, offset)),
            Question::ReadElement { array, .. } | Question::ArrayLength(array) => self.origins.get(&array).copied(),
            _ => None,
        };
        if let (Some(field), &Expected::Answer(Answer::Constant(Constant::Object(object)))) = (origin, &fact.expected) {
            self.origins.entry(object).or_insert(field);
        }
        let is_unset = fact.is_set_late && as_constant(&answer).is_some_and(Constant::is_zero);
        let agrees = match (&fact.expected, &answer) {
            (_, Answer::Unknown) => Ok(false),
            (Expected::Outline { digest, classes }, Answer::Body(body)) if *digest == outline_digest(body) => {
                let now =
                    body.handlers.iter().map(|handler| handler.class).chain(body.parameter_classes.iter().copied());
                classes.iter().zip(now).try_for_each(|(&was, is)| self.declared(was, is, &question)).map(|()| true)
            }
            (Expected::Outline { .. }, _) => Ok(false),
            (Expected::Primitive(was), _) => Ok(as_constant(&answer).is_some_and(|constant| digest(&constant) == *was)),
            (Expected::Answer(was), _) => self.answer(was, &answer, &question),
        };
        match agrees {
            Ok(true) => return Ok(()),
            Err(miss) if origin.is_none() || matches!(miss.cause, Cause::NotReady | Cause::Layout) => return Err(miss),
            _ => self.latest = Some(question),
        }
        Err(self.explain(&fact.question, origin, is_unset || answer == Answer::Unknown))
    }

    fn explain(&self, question: &Question, origin: Option<(ClassId, u32)>, is_early: bool) -> Miss {
        let records = self.records;
        let (class, method) = (|id| records.class_name(id), |id| records.method_name(id));
        if let Some((holder, offset)) = origin {
            let name = records.field_name(holder, offset);
            let field = Some((class(holder).into(), offset));
            let changed = Miss { field, ..Miss::new(Cause::Constant, format!("{name} has another value")) };
            return if is_early { not_ready(format!("{name} is not set")) } else { changed };
        }
        let (cause, text) = match *question {
            Question::UniqueMethod { method: id, receiver } => {
                (Cause::Hierarchy, format!("{} has other implementations under {}", method(id), class(receiver)))
            }
            Question::UniqueSubtype(id) | Question::HasNoFinalizableSubclass(id) => {
                (Cause::Hierarchy, format!("{} has other subclasses", class(id)))
            }
            Question::Outline(id) if is_early => (Cause::NotReady, format!("{} is not linked", method(id))),
            Question::Outline(id) => (Cause::Bytecode, format!("the bytecode of {} has changed", method(id))),
            Question::Link(Place { method: id, bci }) if is_early => {
                (Cause::NotReady, format!("bytecode {bci} of {} has not run", method(id)))
            }
            Question::Link(Place { method: id, bci }) => {
                (Cause::Bytecode, format!("bytecode {bci} of {} has another operand", method(id)))
            }
            Question::FindField { class: id, .. } | Question::NthField { class: id, .. } => {
                (Cause::Layout, format!("{} has other fields", class(id)))
            }
            Question::Select { receiver, .. } if is_early => {
                (Cause::NotReady, format!("{} is not linked", class(receiver)))
            }
            Question::Select { receiver: id, .. } | Question::IsSubtype { class: id, .. } => {
                (Cause::Hierarchy, format!("{} has other supertypes or overrides", class(id)))
            }
            _ if is_early => (Cause::NotReady, "a method handle or a class of the JDK is not set up".into()),
            _ => (Cause::Constant, "a call site or method handle has another target".into()),
        };
        Miss::new(cause, text)
    }

    /// False if they differ in a way for which the question has the better words.
    fn answer(&mut self, was: &Answer, is: &Answer, question: &Question) -> Checked<bool> {
        match (was, is) {
            (Answer::Flag(was), Answer::Flag(is)) => Ok(was == is),
            (&Answer::Class(was), &Answer::Class(is))
            | (&Answer::Link(Linked::Class(was)), &Answer::Link(Linked::Class(is))) => {
                let is_named_alike = self.records.class_name(was) == self.live.symbols.class(is).stable_name();
                if is_named_alike { self.class(was, is).map(|()| true) } else { Ok(false) }
            }
            (&Answer::Method(was), &Answer::Method(is)) => self.named_method(was, is),
            (Answer::Field(was), Answer::Field(is))
            | (Answer::Link(Linked::Field(was)), Answer::Link(Linked::Field(is))) => self.field(was, is, question),
            (
                &Answer::Link(Linked::Method { method, receiver_check, appendix }),
                &Answer::Link(Linked::Method { method: callee, receiver_check: check, appendix: extra }),
            ) => Ok(self.named_method(method, callee)?
                && self.both(receiver_check, check, Self::class)?
                && self.both(appendix, extra, Self::object)?),
            _ => match (as_constant(was), as_constant(is)) {
                (Some(Constant::Object(was)), Some(Constant::Object(is))) => self.object(was, is).map(|()| true),
                pair => Ok(pair == (Some(Constant::Null), Some(Constant::Null))),
            },
        }
    }

    fn named_method(&mut self, was: MethodId, is: MethodId) -> Checked<bool> {
        let is_named_alike = self.records.method_name(was) == self.live.symbols.stable_name(is);
        if is_named_alike { self.method(was, is).map(|()| true) } else { Ok(false) }
    }

    fn field(&mut self, was: &Field, is: &Field, question: &Question) -> Checked<bool> {
        if was.name != is.name {
            return Ok(false);
        }
        self.class(was.holder, is.holder)?;
        let shape = |field: &Field| {
            (field.kind, field.offset, field.is_volatile, field.is_final, field.is_stable, field.is_rewritten)
        };
        if shape(was) != shape(is) {
            let name = self.records.class_name(was.holder);
            return Err(Miss::new(Cause::Layout, format!("the field {name}.{} has moved or changed", was.name)));
        }
        self.declared(was.class, is.class, question)?;
        self.both(was.static_base, is.static_base, Self::object)
    }
}
