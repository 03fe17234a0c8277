//! What the agent and its compiler process say to each other.
//!
//! These types are the one schema: `agent/build.rs` generates the Java codec from them. Both sides come from the
//! same build, so the format may change freely.

mod code;
mod frame;
mod oversight;

pub use code::{
    Address, Code, DataConstant, DebugField, DebugFrame, DebugInfo, DebugObject, DebugValue, Location, Reference,
    Relocation, Reuse, SavedRegister, Site, SiteKind, Slot, Stub, ValueKind,
};
pub use frame::{receive, send};
use lanner_metadata::{Question, Reply, Request, Symbols};
pub use oversight::{LoopCode, MethodState, Order, Report};
use serde::{Deserialize, Serialize};

/// The process's standard input and output carry `Greeting`, `Welcome`, `Ready`, any number of `Caught`, and at
/// last `Farewell` and `Goodbye`. Each compiling thread has a channel of its own for the rest.
#[derive(Debug, Serialize, Deserialize)]
pub enum FromAgent {
    Welcome {
        /// The value of each name in the greeting, where the VM has it.
        values: Vec<Option<i64>>,
        /// The outcomes that an earlier process of this JVM reported before it died.
        outcomes: Vec<Vec<u8>>,
        jvm: JvmIdentity,
    },
    Compile {
        id: u32,
        request: Request,
        symbols: Symbols,
        /// A debugger or profiler has asked for events that compiled code would have to post.
        is_observed: bool,
    },
    Reply(Reply),
    Replies(Vec<Reply>),
    Installed,
    Rejected {
        message: String,
        /// The program changed during the compilation, so another may succeed.
        is_transient: bool,
    },
    /// An earlier process died or hung while it had this request.
    Lost {
        id: u32,
        request: Request,
        symbols: Symbols,
        timed_out: bool,
    },
    /// This channel waits for orders from now on.
    Follow,
    Report(Report),
    Farewell {
        /// The compilations whose code is no longer in use.
        invalidated: Vec<u32>,
    },
    /// The totals since the JVM started, so each such message replaces the one before.
    Caught(Caught),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromCompiler {
    /// Asks for the VM's offsets, constants and flags.
    Greeting {
        names: Vec<String>,
    },
    Ready {
        stubs: Vec<Stub>,
        channels: Vec<Channel>,
        /// In place of C2: the agent is to follow orders on one of them, which bring cached code.
        preloads: bool,
        /// After this long without a message, the process counts as hung.
        patience_ms: u32,
    },
    /// In place of `Ready`: Lanner cannot work in this JVM.
    Unfit {
        why: String,
    },
    Order(Order),
    Ask(Question),
    /// With no question, it only shows that the compiler is alive.
    AskAll {
        questions: Vec<Question>,
        /// Look again at which classes are loaded.
        afresh: bool,
    },
    Install(Code),
    Reuse(Reuse),
    Done {
        /// None if the code was installed.
        failure: Option<String>,
        may_retry: bool,
        /// The compiler crashed, which `--strict` does not tolerate.
        is_fault: bool,
        /// For the agent to keep and hand to the next process, should this one die.
        outcome: Vec<u8>,
    },
    /// Answers `Farewell`.
    Goodbye {
        /// The first failure that `--strict` does not tolerate. Its `Done` may never have reached the agent.
        fault: Option<String>,
    },
}

/// The exceptions and errors that the agent caught and went on from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Caught {
    /// Those that point to a bug in Lanner.
    pub faults: u64,
    /// Those that the application's own state explains, such as a full heap.
    pub expected: u64,
    /// The first few kinds, in the order in which they appeared.
    pub kinds: Vec<CaughtKind>,
}

/// Throwables of one class, from one place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaughtKind {
    /// What the agent was doing, as in "answering a question".
    pub activity: String,
    /// The class, message and innermost frames of the first one.
    pub description: String,
    pub is_expected: bool,
    pub count: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JvmIdentity {
    /// The main class or jar, as the name of a folder.
    pub application: String,
    /// The JDK's vendor and build.
    pub jdk: String,
    /// Those of its options that start with `-X`.
    pub options: Vec<String>,
    /// Since the agent was loaded.
    pub age_ms: u32,
}

/// Two pipes, as paths that the agent can open.
#[derive(Debug, Serialize, Deserialize)]
pub struct Channel {
    pub to_compiler: String,
    pub from_compiler: String,
}
