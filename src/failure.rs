//! Lanner's messages and exit statuses.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

/// Writes one `lanner: ` line to stderr. A closed stderr must not stop the application.
pub fn say(message: impl Display) {
    let line = format!("{message:#}").replace('\n', " ");
    let _ = io::stderr().write_all(format!("lanner: {line}\n").as_bytes());
}

#[derive(Debug)]
pub struct Failure {
    status: u8,
    cause: anyhow::Error,
}

impl Failure {
    pub fn bad_option(cause: anyhow::Error) -> Self {
        Failure { status: 2, cause }
    }

    /// The status is `EX_SOFTWARE`, which the agent also uses under `--strict`.
    pub fn cannot_work(cause: anyhow::Error) -> Self {
        Failure { status: 70, cause }
    }

    /// The statuses are those of a shell.
    pub fn cannot_start(program: &Path, error: io::Error) -> Self {
        let status = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
        Failure { status, cause: anyhow::Error::new(error).context(format!("cannot run {}", program.display())) }
    }

    pub fn report(self) -> ExitCode {
        say(self.cause);
        self.status.into()
    }
}
