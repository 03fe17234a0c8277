//! The collectors that tests run under.

use std::ffi::OsString;

/// Those that move objects only at safepoints.
pub const COLLECTORS: [&str; 3] = ["-XX:+UseG1GC", "-XX:+UseSerialGC", "-XX:+UseParallelGC"];

/// One that moves objects while the program runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Concurrent {
    Z,
    Shenandoah,
    GenerationalShenandoah,
}

impl Concurrent {
    pub const ALL: [Concurrent; 3] = [Concurrent::Z, Concurrent::Shenandoah, Concurrent::GenerationalShenandoah];

    /// With these options it collects all the time, and verifies the heap as it goes.
    pub fn busy(self) -> Vec<&'static str> {
        let own = match self {
            Concurrent::Z => {
                "-XX:+UseZGC -XX:ZCollectionIntervalMinor=0.01 -XX:ZCollectionIntervalMajor=0.05 -XX:ZFragmentationLimit=0 \
                 -XX:ZYoungCompactionLimit=0 -XX:ZTenuringThreshold=1 -XX:+ZVerifyRoots -XX:+ZVerifyObjects \
                 -XX:+ZVerifyRemembered"
            }
            Concurrent::Shenandoah => {
                "-XX:+UseShenandoahGC -XX:ShenandoahGCHeuristics=aggressive -XX:+ShenandoahVerify"
            }
            Concurrent::GenerationalShenandoah => {
                "-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational -XX:ShenandoahGuaranteedYoungGCInterval=5 \
                 -XX:ShenandoahGuaranteedOldGCInterval=50 -XX:ShenandoahImmediateThreshold=100 \
                 -XX:ShenandoahGarbageThreshold=0 -XX:ShenandoahGenerationalMaxTenuringAge=1 -XX:+ShenandoahVerify"
            }
        };
        ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions", "-Xmx256m"]
            .into_iter()
            .chain(own.split_whitespace())
            .collect()
    }

    /// The one that `LANNER_TEST_COLLECTOR` asks every test to run under.
    fn forced() -> Option<Concurrent> {
        let name = std::env::var("LANNER_TEST_COLLECTOR").ok()?;
        Some(match &*name {
            "z" => Concurrent::Z,
            "shenandoah" => Concurrent::Shenandoah,
            "generational" => Concurrent::GenerationalShenandoah,
            _ => panic!("LANNER_TEST_COLLECTOR is z, shenandoah or generational, and not {name}"),
        })
    }
}

/// A JVM's options with the forced collector in place of their own, if there is one.
pub fn with_forced_collector(options: &[OsString]) -> Vec<OsString> {
    let has = |wanted: &str| options.iter().any(|option| option == wanted);
    let keeps_its_own = has("-Xint") || has("-XX:+UseZGC") || has("-XX:+UseShenandoahGC");
    let Some(collector) = Concurrent::forced().filter(|_| !keeps_its_own) else { return options.to_vec() };
    // ZGC refuses to start with a maximum below its own threshold.
    let is_replaced =
        |option: &OsString| COLLECTORS.iter().any(|it| option == it) || option == "-XX:MaxTenuringThreshold=0";
    let others = options.iter().filter(|option| !is_replaced(option)).cloned();
    collector.busy().into_iter().map(OsString::from).chain(others).collect()
}
