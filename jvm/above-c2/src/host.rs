//! All that the tier knows of the JVM. A method is named as `pkg.Class.method(descriptor)`.

use std::io;
use std::time::Duration;

use lanner_cache::Mark;
use lanner_driver::Decline;
use lanner_optimizer::Switches;
use lanner_protocol::{LoopCode, MethodState};
use lanner_sampler::Profile;

use crate::{Activity, Summary, Takeover};

/// A JVM, with the compiler and the cache that serve it. An error means that the JVM is gone.
pub trait Jvm {
    fn start_sampling(&mut self, period_ms: u32) -> io::Result<()>;
    /// Returns the samples since the last call.
    fn collect_samples(&mut self) -> io::Result<Profile>;
    /// Stops sampling and counting, and frees what the compiler holds.
    fn rest(&mut self) -> io::Result<()>;

    /// Returns the methods outside the JDK that have optimized code.
    fn optimized_methods(&mut self) -> io::Result<Vec<String>>;
    fn inspect(&mut self, methods: &[String]) -> io::Result<Vec<MethodState>>;
    /// Chooses the methods whose calls are counted.
    fn count_calls(&mut self, methods: &[String]) -> io::Result<()>;
    /// Starts a series of readings, whose CPU times can be compared with each other.
    fn start_timing(&mut self);
    /// A reading starts the counting, and a switch ends it. So two readings can be compared unless code was switched or
    /// released between them.
    fn read_counters(&mut self) -> io::Result<CounterReading>;
    /// Counting slows the application, so it must not stay on between measurements. The methods stay chosen.
    fn stop_counting(&mut self) -> io::Result<()>;
    /// Returns the CPU time of all of the JVM's threads.
    fn cpu_time(&mut self) -> Duration;
    /// Returns how much memory the machine and the container have free.
    fn free_megabytes(&mut self) -> u32;

    /// Compiles a method and installs the code, parked. Returns None if the method has been unloaded.
    fn offer(&mut self, offer: &Offer) -> io::Result<Option<Offered>>;
    /// Keeps what the latest offer's instrumented code has counted, for the next compilations of its root.
    fn collect_profile(&mut self, root: &str) -> io::Result<()>;
    /// Makes these compilations' code run, and parks all other. Returns those that run: the rest wait for C2's code.
    fn switch_to(&mut self, compilations: &[u32]) -> io::Result<Vec<u32>>;
    /// Keeps HotSpot's compilers from inlining a method that has been inspected, or lets them again.
    fn ban_inlining(&mut self, method: &str, is_banned: bool) -> io::Result<()>;
    /// Makes the threads that are in C2's code for a loop leave it.
    fn evict(&mut self, code: LoopCode) -> io::Result<()>;
    /// Discards these compilations' code.
    fn release(&mut self, compilations: &[u32]) -> io::Result<()>;
    /// Returns the compilations whose code is no longer in use.
    fn invalidated_compilations(&mut self) -> io::Result<Vec<u32>>;

    /// Installs whatever has become valid of the code that earlier runs kept.
    fn preload(&mut self) -> io::Result<Vec<Preloaded>>;
    /// Returns how long to wait before the next `preload`, or None if no code is left to install.
    fn preload_pause(&self) -> Option<Duration>;
    /// Stores a verdict on a compilation's code, for later runs.
    fn remember(&mut self, compilation: u32, verdict: Mark);

    /// Whether the user allows Lanner to compile the method.
    fn is_selected(&self, method: &str) -> bool;
    /// Whether the user has asked for every method to go back to C2.
    fn must_give_back(&self) -> bool;
    fn report_activity(&mut self, activity: Activity);
    /// Reports samples that show the application as it runs outside a trial's turns.
    fn report_samples(&mut self, samples: &Profile);
    fn report_summary(&mut self, summary: Summary);
    /// Reports a new takeover, or a change to one. They are numbered from 0, in order.
    fn report_takeover(&mut self, index: usize, takeover: &Takeover);
}

pub struct CounterReading {
    /// The application's CPU time, with its collector's but without its compilers'.
    pub cpu_time: Duration,
    /// How often each method has been called.
    pub counts: Vec<u64>,
}

/// A request to compile one entry into a method.
pub struct Offer<'a> {
    pub method: &'a str,
    pub osr_bci: Option<u32>,
    /// The hot methods that C2's code calls, for [`expected_gains`](crate::expected_gains). With None, the method is
    /// compiled even if it needs an intrinsic that Lanner lacks.
    pub called_by_c2: Option<Vec<String>>,
    /// The hot methods that C2 inlined into it.
    pub inlined_by_c2: &'a [String],
    pub weight: Weight,
    /// Cached code is taken whatever this says.
    pub instrumentation: Instrumentation,
    /// LLVM may use at most this much memory.
    pub max_megabytes: u32,
    /// With `--stress slow`, the code is to waste this share of its time.
    pub wasted_share: Option<f32>,
}

/// How much of the time a root holds with its small callees, which decides how much is inlined into it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Weight {
    Minor,
    #[default]
    Ordinary,
    Major,
}

impl Weight {
    pub fn apply(self, switches: &mut Switches) {
        switches.is_minor_root = self == Weight::Minor;
        switches.is_major_root = self == Weight::Major;
    }
}

/// Whether an offer is to give instrumented code in place of final code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instrumentation {
    Always,
    /// Only if much of what final code would inline has no counts yet.
    IfUncounted,
    Never,
}

pub struct Offered {
    pub compilation: u32,
    pub cpu_time: Duration,
    /// Why no code was installed.
    pub decline: Option<Decline>,
    pub is_instrumented: bool,
    pub inlined: Vec<String>,
    /// Why the code should be faster than C2's.
    pub expected_gains: Vec<String>,
}

/// Code that an earlier run kept, which is now installed and parked.
pub struct Preloaded {
    pub method: String,
    pub compilation: u32,
    pub inlined: Vec<String>,
}
