//! Failures on request, so that tests can show that the application survives a failing compiler.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum ProcessFault {
    CompilerPanic,
    CompilerKill,
    CompilerHang,
    WorkerPanic,
    WorkerKill,
    WorkerHang,
}

impl ProcessFault {
    pub fn is_in_worker(self) -> bool {
        matches!(self, Self::WorkerPanic | Self::WorkerKill | Self::WorkerHang)
    }

    /// Makes the calling thread or its process fail.
    pub fn strike(self) -> ! {
        match self {
            Self::CompilerPanic | Self::WorkerPanic => panic!("injected fault"),
            Self::CompilerKill | Self::WorkerKill => {
                // SAFETY: `raise` touches no memory of this process.
                unsafe { libc::raise(libc::SIGKILL) };
            }
            Self::CompilerHang | Self::WorkerHang => {}
        }
        loop {
            std::thread::park();
        }
    }
}
