//! One compilation's view of the program: each question is asked once, and kept.

use std::ops::Deref;
use std::rc::Rc;

use hashbrown::HashMap;
use lanner_profile::{InliningContext, Profile, Reason, Speculation};

use crate::transcript::Exchange;
use crate::{
    Answer, Assumption, Body, ClassId, Constant, Field, Kind, MethodId, ObjectId, Question, Request, Symbols,
    Transcript, Vm,
};

pub struct Metadata<'a> {
    vm: &'a mut dyn Vm,
    transcript: Transcript,
    asked: HashMap<Question, usize>,
    bodies: HashMap<MethodId, Option<Rc<Body>>>,
    /// Of each exchange that read from the heap: whether a zero was never folded.
    reads_stable: HashMap<usize, bool>,
    never_speculates: bool,
}

/// All that a compilation's code may rest on.
pub struct Grounds {
    pub request: Request,
    pub symbols: Symbols,
    /// In the order of asking. A body has only the links that were used.
    pub answers: Vec<Used>,
}

pub struct Used {
    pub question: Question,
    pub answer: Answer,
    /// It is a value that starts as zero, and is set later.
    pub is_set_late: bool,
}

impl Deref for Metadata<'_> {
    type Target = Symbols;

    fn deref(&self) -> &Symbols {
        &self.transcript.symbols
    }
}

impl<'a> Metadata<'a> {
    pub fn new(vm: &'a mut dyn Vm, request: Request, symbols: Symbols) -> Self {
        let transcript = Transcript { request, symbols, exchanges: Vec::new() };
        let (asked, bodies, reads_stable) = Default::default();
        Metadata { vm, transcript, asked, bodies, reads_stable, never_speculates: false }
    }

    /// For a runtime with no interpreter to fall back on.
    pub fn without_speculation(self) -> Self {
        Metadata { never_speculates: true, ..self }
    }

    pub fn request(&self) -> &Request {
        &self.transcript.request
    }

    pub fn into_transcript(self) -> Transcript {
        self.transcript
    }

    /// What the answers so far rest on. So ask an assuming question only to act on its answer.
    pub fn assumptions(&self) -> Vec<Assumption> {
        let mut all = Vec::new();
        for assumption in self.transcript.exchanges.iter().flat_map(|exchange| &exchange.assumptions) {
            if !all.contains(assumption) {
                all.push(assumption.clone());
            }
        }
        all
    }

    pub fn grounds(&self) -> Grounds {
        let used = self.transcript.exchanges.iter().enumerate().filter_map(|(index, exchange)| {
            let is_set_late = self.reads_stable.get(&index) == Some(&true);
            let answer = match (&exchange.question, &exchange.answer) {
                (_, Answer::Unknown) => return None,
                (_, Answer::Constant(constant)) if is_set_late && constant.is_zero() => return None,
                (Question::CompiledSize(_) | Question::IsHotInC2(_) | Question::PastProfile(_), _) => return None,
                (Question::ContextProfile { .. }, _) => return None,
                (Question::HasNoFinalizableSubclass(_), Answer::Flag(false)) => return None,
                (Question::Body(method), _) => Answer::Body(self.bodies.get(method)?.as_ref()?.without_unused_links()),
                (_, answer) => answer.clone(),
            };
            Some(Used { question: exchange.question.clone(), answer, is_set_late })
        });
        Grounds { request: self.request().clone(), symbols: Symbols::clone(self), answers: used.collect() }
    }

    /// False if this guess already failed in an earlier compilation of the same root, or in the VM's own code.
    pub fn may_speculate(&self, method: MethodId, bci: u32, reason: Reason) -> bool {
        if let Some(Some(body)) = self.bodies.get(&method)
            && body.profile.has_lost(bci, reason)
        {
            return false;
        }
        let failures = self.request().failures_of(reason);
        if self.never_speculates || failures >= reason.max_failures() {
            return false;
        }
        let speculation = || Speculation::new(&self.stable_name(method), bci, reason);
        failures == 0 || !self.request().failed_speculations.contains(&speculation())
    }

    fn ask(&mut self, question: Question) -> &Answer {
        let index = *self.asked.entry(question).or_insert_with_key(|question| {
            let reply = self.vm.ask(question);
            self.transcript.symbols.extend(reply.defined);
            let exchange =
                Exchange { question: question.clone(), answer: reply.answer, assumptions: reply.assumptions };
            self.transcript.exchanges.push(exchange);
            self.transcript.exchanges.len() - 1
        });
        &self.transcript.exchanges[index].answer
    }

    fn ask_flag(&mut self, question: Question) -> Option<bool> {
        if let Answer::Flag(flag) = self.ask(question) { Some(*flag) } else { None }
    }

    fn ask_class(&mut self, question: Question) -> Option<ClassId> {
        if let Answer::Class(class) = self.ask(question) { Some(*class) } else { None }
    }

    fn ask_method(&mut self, question: Question) -> Option<MethodId> {
        if let Answer::Method(method) = self.ask(question) { Some(*method) } else { None }
    }

    fn ask_constant(&mut self, question: Question) -> Option<Constant> {
        if let Answer::Constant(constant) = self.ask(question) { Some(*constant) } else { None }
    }

    pub fn body(&mut self, method: MethodId) -> Option<Rc<Body>> {
        if let Some(known) = self.bodies.get(&method) {
            return known.clone();
        }
        let body = if let Answer::Body(body) = self.ask(Question::Body(method)) { Some(body.clone()) } else { None };
        let body = body.map(|mut body| {
            if let Answer::Profile(past) = self.ask(Question::PastProfile(self.stable_name(method))) {
                body.profile.add(past);
            }
            Rc::new(body)
        });
        self.bodies.insert(method, body.clone());
        body
    }

    pub fn context_profile(&mut self, context: InliningContext, method: MethodId) -> Option<Rc<Profile<ClassId>>> {
        match self.ask(Question::ContextProfile { context, method }) {
            Answer::Profile(profile) => Some(Rc::new(profile.clone())),
            _ => None,
        }
    }

    pub fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Option<bool> {
        let target = self.class(of);
        if class == of || self.is_object(of) {
            return Some(true);
        }
        if target.is_interface || target.element_class.is_some() {
            return self.ask_flag(Question::IsSubtype { class, of });
        }
        Some(self.ancestors(class).any(|ancestor| ancestor == of))
    }

    /// The class itself, then its superclasses.
    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.class(class).superclass)
    }

    pub fn is_object(&self, class: ClassId) -> bool {
        let class = self.class(class);
        class.superclass.is_none() && !class.is_interface
    }

    /// Whether the verifier enforces this declared type. It does not for interfaces, nor for arrays of them.
    pub fn is_verified_type(&self, class: ClassId) -> bool {
        std::iter::successors(Some(class), |&class| self.class(class).element_class)
            .all(|class| !self.class(class).is_interface)
    }

    pub fn select(&mut self, method: MethodId, receiver: ClassId, caller: ClassId) -> Option<MethodId> {
        self.ask_method(Question::Select { method, receiver, caller })
    }

    pub fn assume_unique_method(&mut self, method: MethodId, receiver: ClassId) -> Option<MethodId> {
        self.ask_method(Question::UniqueMethod { method, receiver })
    }

    pub fn assume_unique_subtype(&mut self, class: ClassId) -> Option<ClassId> {
        self.ask_class(Question::UniqueSubtype(class))
    }

    pub fn assume_no_finalizable_subclass(&mut self, class: ClassId) -> bool {
        self.ask_flag(Question::HasNoFinalizableSubclass(class)) == Some(true)
    }

    pub fn assume_call_site_target(&mut self, site: ObjectId) -> Option<Constant> {
        self.ask_constant(Question::CallSiteTarget(site))
    }

    pub fn find_field(&mut self, class: ClassId, name: &str) -> Option<Field> {
        let question = Question::FindField { class, name: name.into() };
        if let Answer::Field(field) = self.ask(question) { Some(field.clone()) } else { None }
    }

    /// None if there are more than `most`.
    pub fn instance_fields(&mut self, class: ClassId, most: u32) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        for index in 0..=most {
            match self.ask(Question::NthField { class, index }) {
                Answer::Field(field) => fields.push(field.clone()),
                answer => return (*answer == Answer::Flag(false)).then_some(fields),
            }
        }
        None
    }

    /// A field that is stable but not final counts only once it is not zero.
    pub fn read_field(
        &mut self,
        object: ObjectId,
        holder: ClassId,
        offset: u32,
        kind: Kind,
        is_final: bool,
    ) -> Option<Constant> {
        self.read(Question::ReadField { object, holder, offset, kind }, is_final)
    }

    /// Of a stable array.
    pub fn read_element(&mut self, array: ObjectId, index: u32) -> Option<Constant> {
        self.read(Question::ReadElement { array, index }, false)
    }

    /// Of an array that never changes, so that a zero counts too.
    pub fn read_fixed_element(&mut self, array: ObjectId, index: u32) -> Option<Constant> {
        self.read(Question::ReadElement { array, index }, true)
    }

    pub fn array_length(&mut self, array: ObjectId) -> Option<i32> {
        if let Some(length) = self.object(array).length {
            return length.try_into().ok();
        }
        let answer = self.ask_constant(Question::ArrayLength(array));
        if let Some(Constant::Int(length)) = answer { Some(length) } else { None }
    }

    fn read(&mut self, question: Question, may_be_zero: bool) -> Option<Constant> {
        let constant = self.ask_constant(question.clone());
        *self.reads_stable.entry(self.asked[&question]).or_insert(true) &= !may_be_zero;
        constant.filter(|constant| may_be_zero || !constant.is_zero())
    }

    pub fn handle_target(&mut self, handle: ObjectId) -> Option<MethodId> {
        self.ask_method(Question::HandleTarget(handle))
    }

    pub fn member_target(&mut self, member: ObjectId) -> Option<MethodId> {
        self.ask_method(Question::MemberTarget(member))
    }

    pub fn mirror(&mut self, class: ClassId) -> Option<Constant> {
        self.ask_constant(Question::Mirror(class))
    }

    pub fn jdk_class(&mut self, name: &str) -> Option<ClassId> {
        self.ask_class(Question::JdkClass(name.into()))
    }

    /// By its simple name.
    pub fn preallocated_exception(&mut self, class: &str) -> Option<Constant> {
        self.ask_constant(Question::PreallocatedException(class.into()))
    }

    pub fn compiled_size(&mut self, method: MethodId) -> Option<i32> {
        let answer = self.ask_constant(Question::CompiledSize(self.method_name(method)));
        if let Some(Constant::Int(bytes)) = answer { Some(bytes) } else { None }
    }

    pub fn is_hot_in_c2(&mut self, method: MethodId) -> bool {
        matches!(self.ask_constant(Question::IsHotInC2(self.method_name(method))), Some(Constant::Int(1)))
    }
}
