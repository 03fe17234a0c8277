//! Who may call, and how much of the server's memory their messages may take.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::{BufMut, Bytes, BytesMut};
use http::HeaderMap;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use lanner_cache::Key;
use lanner_wire::plumbing::say;
use lanner_wire::{BUILD_HEADER, MAX_MESSAGE_BYTES};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tonic::{Code, Status};

/// Of all requests that are not yet answered.
const MAX_HELD_BYTES: usize = 256 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, thiserror::Error, strum::AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error("the token is wrong or missing")]
    Credentials,
    #[error("the builds differ")]
    Build,
    #[error("the server has as many clients as --max-clients allows")]
    Clients,
    #[error("the server is short of memory")]
    Memory,
    #[error("the message is over {} MB", MAX_MESSAGE_BYTES >> 20)]
    Size,
    #[error("the message is malformed or unfinished")]
    Malformed,
}

/// One connection.
pub struct Peer {
    pub id: u64,
    address: std::net::SocketAddr,
    seat: OnceLock<OwnedSemaphorePermit>,
    was_refused: AtomicBool,
}

impl Peer {
    pub fn new(id: u64, address: std::net::SocketAddr) -> Peer {
        Peer { id, address, seat: OnceLock::new(), was_refused: AtomicBool::new(false) }
    }

    pub fn is_client(&self) -> bool {
        self.seat.get().is_some()
    }
}

pub struct Admission {
    build: String,
    token: Option<Key>,
    max_clients: usize,
    seats: Arc<Semaphore>,
    memory: Semaphore,
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("none")
}

impl Admission {
    pub fn new(build: String, token: Option<Key>, max_clients: usize) -> Admission {
        let seats = Arc::new(Semaphore::new(max_clients));
        let memory = Semaphore::new(MAX_HELD_BYTES);
        Admission { build, token, max_clients, seats, memory }
    }

    pub fn clients(&self) -> usize {
        self.max_clients - self.seats.available_permits()
    }

    pub fn admit(&self, peer: &Peer, headers: &HeaderMap) -> Result<(), Refusal> {
        let shown = header(headers, "authorization").strip_prefix("Bearer ").and_then(|token| token.parse().ok());
        // Digests compare in constant time.
        if self.token.is_some_and(|token| shown != Some(token.0)) {
            return Err(Refusal::Credentials);
        } else if header(headers, BUILD_HEADER) != self.build {
            return Err(Refusal::Build);
        } else if !peer.is_client() {
            drop(peer.seat.set(self.seats.clone().try_acquire_owned().map_err(|_| Refusal::Clients)?));
        }
        Ok(())
    }

    /// The message counts against the server's memory for as long as the permit lives.
    pub async fn read(&self, mut body: Incoming) -> Result<(Bytes, SemaphorePermit<'_>), Refusal> {
        let reserve = |bytes: usize| self.memory.try_acquire_many(bytes as u32).map_err(|_| Refusal::Memory);
        let read = async {
            let mut message = BytesMut::new();
            let mut permit = reserve(0)?;
            while let Some(frame) = body.frame().await {
                let Ok(data) = frame.map_err(|_| Refusal::Malformed)?.into_data() else { continue };
                if message.len() + data.len() > MAX_MESSAGE_BYTES {
                    return Err(Refusal::Size);
                }
                permit.merge(reserve(data.len())?);
                message.put(data);
            }
            Ok((message.freeze(), permit))
        };
        tokio::time::timeout(READ_TIMEOUT, read).await.unwrap_or(Err(Refusal::Malformed))
    }

    /// Says it here too, once for each connection.
    pub fn refuse(&self, peer: &Peer, headers: &HeaderMap, refusal: Refusal) -> Status {
        let (code, detail) = match refusal {
            Refusal::Credentials => (Code::Unauthenticated, String::new()),
            Refusal::Build => {
                let theirs = header(headers, BUILD_HEADER);
                (Code::FailedPrecondition, format!(": the server's is {}, and the client's {theirs:.80}", self.build))
            }
            Refusal::Clients | Refusal::Memory | Refusal::Size => (Code::ResourceExhausted, String::new()),
            Refusal::Malformed => (Code::InvalidArgument, String::new()),
        };
        if !peer.was_refused.swap(true, Ordering::Relaxed) {
            say(format_args!("refused {}: {refusal}{detail}", peer.address));
        }
        Status::new(code, format!("{refusal}{detail}"))
    }
}
