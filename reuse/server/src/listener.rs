//! One port for gRPC, the health check and the metrics, until SIGTERM.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use http::StatusCode;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use lanner_cache::{Cache, Key, read_credential};
use lanner_wire::plumbing::{cryptography, runtime, say};
use lanner_wire::{MAX_MESSAGE_BYTES, PATH, RawCodec};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tonic::body::Body;

use crate::admission::{Admission, Peer, Refusal};
use crate::compiler::Compiler;
use crate::metrics;
use crate::service::Service;

/// A connection that has not become a client's by then is closed.
const STRANGER_LIFE: Duration = Duration::from_secs(10);
/// These come on top of the clients' connections, for probes and for refusals.
const SPARE_CONNECTIONS: usize = 256;
const MAX_STREAMS: u32 = 32;
const PING_PERIOD: Duration = Duration::from_secs(20);
/// Kubernetes waits 30 s.
const MAX_DRAIN: Duration = Duration::from_secs(20);

pub struct Settings {
    pub(crate) build: String,
    pub(crate) address: SocketAddr,
    /// The certificate chain and its private key.
    pub(crate) tls: Option<(PathBuf, PathBuf)>,
    pub(crate) token: Option<Key>,
    pub(crate) cache: Cache,
    pub(crate) threads: usize,
    pub(crate) max_clients: usize,
    pub(crate) max_compile_seconds: u32,
    pub(crate) max_compile_megabytes: u32,
}

struct Server {
    admission: Admission,
    service: Service,
    tls: Option<TlsAcceptor>,
}

/// Returns when it has drained.
pub fn serve(settings: Settings) -> Result<()> {
    let runtime = runtime();
    let cache = Arc::new(settings.cache);
    let server = Arc::new(Server {
        admission: Admission::new(settings.build, settings.token, settings.max_clients),
        service: Service::new(cache.clone()),
        tls: settings.tls.map(|(chain, key)| acceptor(&chain, &key)).transpose()?,
    });
    for _ in 0..settings.threads {
        let server = server.clone();
        let compiler = Compiler::new(settings.max_compile_seconds, settings.max_compile_megabytes);
        std::thread::Builder::new().spawn(move || server.service.scheduler.work(compiler, &server.service.metrics))?;
    }
    runtime.block_on(listen(server, settings.address, settings.max_clients + SPARE_CONNECTIONS))?;
    cache.store().flush();
    Ok(())
}

fn acceptor(chain: &Path, key: &Path) -> Result<TlsAcceptor> {
    let certificates = CertificateDer::pem_slice_iter(&read_credential(chain)?).collect::<Result<_, _>>();
    let certificates = certificates.with_context(|| format!("cannot read the certificate {}", chain.display()))?;
    let secret = PrivateKeyDer::from_pem_slice(&read_credential(key)?);
    let secret = secret.with_context(|| format!("cannot read the key {}", key.display()))?;
    let config = ServerConfig::builder_with_provider(cryptography().into()).with_safe_default_protocol_versions()?;
    let config = config.with_no_client_auth().with_single_cert(certificates, secret);
    let mut config = config.with_context(|| format!("{} and {} do not go together", chain.display(), key.display()))?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

async fn listen(server: Arc<Server>, address: SocketAddr, max_connections: usize) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    say(format_args!("listening on {}", listener.local_addr()?));
    let open = GracefulShutdown::new();
    let room = Arc::new(Semaphore::new(max_connections));
    for id in 0.. {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        };
        let Ok((stream, address)) = accepted else {
            // It has run out of files.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Ok(place) = room.clone().try_acquire_owned() else { continue };
        let server = server.clone();
        let peer = Arc::new(Peer::new(id, address));
        let watcher = open.watcher();
        tokio::spawn(async move {
            let mut connection = std::pin::pin!(server.connect(stream, peer.clone(), watcher));
            if timeout(STRANGER_LIFE, &mut connection).await.is_err() && peer.is_client() {
                connection.await;
            }
            drop(place);
        });
    }
    drop(listener);
    say(format_args!("draining"));
    drop(timeout(MAX_DRAIN, open.shutdown()).await);
    Ok(())
}

impl Server {
    async fn connect(self: Arc<Self>, stream: TcpStream, peer: Arc<Peer>, watcher: Watcher) {
        drop(stream.set_nodelay(true));
        let Some(tls) = &self.tls else { return self.converse(stream, peer, watcher).await };
        if let Ok(stream) = tls.accept(stream).await {
            self.converse(stream, peer, watcher).await;
        }
    }

    async fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        peer: Arc<Peer>,
        watcher: Watcher,
    ) {
        let respond = hyper::service::service_fn(move |request| {
            let server = self.clone();
            let peer = peer.clone();
            async move { Ok::<_, Infallible>(server.route(peer, request).await) }
        });
        let mut builder = auto::Builder::new(TokioExecutor::new());
        builder.http2().timer(TokioTimer::new()).max_concurrent_streams(MAX_STREAMS).keep_alive_interval(PING_PERIOD);
        drop(watcher.watch(builder.serve_connection(TokioIo::new(stream), respond)).await);
    }

    async fn route(self: Arc<Self>, peer: Arc<Peer>, request: http::Request<Incoming>) -> http::Response<Body> {
        let (status, content_type, text) = match request.uri().path() {
            PATH => return self.call(peer, request).await,
            "/healthz" => (StatusCode::OK, "text/plain", "ok\n".into()),
            "/metrics" => {
                let text = self.service.metrics.render(self.admission.clients(), self.service.scheduler.queued());
                (StatusCode::OK, metrics::CONTENT_TYPE, text)
            }
            _ => (StatusCode::NOT_FOUND, "text/plain", "there are only /healthz and /metrics\n".into()),
        };
        let response = http::Response::builder().status(status).header("content-type", content_type);
        response.body(Body::new(text)).unwrap_or_default()
    }

    async fn call(self: Arc<Self>, peer: Arc<Peer>, request: http::Request<Incoming>) -> http::Response<Body> {
        let (head, body) = request.into_parts();
        let refuse = |refusal: Refusal| {
            self.service.metrics.count_refusal(refusal.as_ref());
            self.admission.refuse(&peer, &head.headers, refusal)
        };
        let read = async { self.admission.admit(&peer, &head.headers).map(|()| self.admission.read(body))?.await };
        let (message, _memory) = match read.await {
            Ok(read) => read,
            Err(refusal) => return refuse(refusal).into_http(),
        };
        let service = &self.service;
        let client = peer.id;
        let refuse = &refuse;
        let answer = tower::service_fn(move |request: tonic::Request<Bytes>| async move {
            let call = lanner_wire::decode(&request.into_inner()).map_err(|_| refuse(Refusal::Malformed))?;
            Ok(tonic::Response::new(lanner_wire::encode(&service.answer(client, call).await?)))
        });
        let mut grpc = tonic::server::Grpc::new(RawCodec).max_decoding_message_size(MAX_MESSAGE_BYTES);
        grpc.unary(answer, http::Request::new(Full::new(message))).await
    }
}
