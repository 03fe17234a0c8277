//! A compilation on the server. The client sends its transcript, and the server makes the entry from that alone, so
//! that no client can put code of its own choosing before the others.

use lanner_cache::Entry;
use lanner_hotspot::Unit;
use lanner_metadata::{Metadata, Recorded};
use lanner_protocol::Code;
use lanner_remote::{Client, Event, Request, Response};
use serde::{Deserialize, Serialize};

use super::{Kept, Library, Origin};
use crate::link::Link;
use crate::{Decline, Recording, pipeline};

/// A larger one would be refused.
const MAX_JOB_BYTES: usize = 15 << 20;

#[derive(Serialize, Deserialize)]
pub struct RemoteJob {
    origin: Origin,
    pub recording: Recording,
}

impl RemoteJob {
    pub fn decode(bytes: &[u8]) -> anyhow::Result<RemoteJob> {
        let job: RemoteJob = postcard::from_bytes(bytes)?;
        job.recording.check().map(|()| job)
    }

    /// Returns the entry's bytes.
    pub fn run(&self, compile: impl FnOnce(&Unit) -> Result<Code, Decline>) -> Result<Vec<u8>, Decline> {
        let Recording { target, settings, transcript, .. } = &self.recording;
        let mut vm = Recorded::new(transcript);
        let mut meta = Metadata::new(&mut vm, transcript.request.clone(), transcript.symbols.clone());
        let code = compile(&pipeline::optimize(&mut meta, target, settings, None, |_, _, _| ())?)?;
        let (context, grounds) = (self.origin.context(target, settings), meta.grounds());
        Ok(Entry::new(context, &grounds, settings.switches.unfolded.clone(), code).encode())
    }
}

impl Library {
    pub fn has_server(&self) -> bool {
        self.server.is_some()
    }

    pub fn has_lost_server(&self) -> bool {
        self.server.as_ref().is_some_and(Client::is_lost)
    }

    /// None while there is no server.
    pub fn compile_remotely(
        &self,
        method: u64,
        recording: Recording,
        link: &mut Link,
    ) -> Option<Result<(Code, Kept), Decline>> {
        let job = postcard::to_stdvec(&RemoteJob { origin: self.origin.clone(), recording }).ok();
        let request =
            Request::Compile { subject: self.subject(method), job: job.filter(|it| it.len() < MAX_JOB_BYTES)? };
        match self.server.as_ref()?.call(request, || link.show_life()).ok()? {
            Response::Compiled { name, entry: bytes } => {
                let entry = Entry::decode(&bytes, |header| header.context.check(&self.context)).ok()?;
                Some(Ok((entry.code, Kept { name, bytes })))
            }
            Response::Declined(why) => Some(Err(Decline::ByServer(why))),
            Response::Done | Response::Variants(_) => None,
        }
    }

    /// Others may be waiting for this client to send the method.
    pub fn abandon(&self, method: u64) {
        self.tell(Event::Abandon(self.subject(method)));
    }
}
