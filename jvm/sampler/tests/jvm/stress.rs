//! Nothing crashes while threads, classes and code come and go. `LANNER_STRESS_ROUNDS` makes the tests longer.

use crate::harness::{PERIOD, count, in_jvm, print};

fn stress(collector: &str) {
    in_jvm(&[collector], |jvm, sampler| {
        let rounds = std::env::var("LANNER_STRESS_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
        for round in 0..rounds {
            sampler.start(PERIOD).unwrap();
            jvm.call(c"Stress", c"run");
            if round % 2 == 1 {
                sampler.stop();
            }
            let profile = sampler.collect();
            print(&profile);
            // Only `drive` calls the classes that are unloaded, so any other caller is a wrong name.
            let misnamed = count(&profile, |_, text| {
                let Some((_, callers)) = text.split_once("Stress$Plugin/0x") else { return false };
                callers[16..].starts_with(".applyAsInt") && callers.contains(" < ") && !callers.contains("Stress.drive")
            });
            assert_eq!(misnamed, 0);
        }
        let statistics = sampler.statistics();
        assert!(statistics.complete > 50 && statistics.too_deep > 0, "{statistics:?}");
        assert!((statistics.cut_short + statistics.unwalkable) * 20 < statistics.complete, "{statistics:?}");
    });
}

#[test]
fn under_g1() {
    stress("-XX:+UseG1GC");
}

#[test]
fn under_serial() {
    stress("-XX:+UseSerialGC");
}

#[test]
fn under_parallel() {
    stress("-XX:+UseParallelGC");
}
