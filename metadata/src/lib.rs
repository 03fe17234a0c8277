//! Everything the compiler knows about a program, learned by asking a [`Vm`].
//!
//! The questions and answers of one compilation are its [`Transcript`]. The same transcript gives the same code.

mod body;
pub mod bytecode;
mod descriptor;
mod facts;
pub mod mentions;
mod question;
mod symbols;
mod transcript;

pub use body::{Body, Field, Handler, Line, Link, Linked};
pub use descriptor::Signature;
pub use facts::{Grounds, Metadata, Used};
pub use question::{Answer, Assumption, Place, Question, Reply, Request, Vm};
pub use symbols::{Class, ClassId, Constant, Inlining, Kind, Method, MethodId, Object, ObjectId, Symbols};
pub use transcript::{Exchange, Recorded, Transcript};
