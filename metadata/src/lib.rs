//! Everything the compiler knows about a program, learned by asking a [`Vm`].
//!
//! The questions and answers of one compilation are its [`Transcript`]. The same transcript gives the same code.

mod body;
mod descriptor;
mod facts;
mod question;
mod symbols;
mod transcript;

pub use body::{Body, Field, Handler, Line, Link, Linked};
pub use descriptor::Signature;
pub use facts::Metadata;
pub use question::{Answer, Assumption, Question, Reply, Request, Vm};
pub use symbols::{Class, ClassId, Constant, Inlining, Kind, Method, MethodId, Object, ObjectId, Symbols};
pub use transcript::{Recorded, Transcript};
