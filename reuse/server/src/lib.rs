//! `lanner serve`, which compiles for many JVMs and shares one cache among them. `docs/server.md` is its manual.

mod admission;
mod bucket;
mod claims;
mod compiler;
mod listener;
mod metrics;
mod options;
mod scheduler;
mod service;

pub use compiler::make_entry;
pub use listener::Settings;
pub use options::{ServeOptions, open_cache};

/// Serves until SIGTERM.
pub fn serve(settings: Settings) -> anyhow::Result<()> {
    lanner_driver::logging::start(None);
    let served = listener::serve(settings);
    lanner_driver::worker::end_all();
    served
}
