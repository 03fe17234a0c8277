//! One compiled method, and its bytes: a header that every build can read, then the rest, deflated.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use lanner_metadata::{Answer, Grounds, Question};
use lanner_profile::{Profile, Speculation};
use lanner_protocol::Code;
use serde::{Deserialize, Serialize};

use crate::{Context, Miss, Name, Records, encode, method_key};

const MAX_INFLATED: u64 = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// Its stable name.
    pub method: String,
    pub osr_bci: Option<u32>,
    pub context: Context,
}

#[derive(Debug)]
pub struct Entry {
    pub header: Header,
    pub records: Records,
    pub lessons: Lessons,
    /// With no assumptions: validation gives the new JVM's.
    pub code: Code,
}

/// Hints for the method's next compilation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lessons {
    pub failed_speculations: Vec<Speculation>,
    pub missed_handlers: u32,
    /// Fields whose values differ from run to run.
    pub unfolded: Vec<(String, u32)>,
    pub profile: Option<Profile<ClassName>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassName {
    pub name: String,
    pub loader: String,
}

impl Header {
    pub fn decode(bytes: &[u8]) -> Result<(Header, &[u8]), Miss> {
        postcard::take_from_bytes(bytes).map_err(|_| Miss::damaged("its header is malformed"))
    }

    pub fn new_name(&self) -> Name {
        Name::new(method_key(&self.method, self.osr_bci), self.context.key())
    }
}

impl Entry {
    pub fn new(context: Context, grounds: &Grounds, unfolded: Vec<(String, u32)>, code: Code) -> Entry {
        let Grounds { request, symbols, answers } = grounds;
        let code = Code { assumptions: Vec::new(), ..code };
        let profile = answers.iter().find_map(|used| match &used.answer {
            Answer::Body(body) if used.question == Question::Body(request.method) => Some(body.profile.rename(|&id| {
                let class = symbols.class(id);
                Some(ClassName { name: class.stable_name().into(), loader: class.loader.clone() })
            })),
            _ => None,
        });
        let (failed_speculations, missed_handlers) = (request.failed_speculations.clone(), request.missed_handlers);
        Entry {
            header: Header { method: symbols.stable_name(request.method), osr_bci: request.osr_bci, context },
            records: Records::new(grounds, &code),
            lessons: Lessons { failed_speculations, missed_handlers, unfolded, profile },
            code,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = DeflateEncoder::new(encode(&self.header), Compression::new(2));
        let written = bytes.write_all(&encode(&(&self.records, &self.lessons, &self.code)));
        written.and_then(|()| bytes.finish()).expect("a vector takes every byte")
    }

    /// `check` sees the header first, and must refuse another build's entry.
    pub fn decode(bytes: &[u8], check: impl FnOnce(&Header) -> Result<(), Miss>) -> Result<Entry, Miss> {
        let ((header, rest), mut inflated) = (Header::decode(bytes)?, Vec::new());
        check(&header)?;
        let read = DeflateDecoder::new(rest).take(MAX_INFLATED).read_to_end(&mut inflated);
        let (records, lessons, code) =
            read.ok().and_then(|_| postcard::from_bytes(&inflated).ok()).ok_or(Miss::damaged("it is malformed"))?;
        Ok(Entry { header, records, lessons, code })
    }
}
