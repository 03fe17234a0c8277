//! `lanner serve`: its options, and the compiler behind each of its threads.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lanner_cache::{Cache, Key};
use lanner_remote::{Compiled, Compiler, Settings};

use crate::Decline;
use crate::reuse::{CacheOptions, RemoteJob, exact_build};
use crate::worker::{self, Bounds, Worker};

/// Seconds and megabytes for each compilation.
static LIMITS: OnceLock<(u32, u32)> = OnceLock::new();

#[derive(Debug, clap::Args)]
pub struct ServeOptions {
    /// Any address but loopback needs --tls-cert, --tls-key and --token
    #[arg(long, env = "LANNER_LISTEN", value_name = "HOST:PORT", default_value = "127.0.0.1:7425", value_parser = resolve)]
    listen: SocketAddr,

    /// The server's certificate chain, in PEM
    #[arg(long, env = "LANNER_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// Its private key, in PEM
    #[arg(long, env = "LANNER_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Serve only clients that show the secret in this file
    #[arg(long, env = "LANNER_TOKEN", value_name = "FILE")]
    token: Option<PathBuf>,

    #[command(flatten)]
    cache: CacheOptions,

    /// How many methods to compile at once [default: the number of cores]
    #[arg(long, env = "LANNER_THREADS", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    threads: Option<u32>,

    /// Refuse more JVMs than this; they compile locally
    #[arg(long, env = "LANNER_MAX_CLIENTS", value_name = "N", default_value_t = 500,
        value_parser = clap::value_parser!(u32).range(1..=100_000))]
    max_clients: u32,

    /// Decline a method that takes longer than this to compile
    #[arg(long, env = "LANNER_COMPILE_TIMEOUT", value_name = "SECONDS", default_value_t = 20,
        value_parser = clap::value_parser!(u32).range(1..=3600))]
    compile_timeout: u32,

    /// Decline a method that needs more memory than this
    #[arg(long, env = "LANNER_COMPILE_MEMORY", value_name = "MB", default_value_t = 512,
        value_parser = clap::value_parser!(u32).range(1..))]
    compile_memory: u32,

    /// Internal: claim to be another build
    #[arg(long, hide = true)]
    build: Option<String>,
}

fn resolve(text: &str) -> Result<SocketAddr> {
    text.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).context("it has no address")
}

/// Its options are checked, and its files read.
pub struct Server(Settings, Cache);

impl Server {
    pub fn new(options: ServeOptions) -> Result<Server> {
        let (address, tls) = (options.listen, options.tls_cert.zip(options.tls_key));
        let is_safe = address.ip().is_loopback() || (tls.is_some() && options.token.is_some());
        ensure!(is_safe, "{address} is not on loopback, so it needs --tls-cert, --tls-key and --token");
        LIMITS.get_or_init(|| (options.compile_timeout, options.compile_memory));
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        let settings = Settings {
            build: options.build.unwrap_or_else(exact_build),
            address,
            tls,
            token: options.token.as_deref().map(Key::read).transpose()?,
            workers: options.threads.map_or_else(cores, |it| it as usize),
            max_clients: options.max_clients as usize,
        };
        options.cache.remove_unredacted();
        Ok(Server(settings, options.cache.open()?))
    }

    /// Until SIGTERM.
    pub fn run(self) -> Result<()> {
        crate::start_logging(None);
        let served = lanner_remote::serve::<Worker>(self.0, self.1);
        worker::end_all();
        served
    }
}

impl Compiler for Worker {
    fn compile(&mut self, job: Vec<u8>) -> Compiled {
        let (seconds, megabytes) = LIMITS.get().copied().unwrap_or_default();
        let started = crate::thread_cpu_time();
        let entry = Decline::on_panic(|| {
            let decoded =
                RemoteJob::decode(&job).map_err(|why| Decline::Unsupported(format!("its job is malformed: {why}")))?;
            let mut run = || self.make_entry(&decoded, Bounds { started: Instant::now(), seconds, megabytes });
            // The worker may have been killed from outside.
            run().or_else(|decline| if decline.is_fault() { run() } else { Err(decline) })
        });
        let cpu_time = crate::thread_cpu_time() - started + std::mem::take(&mut self.cpu_time);
        Compiled { entry: entry.map_err(|it| it.to_string()), cpu_time }
    }
}
