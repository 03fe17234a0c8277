//! A compilation on the server. The client sends its transcript, and the server makes the entry from that alone, so
//! that no client can put code of its own choosing before the others.

use lanner_driver::{Decline, Recording};
use serde::{Deserialize, Serialize};

use crate::Origin;

/// This leaves room in a message for the rest of the call.
const MAX_JOB_BYTES: usize = 15 << 20;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub origin: Origin,
    pub recording: Recording,
}

impl Job {
    /// Returns None if a server would refuse it as too large.
    pub fn encode(&self) -> Option<Vec<u8>> {
        postcard::to_stdvec(self).ok().filter(|bytes| bytes.len() < MAX_JOB_BYTES)
    }

    /// The bytes come from a client, and may be anything.
    pub fn decode(bytes: &[u8]) -> Result<Job, Decline> {
        let malformed = |why: &dyn std::fmt::Display| Decline::Unsupported(format!("its job is malformed: {why}"));
        let job: Job = postcard::from_bytes(bytes).map_err(|error| malformed(&error))?;
        job.recording.check().map_err(|error| malformed(&error))?;
        Ok(job)
    }
}
