//! The asynchronous runtime and the reporting of its errors.

use std::error::Error;
use std::io::Write;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tokio::runtime::{Builder, Runtime};
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};

/// One thread is enough, since all that takes time blocks on other threads.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        drop(cryptography().install_default());
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(1).max_blocking_threads(32).enable_all().build().expect("a thread starts")
    });
    &RUNTIME
}

#[allow(deprecated, reason = "the provider with post-quantum key exchange takes minutes to build")]
pub fn cryptography() -> CryptoProvider {
    ring::default_provider()
}

/// A panic costs one compilation, so it must not poison a lock for all later ones.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Unlike `eprintln!`, this does not panic when stderr is closed.
pub fn say(message: std::fmt::Arguments) {
    drop(std::io::stderr().write_all(format!("lanner: {message}\n").as_bytes()));
}

/// The outer layers of a transport's error say little.
pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
