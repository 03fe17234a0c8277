//! The messages of the one gRPC method. Only equal builds exchange them.

use lanner_cache::{Cause, Mark, Name, Namespace, Variant};
use serde::{Deserialize, Serialize};

pub const PATH: &str = "/lanner.Compiler/Call";
pub const BUILD_HEADER: &str = "lanner-build";
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// This bounds the entries in one answer.
pub const MAX_BATCH_BYTES: usize = 2 << 20;

/// It needs no earlier call, so any replica can answer it.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub namespace: Namespace,
    pub request: Request,
}

/// The keys of a method and of a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subject {
    pub method: u64,
    pub context: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// A batch of this context's entries, in the order of their methods' keys.
    Fetch {
        context: u64,
        from_method: u64,
    },
    /// The entries that were not tried. While there is none and another client compiles the method, it waits. An
    /// answer with no entry of this context leaves the compilation to the asker.
    Lookup {
        subject: Subject,
        tried: Vec<Name>,
    },
    Compile {
        subject: Subject,
        job: Vec<u8>,
        /// The code serves only to gather a profile. It is not kept, and the client's final job is still to come.
        is_instrumented: bool,
    },
    Tell(Vec<Event>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Hit(Name),
    Miss(Cause),
    Mark(Name, Mark),
    /// The compilation that a lookup left to this client will not come.
    Abandon(Subject),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    Done,
    Variants(Vec<Variant>),
    Compiled { name: Name, entry: Vec<u8> },
    Declined(String),
}
