//! The one gRPC method. Its messages are in postcard's encoding, and only equal builds exchange them.

use bytes::{Buf, BufMut, Bytes};
use lanner_cache::{Cause, Mark, Name, Shelf, Variant};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

pub const PATH: &str = "/lanner.Compiler/Call";
pub const BUILD_HEADER: &str = "lanner-build";
pub const MAX_MESSAGE: usize = 16 << 20;
/// Of the entries in one answer.
pub const MAX_BATCH_BYTES: usize = 2 << 20;

/// It needs no earlier call, so any replica can answer it.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub shelf: Shelf,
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

pub fn encode(message: &impl Serialize) -> Bytes {
    postcard::to_stdvec(message).expect("every sequence has a known length").into()
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Status> {
    postcard::from_bytes(bytes).map_err(|_| Status::invalid_argument("the message is malformed"))
}

#[derive(Clone, Copy)]
pub struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Raw;
    type Decoder = Raw;

    fn encoder(&mut self) -> Raw {
        Raw
    }

    fn decoder(&mut self) -> Raw {
        Raw
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, item: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(item);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
