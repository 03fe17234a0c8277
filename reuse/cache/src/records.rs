//! The facts that code rests on, cut from its compilation's transcript.
//!
//! Profiles, unused links and the symbols that only those mention are left out. Bytecode and primitive constants are
//! kept as digests.

use lanner_metadata::mentions::{Symbol, mentions};
use lanner_metadata::{
    Answer, Body, Class, ClassId, Constant, Field, Grounds, Linked, Method, MethodId, Object, Place, Question, Symbols,
    Used,
};
use lanner_protocol::Code;
use serde::{Deserialize, Serialize};

use crate::{Digest, digest};

/// The tables keep the compilation's ids, with None for a symbol that does not matter.
#[derive(Debug, Serialize, Deserialize)]
pub struct Records {
    pub root: MethodId,
    pub(crate) classes: Vec<Option<Class>>,
    pub(crate) methods: Vec<Option<Method>>,
    pub(crate) objects: Vec<Option<Object>>,
    /// A question is safe to ask once the facts before it hold.
    pub(crate) facts: Vec<Fact>,
    /// Where a profile showed each class, which is all that leads to some of them.
    pub(crate) sightings: Vec<(ClassId, Place)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Fact {
    pub question: Question,
    pub expected: Expected,
    /// A zero in its place means that it is not set yet.
    pub is_set_late: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Expected {
    /// The classes are those of the handlers, then those of the parameters.
    Outline {
        digest: Digest,
        classes: Vec<Option<ClassId>>,
    },
    Primitive(Digest),
    Answer(Answer),
}

pub(crate) fn outline_digest(body: &Body) -> Digest {
    let handlers: Vec<_> =
        body.handlers.iter().map(|handler| (handler.start, handler.end, handler.target, handler.catches_all)).collect();
    digest(&(&body.code, handlers))
}

pub(crate) fn as_constant(answer: &Answer) -> Option<Constant> {
    if let Answer::Constant(constant) | Answer::Link(Linked::Constant(constant)) = answer {
        Some(*constant)
    } else {
        None
    }
}

/// The verifier does not enforce a declared interface, so no code relies on one.
fn enforced(symbols: &Symbols, declared: Option<ClassId>) -> Option<ClassId> {
    declared.filter(|&class| !symbols.class(class).is_interface)
}

fn fact(symbols: &Symbols, question: Question, mut answer: Answer, is_set_late: bool) -> Fact {
    if let Answer::Field(field) | Answer::Link(Linked::Field(field)) = &mut answer {
        field.class = enforced(symbols, field.class);
    }
    let expected = match as_constant(&answer) {
        None | Some(Constant::Null | Constant::Object(_)) => Expected::Answer(answer),
        Some(primitive) => Expected::Primitive(digest(&primitive)),
    };
    Fact { question, expected, is_set_late }
}

impl Records {
    pub(crate) fn new(Grounds { request, symbols, answers }: &Grounds, code: &Code) -> Records {
        let (mut facts, mut sightings) = (Vec::new(), Vec::<(ClassId, Place)>::new());
        for Used { question, answer, is_set_late } in answers {
            let (&Question::Body(method), Answer::Body(body)) = (question, answer) else {
                facts.push(fact(symbols, question.clone(), answer.clone(), *is_set_late));
                continue;
            };
            let parameters = body.parameter_classes.iter().map(|&class| enforced(symbols, class));
            let classes = body.handlers.iter().map(|handler| handler.class).chain(parameters).collect();
            let expected = Expected::Outline { digest: outline_digest(body), classes };
            facts.push(Fact { question: Question::Outline(method), expected, is_set_late: false });
            facts.extend(body.links.iter().map(|link| {
                fact(symbols, Question::Link(Place { method, bci: link.bci }), Answer::Link(link.target.clone()), false)
            }));
            for site in &body.profile.sites {
                sightings.extend(site.classes.iter().map(|seen| (seen.class, Place { method, bci: site.bci })));
            }
        }

        let mut classes = vec![None; symbols.classes.len()];
        let (mut methods, mut objects) = (vec![None; symbols.methods.len()], vec![None; symbols.objects.len()]);
        let mut work = mentions(&(request.method, &facts, code));
        while let Some(symbol) = work.pop() {
            work.extend(match symbol {
                // The name of a hidden class holds an address.
                Symbol::Class(id) => keep(&mut classes[id.0 as usize], || Class {
                    name: symbols.class(id).stable_name().into(),
                    alias: None,
                    ..symbols.class(id).clone()
                }),
                Symbol::Method(id) => keep(&mut methods[id.0 as usize], || {
                    let method = symbols.method(id).clone();
                    Method { result_class: enforced(symbols, method.result_class), ..method }
                }),
                Symbol::Object(id) => keep(&mut objects[id.0 as usize], || symbols.object(id).clone()),
            });
        }
        sightings.retain(|sighting| classes[sighting.0.0 as usize].is_some());
        sightings.sort_by_key(|sighting| sighting.0);
        sightings.dedup_by_key(|sighting| sighting.0);
        Records { root: request.method, classes, methods, objects, facts, sightings }
    }

    pub(crate) fn class(&self, id: ClassId) -> Option<&Class> {
        self.classes.get(id.0 as usize)?.as_ref()
    }

    pub(crate) fn method(&self, id: MethodId) -> Option<&Method> {
        self.methods.get(id.0 as usize)?.as_ref()
    }

    pub(crate) fn class_name(&self, id: ClassId) -> &str {
        self.class(id).map_or("?", |class| &class.name)
    }

    /// The stable name.
    pub fn method_name(&self, id: MethodId) -> String {
        self.method(id).map_or("?".into(), |method| {
            format!("{}.{}{}", self.class_name(method.holder), method.name, method.descriptor)
        })
    }

    pub(crate) fn field_name(&self, holder: ClassId, offset: u32) -> String {
        let mut fields = self.facts.iter().filter_map(|fact| match &fact.expected {
            Expected::Answer(Answer::Field(field) | Answer::Link(Linked::Field(field))) => Some(field),
            _ => None,
        });
        let found: Option<&Field> = fields.find(|field| (field.holder, field.offset) == (holder, offset));
        format!("{}.{}", self.class_name(holder), found.map_or(format!("+{offset}"), |field| field.name.clone()))
    }
}

/// Returns what a symbol that is new to its table mentions.
fn keep<T: Serialize>(slot: &mut Option<T>, define: impl FnOnce() -> T) -> Vec<Symbol> {
    if slot.is_some() { Vec::new() } else { mentions(slot.insert(define())) }
}
