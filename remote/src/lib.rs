//! The compile server's transport and scheduling, its client, and a cache in a bucket. `docs/server.md` is the manual.

mod admission;
mod bucket;
mod claims;
mod client;
mod listener;
mod metrics;
mod scheduler;
mod service;
mod wire;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

pub use bucket::Bucket;
pub use client::{Address, Client, Credentials, Lost};
pub use listener::{Settings, serve};
pub use scheduler::{Compiled, Compiler};
use tokio::runtime::{Builder, Runtime};
pub use wire::{Event, Request, Response, Subject};

/// One thread, since all that takes time blocks on others.
fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        drop(cryptography().install_default());
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(1).max_blocking_threads(32).enable_all().build().expect("a thread starts")
    });
    &RUNTIME
}

#[allow(deprecated, reason = "the provider with post-quantum key exchange takes minutes to build")]
fn cryptography() -> tokio_rustls::rustls::crypto::CryptoProvider {
    tokio_rustls::rustls::crypto::ring::default_provider()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A closed stderr must not end the process.
fn say(message: std::fmt::Arguments) {
    drop(std::io::Write::write_all(&mut std::io::stderr(), format!("lanner: {message}\n").as_bytes()));
}

/// The outer layers of a transport's error say little.
fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error).to_string()
}
