//! The options of `lanner serve`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use lanner_cache::{Cache, Key};
use lanner_client::CacheOptions;
use lanner_driver::exact_build;

use crate::Settings;
use crate::bucket::Bucket;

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
    #[cfg(feature = "faults")]
    #[arg(long, hide = true)]
    build: Option<String>,
}

fn resolve(text: &str) -> Result<SocketAddr> {
    text.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).context("it has no address")
}

impl ServeOptions {
    /// Checks the options, and reads the files that they name.
    pub fn into_settings(self) -> Result<Settings> {
        let address = self.listen;
        let tls = self.tls_cert.zip(self.tls_key);
        let is_safe = address.ip().is_loopback() || (tls.is_some() && self.token.is_some());
        ensure!(is_safe, "{address} is not on loopback, so it needs --tls-cert, --tls-key and --token");
        let token = self.token.as_deref().map(Key::read).transpose()?;
        let build = exact_build();
        #[cfg(feature = "faults")]
        let build = self.build.unwrap_or(build);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.cache.remove_unredacted();
        Ok(Settings {
            build,
            address,
            tls,
            token,
            cache: open_cache(&self.cache)?,
            threads: self.threads.map_or(cores, |threads| threads as usize),
            max_clients: self.max_clients as usize,
            max_compile_seconds: self.compile_timeout,
            max_compile_megabytes: self.compile_memory,
        })
    }
}

/// Opens a folder or a bucket.
pub fn open_cache(options: &CacheOptions) -> Result<Cache> {
    let Some(url) = options.bucket() else { return options.open_folder() };
    let key = options.key()?.context("a bucket needs --cache-key, so that only Lanner's own entries are used")?;
    Ok(Cache::new(Bucket::open(url)?, Some(key), options.bytes()))
}
