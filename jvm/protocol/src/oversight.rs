//! Above C2, and to preload cached code, the compiler leads: it gives orders, and the agent reports. A method is
//! `pkg.Class.method(descriptor)`. Questions between orders share one table of symbols.

use lanner_metadata::MethodId;
use serde::{Deserialize, Serialize};

use crate::Reuse;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Sample {
        period_ms: u32,
    },
    /// Stop sampling and counting, and let go of the methods that were named.
    Rest,
    /// The samples since the last such order. The starter sends them as a frame of their own, ahead of the report.
    Collect,
    /// The first words of each stripe of counters that instrumented code has used. They come as the samples do, and
    /// are then cleared.
    CollectCounters {
        words: u32,
    },
    /// The methods outside the JDK that have optimized code.
    Survey,
    Inspect(Vec<String>),
    /// Chooses the methods whose calls are counted.
    Count(Vec<String>),
    /// The calls so far. Optimized code is counted from here until `StopCounting`, `Switch`, `Release` or `Rest`.
    ReadCounts,
    StopCounting,
    /// These compilations' code is to run, and C2's in place of all other.
    Switch(Vec<u32>),
    /// Keeps HotSpot's compilers from inlining a method that has been inspected, or lets them again.
    BanInlining {
        method: String,
        is_banned: bool,
    },
    /// The agent requests a compilation, if it still finds the method. The code waits for a `Switch`.
    Offer {
        method: String,
        osr_bci: Option<u32>,
    },
    /// Makes the threads in this code leave it.
    Evict(Vec<LoopCode>),
    /// Discards these compilations' code.
    Release(Vec<u32>),
    /// The compilations whose code is no longer in use.
    ListLost,
    /// Installs code that HotSpot has not asked for.
    Preload {
        method: MethodId,
        osr_bci: Option<u32>,
        reuse: Box<Reuse>,
    },
    /// Empties the table of symbols.
    Forget,
    /// No order follows. The code stays.
    Dismiss,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    Done,
    Methods(Vec<String>),
    States(Vec<MethodState>),
    Counts(Vec<u64>),
    /// A compilation that is wanted runs only once its method has code from C2.
    Running(Vec<u32>),
    Lost(Vec<u32>),
    Preloaded {
        id: u32,
    },
    NotPreloaded {
        why: String,
        is_transient: bool,
    },
}

/// All zero for a method that is gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MethodState {
    pub code_size: u32,
    /// Its entry has the top tier's code.
    pub is_optimized: bool,
    /// The top tier's entries into its running loops.
    pub loops: Vec<LoopCode>,
    /// C2 inlines or replaces it whatever its flags say.
    pub is_pinned: bool,
    /// Outside optimized code.
    pub calls: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LoopCode {
    pub bci: u32,
    pub id: u32,
    pub address: u64,
}
