//! The options that say where code is kept and compiled.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use lanner_cache::{Cache, Folder, Key};
use lanner_conditions::cache_home;
use lanner_hotspot::Cpu;
use strum::VariantNames;

use crate::connection::{Address, Credentials};

/// Returns `--name=value`.
pub fn argument(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    word
}

#[derive(Clone, Debug, clap::Args)]
pub struct CacheOptions {
    /// Keep compiled code here; `serve` and `cache` also take s3://BUCKET/PREFIX [default: lanner in $XDG_CACHE_HOME or ~/.cache]
    #[arg(long, env = "LANNER_CACHE", value_name = "DIR")]
    pub cache: Option<PathBuf>,

    /// Evict the entries that were used longest ago beyond this size
    #[arg(long, env = "LANNER_CACHE_SIZE", value_name = "MB", default_value_t = 512)]
    pub cache_size: u32,

    /// Seal entries with the secret in this file, and use no others
    #[arg(long, env = "LANNER_CACHE_KEY", value_name = "FILE")]
    pub cache_key: Option<PathBuf>,
}

impl CacheOptions {
    pub fn folder(&self) -> Option<PathBuf> {
        self.cache.clone().or_else(|| cache_home(|name| env::var_os(name)))
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.cache_size) << 20
    }

    pub fn key(&self) -> Result<Option<Key>> {
        self.cache_key.as_deref().map(Key::read).transpose()
    }

    /// Returns the URL, if `--cache` names a bucket and not a folder.
    pub fn bucket(&self) -> Option<&str> {
        self.cache.as_ref()?.to_str().filter(|place| place.contains("://"))
    }

    pub fn open_folder(&self) -> Result<Cache> {
        let folder = self.folder().context("there is no home folder for the cache: name a folder with --cache")?;
        Ok(Cache::new(Folder::open(&folder)?, self.key()?, self.bytes()))
    }

    /// Cleans the default folder and the one that `--cache` names. A folder that is refused is reported when it is opened.
    pub fn remove_unredacted(&self) {
        let default = cache_home(|name| env::var_os(name));
        let named = self.cache.clone().filter(|_| self.bucket().is_none());
        for folder in default.into_iter().chain(named).filter_map(|path| Folder::open(&path).ok()) {
            folder.remove_unredacted();
        }
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct ReuseOptions {
    #[command(flatten)]
    pub local: CacheOptions,

    /// Neither read nor write the local cache
    #[arg(long, env = "LANNER_NO_CACHE", value_parser = BoolishValueParser::new())]
    pub no_cache: bool,

    /// Compile for this level, so that other machines can use the code [default: native; with --server, this CPU's level]
    #[arg(long, env = "LANNER_CPU", value_name = "LEVEL",
        value_parser = PossibleValuesParser::new(Cpu::VARIANTS).try_map(|level| level.parse::<Cpu>()))]
    pub cpu: Option<Cpu>,

    /// Take code from this `lanner serve`, and compile locally while it is away
    #[arg(long, env = "LANNER_SERVER", value_name = "HOST:PORT")]
    pub server: Option<Address>,

    /// Use TLS, and trust the server if this certificate signed its own
    #[arg(long, env = "LANNER_SERVER_CA", value_name = "FILE")]
    pub server_ca: Option<PathBuf>,

    /// Show the server the secret in this file
    #[arg(long, env = "LANNER_SERVER_TOKEN", value_name = "FILE")]
    pub server_token: Option<PathBuf>,
}

impl ReuseOptions {
    pub fn to_arguments(&self) -> Vec<OsString> {
        let mut words = vec![argument("cache-size", self.local.cache_size.to_string())];
        words.extend(self.local.cache.iter().map(|path| argument("cache", path)));
        words.extend(self.local.cache_key.iter().map(|path| argument("cache-key", path)));
        if self.no_cache {
            words.push("--no-cache".into());
        }
        words.extend(self.cpu.map(|level| argument("cpu", level.to_string())));
        words.extend(self.server.iter().map(|address| argument("server", address.to_string())));
        words.extend(self.server_ca.iter().map(|path| argument("server-ca", path)));
        words.extend(self.server_token.iter().map(|path| argument("server-token", path)));
        words
    }

    pub fn paths_mut(&mut self) -> [&mut Option<PathBuf>; 4] {
        [&mut self.local.cache, &mut self.local.cache_key, &mut self.server_ca, &mut self.server_token]
    }

    pub fn cpu(&self) -> Result<Cpu> {
        let cpu = self.cpu.unwrap_or_else(|| if self.server.is_some() { Cpu::highest_level() } else { Cpu::Native });
        ensure!(cpu.runs_here(), "this processor lacks --cpu {cpu}");
        Ok(cpu)
    }

    /// Under `--no-cache` it does nothing, since that promises to touch no entry.
    pub fn remove_unredacted(&self) {
        if !self.no_cache {
            self.local.remove_unredacted();
        }
    }

    /// With no home folder and no `--cache` there is none.
    pub(crate) fn open_cache(&self) -> Result<Option<Cache>> {
        if self.no_cache || self.local.folder().is_none() {
            return Ok(None);
        }
        self.local.open_folder().map(Some)
    }

    pub(crate) fn credentials(&self) -> Result<Option<Credentials>> {
        let read = |address| Credentials::read(address, self.server_ca.as_deref(), self.server_token.as_deref());
        self.server.as_ref().map(read).transpose()
    }

    /// Finds a mistake before the application runs.
    pub fn check(&self) -> Result<()> {
        ensure!(self.local.bucket().is_none(), "--cache takes a folder here; a JVM reaches a bucket through --server");
        self.cpu()?;
        self.local.key()?;
        self.credentials()?;
        Ok(())
    }
}
