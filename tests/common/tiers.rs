//! Runs a program in each tier, so that the part which matters meets Lanner's code.

use super::{Outcome, Output, Program, Running, Stats, lanner, run, scratch, wait_until};

/// A program prints this once its methods are hot, and then waits for the end of its input.
const WARM: &str = "-- warm\n";

impl Program {
    /// The program prints what the interpreter prints, in place of C2 and above it. Lanner compiles only these
    /// methods of the main class, each by itself, and their code is still in use at the end.
    #[track_caller]
    pub fn assert_right_in_both_tiers(&self, methods: &[&str]) {
        let interpreted = self.clone().jvm(["-Xint"]).on_plain_jvm();
        let expected = &interpreted.assert_success().stdout;
        let methods: Vec<_> = methods.iter().map(|method| format!("{}.{method}", self.main_class)).collect();
        let apart = format!("-XX:CompileCommand=dontinline,{}::*", self.main_class);
        let program = self.clone().options(["--strict", "--only", &methods.join(",")]).jvm(["-Xbatch", &apart]);
        for (output, stats) in [program.on_lanner(), program.taken_over_once_warm()] {
            output.assert_success().assert_prints(expected).assert_silent();
            for method in &methods {
                let is_in_use = stats.of(method).any(|it| it.outcome == Outcome::Compiled && !it.deoptimized);
                assert!(is_in_use, "{method} did not end in Lanner's code: {stats}");
            }
        }
    }

    fn taken_over_once_warm(&self) -> (Output, Stats) {
        let folder = scratch();
        let path = folder.path().join("stats.json");
        let program = self.clone().options(["--tier=above-c2", "--stress=takeover"]);
        let mut jvm = Running::start(&mut program.lanner_command(&path));
        jvm.wait_for(WARM);
        jvm.wait_for_takeover();
        (jvm.finish(), Stats::read(&path))
    }
}

impl Running {
    /// For a JVM under `--stress takeover` that has stopped running new code.
    pub fn wait_for_takeover(&self) {
        wait_until("all was taken over", || {
            let status = run(lanner().args(["status", "--json", &self.pid().to_string()]));
            let stats: serde_json::Value = serde_json::from_str(&status.assert_success().stdout).unwrap();
            stats["activity"] == "resting" && stats["compiled"] != 0
        });
    }
}
