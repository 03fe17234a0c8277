//! The `Vm` interface.

use lanner_profile::{InliningContext, Profile, Reason, Speculation};
use serde::{Deserialize, Serialize};

use crate::{Body, ClassId, Constant, Field, Kind, Linked, MethodId, ObjectId, Symbols};

/// A live JVM or a recording. [`Answer::Unknown`] is always legal, and gives correct, slower code.
pub trait Vm {
    fn ask(&mut self, question: &Question) -> Reply;
}

/// What to compile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: MethodId,
    /// The loop head to enter at, for on-stack replacement.
    pub osr_bci: Option<u32>,
    pub failed_speculations: Vec<Speculation>,
    /// How often this method's code met an exception for which it had compiled no handler.
    pub missed_handlers: u32,
}

impl Request {
    pub fn failures_of(&self, reason: Reason) -> usize {
        self.failed_speculations.iter().filter(|failed| failed.reason() == Some(reason)).count()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    Body(MethodId),
    IsSubtype {
        class: ClassId,
        of: ClassId,
    },
    /// The method that a call selects when the receiver's class is exactly `receiver`.
    Select {
        method: MethodId,
        receiver: ClassId,
        caller: ClassId,
    },
    /// The only implementation of `method` among the loaded subclasses of `receiver`.
    UniqueMethod {
        method: MethodId,
        receiver: ClassId,
    },
    /// The only loaded class that an instance of this type can have.
    UniqueSubtype(ClassId),
    HasNoFinalizableSubclass(ClassId),
    /// An instance field that the class declares or inherits.
    FindField {
        class: ClassId,
        name: String,
    },
    /// For a static field, `object` is its base.
    ReadField {
        object: ObjectId,
        holder: ClassId,
        offset: u32,
        kind: Kind,
    },
    ReadElement {
        array: ObjectId,
        index: u32,
    },
    ArrayLength(ObjectId),
    CallSiteTarget(ObjectId),
    /// The method behind a method handle's `invokeBasic`.
    HandleTarget(ObjectId),
    /// The method that a `MemberName` stands for.
    MemberTarget(ObjectId),
    Mirror(ClassId),
    ArrayOf(ClassId),
    /// One of all the instance fields, or a false flag behind the last.
    NthField {
        class: ClassId,
        index: u32,
    },
    /// The boot loader's class of this name, if it is loaded.
    JdkClass(String),
    /// The exception, with no message or stack trace, that the VM allows for a check that keeps failing.
    PreallocatedException(String),
    /// A hint: the bytes of code that the method of this name came to when it was compiled by itself.
    CompiledSize(String),
    /// A hint: whether the method of this name holds time where C2 inlined it into the root.
    IsHotInC2(String),
    /// A hint: an earlier run's profile of the method of this stable name, whose cached code gathers none.
    PastProfile(String),
    /// A hint: what the root's instrumented code has counted in this context.
    ContextProfile {
        context: InliningContext,
        method: MethodId,
    },
    /// The loaded classes for which objects' headers hold these bits, given in rising order. Only the translation of
    /// counts asks this, so it enters no transcript.
    ClassesByHeader(Vec<u32>),

    // Only redaction asks these two, about a static field. They enter no transcript.
    /// Whether its value, or the length of its array, is the literal that the holder's class file gives it.
    HoldsLiteral {
        holder: ClassId,
        offset: u32,
    },
    /// Whether the holder's initializer sets it to an offset for `Unsafe`.
    HoldsUnsafeOffset {
        holder: ClassId,
        offset: u32,
    },

    // Only validation asks the rest.
    /// The body with no links, lines or profile.
    Outline(MethodId),
    /// What one bytecode's operand has resolved to.
    Link(Place),
    IsInitialized(ClassId),
    ResultClass(MethodId),
    /// The class of this stable name and loader that the profile shows at `seen_at`, or else the only loaded one.
    LoadedClass {
        name: String,
        loader: String,
        seen_at: Option<Place>,
    },
    DeclaredMethod {
        class: ClassId,
        name: String,
        descriptor: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub method: MethodId,
    pub bci: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Unknown,
    Flag(bool),
    Class(ClassId),
    Method(MethodId),
    Field(Field),
    Constant(Constant),
    Body(Body),
    Profile(Profile<ClassId>),
    Link(Linked),
    Classes(Vec<Option<ClassId>>),
}

/// A fact that can stop being true. The VM discards the code when it does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Assumption {
    LeafType(ClassId),
    ConcreteSubtype { context: ClassId, subtype: ClassId },
    ConcreteMethod { method: MethodId, context: ClassId, implementation: MethodId },
    NoFinalizableSubclass(ClassId),
    CallSiteTarget { site: ObjectId, target: ObjectId },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub answer: Answer,
    /// What the answer rests on.
    pub assumptions: Vec<Assumption>,
    /// The symbols that this reply is the first to mention.
    pub defined: Symbols,
}

impl Reply {
    pub fn unknown() -> Reply {
        Reply { answer: Answer::Unknown, assumptions: Vec::new(), defined: Symbols::default() }
    }
}
