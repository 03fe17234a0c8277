//! What a compile server and its clients must agree on: the messages, their codec, the job of compiling a method, and
//! the context of the resulting entry. It also holds the little plumbing that both ends need.

mod codec;
mod job;
mod messages;
mod origin;
pub mod plumbing;

pub use codec::{RawCodec, decode, encode};
pub use job::Job;
pub use messages::{BUILD_HEADER, Call, Event, MAX_BATCH_BYTES, MAX_MESSAGE_BYTES, PATH, Request, Response, Subject};
pub use origin::{Origin, check_build};
