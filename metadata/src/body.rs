//! A method's bytecode, with everything that parsing it will ask about.

use std::sync::atomic::{AtomicBool, Ordering};

use lanner_profile::Profile;
use serde::{Deserialize, Serialize};

use crate::{ClassId, Constant, Kind, MethodId, ObjectId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Pool indices in it mean nothing, and a JVM gives zeros; `links` stands for the pool.
    pub code: Vec<u8>,
    pub handlers: Vec<Handler>,
    pub lines: Vec<Line>,
    /// In order of `bci`. A bytecode that is not resolved yet has none.
    pub links: Vec<Link>,
    /// The `bci` of each link whose constant a bootstrap method computed, and so is no literal.
    #[serde(default)]
    pub dynamic_constants: Vec<u32>,
    /// The declared class of each parameter, receiver included, where it is a loaded class.
    pub parameter_classes: Vec<Option<ClassId>>,
    pub profile: Profile<ClassId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    pub catches_all: bool,
    /// None if it catches all, or its class is not loaded.
    pub class: Option<ClassId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub bci: u32,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub bci: u32,
    pub target: Linked,
    #[serde(skip)]
    is_used: Flag,
}

/// No part of the value that holds it.
#[derive(Debug, Default)]
struct Flag(AtomicBool);

impl Clone for Flag {
    fn clone(&self) -> Flag {
        Flag::default()
    }
}

impl PartialEq for Flag {
    fn eq(&self, _: &Flag) -> bool {
        true
    }
}

impl Link {
    pub fn new(bci: u32, target: Linked) -> Link {
        Link { bci, target, is_used: Flag::default() }
    }
}

/// What a bytecode's operand resolved to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Linked {
    /// For `newarray` and `anewarray` this is the array's class.
    Class(ClassId),
    Field(Field),
    Method {
        method: MethodId,
        /// An interface that the receiver must implement, which the verifier does not check.
        receiver_check: Option<ClassId>,
        /// The extra last argument of an `invokedynamic` or method handle call.
        appendix: Option<ObjectId>,
    },
    Constant(Constant),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub holder: ClassId,
    pub name: String,
    pub kind: Kind,
    pub offset: u32,
    /// For a static field, the object that holds it.
    pub static_base: Option<ObjectId>,
    /// The declared class, if loaded.
    pub class: Option<ClassId>,
    pub is_volatile: bool,
    pub is_final: bool,
    pub is_stable: bool,
    /// It is final, yet its class writes it outside its initializers. It is false for an instance field that
    /// reflection may write, since nothing rests on such a field.
    #[serde(default)]
    pub is_rewritten: bool,
}

impl Body {
    /// The compiler must take links from here, since cached code is validated by those that were taken.
    pub fn link(&self, bci: u32) -> Option<&Linked> {
        let link = &self.links[self.links.binary_search_by_key(&bci, |link| link.bci).ok()?];
        link.is_used.0.store(true, Ordering::Relaxed);
        Some(&link.target)
    }

    pub(crate) fn without_unused_links(&self) -> Body {
        let links = self.links.iter().filter(|link| link.is_used.0.load(Ordering::Relaxed)).cloned().collect();
        Body { links, ..self.clone() }
    }

    /// In the order in which they are tried, up to the first that catches all.
    pub fn handlers_at(&self, bci: u32) -> Vec<&Handler> {
        let mut handlers: Vec<_> =
            self.handlers.iter().filter(|handler| (handler.start..handler.end).contains(&bci)).collect();
        if let Some(last) = handlers.iter().position(|handler| handler.catches_all) {
            handlers.truncate(last + 1);
        }
        handlers
    }
}
