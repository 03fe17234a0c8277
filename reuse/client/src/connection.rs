//! One JVM's connection to the server. It is made, and made again, in the background.

use std::net::IpAddr;
use std::path::Path;
use std::str::FromStr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, mem};

use anyhow::{Result, ensure};
use http::uri::{Authority, PathAndQuery};
use lanner_cache::{Key, Namespace, read_credential};
use lanner_wire::plumbing::{lock, root_cause, runtime, say};
use lanner_wire::{BUILD_HEADER, Call, Event, MAX_MESSAGE_BYTES, PATH, RawCodec, Request, Response};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tonic::Status;
use tonic::metadata::MetadataMap;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// A server that answers no ping for this long is frozen or gone.
const PING_TIMEOUT: Duration = Duration::from_secs(4);
const PING_PERIOD: Duration = Duration::from_secs(1);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const MIN_BACK_OFF: Duration = Duration::from_millis(250);
const MAX_BACK_OFF: Duration = Duration::from_secs(30);
const TELL_PERIOD: Duration = Duration::from_secs(1);
const MAX_UNTOLD: usize = 10_000;

/// `HOST:PORT`.
#[derive(Clone, Debug)]
pub struct Address(Authority);

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Address, Self::Err> {
        let bare = text.strip_prefix("http://").or(text.strip_prefix("https://")).unwrap_or(text).trim_end_matches('/');
        let is_whole = |address: &Authority| {
            address.port().is_some() && !address.host().is_empty() && !address.as_str().contains('@')
        };
        bare.parse().ok().filter(is_whole).map(Address).ok_or("expected HOST:PORT")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Address {
    fn host(&self) -> &str {
        self.0.host().trim_matches(['[', ']'])
    }

    fn is_loopback(&self) -> bool {
        self.host() == "localhost" || self.host().parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

pub struct Credentials {
    address: Address,
    authority: Option<Certificate>,
    token: Option<Key>,
}

impl Credentials {
    pub fn read(address: &Address, authority: Option<&Path>, token: Option<&Path>) -> Result<Credentials> {
        let is_safe = authority.is_some() || address.is_loopback();
        ensure!(
            is_safe,
            "{address} is not on loopback, so it needs TLS: name its certificate authority with --server-ca"
        );
        let read = |path: &Path| {
            let text = read_credential(path)?;
            let has_certificate = String::from_utf8_lossy(&text).contains("BEGIN CERTIFICATE");
            ensure!(has_certificate, "{} holds no certificate in PEM", path.display());
            Ok(Certificate::from_pem(text))
        };
        let authority = authority.map(read).transpose()?;
        let token = token.map(Key::read).transpose()?;
        Ok(Credentials { address: address.clone(), authority, token })
    }

    fn endpoint(&self) -> Result<Endpoint> {
        let scheme = if self.authority.is_some() { "https" } else { "http" };
        let endpoint = Endpoint::from_shared(format!("{scheme}://{}", self.address))?
            .http2_keep_alive_interval(PING_PERIOD)
            .keep_alive_timeout(PING_TIMEOUT);
        let Some(authority) = self.authority.clone() else { return Ok(endpoint) };
        Ok(endpoint.tls_config(ClientTlsConfig::new().ca_certificate(authority).domain_name(self.address.host()))?)
    }
}

/// The server is not there now. That has been said.
#[derive(Debug)]
pub struct Lost;

#[derive(Clone)]
enum State {
    Starting,
    Connected(Channel),
    Lost,
}

struct Shared {
    address: Address,
    namespace: Namespace,
    headers: MetadataMap,
    state: watch::Sender<State>,
    untold: Mutex<Vec<Event>>,
    /// Ends the wait between two reports.
    wake: Notify,
}

pub struct Connection(Arc<Shared>);

impl Connection {
    pub fn start(credentials: &Credentials, build: &str, namespace: Namespace) -> Result<Connection> {
        // This also installs the cryptography that the endpoint needs.
        let runtime = runtime();
        let mut headers = MetadataMap::new();
        headers.insert(BUILD_HEADER, build.parse()?);
        if let Some(token) = credentials.token {
            headers.insert("authorization", format!("Bearer {}", token.0).parse()?);
        }
        let address = credentials.address.clone();
        let state = watch::Sender::new(State::Starting);
        let shared =
            Arc::new(Shared { address, namespace, headers, state, untold: Mutex::default(), wake: Notify::new() });
        runtime.spawn(shared.clone().stay_connected(credentials.endpoint()?));
        Ok(Connection(shared))
    }

    /// `tick` runs each second while it waits.
    pub fn call(&self, request: Request, mut tick: impl FnMut()) -> Result<Response, Lost> {
        let shared = self.0.clone();
        let (sender, answer) = mpsc::channel();
        runtime().spawn(async move { sender.send(shared.call(request).await).ok() });
        loop {
            match answer.recv_timeout(Duration::from_secs(1)) {
                Err(RecvTimeoutError::Timeout) => tick(),
                answer => return answer.unwrap_or(Err(Lost)),
            }
        }
    }

    pub fn is_lost(&self) -> bool {
        matches!(*self.0.state.borrow(), State::Lost)
    }

    /// Sends the event soon, and waits for no answer.
    pub fn tell(&self, event: Event) {
        let is_urgent = matches!(event, Event::Abandon(_));
        let mut untold = lock(&self.0.untold);
        if untold.len() < MAX_UNTOLD {
            untold.push(event);
        }
        if is_urgent {
            self.0.wake.notify_one();
        }
    }

    /// Sends the events that wait, before the process ends.
    pub fn flush(&self) {
        drop(runtime().block_on(async { timeout(TELL_PERIOD, self.0.tell_all()).await }));
    }
}

fn describe(status: &Status) -> String {
    std::error::Error::source(status).map_or_else(|| status.message().into(), root_cause)
}

impl Shared {
    async fn send(&self, channel: Channel, request: Request) -> Result<Response, Status> {
        let mut message =
            tonic::Request::new(lanner_wire::encode(&Call { namespace: self.namespace.clone(), request }));
        *message.metadata_mut() = self.headers.clone();
        let mut grpc = tonic::client::Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        grpc.ready().await.map_err(|error| Status::unavailable(root_cause(&error)))?;
        lanner_wire::decode(grpc.unary(message, PathAndQuery::from_static(PATH), RawCodec).await?.get_ref())
    }

    async fn call(&self, request: Request) -> Result<Response, Lost> {
        let state =
            self.state.subscribe().wait_for(|state| !matches!(state, State::Starting)).await.map(|state| state.clone());
        let Ok(State::Connected(channel)) = state else { return Err(Lost) };
        let why = match timeout(CALL_TIMEOUT, self.send(channel, request)).await {
            Ok(Ok(response)) => return Ok(response),
            Ok(Err(status)) => describe(&status),
            Err(_) => "it does not answer".into(),
        };
        if let State::Connected(_) = self.state.send_replace(State::Lost) {
            say(format_args!("lost the compile server {}: {why}; compiling locally", self.address));
            self.wake.notify_one();
        }
        Err(Lost)
    }

    async fn tell_all(&self) {
        let events = mem::take(&mut *lock(&self.untold));
        if !events.is_empty() {
            drop(self.call(Request::Tell(events)).await);
        }
    }

    async fn connect(&self, endpoint: &Endpoint) -> Result<Channel, String> {
        let channel = endpoint.connect().await.map_err(|error| root_cause(&error))?;
        self.send(channel.clone(), Request::Tell(Vec::new())).await.map_err(|status| describe(&status))?;
        Ok(channel)
    }

    async fn stay_connected(self: Arc<Self>, endpoint: Endpoint) {
        let mut back_off = MIN_BACK_OFF;
        let mut said = None;
        loop {
            match timeout(CONNECT_TIMEOUT, self.connect(&endpoint)).await.unwrap_or(Err("it does not answer".into())) {
                Ok(channel) => {
                    say(format_args!("connected to the compile server {}", self.address));
                    self.state.send_replace(State::Connected(channel));
                    let since = std::time::Instant::now();
                    while matches!(*self.state.borrow(), State::Connected(_)) {
                        drop(timeout(TELL_PERIOD, self.wake.notified()).await);
                        self.tell_all().await;
                    }
                    // A server that accepts and then fails must not be tried at full speed.
                    if since.elapsed() > MAX_BACK_OFF {
                        back_off = MIN_BACK_OFF;
                    }
                    said = None;
                }
                Err(why) => {
                    if said.as_ref() != Some(&why) {
                        say(format_args!("cannot use the compile server {}: {why}; compiling locally", self.address));
                    }
                    said = Some(why);
                    self.state.send_replace(State::Lost);
                }
            }
            // The clients of one server must not all come back at once.
            let jitter = std::time::UNIX_EPOCH.elapsed().map_or(0, |now| now.subsec_micros() % 1000);
            sleep(back_off + back_off * jitter / 2000).await;
            back_off = MAX_BACK_OFF.min(2 * back_off);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_may_go_without_tls() {
        let is_allowed = |text: &str| Credentials::read(&text.parse().unwrap(), None, None).is_ok();
        assert_eq!(["localhost:1", "http://127.0.0.1:1/", "[::1]:1"].map(is_allowed), [true; 3]);
        assert_eq!(["localhost.example:1", "192.0.2.1:1"].map(is_allowed), [false; 2]);
        assert!(["", "host", ":1", "a@host:1", "host:99999"].iter().all(|text| text.parse::<Address>().is_err()));
    }
}
